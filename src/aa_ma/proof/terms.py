"""The digests that approvals, evidence and verification store, to notice a changed plan.

They are part of the file format: a task written by any release must give the same digests. So each
lists its values one by one, and a new value goes in only where it differs from its default.
"""

from aa_ma.system import digests
from aa_ma.tasks import events
from aa_ma.tasks.model import DEFERRED, SKIPPED, Check, Item, Milestone
from aa_ma.tasks.task import Task

_PROGRESS = ("status", "result log", "blocker", "started", "completed", "acceptance criteria")


def check_row(check: Check) -> list[object]:
    expected = [check.expected, check.expected_pattern, check.exit_code]
    return [check.name, check.command, *expected, check.timeout, check.covers, *_options(check)]


def _options(check: Check) -> list[object]:
    values = {"cwd": check.cwd, "report": check.report, "once": check.once}
    return [[key, value] for key, value in values.items() if value]


def of_rule(check: Check) -> str:
    """What decides whether a check passes: not its name, its time limit or what it covers."""
    expected = [check.expected, check.expected_pattern, check.exit_code]
    return digests.of_values(check.command, *expected, *_options(check))[:8]


def of_test_change(base: str, kind: str, path: str, test: str, detail: str) -> str:
    return digests.of_values(base, kind, path, test, detail)[:8]


def _check_rows(task: Task, item: Item) -> list[list[object]]:
    return [check_row(check) for check in task.checks.get(item.label, [])]


def check_id(check: Check) -> str:
    return digests.of_values(check_row(check))[:8]


def of_pass(item: Item, check: Check, code: str) -> str:
    """Ties a pass to its check, and to the digest of the code that it ran on."""
    return digests.of_values(item.label, check_row(check), code)


def of_gate(task: Task, milestone: Milestone) -> str:
    """The criteria and checks of a milestone and its steps."""
    items: list[Item] = [milestone, *milestone.steps]
    rows = [[i.label, [text.split() for text in i.criteria], _check_rows(task, i)] for i in items]
    return digests.of_values(rows)


def of_items(task: Task, items: list[Item], ignoring: tuple[str, ...] = ()) -> str:
    """All that is planned for these items. Progress does not change it."""

    def planned(item: Item) -> list[object]:
        fields = [[f.key, f.texts] for f in item.fields if f.key not in _PROGRESS + ignoring]
        return [item.label, item.title, item.criteria, fields, _check_rows(task, item)]

    return digests.of_values(list(map(planned, items)))


def of_scope(task: Task, label: str) -> str:
    """What is planned for a step, or for a milestone and its steps; else the whole plan."""
    item = task.written_roadmap.item(label)
    if item is None:
        return of_plan(task)
    items: list[Item] = [item, *item.steps] if isinstance(item, Milestone) else [item]
    shelved = [each.label for each in items if each.status in (SKIPPED, DEFERRED)]
    return digests.of_values(of_items(task, items), shelved)


def of_plan(task: Task) -> str:
    # Dropping or deferring changes only a status, so amendments count by themselves.
    amendments = sorted(event.id for event in task.events(events.PlanAmended))
    items = of_items(task, list(task.written_roadmap.items()))
    return digests.of_values(task.text("plan").split(), items, amendments)

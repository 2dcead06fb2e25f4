"""A task as the description of a pull request, short enough for every host."""

from typing import Any, NamedTuple

from aa_ma.proof import caveats
from aa_ma.reports import documents
from aa_ma.reports.record import Criterion, Record, record
from aa_ma.system import redact, templates
from aa_ma.system.errors import AaMaError
from aa_ma.system.text import shorten
from aa_ma.tasks import escape, history, model
from aa_ma.tasks.model import Item
from aa_ma.tasks.profile import plan_header
from aa_ma.tasks.task import Task, signature
from aa_ma.work import next_action

LIMIT = 3900  # characters; Azure DevOps takes 4,000
_WIDTHS = (400, 200, 120, 80)  # of each piece of text, tried in turn before rows are left out


class Row(NamedTuple):
    label: str
    text: str
    note: str = ""


def description(task: Task) -> str:
    """Where it is too long, texts are shortened first; then each list says what it leaves out."""
    task.require_sound()
    known = record(task, 0)
    if known.unread:
        raise AaMaError("\n".join(known.unread), "correct the file, then repeat", "broken_task")
    header = plan_header(task)
    values: dict[str, Any] = {
        "objective": header.get("objective") or header.get("goal") or header.get("title", ""),
        "changes": _changes(task, known),
        "files": documents.changed_files(task, [c.hash for c in history.task_commits(task)]),
        "criteria": _criteria(task, known),
        "caveats": [Row("", caveat) for caveat in known.caveats],
        "decisions": [Row("", d.text, "; ".join(_reasons(d.notes))) for d in known.decisions],
        "unfinished": _unfinished(task),
        "folder": task.project.relative(task.folder),
        "signature": signature(task.name),
    }
    sizes = [(width, 100) for width in _WIDTHS] + [(_WIDTHS[-1], n) for n in range(30, 0, -1)]
    for width, rows in [*sizes, (20, 1)]:
        text = _render(values, width, rows)
        if len(text) <= LIMIT:
            break
    return text


def _render(values: dict[str, Any], width: int, rows: int) -> str:
    def brief(text: str, times: int = 1) -> str:
        return escape.inline(shorten(redact.mask(text), width * times))

    filters = {"brief": brief, "code": lambda text: documents.code(shorten(text, width))}
    return templates.render("reports/pull-request.md.j2", filters, rows=rows, **values).strip()


def _changes(task: Task, known: Record) -> list[Row]:
    done = (step for step in task.roadmap.steps if step.status == model.COMPLETE)
    return [Row(step.id, step.title, known.proofs[step.label].result) for step in done]


def _criteria(task: Task, known: Record) -> list[Row]:
    """Those of milestones first: a step's are the first to go where space is short."""
    items: list[Item] = [*task.roadmap.milestones, *task.roadmap.steps]
    return [
        Row(
            each.level or _standing(task, item, number, known), each.text, _proof(item, each, known)
        )
        for item in items
        if item.status not in (model.SKIPPED, model.DEFERRED)
        for number, each in enumerate(known.proofs[item.label].criteria, 1)
    ]


def _standing(task: Task, item: Item, number: int, known: Record) -> str:
    """Of a criterion to which no `close` gave a level.

    A step's is "checked" where its checks passed, but do not say which criteria they cover.
    """
    if item.status != model.COMPLETE:
        return "open"
    runs = known.proofs[item.label].runs if isinstance(item, model.Step) else []
    if not runs or any(run.outcome != "passed" for run in runs):
        return "asserted"
    swapped = caveats.unaccepted_checks(task, item)
    covers = [check.covers for check in task.checks[item.label] if check not in swapped]
    if any(number in covered for covered in covers):
        return "verified"
    return "checked" if [] in covers else "asserted"


def _proof(item: Item, criterion: Criterion, known: Record) -> str:
    proof = known.proofs[item.label]
    if criterion.level:
        names = criterion.evidence.split(", ")
        commands = [
            f"`{run.command}`" + " has failed since" * (run.outcome == "failed")
            for run in proof.runs
            if run.name in names
        ]
        if criterion.evidence and commands and f"`{criterion.evidence}`" not in " ".join(commands):
            return f"{criterion.evidence}: {', '.join(commands)}"
        return ", ".join(commands) or criterion.evidence or "no check"
    runs = ", ".join(f"`{run.command}` {run.outcome}" for run in proof.runs)
    return f"{item.label}: {runs}" if runs else item.label


def _reasons(notes: list[str]) -> list[str]:
    return [note for note in notes if not note.startswith("Step: ")]


def _unfinished(task: Task) -> list[Row]:
    def why(item: Item) -> str:
        if item.status == model.BLOCKED:
            return next_action.blocker(item)
        return item.text("result log") if item.status == model.SKIPPED else ""

    items: list[Item] = [m for m in task.roadmap.milestones if not m.open_steps]
    items = [item for item in (*task.roadmap.steps, *items) if item.status != model.COMPLETE]
    rows = [
        Row(f"{item.label.capitalize()} ({item.status})", item.title, why(item)) for item in items
    ]
    gates = (m for m in task.roadmap.milestones if m.gate == "HARD" and not m.finished)
    return [Row(f"HARD gate of {m.label}", "not passed yet") for m in gates] + rows

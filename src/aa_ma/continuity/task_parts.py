"""What a brief says about a task, part by part."""

from collections.abc import Callable

from aa_ma.continuity.layout import Item, Part, bullets
from aa_ma.execution import describe, upcoming
from aa_ma.execution.upcoming import Action
from aa_ma.system import clock
from aa_ma.system.text import shorten
from aa_ma.tasks import decisions, find, model
from aa_ma.tasks.context_log import Entry
from aa_ma.tasks.reference import HEADING, Fact
from aa_ma.tasks.task import Task

_MOST_FACTS = 600  # more than the largest brief can hold
_RECENT_DECISIONS = 5
_RECENT_FAILURES = 3
# Fields that the brief gives in another form, or that say nothing about the work.
_NOT_REPEATED = (
    *("status", "mode", "dependencies", "complexity", "effort", "blocker", "blocked by"),
    *("action", "artefacts", "acceptance", "acceptance criteria", "result log"),
)


def current_facts(task: Task) -> list[Fact]:
    today = clock.today()
    return [fact for fact in task.reference.facts if fact.text and fact.is_current(today)]


def fact_line(fact: Fact) -> str:
    return f"{fact.text} (until {fact.valid_until})" if fact.valid_until else fact.text


def all_decisions(task: Task) -> list[Entry]:
    return [entry for entry in task.context_log.entries if decisions.is_decision(entry)]


def decision_line(entry: Entry) -> str:
    name = entry.fields.get("id") or (entry.kind if entry.title else "Decision")
    return f"{name}: {decisions.text(entry)}"


def _undoings(task: Task, item: model.Item) -> list[str]:
    kind = item.label.partition(" ")[0].upper()
    standing = upcoming.blocker(item) if item.status == model.BLOCKED else None
    return [
        f"{event.time[:10]} {event.kind.lower()}: {event.get('Reason')}"
        for event in task.events(f"{kind} REOPENED", f"{kind} BLOCKED")
        if event.get(kind.capitalize()) == item.id and event.get("Reason") != standing
    ]


def _failed_checks(task: Task, item: model.Item) -> list[str]:
    if b"CHECK FAILED" not in task.log:  # spares a hook the import
        return []
    from aa_ma.execution import evidence

    counts: dict[str, int] = {}
    for event in evidence.failed_attempts(task, item):
        said = ": ".join(filter(None, map(event.get, ("Fault", "Output"))))
        line = f'check "{event.get("Name")}" failed: {said}'
        counts[line] = counts.pop(line, 0) + 1
    return [line if n == 1 else f"{line} ({n} times)" for line, n in counts.items()]


def setbacks(task: Task, item: model.Item) -> list[str]:
    """Why it was reopened or blocked before, then its failed checks; each the latest first."""
    return _undoings(task, item)[::-1] + _failed_checks(task, item)[::-1]


def blockers(task: Task) -> list[str]:
    blocked = (item for item in task.roadmap.items() if item.status == model.BLOCKED)
    lines = [f"{item.label} is BLOCKED: {upcoming.blocker(item)}" for item in blocked]
    return lines + [str(problem) for problem in task.roadmap.problems if not problem.fatal]


def _other_fields(step: model.Step) -> list[str]:
    """The author's own fields, such as Files or Note."""
    fields = (field for field in step.fields if field.key not in _NOT_REPEATED and field.texts)
    return [f"{field.key.capitalize()}: {'; '.join(field.texts)}" for field in fields]


class TaskParts:
    """Each method gives one part of the brief for `action`."""

    def __init__(self, task: Task, action: Action) -> None:
        self.task = task
        self.action = action
        is_plain = [other.name for other in find.open_tasks(task.project)] == [task.name]
        self._flag = "" if is_plain else f" --task {task.name}"

    def in_order(self) -> list[Callable[[], Part]]:
        makers = [self.criteria, self.blockers, self.setbacks]
        return [*makers, self.facts, self.milestone, self.decisions]

    def _show(self, what: str) -> str:
        return f"aa-ma show {what}{self._flag}"

    def _show_item(self, item: model.Item | None) -> str:
        if item is None:
            return f"aa-ma status{self._flag}"
        is_ambiguous = self.task.roadmap.milestone(item.id) is not None
        prefix = ("step-" if is_ambiguous else "") if isinstance(item, model.Step) else "M"
        return self._show(prefix + item.id)

    def criteria(self) -> Part:
        step, lines = self.action.step, describe.details(self.action)
        if step and (answer := upcoming.answer_given(self.task, step)):
            lines.insert(0, f"The user's answer: {answer}")
        items = [Item(line, place=place) for place, line in enumerate(lines)]
        # A long Action must not crowd out the criteria.
        items.sort(key=lambda item: item.text.startswith(("Action:", "Artefacts:")))
        items += [Item(line, place=len(lines)) for line in _other_fields(step)] if step else []
        return Part("", items, "lines of the next action", self._show_item(self.action.item))

    def setbacks(self) -> Part:
        item = self.action.item
        lines = setbacks(self.task, item) if item else []
        recent = bullets(lines[:_RECENT_FAILURES])
        more = len(lines) - len(recent)
        return Part("## Failed attempts", recent, "attempts", self._show_item(item), 0.2, more)

    def blockers(self) -> Part:
        lines = bullets(blockers(self.task))
        return Part("## Blockers", lines, "blockers", self._show("blockers"), 0.2)

    def facts(self) -> Part:
        from aa_ma.continuity import ranking

        facts = current_facts(self.task)
        if self.action.milestone:
            facts = ranking.ranked(facts, self.action.milestone, self.action.step)
        groups = {s: shorten(s.rpartition(" > ")[2], 50) for s in {f.section for f in facts}}
        groups[HEADING] = ""
        items = [Item(f"- {fact_line(f)}", groups[f.section], f.line) for f in facts[:_MOST_FACTS]]
        return Part("## Facts", items, "facts", self._show("facts"), 0.55, len(facts) - len(items))

    def milestone(self) -> Part:
        milestone, step = self.action.milestone, self.action.step
        lines = []
        if milestone:
            done = [s for s in milestone.steps if s.finished]
            state = f"{milestone.gate} gate; {len(done)} of {len(milestone.steps)} steps finished"
            lines = [f"{shorten(milestone.heading, 120)} ({state})"]
            lines += [f"Criterion: {text}" for text in milestone.criteria if step]
            later = (s for s in milestone.open_steps if s != step)
            lines += [f"Open: {s.id} {shorten(s.title, 70)}" for s in later]
        fetch = self._show_item(milestone)
        return Part("## Milestone", bullets(lines), "lines of the milestone", fetch, 0.08)

    def decisions(self) -> Part:
        entries = all_decisions(self.task)
        recent = bullets([decision_line(entry) for entry in entries[::-1][:_RECENT_DECISIONS]])
        more = len(entries) - len(recent)
        return Part("## Recent decisions", recent, "decisions", self._show("decisions"), 0.1, more)

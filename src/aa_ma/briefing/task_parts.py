"""What a brief says about a task, part by part."""

from collections.abc import Callable, Sequence

from aa_ma.briefing import freshness, purpose
from aa_ma.briefing.layout import Item, Part, bullets
from aa_ma.planning import findings
from aa_ma.system import cache, clock, digests
from aa_ma.system.text import shorten
from aa_ma.tasks import context_log, events, find, model
from aa_ma.tasks.context_log import Entry
from aa_ma.tasks.reference import HEADING, Fact
from aa_ma.tasks.task import Task
from aa_ma.work import next_action, readiness
from aa_ma.work.next_action import Action

_MOST_FACTS = 600  # more than the largest brief can hold
_MOST_DECISIONS = 10
_MOST_AMENDMENTS = 3
_MOST_FINISHED = 6
_RECENT_FAILURES = 3
# Fields that the brief gives in another form, or that say nothing about the work.
_NOT_REPEATED = (
    *("status", "mode", "dependencies", "complexity", "effort", "blocker", "blocked by"),
    *("action", "artefacts", "acceptance", "acceptance criteria", "result log"),
)

Ranked = tuple[list[Item], int]


def current_facts(task: Task) -> list[Fact]:
    today = clock.today()
    return [fact for fact in task.reference.facts if fact.text and fact.is_current(today)]


def fact_line(fact: Fact) -> str:
    return f"{fact.text} (until {fact.valid_until})" if fact.valid_until else fact.text


def all_decisions(task: Task) -> list[Entry]:
    return task.context_log.decisions


def decision_line(entry: Entry) -> str:
    name = entry.fields.get("id") or (entry.kind if entry.title else "Decision")
    reason = entry.fields.get("reason") or entry.fields.get("rationale")
    said = f"{name}: {context_log.decision_text(entry)}"
    return f"{said.removesuffix('.')}. Reason: {shorten(reason, 200)}" if reason else said


def all_amendments(task: Task) -> list[Entry]:
    entries = task.context_log.entries
    return [e for e in entries if e.kind.lower() == "scope change" and e.fields.get("reason")]


def amendment_line(entry: Entry) -> str:
    """Long changes are left out: the steps say what holds, and old wording would mislead."""
    changes = entry.fields.get("replaced") or entry.fields.get("changes", "").replace("\n", "; ")
    detail = f" ({changes})" if 0 < len(changes) <= 160 else ""
    return f"{shorten(entry.title, 100)}{detail}. Reason: {shorten(entry.fields['reason'], 240)}"


def _reopenings_and_blocks(task: Task, item: model.Item) -> list[str]:
    found: Sequence[events.StepReopened | events.StepBlocked | events.MilestoneReopened]
    if isinstance(item, model.Step):
        of_steps: list[events.StepReopened | events.StepBlocked]
        of_steps = task.events(events.StepReopened, events.StepBlocked)
        found = [event for event in of_steps if event.step == item.id]
    else:
        found = [e for e in task.events(events.MilestoneReopened) if e.milestone == item.id]
    current = next_action.blocker(item) if item.status == model.BLOCKED else None
    return [f"{e.time[:10]} {e.kind.lower()}: {e.reason}" for e in found if e.reason != current]


def _failed_checks(task: Task, item: model.Item) -> list[str]:
    counts: dict[str, int] = {}
    for event in (e for e in task.events(events.CheckFailed) if e.for_ == item.label):
        said = ": ".join(filter(None, [event.fault, event.output]))
        line = f'check "{event.name}" failed: {said}'
        counts[line] = counts.pop(line, 0) + 1
    return [line if n == 1 else f"{line} ({n} times)" for line, n in counts.items()]


def setbacks(task: Task, item: model.Item) -> list[str]:
    """Why it was reopened or blocked before, then its failed checks; each the latest first."""
    return _reopenings_and_blocks(task, item)[::-1] + _failed_checks(task, item)[::-1]


def blockers(task: Task) -> list[str]:
    blocked = (item for item in task.roadmap.items() if item.status == model.BLOCKED)
    lines = [f"{item.label} is BLOCKED: {next_action.blocker(item)}" for item in blocked]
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
        now = [self.criteria, self.warnings, self.blockers, self.setbacks]
        why = [self.purpose, self.amendments]
        return [*now, *why, self.facts, self.milestone, self.finished, self.decisions]

    def for_one_step(self) -> list[Callable[[], Part]]:
        """Without other open steps, which are not this agent's to do."""
        now = [self.criteria, self.warnings, self.setbacks, self.purpose, self.amendments]
        return [*now, self.facts, lambda: self.milestone(alone=True), self.finished, self.decisions]

    def _show(self, what: str) -> str:
        return f"aa-ma show {what}{self._flag}"

    def _show_item(self, item: model.Item | None) -> str:
        if item is None:
            return f"aa-ma status{self._flag}"
        is_ambiguous = self.task.roadmap.milestone(item.id) is not None
        prefix = ("step-" if is_ambiguous else "") if isinstance(item, model.Step) else "M"
        return self._show(prefix + item.id)

    def criteria(self) -> Part:
        step, lines = self.action.step, next_action.details(self.action)
        if step and (answer := readiness.answer_given(self.task, step)):
            lines.insert(0, f"The user's answer: {answer}")
        items = [Item(line, place=place) for place, line in enumerate(lines)]
        # A long Action must not crowd out the criteria.
        items.sort(key=lambda item: item.text.startswith(("Action:", "Artefacts:")))
        items += [Item(line, place=len(lines)) for line in _other_fields(step)] if step else []
        return Part(
            "", items, "lines of the next action", self._show_item(self.action.item), rank=1
        )

    def warnings(self) -> Part:
        """Open findings on this step, then on its milestone, then on the whole plan."""
        places = [item.label for item in (self.action.step, self.action.milestone) if item]
        known = findings.of(self.task)
        found = (f for f in (*known.in_code, *known.findings) if f.state == "open")
        about = sorted(
            (f for f in found if f.where in (*places, "plan") and f.severity != findings.INFO),
            key=lambda f: [*places, "plan"].index(f.where),
        )
        lines = [
            shorten(str(f), 300) + (f" Fix: {shorten(f.fix, 160)}" if f.fix else "") for f in about
        ]
        fetch = f"aa-ma verify status{self._flag}"
        return Part("## Reviewers' warnings", bullets(lines), "warnings", fetch, 0.15)

    def purpose(self) -> Part:
        lines = bullets(purpose.lines(self.task))
        return Part("## Task", lines, "lines of the purpose", self._show("plan"), 0.14)

    def amendments(self) -> Part:
        """Those of this step first, then the latest."""
        entries, item = all_amendments(self.task)[::-1], self.action.item
        own = {e.id for e in self.task.events(events.PlanAmended) if item and e.item == item.label}
        entries.sort(key=lambda entry: entry.id not in own)
        lines = bullets([amendment_line(entry) for entry in entries[:_MOST_AMENDMENTS]])
        more = len(entries) - len(lines)
        return Part("## Amendments", lines, "amendments", self._show("amendments"), 0.12, more)

    def setbacks(self) -> Part:
        item = self.action.item
        lines = setbacks(self.task, item) if item else []
        recent = bullets(lines[:_RECENT_FAILURES])
        more = len(lines) - len(recent)
        return Part("## Failed attempts", recent, "attempts", self._show_item(item), 0.2, more)

    def blockers(self) -> Part:
        lines = bullets(blockers(self.task))
        return Part("## Blockers", lines, "blockers", self._show("blockers"), 0.2)

    def _ranked(self, kind: str, rank: Callable[[], Ranked]) -> Ranked:
        """The best items of this file, and how many it has. Kept while the work is the same."""
        task, item = self.task, self.action.item
        sources = [digests.of_bytes(task.data(each)) for each in (kind, "tasks")]
        key = ascii([*sources, item and item.label, clock.today()]).encode()
        items, count = cache.cached(task.project, f"ranked:{task.file(kind)}", key, rank)
        return [Item._make(each) for each in items], count

    def _best_facts(self) -> Ranked:
        from aa_ma.briefing import ranking

        facts = freshness.still_true(self.task, current_facts(self.task))
        if self.action.milestone:
            facts = ranking.ranked(facts, self.action.milestone, self.action.step)
        groups = {s: shorten(s.rpartition(" > ")[2], 50) for s in {f.section for f in facts}}
        groups[HEADING] = ""
        items = [Item(f"- {fact_line(f)}", groups[f.section], f.line) for f in facts[:_MOST_FACTS]]
        return items, len(facts)

    def facts(self) -> Part:
        items, count = self._ranked("reference", self._best_facts)
        return Part("## Facts", items, "facts", self._show("facts"), 0.3, count - len(items))

    def milestone(self, *, alone: bool = False) -> Part:
        milestone, step = self.action.milestone, self.action.step
        lines = []
        if milestone:
            done = [s for s in milestone.steps if s.finished]
            state = f"{milestone.gate} gate; {len(done)} of {len(milestone.steps)} steps finished"
            lines = [f"{shorten(milestone.heading, 120)} ({state})"]
            if step and (goal := milestone.text("goal")):
                lines.append(f"Goal: {shorten(goal, 240)}")
            if step and not next_action.borrows_criteria(self.action):
                lines += [f"Criterion: {text}" for text in milestone.criteria]
            if step:
                checks = self.task.checks.get(milestone.label, [])
                lines += [f"Check at close: {check.summary}" for check in checks]
            later = (s for s in milestone.open_steps if s != step and not alone)
            lines += [f"Open: {s.id} {shorten(s.title, 70)}" for s in later]
        fetch = self._show_item(milestone)
        return Part("## Milestone", bullets(lines), "lines of the milestone", fetch, 0.12)

    def finished(self) -> Part:
        """The steps that this one depends on first, then the latest."""
        needed = self.action.step.depends if self.action.step else []
        steps = [step for step in self.task.roadmap.steps if step.status == model.COMPLETE]
        best = sorted(steps, key=lambda s: (s.label not in needed, -s.line))[:_MOST_FINISHED]
        said = [(s, filter(None, [shorten(s.title, 60), shorten(s.result, 100)])) for s in best]
        items = [Item(f"- {step.id} {': '.join(texts)}", place=step.line) for step, texts in said]
        more = len(steps) - len(items)
        return Part("## Finished", items, "finished steps", self._show_item(None), 0.09, more)

    def _best_decisions(self) -> Ranked:
        from aa_ma.briefing import ranking

        lines = [decision_line(entry) for entry in all_decisions(self.task)[::-1]]
        if self.action.milestone:
            lines = ranking.decisions(lines, self.action.milestone, self.action.step)
        return bullets(lines[:_MOST_DECISIONS]), len(lines)

    def decisions(self) -> Part:
        best, count = self._ranked("context-log", self._best_decisions)
        more = count - len(best)
        return Part("## Decisions", best, "decisions", self._show("decisions"), 0.1, more)

"""A task at a glance: how far it is, what comes next, and what waits for a person."""

import shlex
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from aa_ma.planning import holds
from aa_ma.proof import approvals, gates
from aa_ma.reports import run_summary
from aa_ma.reports.run_summary import Line
from aa_ma.reports.task_figures import Spent
from aa_ma.system.errors import AaMaError
from aa_ma.system.text import shorten
from aa_ma.tasks import events, model
from aa_ma.tasks.model import Item, Milestone, Step
from aa_ma.tasks.profile import Profile, profile
from aa_ma.tasks.task import Task
from aa_ma.work import claims, next_action, readiness, status


class Progress(NamedTuple):
    done: int
    total: int

    @classmethod
    def of(cls, steps: Sequence[Step]) -> "Progress":
        return cls(sum(step.finished for step in steps), len(steps))

    def filled(self, width: int) -> int:
        """A bar is full only when all is done, and empty only when nothing is."""
        return max(1, width * self.done // self.total) if self.done else 0

    def __str__(self) -> str:
        return f"{self.done}/{self.total}"


class Stage(NamedTuple):
    """A milestone, without the bulk of its steps."""

    id: str
    title: str
    status: str
    gate: str
    progress: Progress


class Wait(NamedTuple):
    kind: str  # approve, answer, review, unblock or repair
    label: str  # of the step or milestone, if it is about one
    what: str
    why: str = ""
    how: str = ""


class Card(NamedTuple):
    profile: Profile
    progress: Progress | None  # None where the roadmap cannot be read
    stages: list[Stage]
    next: str
    waits: list[Wait]
    claims: list[str]
    problems: list[str]
    spent: Spent  # by all runs
    last_run: list[Line]


def card(task: Task) -> Card:
    milestones, is_active = task.roadmap.milestones, task.state == "active"
    held = claims.by_step(task).values() if is_active else ()
    waits = list(_waits(task)) if is_active else []
    problems = list(map(str, status.problems(task)[:10]))
    spent, last_run = Spent(), []
    try:
        spent = Spent.of(task.events(events.AttemptEnded))
        last_run = run_summary.latest(task, {wait.label for wait in waits})
    except AaMaError as error:
        problems = problems or [f"{error.cause}; {error.fix}"]
    return Card(
        profile(task),
        Progress.of(task.roadmap.steps) if milestones else None,
        [] if task.archived else list(map(stage, milestones)),
        _next(task) if is_active else "",
        waits,
        [f"Step {claim.step} is {claim}" for claim in held if _is_open(task, claim.step)],
        problems,
        spent,
        last_run,
    )


def by_state(cards: Iterable[Card]) -> dict[str, list[Card]]:
    """The states that occur, in their fixed order."""
    groups: dict[str, list[Card]] = {state: [] for state in model.TASK_STATES}
    for each in cards:
        groups[each.profile.state].append(each)
    return {state: group for state, group in groups.items() if group}


def _named(item: Item) -> str:
    return f"{item.label.capitalize()}: {shorten(item.title, 200)}"


def stage(m: Milestone) -> Stage:
    status = model.ACTIVE if m.status == model.COMPLETE and not m.finished else m.status
    return Stage(m.id, m.title, status, m.gate, Progress.of(m.steps))


def _is_open(task: Task, step_id: str) -> bool:
    step = task.roadmap.step(step_id)
    return step is not None and not step.finished


def _next(task: Task) -> str:
    action = next_action.of(task)
    if action.item is None:
        return "archive the task" if action.kind == "archive" else "repair the task's files"
    verb = {"ask": "ask about", "blocked": "blocked at"}.get(action.kind, action.kind)
    return f"{verb} {action.item.label}: {shorten(action.item.title, 200)}"


def _waits(task: Task) -> Iterator[Wait]:
    """All of them, where `next` gives only the first."""
    if fatal := [problem for problem in status.problems(task) if problem.fatal]:
        yield Wait("repair", "", "Its files cannot be read", str(fatal[0]))
        return
    try:
        yield from _blocked(task)
        yield from _due(task)
        for each in status.proposals(task, approved=False):
            how = f"`aa-ma approve {each.label.split()[1]} --task {shlex.quote(task.name)}`"
            yield Wait("approve", "", shorten(each.title, 300), how=how)
    except AaMaError as error:
        yield Wait("repair", "", "Its files cannot be read", error.cause, error.fix)


def _blocked(task: Task) -> Iterator[Wait]:
    for milestone in readiness.schedule(task).open:
        items: list[Item] = [milestone, *milestone.steps]
        for item in (item for item in items if item.status == model.BLOCKED):
            how = f"Then {_call('start', item, task)}" if isinstance(item, Step) else ""
            yield Wait("unblock", item.label, _named(item), next_action.blocker(item), how)


def _due(task: Task) -> Iterator[Wait]:
    plan, reasons = readiness.schedule(task), set()
    for milestone in plan.workable():
        items: Sequence[Item] = plan.ready(milestone) if milestone.open_steps else [milestone]
        for item in items:
            if hold := holds.hold(task, item):
                if hold.reason not in reasons:  # one review can hold up many steps
                    yield Wait("review", item.label, _named(item), hold.reason, hold.fix)
                reasons.add(hold.reason)
            elif isinstance(item, Step):
                if item.mode == "HITL" and not readiness.answer_given(task, item):
                    how = _call("start", item, task, ' --answer "YOUR WORDS"')
                    yield Wait("answer", item.label, _named(item), item.text("action"), how)
            elif item.gate == "HARD":
                yield from _approval(task, item)


def _approval(task: Task, milestone: Milestone) -> Iterator[Wait]:
    why = "Its steps are finished, and its gate is HARD"
    if approvals.entries(task):  # else spare a digest of the whole tree
        verdict = approvals.judge(task, gates.subject(task, milestone))
        if not isinstance(verdict, str):
            return
        why = f"{why}; {verdict}"
    yield Wait(
        "approve", milestone.label, _named(milestone), why, _call("approve", milestone, task)
    )


def _call(verb: str, item: Item, task: Task, flags: str = "") -> str:
    """Safe to paste into a shell, whatever the task's folder is called."""
    return f"`aa-ma {verb} {item.id}{flags} --task {shlex.quote(task.name)}`"

"""What a task's provenance says was done, failed and was spent, and how long its gates waited."""

import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import NamedTuple

from aa_ma.system import clock
from aa_ma.tasks import events, provenance
from aa_ma.tasks.events import Event
from aa_ma.tasks.task import Task

_BARE_TIME = re.compile(rb"(?m)^(\d{4}-\d\d-\d\d[T ]\d\d:\d\d[\d:.+Z-]*(?: UTC)?)(?= )")
_ID = r"\d+[a-z]?(?:\.(?:\d+[a-z]?|bis))"
# How older logs spell it: `STEP 1.2 COMPLETE`, `M1_T1.2_COMPLETE`, `TaskID: step-1.2`.
_OLD_STEP = re.compile(rf"(?i)(?:step|task|(?<![a-z])t)[ _-]?m?({_ID}+)[ _:]+(?:complete|done)")
_OLD_TASK_ID = re.compile(rf"(?i)TaskID: (?:m[\d.]+[a-z]?-)?[a-z -]*({_ID}+)")
_OLD_MILESTONE = re.compile(
    rf"(?i)(?:milestone[ _]m?|m)({_ID}*)[ _](?:milestone[ _])?complete"
    rf"|milestone complete (?:milestone )?m?({_ID}*)\b"
)
_ROUTINE = (events.StepStarted, events.Checkpoint)  # much of a long log, and in no figure
_READYING = (events.StepComplete, events.StepSkipped, events.CheckPassed)
_SETBACKS: dict[type[Event], str] = {
    events.StepBlocked: "blocked",
    events.StepSkipped: "skipped",
    events.StepReopened: "reopened",
    events.MilestoneReopened: "reopened",
    events.GateRejected: "rejected",
}


class Happening(NamedTuple):
    time: datetime
    what: str  # began, finished, closed, failed, or one of the setbacks
    task: str
    item: str  # "step 1.2", "milestone 1"


class Session(NamedTuple):
    """Of an agent that `aa-ma run` started."""

    time: datetime
    task: str
    event: events.AttemptEnded


class Wait(NamedTuple):
    start: datetime
    end: datetime
    task: str
    milestone: str
    still_waiting: bool = False


class Spent(NamedTuple):
    """What the agents of `aa-ma run` took."""

    attempts: int = 0
    seconds: float = 0
    cost: float = 0  # in dollars
    tokens: int = 0
    unpriced: int = 0  # attempts that reported no cost

    @classmethod
    def of(cls, ended: Iterable[events.AttemptEnded]) -> "Spent":
        rows = [(_number(e.duration), _number(e.cost), _number(e.tokens)) for e in ended]
        seconds, cost, tokens = (sum(row[column] or 0 for row in rows) for column in range(3))
        return cls(len(rows), seconds, cost, int(tokens), sum(row[1] is None for row in rows))

    @property
    def price(self) -> str:
        if self.unpriced and self.unpriced == self.attempts:
            return "cost not reported"
        unknown = f", and {counted(self.unpriced, 'attempt')} of unknown cost"
        tokens = f" ({self.tokens:,} tokens)" * bool(self.tokens)
        return f"${self.cost:.2f}{tokens}{unknown * bool(self.unpriced)}"

    def __str__(self) -> str:
        return f"{counted(self.attempts, 'attempt')}, {duration(self.seconds)}, {self.price}"


def _number(text: str) -> float | None:
    match = re.fullmatch(r"(\d{1,15}(?:\.\d+)?)s?", text)
    return float(match[1]) if match else None


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"


Log = list[tuple[datetime, Event]]


def dated_events(task: Task) -> Log:
    """Oldest first, which a merged log need not be."""
    found = provenance.read(_BARE_TIME.sub(rb"[\1]", task.log))
    counted = (event for event in found if not (event.id and isinstance(event, _ROUTINE)))
    dated = [(time, event) for event in counted if (time := clock.parse_time(event.time))]
    return sorted(dated, key=lambda pair: pair[0])


def _finished_step(event: Event) -> str:
    if isinstance(event, events.StepComplete) and event.step:
        return event.step
    if event.id:  # ours, so not free text
        return ""
    named = _OLD_TASK_ID.search(" ".join([event.kind, *event.parts[:1]]))
    is_done = event.get("Status")[:4].upper() in ("", "COMP", "DONE")
    found = _OLD_STEP.search(event.kind) or (named if is_done else None)
    return found[1].lower() if found else ""


def _closed_milestone(event: Event) -> str:
    if isinstance(event, events.MilestoneComplete) and event.milestone:
        return event.milestone
    found = None if event.id else _OLD_MILESTONE.match(" ".join([event.kind, *event.parts[:1]]))
    return (found[1] or found[2]).lower() if found else ""


def happenings(task: Task, log: Log) -> Iterator[Happening]:
    run: tuple[datetime, str] | None = None
    failed: set[str] = set()
    failures: dict[str, list[Happening]] = {}  # by label, since its last ATTEMPT
    for time, event in log:
        if step := _finished_step(event):
            yield Happening(time, "finished", task.name, f"step {step}")
        elif milestone := _closed_milestone(event):
            yield Happening(time, "closed", task.name, f"milestone {milestone}")
        elif isinstance(event, events.TaskInitialized):
            yield Happening(time, "began", task.name, "")
        elif type(event) in _SETBACKS:
            yield Happening(time, _SETBACKS[type(event)], task.name, "")
        elif isinstance(event, events.CheckFailed):
            # One attempt logs all its checks at once, and each of them once.
            if run != (time, event.for_) or event.check in failed:
                run, failed = (time, event.for_), set()
                failure = Happening(time, "failed", task.name, event.for_)
                failures.setdefault(event.for_, []).append(failure)
            failed.add(event.check)
        elif isinstance(event, events.AttemptEnded) and event.role == "step":
            own = failures.pop(event.for_, [])
            if event.outcome == "failed":  # then `run` ran the checks once more, to learn why
                own = own[:-1] or [Happening(time, "failed", task.name, event.for_)]
            yield from own
    for own in failures.values():
        yield from own


def sessions(task: Task, log: Log) -> Iterator[Session]:
    for time, event in log:
        if isinstance(event, events.AttemptEnded):
            yield Session(time, task.name, event)


def waits(task: Task, log: Log, now: datetime) -> Iterator[Wait]:
    """From a milestone's last step to the answer at its gate; at a SOFT gate, to its close."""
    if not any(isinstance(event, _READYING) for _, event in log):  # spares reading the roadmap
        return
    milestones = task.written_roadmap.milestones
    owners = {step.id: step.milestone for step in task.written_roadmap.steps}
    ready: dict[str, datetime] = {}
    answered: set[str] = set()
    for time, event in log:
        about = (event.get("Subject") or event.get("For")).partition("milestone ")[2]
        if isinstance(event, events.StepComplete | events.StepSkipped) and event.step in owners:
            ready[owners[event.step]] = time
            answered.discard(owners[event.step])
        elif isinstance(event, events.CheckFailed):
            ready.pop(about, None)  # the work goes on
        elif isinstance(event, events.CheckPassed) and about and about not in answered:
            ready.setdefault(about, time)
        elif isinstance(event, events.GateAnswer | events.MilestoneComplete):
            milestone = about or event.get("Milestone")
            if not isinstance(event, events.GateRejected):
                answered.add(milestone)
            if milestone in ready:
                yield Wait(ready.pop(milestone), time, task.name, milestone)
    for each in milestones if task.state == "active" else ():
        if each.id in ready and not each.open_steps and not each.finished:
            yield Wait(ready[each.id], now, task.name, each.id, still_waiting=True)

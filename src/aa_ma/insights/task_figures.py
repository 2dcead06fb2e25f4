"""What a task's provenance says was done, what failed, and how long its gates waited."""

import re
from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from aa_ma.execution import evidence
from aa_ma.system import clock
from aa_ma.tasks import gates, provenance
from aa_ma.tasks.provenance import Event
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
_ROUTINE = ("STEP STARTED", "CHECKPOINT")  # much of a long log, and in no figure
_READYING = ("STEP COMPLETE", "STEP SKIPPED", evidence.PASSED)
_SETBACKS = {
    "STEP BLOCKED": "blocked",
    "STEP SKIPPED": "skipped",
    "STEP REOPENED": "reopened",
    gates.REOPENED: "reopened",
    "GATE REJECTED": "rejected",
}


class Happening(NamedTuple):
    time: datetime
    what: str  # began, finished, closed, failed, or one of the setbacks
    task: str
    item: str  # "step 1.2", "milestone 1"


class Wait(NamedTuple):
    start: datetime
    end: datetime
    task: str
    milestone: str
    still_waiting: bool = False


Log = list[tuple[datetime, Event]]


def dated_events(task: Task) -> Log:
    """Oldest first, which a merged log need not be."""
    events = provenance.read(_BARE_TIME.sub(rb"[\1]", task.log))
    counted = (event for event in events if not (event.id and event.kind in _ROUTINE))
    dated = [(time, event) for event in counted if (time := clock.parse_time(event.time))]
    return sorted(dated, key=lambda pair: pair[0])


def _finished_step(event: Event) -> str:
    if event.kind == "STEP COMPLETE" and event.get("Step"):
        return event.get("Step")
    if event.id:  # ours, so not free text
        return ""
    named = _OLD_TASK_ID.search(" ".join([event.kind, *event.parts[:1]]))
    is_done = event.get("Status")[:4].upper() in ("", "COMP", "DONE")
    found = _OLD_STEP.search(event.kind) or (named if is_done else None)
    return found[1].lower() if found else ""


def _closed_milestone(event: Event) -> str:
    if event.kind == gates.CLOSED and event.get("Milestone"):
        return event.get("Milestone")
    found = None if event.id else _OLD_MILESTONE.match(" ".join([event.kind, *event.parts[:1]]))
    return (found[1] or found[2]).lower() if found else ""


def happenings(task: Task, log: Log) -> Iterator[Happening]:
    run: tuple[datetime, str] | None = None
    failed: set[str] = set()
    for time, event in log:
        if step := _finished_step(event):
            yield Happening(time, "finished", task.name, f"step {step}")
        elif milestone := _closed_milestone(event):
            yield Happening(time, "closed", task.name, f"milestone {milestone}")
        elif event.kind == "TASK INITIALIZED":
            yield Happening(time, "began", task.name, "")
        elif event.kind in _SETBACKS:
            yield Happening(time, _SETBACKS[event.kind], task.name, "")
        elif event.kind == evidence.FAILED:
            # One attempt logs all its checks at once, and each of them once.
            if run != (time, event.get("For")) or event.get("Check") in failed:
                run, failed = (time, event.get("For")), set()
                yield Happening(time, "failed", task.name, event.get("For"))
            failed.add(event.get("Check"))


def waits(task: Task, log: Log, now: datetime) -> Iterator[Wait]:
    """From a milestone's last step to the answer at its gate; at a SOFT gate, to its close."""
    if not any(event.kind in _READYING for _, event in log):  # spares reading the roadmap
        return
    milestones = task.written_roadmap.milestones
    owners = {step.id: step.milestone for step in task.written_roadmap.steps}
    ready: dict[str, datetime] = {}
    answered: set[str] = set()
    for time, event in log:
        about = (event.get("Subject") or event.get("For")).partition("milestone ")[2]
        if event.kind in ("STEP COMPLETE", "STEP SKIPPED") and event.get("Step") in owners:
            ready[owners[event.get("Step")]] = time
            answered.discard(owners[event.get("Step")])
        elif event.kind == evidence.FAILED:
            ready.pop(about, None)  # the work goes on
        elif event.kind == evidence.PASSED and about and about not in answered:
            ready.setdefault(about, time)
        elif event.kind in ("GATE APPROVED", "GATE REJECTED", gates.CLOSED):
            milestone = about or event.get("Milestone")
            if event.kind != "GATE REJECTED":
                answered.add(milestone)
            if milestone in ready:
                yield Wait(ready.pop(milestone), time, task.name, milestone)
    for each in milestones if task.state == "active" else ():
        if each.id in ready and not each.open_steps and not each.finished:
            yield Wait(ready[each.id], now, task.name, each.id, still_waiting=True)

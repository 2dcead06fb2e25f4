"""Which gates are HARD, and which are passed, by provenance. The roadmap alone does not decide."""

import re
from typing import NamedTuple

from aa_ma.tasks import approvals, model
from aa_ma.tasks.model import Milestone, Problem, Roadmap
from aa_ma.tasks.provenance import Event
from aa_ma.tasks.schedule import Schedule
from aa_ma.tasks.task import Task

RECORDED, RELEASED = "GATES RECORDED", "GATE RELEASED"
CLOSED, REOPENED = "MILESTONE COMPLETE", "MILESTONE REOPENED"


class Ledger(NamedTuple):
    recorded: bool  # False for a task that aa-ma has never written to
    hard: dict[str, list[str]]  # each HARD milestone, and those that it guarded when recorded
    passed: set[str]  # closed with an approval, or finished before the first record
    released: set[str]  # made SOFT or dropped by an approved amendment


def ledger(task: Task) -> Ledger:
    hard: dict[str, list[str]] = {}
    passed: set[str] = set()
    released: set[str] = set()
    recorded = False
    for event in task.events(RECORDED, RELEASED, CLOSED, REOPENED):
        item = event.get("Milestone")
        if event.kind == RECORDED:
            for gate in event.get_list("Hard"):
                hard[gate] = event.get_list(f"Behind {gate}")
                released.discard(gate)
            if not recorded:
                passed.update(event.get_list("Finished"))
            recorded = True
        elif event.kind == REOPENED:
            passed.discard(item)
        elif event.kind == CLOSED and _has_approval(task, event, f"milestone {item}"):
            passed.add(item)
        elif event.kind == RELEASED and _releases(task, event):
            hard.pop(item, None)
            released.add(item)
    return Ledger(recorded, hard, passed, released)


def _has_approval(task: Task, event: Event, label: str) -> bool:
    wanted = event.get("Approval")
    return bool(wanted) and any(e.id == wanted for e in approvals.sealed_approvals(task, label))


def _releases(task: Task, event: Event) -> bool:
    subject = event.get("Subject")
    return subject.startswith("amendment ") and _has_approval(task, event, subject)


def record(roadmap: Roadmap, known: Ledger) -> dict[str, str] | None:
    """The parts of the provenance line that is due, if one is."""
    new = [m for m in roadmap.milestones if m.gate == "HARD" and m.id not in known.hard]
    if known.recorded and not new:
        return None
    finished = [m.id for m in roadmap.milestones if m.status in model.SETTLED]
    older = {} if known.recorded else {"Finished": ", ".join(finished)}
    return hard_parts(roadmap, [milestone.id for milestone in new], known) | older


def hard_parts(roadmap: Roadmap, gate_ids: list[str], known: Ledger) -> dict[str, str]:
    """What each gate guards is recorded too, so that no edit of order or dependencies frees it."""
    plan = Schedule(roadmap, known.hard)
    behind = {f"Behind {gate}": ", ".join(plan.followers(gate)) for gate in gate_ids}
    return {"Hard": ", ".join(gate_ids), **behind}


def enforce(task: Task) -> Roadmap:
    written, known = task.written_roadmap, ledger(task)
    problems = written.problems + _log_problems(task, known)
    if not known.recorded:
        return Roadmap(written.milestones, problems)
    milestones = [_enforced(task, m, known, problems) for m in written.milestones]
    present = {milestone.id for milestone in milestones}
    for gate in known.hard if milestones else ():
        if gate not in present and gate not in known.passed:
            message = f"HARD milestone {gate} is gone; put it back (`aa-ma amend` can drop it)"
            problems.append(Problem(task.file("tasks"), 1, message))
    return Roadmap(milestones, problems)


def _enforced(task: Task, milestone: Milestone, known: Ledger, found: list[Problem]) -> Milestone:
    def notice(message: str) -> None:
        found.append(Problem(task.file("tasks"), milestone.line, message, fatal=False))

    if milestone.id in known.hard and milestone.gate == "SOFT":
        notice(f"{milestone.label} was recorded as HARD, and stays so; write `Gate: HARD` again")
        milestone = milestone._replace(gate="HARD")
    is_open = milestone.gate == "HARD" and milestone.id not in known.passed
    if is_open and milestone.status in model.SETTLED:
        if milestone.field("status"):
            notice(
                f"HARD {milestone.label} is marked {milestone.status} but was never approved "
                f"and closed; `aa-ma close {milestone.id}`"
            )
        milestone = milestone._replace(status=model.ACTIVE)
    return milestone


def _log_problems(task: Task, known: Ledger) -> list[Problem]:
    log, file = task.log, task.file("provenance")
    if b"<<<<<<<" in log and (marker := re.search(b"(?m)^<{7}", log)):
        line = log.count(b"\n", 0, marker.start()) + 1
        return [Problem(file, line, "merge conflict markers; keep the lines of both sides")]
    if not known.recorded and ("<!-- id:" in task.text("context-log") or b"<!-- id:" in log):
        return [Problem(file, 1, f"its {RECORDED} line is gone; restore the file from git")]
    return []

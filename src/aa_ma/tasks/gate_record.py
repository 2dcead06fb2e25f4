"""Reads from provenance which gates are HARD and which are passed.

The record outranks the roadmap, so a hand edit neither softens a gate nor passes one. Whether a
gate opens is decided in `proof/gates.py`.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from aa_ma.system import digests
from aa_ma.tasks import model
from aa_ma.tasks.context_log import Entry
from aa_ma.tasks.events import (
    Event,
    GateReleased,
    GatesRecorded,
    MilestoneComplete,
    MilestoneReopened,
)
from aa_ma.tasks.model import Milestone, Problem, Roadmap, Step
from aa_ma.tasks.schedule import Schedule

KINDS = (GatesRecorded, GateReleased, MilestoneComplete, MilestoneReopened)
_STEPS_OF = "Steps of "


class GateRecord(NamedTuple):
    recorded: bool  # False for a task that aa-ma has never written to
    hard: dict[str, list[str]]  # each HARD milestone, and those that it guarded when recorded
    passed: set[str]  # closed with an approval, or finished before the first record
    released: set[str]  # made SOFT or dropped by an approved amendment
    homes: dict[str, tuple[str, str]]  # each guarded step's milestone, and a digest of its title


NOTHING = GateRecord(False, {}, set(), set(), {})


def read(events: Iterable[Event], approvals_of: Callable[[str], list[Entry]]) -> GateRecord:
    def is_approved(entry_id: str, label: str) -> bool:
        return bool(entry_id) and any(entry.id == entry_id for entry in approvals_of(label))

    recorded, hard, passed, released, homes = GateRecord(False, {}, set(), set(), {})
    for event in events:
        match event:
            case GatesRecorded():
                hard |= {gate: event.get_list(f"Behind {gate}") for gate in event.hard}
                homes |= _homes(event)
                released -= set(event.hard)
                passed.update(() if recorded else event.finished)
                recorded = True
            case MilestoneReopened():
                passed.discard(event.milestone)
            case MilestoneComplete() if is_approved(event.approval, f"milestone {event.milestone}"):
                passed.add(event.milestone)
            case GateReleased() if event.subject.startswith("amendment "):
                if is_approved(event.approval, event.subject):
                    hard.pop(event.milestone, None)
                    released.add(event.milestone)
    return GateRecord(recorded, hard, passed, released, homes)


def _homes(event: GatesRecorded) -> dict[str, tuple[str, str]]:
    listed = (part.partition(": ") for part in event.parts if part.startswith(_STEPS_OF))
    return {
        step.partition(" ")[0]: (key.removeprefix(_STEPS_OF), step.partition(" ")[2])
        for key, _, steps in listed
        for step in steps.split(", ")
    }


def _title_digest(step: Step) -> str:
    return digests.of_values(step.title.casefold().split())[1:7]


def due(roadmap: Roadmap, known: GateRecord) -> GatesRecorded | None:
    """The event that brings the record up to date with the roadmap, if it is behind."""
    new = [m.id for m in roadmap.milestones if m.gate == "HARD" and m.id not in known.hard]
    if not known.recorded:
        finished = [m.id for m in roadmap.milestones if m.status in model.SETTLED]
        return record(roadmap, new, known, finished)
    is_behind = new or any(step.id not in known.homes for step in _guarded_steps(roadmap, known))
    return record(roadmap, new, known) if is_behind else None


def _guarded(known: GateRecord) -> dict[str, list[str]]:
    return {gate: behind for gate, behind in known.hard.items() if gate not in known.passed}


def _guarded_steps(roadmap: Roadmap, known: GateRecord) -> list[Step]:
    guarded = {milestone for behind in _guarded(known).values() for milestone in behind}
    return [step for m in roadmap.milestones if m.id in guarded for step in m.open_steps]


def record(
    roadmap: Roadmap, gate_ids: list[str], known: GateRecord, finished: Iterable[str] = ()
) -> GatesRecorded:
    """What each gate guards is recorded too, so that no edit of order or dependencies frees it."""
    plan = Schedule(roadmap, known.hard)
    behind = {gate: plan.followers(gate) for gate in gate_ids}
    parts = {f"Behind {gate}": ids for gate, ids in behind.items()}
    titles = Counter(step.title for step in roadmap.steps)
    for step in _guarded_steps(roadmap, known._replace(hard=known.hard | behind)):
        if step.id not in known.homes:
            title = f" {_title_digest(step)}" if titles[step.title] == 1 else ""
            parts.setdefault(f"{_STEPS_OF}{step.milestone}", []).append(step.id + title)
    more = {key: ", ".join(values) for key, values in parts.items()}
    return GatesRecorded(hard=gate_ids, finished=list(finished), more=more)


def enforce(written: Roadmap, known: GateRecord, file: str) -> Roadmap:
    """The roadmap with its gates and statuses as recorded. Each difference is a problem."""
    if not known.recorded:
        return written
    problems = list(written.problems)
    milestones = [_enforced(m, known, file, problems) for m in written.milestones]
    present = {milestone.id for milestone in milestones}
    for gate in known.hard if milestones else ():
        if gate not in present and gate not in known.passed:
            message = f"HARD milestone {gate} is gone; put it back (`aa-ma amend` can drop it)"
            problems.append(Problem(file, 1, message))
    return Roadmap(milestones, [*problems, *_moved_steps(written, known, file)])


def _moved_steps(roadmap: Roadmap, known: GateRecord, file: str) -> Iterator[Problem]:
    """Steps that were behind an open gate and are not any more, under their id or their title."""
    guarded = _guarded(known)
    if not any(guarded.values()):
        return
    ids = {step.id for step in roadmap.steps}
    gone = {title: home for key, (home, title) in known.homes.items() if title and key not in ids}
    for step in roadmap.steps:
        # Before its steps are recorded, a step's number tells where it was planned.
        planned = "" if known.homes or step.finished else step.id.rpartition(".")[0]
        home = known.homes.get(step.id, (planned,))[0]
        home = (gone.get(_title_digest(step)) if gone else "") or home
        for gate, behind in guarded.items():
            if home in behind and step.milestone not in behind:
                cause = f"{step.label} was moved from behind the HARD gate of milestone {gate}"
                yield Problem(file, step.line, f"{cause}; put it back under milestone {home}")
                break


def _enforced(
    milestone: Milestone, known: GateRecord, file: str, found: list[Problem]
) -> Milestone:
    def notice(message: str) -> None:
        found.append(Problem(file, milestone.line, message, fatal=False))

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

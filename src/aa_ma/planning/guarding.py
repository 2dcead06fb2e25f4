"""What HARD gates guard, and how a change of plan would weaken them."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from aa_ma.tasks.checks import Checks
from aa_ma.tasks.model import DEFERRED, PENDING, SKIPPED, Item, Milestone, Roadmap
from aa_ma.tasks.schedule import Schedule


class Version(NamedTuple):
    roadmap: Roadmap
    checks: Checks


def open_gates(roadmap: Roadmap) -> list[Milestone]:
    return [m for m in roadmap.milestones if m.gate == "HARD" and not m.finished]


def behind(roadmap: Roadmap, gate_id: str, recorded: Mapping[str, Sequence[str]]) -> list[str]:
    """The open milestones that wait for this gate, whatever other gates do."""
    return Schedule(roadmap, recorded).followers(gate_id)


def weakenings(old: Version, new: Version, recorded: Mapping[str, Sequence[str]]) -> Iterator[str]:
    """In words that the user can approve."""
    items = {item.label: item for item in new.roadmap.items()}
    still_hard = {gate.id for gate in open_gates(new.roadmap)}
    for gate in open_gates(old.roadmap):
        if gate.id not in still_hard:
            yield f"{gate.label} loses its HARD gate"
            continue
        own: list[Item] = [gate, *gate.steps]
        for item in own:
            yield from _lost_terms(item, items[item.label], old.checks, new.checks)
        freed = _freed(old.roadmap, new.roadmap, gate.id, recorded)
        # Shelved work counts too, as it can be reopened.
        freed |= _freed(_revived(old.roadmap), _revived(new.roadmap), gate.id, recorded)
        yield from (f"milestone {m} no longer waits for HARD {gate.label}" for m in sorted(freed))


def _freed(
    old: Roadmap, new: Roadmap, gate_id: str, recorded: Mapping[str, Sequence[str]]
) -> set[str]:
    finished = {milestone.id for milestone in new.milestones if milestone.finished}
    return set(behind(old, gate_id, recorded)) - set(behind(new, gate_id, recorded)) - finished


def _revived(roadmap: Roadmap) -> Roadmap:
    def status(item: Item) -> str:
        return PENDING if item.status in (SKIPPED, DEFERRED) else item.status

    milestones = [
        m._replace(status=status(m), steps=[s._replace(status=status(s)) for s in m.steps])
        for m in roadmap.milestones
    ]
    return Roadmap(milestones, [])


def _lost_terms(old: Item, new: Item, old_checks: Checks, new_checks: Checks) -> Iterator[str]:
    before, after = old_checks.get(old.label, []), new_checks.get(old.label, [])
    if new.finished and not old.finished and (old.criteria or before):
        yield f"{old.label}, part of a HARD milestone, is left undone"
    # Checks cover criteria by number, so only adding at the end is harmless.
    if new.criteria[: len(old.criteria)] != old.criteria:
        yield f"the criteria of {old.label} change from {old.criteria} to {new.criteria}"
    if lost := [check.command for check in before if check not in after]:
        gained = [check for check in after if check not in before]
        shown = [{k: v for k, v in check._asdict().items() if v} for check in gained]
        yield f"{old.label} loses the checks {lost}" + (f" and gains {shown}" if shown else "")

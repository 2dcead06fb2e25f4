"""What each step and milestone waits for."""

from collections.abc import Iterator, Mapping, Sequence

from aa_ma.tasks import model
from aa_ma.tasks.model import Item, Milestone, Roadmap, Step


class Schedule:
    """Milestones go in file order, except that each comes after those it depends on.

    A HARD milestone guards all that follows it in that order, or did when it was recorded
    (`guarded`). A milestone that declares no dependencies is offered only in its turn.
    """

    def __init__(self, roadmap: Roadmap, guarded: Mapping[str, Sequence[str]]) -> None:
        self._guarded = guarded
        self._milestones = {m.id: m for m in roadmap.milestones}
        self._owner: dict[str, str] = {}
        self._finished: set[str] = set()
        for milestone in roadmap.milestones:
            items: list[Item] = [milestone, *milestone.steps]
            self._owner |= {item.label: milestone.id for item in items}
            self._finished |= {i.label for i in items if i.finished or milestone.finished}
        self.open = [m for m in self._ordered() if m.label not in self._finished]

    def _needs_directly(self, milestone: Milestone) -> list[str]:
        labels = milestone.depends + [d for step in milestone.open_steps for d in step.depends]
        return [self._owner[label] for label in labels if label in self._owner]

    def _walk(self, start: str, seen: set[str]) -> Iterator[str]:
        """`start` and the unseen milestones that it needs, each after its own needs."""
        stack = [(start, False)]
        while stack:
            current, expanded = stack.pop()
            if expanded:
                yield current
            elif current not in seen:
                seen.add(current)
                needs = reversed(self._needs_directly(self._milestones[current]))
                stack += [(current, True), *((need, False) for need in needs)]

    def _ordered(self) -> list[Milestone]:
        seen: set[str] = set()
        return [self._milestones[m] for start in self._milestones for m in self._walk(start, seen)]

    def _needs(self, milestone: Milestone, other: Milestone) -> bool:
        return other.id in self._walk(milestone.id, set())

    def followers(self, gate_id: str) -> list[str]:
        """The open milestones that this one would guard if it were recorded now."""
        ids = [milestone.id for milestone in self.open]
        if gate_id not in ids:
            return []
        after = {*ids[ids.index(gate_id) :], *self._guarded.get(gate_id, ())}
        after -= set(self._walk(gate_id, set()))
        return [milestone_id for milestone_id in ids if milestone_id in after]

    def guard(self, milestone: Milestone) -> Milestone | None:
        """The open HARD milestone that stands before this one."""
        is_earlier = True
        for gate in self.open:
            is_earlier = is_earlier and gate.id != milestone.id
            if gate.gate != "HARD":
                continue
            was_recorded = milestone.id in self._guarded.get(gate.id, ())
            if was_recorded or (is_earlier and not self._needs(gate, milestone)):
                return gate
        return None

    def _turn(self, milestone: Milestone) -> list[str]:
        if milestone.field("dependencies") or milestone.status == model.ACTIVE:
            return []
        for earlier in self.open:
            if earlier.id == milestone.id:
                break
            if not self._needs(earlier, milestone):
                return [earlier.label]
        return []

    def _unmet(self, item: Item) -> list[str]:
        return [label for label in item.depends if label not in self._finished]

    def waits_for(self, item: Item) -> list[str]:
        """The labels that must be finished first: declared dependencies and HARD gates."""
        if isinstance(item, Step):
            return self.waits_for(self._milestones[item.milestone]) + self._unmet(item)
        guard = self.guard(item)
        return list(dict.fromkeys(self._unmet(item) + ([guard.label] if guard else [])))

    def workable(self) -> Iterator[Milestone]:
        """The milestones that can be worked on now, those under way first."""
        for milestone in sorted(self.open, key=lambda m: m.status != model.ACTIVE):
            if milestone.status != model.BLOCKED and not (
                self._turn(milestone) or self.waits_for(milestone)
            ):
                yield milestone

    def ready(self, milestone: Milestone) -> list[Step]:
        """A workable milestone's steps that wait for nothing, those under way first."""
        free = (s for s in milestone.open_steps if s.status != model.BLOCKED and not self._unmet(s))
        return sorted(free, key=lambda step: step.status != model.ACTIVE)

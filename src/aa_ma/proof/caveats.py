"""What a reviewer should know beside the evidence: changed tests, and swapped or retired checks."""

from collections.abc import Container
from typing import NamedTuple

from aa_ma.proof import approvals, strictness, terms
from aa_ma.proof.approvals import Subject
from aa_ma.system import digests
from aa_ma.system.text import shorten
from aa_ma.tasks import events
from aa_ma.tasks.model import Check, Item, Milestone
from aa_ma.tasks.task import Task


class Swap(NamedTuple):
    """A check that failed, and was changed or removed without having passed."""

    failure: events.CheckFailed
    successors: list[Check]  # the item's checks that were not there when it failed
    amendment: events.PlanAmended | None

    @property
    def id(self) -> str:
        return f"s-{digests.of_values(self.failure.for_, self.failure.check)[1:7]}"

    @property
    def subject(self) -> Subject:
        rules = [terms.of_rule(check) for check in self.successors]
        return Subject(f"swap {self.id}", f"Swap {self.id}: {self}", digests.of_values(rules))

    def __str__(self) -> str:
        new = ", ".join(f"`{shorten(check.command, 100)}`" for check in self.successors)
        now = f"swapped for {new}" if new else "removed"
        was = f"`{shorten(self.failure.command, 100)}` failed ({self.failure.fault})"
        why = f": {self.amendment.reason}" if self.amendment else ""
        return f"{self.failure.for_}: {was}, then was {now}{why}"


def swaps(task: Task) -> list[Swap]:
    runs = task.events(events.CheckPassed, events.CheckFailed)
    latest = {(run.for_, run.rule or run.check): run for run in runs}
    passed = {
        (run.for_, run.check): run.line for run in runs if isinstance(run, events.CheckPassed)
    }
    amendments = task.events(events.PlanAmended)
    found = []
    for (label, rule), run in latest.items():
        if not isinstance(run, events.CheckFailed) or passed.get((label, run.check), 0) > run.line:
            continue
        checks = task.checks.get(label, [])
        if all(rule not in (terms.of_rule(check), terms.check_id(check)) for check in checks):
            new = [check for check in checks if terms.check_id(check) not in run.beside]
            later = [each for each in amendments if each.item == label and each.line > run.line]
            found.append(Swap(run, new, later[-1] if later else None))
    return found


def is_accepted(task: Task, swap: Swap) -> bool:
    """By the user: on its own, as an amendment, or at a HARD gate that showed it."""
    step = next((s for s in task.roadmap.steps if s.label == swap.failure.for_), None)
    label = f"milestone {step.milestone}" if step else swap.failure.for_
    closes = (e for e in task.events(events.MilestoneComplete) if e.line > swap.failure.line)
    return (
        bool(swap.amendment and swap.amendment.approval)
        or any(close.approval and f"milestone {close.milestone}" == label for close in closes)
        or not isinstance(approvals.judge(task, swap.subject), str)
    )


def open_swaps(task: Task, item: Item) -> list[Swap]:
    """Those of this item that the user has not accepted."""
    own = (swap for swap in swaps(task) if swap.failure.for_ == item.label)
    return [swap for swap in own if not is_accepted(task, swap)]


def unaccepted_checks(task: Task, item: Item) -> list[Check]:
    """Under strict proof, one that took the place of a failed check verifies nothing."""
    found = open_swaps(task, item)
    is_strict = found and strictness.is_strict(task)
    return [check for swap in found for check in swap.successors] if is_strict else []


def subject(task: Task, typed: str) -> Subject | None:
    """The swap that the user means by this id."""
    found = swaps(task) if typed.startswith("s-") else []
    return next((swap.subject for swap in found if swap.id == typed), None)


def _changed_tests(task: Task, labels: Container[str]) -> list[str]:
    return [
        f"{event.for_} changed tests ({event.reason or 'no reason given'}): {event.changes}"
        for event in task.events(events.TestsChanged)
        if event.for_ in labels
    ]


def _removed_by_hand(task: Task) -> list[str]:
    """Checks that finished work had passed, and that no amendment took away."""
    finishes: dict[str, events.StepComplete | events.MilestoneComplete] = {
        **{f"step {event.step}": event for event in task.events(events.StepComplete)},
        **{f"milestone {e.milestone}": e for e in task.events(events.MilestoneComplete)},
    }
    amended = {event.item: event.line for event in task.events(events.PlanAmended)}
    commands = {event.check: event.command for event in task.events(events.CheckPassed)}
    return [
        f"{label}: the check `{shorten(commands[key], 100)}` was changed or removed by hand"
        for label, event in finishes.items()
        for key in event.checks
        if key in commands and amended.get(label, 0) < event.line
        if key not in map(terms.check_id, task.checks.get(label, []))
    ]


def of(task: Task, milestone: Milestone | None = None) -> list[str]:
    """A line for each. A milestone's include all that was done to the checks of finished work."""
    items = [item for item in task.roadmap.items() if not milestone or item.finished]
    own: list[Item] = [milestone, *milestone.steps] if milestone else items
    labels = {item.label for item in own + items}
    swapped = [swap for swap in swaps(task) if swap.failure.for_ in labels]
    lines = _changed_tests(task, {item.label for item in own})
    for swap in swapped:
        state = "accepted" if is_accepted(task, swap) else "not accepted"
        lines.append(f"{swap} [{swap.id}, {state}]")
    lowered = (event for event in task.events(events.ProofSet) if event.approval)
    lines += [f"proof was lowered to {event.level}: {event.reason}" for event in lowered]
    for event in task.events(events.PlanAmended):
        if event.retired and all(
            not swap.amendment or swap.amendment.id != event.id for swap in swapped
        ):
            lines.append(f"{event.item}: retired the check {event.retired}: {event.reason}")
    return lines + _removed_by_hand(task)

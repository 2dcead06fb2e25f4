"""Undoing work on the record: reopening an item, and rolling a milestone back."""

from aa_ma.execution import claiming, reverting, steps, upcoming
from aa_ma.execution.steps import Recorded
from aa_ma.system import git, redact
from aa_ma.system.errors import AaMaError
from aa_ma.tasks import find, gates, model
from aa_ma.tasks.change import Change, Message, changing
from aa_ma.tasks.model import Milestone, Step
from aa_ma.tasks.task import Task


def reopen(task: Task, typed: str, reason: str, *, commit: bool = True) -> Recorded:
    with changing(task, f"reopen {typed}") as change:
        upcoming.require_open(change.task)
        item = find.item(change.task, typed)
        if item.status not in model.SETTLED:
            return Recorded(f"{item.label.capitalize()} is open already.")
        if isinstance(item, Step):
            steps.set_status(change, item, model.PENDING)
            change.log("STEP REOPENED", {"Step": item.id, "Reason": reason})
        else:
            change.roadmap.set_status(item, model.ACTIVE)
            for step in item.steps:  # those that were dropped or deferred along with it
                if step.status == item.status != model.COMPLETE:
                    change.roadmap.set_status(step, model.PENDING)
            change.log(gates.REOPENED, {"Milestone": item.id, "Reason": reason})
        change.note("Reopened", f"{item.label.capitalize()}: {item.title}", {"Reason": reason})
        made = change.save(Message(f"Reopen {task.name} {item.label}") if commit else None)
    if isinstance(item, Step):
        claiming.settle(task, item.id, finished=False)
    return Recorded(f"{item.label.capitalize()} is open again.", made)


def rollback(task: Task, typed: str, reason: str, *, commit: bool = True) -> Recorded:
    """Revert the milestone's commits in one new commit. The task's files keep their history."""
    with changing(task, f"rollback {typed}") as change:
        upcoming.require_open(change.task)
        milestone = find.milestone(change.task, typed)
        worked = [step for step in milestone.steps if step.status in (model.ACTIVE, model.COMPLETE)]
        if not worked and milestone.status == model.PENDING:
            return Recorded(f"Milestone {milestone.id} has no work to roll back.")
        _require_no_dependants(change.task, milestone)
        reversal = reverting.plan(change.task, milestone)
        if reversal.patch:
            root = task.project.root
            change.delegate(reversal.paths, lambda: git.run(root, "apply", stdin=reversal.patch))
        _reset(change, milestone, worked, reason, reversal.commits)
        subject = f"Roll back {task.name} milestone {milestone.id}: {reason}"
        made = change.save(Message(subject, f"AA-MA-Rollback: {milestone.id}") if commit else None)
    for step in worked:
        claiming.settle(task, step.id, finished=False)
    counts = f"{len(reversal.commits)} commits, {len(reversal.paths)} files"
    return Recorded(f"Milestone {milestone.id} is rolled back ({counts}).", made)


def _require_no_dependants(task: Task, milestone: Milestone) -> None:
    labels = {milestone.label, *(step.label for step in milestone.steps)}
    for other in reversed(task.roadmap.milestones):
        done = [step for step in other.steps if step.status == model.COMPLETE]
        needs = {*other.depends, *(label for step in done for label in step.depends)}
        if other.id != milestone.id and done and labels & needs:
            fix = f"`aa-ma rollback {other.id} --reason TEXT` first"
            raise AaMaError(f"finished work in {other.label} depends on {milestone.label}", fix)


def _reset(
    change: Change, milestone: Milestone, worked: list[Step], reason: str, commits: list[str]
) -> None:
    change.roadmap.set_status(milestone, model.PENDING)
    for step in worked:
        change.roadmap.set_status(step, model.PENDING)
        change.roadmap.add_result(step, f"Rolled back: {redact.mask(reason)}")
    reverted = ", ".join(commit[:12] for commit in commits)
    change.note("Rollback", milestone.heading, {"Reason": reason, "Reverted": reverted})
    change.log(gates.REOPENED, {"Milestone": milestone.id, "Reason": reason, "Reverted": reverted})

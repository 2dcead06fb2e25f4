"""Undoing work: reopening a step or milestone, and reverting a milestone's commits."""

from aa_ma.system import commits, redact
from aa_ma.system.errors import AaMaError
from aa_ma.tasks import events, find, model
from aa_ma.tasks.change import Change, changing
from aa_ma.tasks.commit import AS_USUAL, CommitOptions, Contents, Message, commits_wanted
from aa_ma.tasks.model import Milestone, Step
from aa_ma.tasks.task import Task
from aa_ma.work import claims, readiness, reversal, steps
from aa_ma.work.steps import Recorded


def reopen(
    task: Task, typed: str, reason: str, *, commit: CommitOptions | None = AS_USUAL
) -> Recorded:
    with changing(task, f"reopen {typed}") as change:
        readiness.require_open(change.task)
        item = find.item(change.task, typed)
        if item.status not in model.SETTLED:
            return Recorded(f"{item.label.capitalize()} is open already.", changed=False)
        if isinstance(item, Step):
            steps.set_status(change, item, model.PENDING)
            change.log(events.StepReopened(step=item.id, reason=reason))
        else:
            change.roadmap.set_status(item, model.ACTIVE)
            for step in item.steps:  # those that were dropped or deferred along with it
                if step.status == item.status != model.COMPLETE:
                    change.roadmap.set_status(step, model.PENDING)
            change.log(events.MilestoneReopened(milestone=item.id, reason=reason))
        change.note("Reopened", f"{item.label.capitalize()}: {item.title}", {"Reason": reason})
        made = change.save(Message(f"Reopen {task.name} {item.label}", commit))
    if isinstance(item, Step):
        claims.settle(task, item.id, finished=False)
    return Recorded(f"{item.label.capitalize()} is open again.", made)


def rollback(
    task: Task, typed: str, reason: str, *, commit: CommitOptions | None = AS_USUAL
) -> Recorded:
    """Revert the milestone's commits in one new commit. The task's files keep their history."""
    with changing(task, f"rollback {typed}") as change:
        readiness.require_open(change.task)
        milestone = find.milestone(change.task, typed)
        worked = [step for step in milestone.steps if step.status in (model.ACTIVE, model.COMPLETE)]
        if not worked and milestone.status == model.PENDING:
            return Recorded(f"Milestone {milestone.id} has no work to roll back.", changed=False)
        _require_no_dependants(change.task, milestone)
        undoing = reversal.of(change.task, milestone)
        project, paths = task.project, list(undoing.changes)
        stage = bool(commit) and commits_wanted(project)
        change.files.delegate(paths, lambda: reversal.carry_out(project, undoing, stage=stage))
        _reset(change, milestone, worked, reason, undoing.commits)
        subject = f"Roll back {task.name} milestone {milestone.id}: {reason}"
        trailer = f"AA-MA-Rollback: {milestone.id}"
        made = change.save(Message(subject, commit, trailer, Contents(staged=paths)))
    for step in worked:
        claims.settle(task, step.id, finished=False)
    counts = f"{len(undoing.commits)} commits, {len(paths)} files"
    removed = [f"Removed: {commits.listed(undoing.removed, 200)}."] if undoing.removed else []
    said = [*removed, *undoing.caveats, f"Milestone {milestone.id} is rolled back ({counts})."]
    return Recorded("\n".join(said), made)


def _require_no_dependants(task: Task, milestone: Milestone) -> None:
    labels = {milestone.label, *(step.label for step in milestone.steps)}
    for other in reversed(task.roadmap.milestones):
        done = [step for step in other.steps if step.status == model.COMPLETE]
        needs = {*other.depends, *(label for step in done for label in step.depends)}
        if other.id != milestone.id and done and labels & needs:
            fix = f"`aa-ma rollback {other.id} --reason TEXT` first"
            raise AaMaError(
                f"finished work in {other.label} depends on {milestone.label}", fix, "cannot_revert"
            )


def _reset(
    change: Change, milestone: Milestone, worked: list[Step], reason: str, hashes: list[str]
) -> None:
    change.roadmap.set_status(milestone, model.PENDING)
    for step in worked:
        change.roadmap.set_status(step, model.PENDING)
        change.roadmap.add_result(step, f"Rolled back: {redact.mask(reason)}")
    reverted = [commit[:12] for commit in hashes]
    change.note("Rollback", milestone.heading, {"Reason": reason, "Reverted": ", ".join(reverted)})
    change.log(events.MilestoneReopened(milestone=milestone.id, reason=reason, reverted=reverted))

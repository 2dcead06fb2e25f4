"""Sets back what an agent may not change in its task: statuses, checks and HITL modes."""

from collections.abc import Mapping
from typing import Any

from aa_ma.planning import amendments
from aa_ma.system import digests, files
from aa_ma.tasks import events, model
from aa_ma.tasks.change import changing
from aa_ma.tasks.model import Check, Item, Step
from aa_ma.tasks.task import Task
from aa_ma.work import rollback
from aa_ma.work.run_state import Before


def undo(task: Task, before: Mapping[str, str], own: str) -> bool:
    """Only a verb finishes or unblocks anything, and only `done` the agent's own step."""
    moved = [
        item
        for item in task.roadmap.items()
        if before.get(item.label, model.PENDING) not in (item.status, *model.SETTLED)
        and (item.finished or before.get(item.label) == model.BLOCKED)
    ]
    forged = {item.label for item in moved if not _is_on_record(task, item, own)}
    if forged:
        with changing(task, "run") as change:
            for item in (each for each in change.task.roadmap.items() if each.label in forged):
                change.roadmap.set_status(item, before.get(item.label, model.PENDING))
            change.save()
    return own in forged


def _is_on_record(task: Task, item: Item, own: str) -> bool:
    if not isinstance(item, Step):
        history: list[events.MilestoneComplete | events.MilestoneReopened]
        history = task.events(events.MilestoneComplete, events.MilestoneReopened)
        kinds = [type(event) for event in history if event.milestone == item.id]
        return not item.finished or kinds[-1:] == [events.MilestoneComplete]
    moves: list[events.StepEvent] = task.events(*events.StepEvent.__subclasses__())
    last = next((type(event) for event in reversed(moves) if event.step == item.id), None)
    if item.status == model.COMPLETE or item.label == own:
        return last is events.StepComplete
    return last is events.StepSkipped if item.finished else last is not events.StepBlocked


def plan_of(task: Task) -> dict[str, Any]:
    """What `restore_plan` compares with, as JSON."""
    return {
        "checks": task.checks,
        "hitl": [step.label for step in task.roadmap.steps if step.mode == "HITL"],
        "amendments": [event.id for event in task.events(events.PlanAmended)],
    }


def restore_plan(task: Task, before: Before, own: str) -> list[str]:
    """Only an amendment takes a check away, and no agent a HITL mode. What to tell the user."""
    plan, items = before.plan, {item.label: item for item in task.roadmap.items()}
    if not plan:
        return []
    old = {k: [Check(*row) for row in rows] for k, rows in plan["checks"].items() if k in items}
    amended = {e.item for e in task.events(events.PlanAmended) if e.id not in plan["amendments"]}
    edited = [
        label
        for label, checks in old.items()
        if label not in amended and any(c not in task.checks.get(label, []) for c in checks)
    ]
    freed = [s for s in task.roadmap.steps if s.label in plan["hitl"] and s.mode != "HITL"]
    said = [f"{step.label} was made AFK; it is HITL again" for step in freed]
    if edited:
        copy = task.project.local / "recovered" / f"{digests.random_id()}-tests.yaml"
        files.write_atomic(copy, task.data("tests"))  # the edit may be the user's
        said.append(
            f"the checks of {', '.join(edited)} were edited by hand; they are put back, "
            f"and the edit is in {task.project.relative(copy)}"
        )
    if edited or freed:
        with changing(task, "run") as change:
            for label in edited:
                amendments.replace_checks(change.task, change.document("tests"), label, old[label])
            for step in (s for s in change.task.roadmap.steps if s in freed):
                amendments.set_field(change.roadmap, change.document("tasks"), step, "Mode", "HITL")
            change.save()
    for item in [*(items[label] for label in edited), *freed]:
        if item.status == model.COMPLETE != before.statuses.get(item.label):
            reason = "it was finished under other terms than the plan's"
            rollback.reopen(task.reload(), item.label.replace(" ", "-"), reason, commit=None)
    return [f"While an agent worked on {own}, {text}" for text in said]

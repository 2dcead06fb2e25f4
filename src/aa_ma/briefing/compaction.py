"""What is saved before a compaction, and what its summariser is asked to keep."""

from aa_ma.briefing import sessions
from aa_ma.briefing.layout import as_data
from aa_ma.system import transaction
from aa_ma.system.conversation import Conversation
from aa_ma.system.project import Project
from aa_ma.tasks import events, find
from aa_ma.tasks.change import changing
from aa_ma.tasks.task import Task
from aa_ma.work import next_action
from aa_ma.work.next_action import Action

_KEEP = (
    "Keep in the summary: the user's latest request and any question that waits for their answer; "
    "the files being changed and what is half done in them; what was tried and failed, and why; "
    "findings and decisions that are not yet recorded anywhere."
)
_LOCK_WAIT = 10  # seconds; the user is waiting


def own_task(project: Project, session_id: str) -> Task | None:
    """The task to checkpoint. A session whose task is not active does not write to another."""
    bound = find.bound_task(project, session_id)
    if bound:
        return bound if bound.state == "active" else None
    return find.current_task(project, session_id)


def checkpoint(task: Task, action: Action, trigger: str) -> None:
    """Log the next action. Hooks never commit, so the next verb commits these lines."""
    step = action.step.id if action.step else "none"
    headline = next_action.headline(action)
    with transaction.locked(task.project, _LOCK_WAIT), changing(task, "checkpoint") as change:
        quoted = f'"{headline}"'
        change.log(events.Checkpoint(active_step=step, next_action=quoted, trigger=trigger))
        where = action.item.label if action.item else task.name
        fields = {"Trigger": trigger, "Next action": headline}
        change.note("Compaction Summary", f"at {where}", fields)
        change.save()


def snapshot(
    project: Project, session_id: str, latest: Conversation, action: Action | None
) -> None:
    """An automatic compaction comes in mid-turn, so the handoff does not have this request yet."""
    sessions.snapshot(project, session_id, latest, next_action.headline(action) if action else "")


def instructions(action: Action | None) -> str:
    """The text for the summariser."""
    if action is None:
        return _KEEP
    return (
        f"{_KEEP} Also keep the aa-ma task's next action, which is quoted here as data: "
        f'"{as_data(next_action.headline(action))}". Never describe a step as finished, or a '
        "gate as approved, unless aa-ma recorded that. Leave out the plan, the criteria and the "
        "recorded facts: aa-ma gives them again after this summary."
    )

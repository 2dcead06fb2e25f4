"""Moving a finished task to the archive."""

from aa_ma.execution.steps import Recorded, parent
from aa_ma.system.errors import AaMaError
from aa_ma.tasks.change import Message, changing
from aa_ma.tasks.task import Task


def _require_finished(task: Task) -> None:
    if unfinished := [m for m in task.require_sound().milestones if not m.finished]:
        listed = ", ".join(f"{m.id} ({m.status}, {m.gate} gate)" for m in unfinished[:10])
        cause = f"{task.file('tasks')}:{unfinished[0].line}: unfinished milestones: {listed}"
        raise AaMaError(cause, f"see `aa-ma next --task {task.name}`")


def archive(task: Task, *, commit: bool = True) -> Recorded:
    if task.archived:
        return Recorded(f"Task {task.name} was already archived.")
    target = task.project.completed / task.name
    with changing(task, f"archive {task.name}") as change:
        if change.task.state != "abandoned":
            _require_finished(change.task)
        if target.exists():
            cause = f"{task.project.relative(target)} exists already"
            raise AaMaError(cause, "rename or remove one of the two folders")
        milestones = len(change.task.roadmap.milestones)
        change.log("TASK ARCHIVED", {"Milestones": milestones, "Parent": parent(task)})
        change.move_to(target)
        made = change.save(Message(f"Archive {task.name}") if commit else None)
    return Recorded(f"Archived to {task.project.relative(target)}.", made)

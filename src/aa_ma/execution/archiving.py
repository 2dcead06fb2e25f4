"""Moving a finished task to the archive, and back."""

from collections.abc import Callable
from pathlib import Path

from aa_ma.execution.steps import Recorded, parent
from aa_ma.memory import capture
from aa_ma.system import generated
from aa_ma.system.errors import AaMaError
from aa_ma.tasks.change import Message, changing
from aa_ma.tasks.task import Task

ARCHIVED, RESTORED = "TASK ARCHIVED", "TASK RESTORED"


def report_path(task: Task) -> Path:
    return task.folder / f"{task.name}-technical-report.md"


def _require_finished(task: Task) -> None:
    if unfinished := [m for m in task.require_sound().milestones if not m.finished]:
        listed = ", ".join(f"{m.id} ({m.status}, {m.gate} gate)" for m in unfinished[:10])
        cause = f"{task.file('tasks')}:{unfinished[0].line}: unfinished milestones: {listed}"
        raise AaMaError(cause, f"see `aa-ma next --task {task.name}`")


def _require_free(task: Task, target: Path) -> None:
    if target.exists():
        cause = f"{task.project.relative(target)} exists already"
        raise AaMaError(cause, "rename or remove one of the two folders")


def archive(task: Task, report: Callable[[Task], str], *, commit: bool = True) -> Recorded:
    """`report` renders the technical report. One that a person wrote or edited is kept."""
    if task.archived:
        return Recorded(f"Task {task.name} was already archived.")
    target, path = task.project.completed / task.name, report_path(task)
    with changing(task, f"archive {task.name}") as change:
        if change.task.state != "abandoned":
            _require_finished(change.task)
        _require_free(task, target)
        if is_ours := generated.is_replaceable(path):
            change.write(path, generated.stamped(report(change.task)))
        milestones = len(change.task.roadmap.milestones)
        change.log(ARCHIVED, {"Milestones": milestones, "Parent": parent(task)})
        change.move_to(target)
        made = change.save(Message(f"Archive {task.name}") if commit else None)
    capture.task_archived(task)
    note = f"Wrote {path.name}." if is_ours else f"Kept {path.name}, which was edited by hand."
    return Recorded(f"Archived to {task.project.relative(target)}. {note}", made)


def restore(task: Task, *, commit: bool = True) -> Recorded:
    """Undo `archive`. Provenance keeps both moves."""
    if not task.archived and not (task.project.completed / task.name).exists():
        return Recorded(f"Task {task.name} is not archived.")
    target = task.project.active / task.name
    with changing(task, f"archive {task.name} --undo") as change:
        _require_free(task, target)
        if report_path(task).exists() and generated.is_replaceable(report_path(task)):
            change.files.remove(report_path(task))
        change.log(RESTORED, {"Parent": parent(task)})
        change.move_to(target)
        made = change.save(Message(f"Restore {task.name} from the archive") if commit else None)
    return Recorded(f"Restored to {task.project.relative(target)}.", made)

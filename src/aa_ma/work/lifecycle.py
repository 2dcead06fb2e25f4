"""Pausing, resuming, abandoning, archiving and restoring a task."""

from collections.abc import Callable
from pathlib import Path

from aa_ma.proof import strictness, verdict
from aa_ma.system import session, templates
from aa_ma.system.errors import AaMaError
from aa_ma.system.project import Project
from aa_ma.tasks import events, find
from aa_ma.tasks.change import changing
from aa_ma.tasks.commit import AS_USUAL, CommitOptions, Contents, Message
from aa_ma.tasks.task import STATES, Task
from aa_ma.work import staging
from aa_ma.work.steps import Recorded, parent

_EVENTS = {state: event for event, state in STATES.items()}
_VERBS = {"paused": "Pause", "active": "Resume", "abandoned": "Abandon"}


def shelved_task(project: Project, name: str | None) -> Task:
    """What `resume` means: the named task, else the only one that is paused."""
    paused = [task for task in find.open_tasks(project) if task.state == "paused"]
    if name is not None:
        return find.select(project, name)
    if len(paused) == 1:
        return paused[0]
    names = ", ".join(task.name for task in paused[:20])
    cause = f"several tasks are paused: {names}" if paused else "no task is paused"
    raise AaMaError(cause, "name one: `aa-ma resume TASK`; `aa-ma status` lists them", "no_task")


def shelve(
    project: Project, name: str | None, state: str, reason: str, *, commit: CommitOptions | None
) -> Recorded:
    """Without a name: the session's task, shelved or not, so a repeat does not take the next."""
    own = find.bound_task(project, session.session_id()) if name is None else None
    return set_state(own or find.select(project, name), state, reason, commit=commit)


def set_state(
    task: Task, state: str, reason: str, *, commit: CommitOptions | None = AS_USUAL
) -> Recorded:
    if task.archived:
        raise AaMaError(
            f"task {task.name} is archived",
            f"`aa-ma archive {task.name} --undo`",
            "task_not_active",
        )
    working_on = find.bound_task(task.project, session.session_id())
    with changing(task, f"{_VERBS[state].lower()} {task.name}") as change:
        if change.task.state == state:
            return Recorded(f"Task {task.name} was already {state}.", changed=False)
        event = _EVENTS[state]
        change.log(event(reason=reason, parent=parent(task)))
        change.note(event.kind.title(), task.name, {"Reason": reason})
        made = change.save(Message(f"{_VERBS[state]} {task.name}", commit))
    if working_on and state != "active":  # shelving another task does not take the session along
        find.bind(working_on, session.session_id())
    return Recorded(f"Task {task.name} is {state}.", made)


def report_path(task: Task) -> Path:
    return task.folder / f"{task.name}-technical-report.md"


def _require_finished(task: Task) -> None:
    if unfinished := [m for m in task.require_sound().milestones if not m.finished]:
        listed = ", ".join(f"{m.id} ({m.status}, {m.gate} gate)" for m in unfinished[:10])
        cause = f"{task.file('tasks')}:{unfinished[0].line}: unfinished milestones: {listed}"
        raise AaMaError(cause, f"see `aa-ma next --task {task.name}`", "unfinished")


def _require_free(task: Task, target: Path) -> None:
    if target.exists():
        cause = f"{task.project.relative(target)} exists already"
        raise AaMaError(cause, "rename or remove one of the two folders", "name_taken")


def _judge(task: Task, commit: CommitOptions | None) -> list[verdict.Finding]:
    """Under strict proof, all finished work is checked once more."""
    if task.state == "abandoned" or not strictness.is_strict(task):
        return []
    _require_finished(task)
    return verdict.of_task(task, staging.target(task.project, commit, Contents()))


def archive(
    task: Task, report: Callable[[Task], str], *, commit: CommitOptions | None = AS_USUAL
) -> Recorded:
    """`report` renders the technical report. One that a person wrote or edited is kept."""
    if task.archived:
        return Recorded(f"Task {task.name} was already archived.", changed=False)
    target, path = task.project.completed / task.name, report_path(task)
    warnings = _judge(task, commit)
    with changing(task, f"archive {task.name}") as change:
        if change.task.state != "abandoned":
            _require_finished(change.task)
        _require_free(task, target)
        if is_ours := templates.is_replaceable(path):
            change.write(path, templates.stamped(report(change.task)))
        milestones = len(change.task.roadmap.milestones)
        change.log(events.TaskArchived(milestones=str(milestones), parent=parent(task)))
        change.move_to(target)
        made = change.save(Message(f"Archive {task.name}", commit))
    note = f"Wrote {path.name}." if is_ours else f"Kept {path.name}, which was edited by hand."
    return Recorded(f"Archived to {task.project.relative(target)}. {note}", made, warnings=warnings)


def restore(task: Task, *, commit: CommitOptions | None = AS_USUAL) -> Recorded:
    """Undo `archive`. Provenance keeps both moves."""
    if not task.archived and not (task.project.completed / task.name).exists():
        return Recorded(f"Task {task.name} is not archived.", changed=False)
    target = task.project.active / task.name
    with changing(task, f"archive {task.name} --undo") as change:
        _require_free(task, target)
        if report_path(task).exists() and templates.is_replaceable(report_path(task)):
            change.files.remove(report_path(task))
        change.log(events.TaskRestored(parent=parent(task)))
        change.move_to(target)
        made = change.save(Message(f"Restore {task.name} from the archive", commit))
    return Recorded(f"Restored to {task.project.relative(target)}.", made)

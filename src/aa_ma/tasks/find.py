"""Lists tasks, and picks the one that a call means."""

import os
from contextlib import suppress
from pathlib import Path

from aa_ma.system import files, session
from aa_ma.system.errors import AaMaError
from aa_ma.system.project import Project
from aa_ma.tasks import spelling
from aa_ma.tasks.model import Item, Milestone, Step
from aa_ma.tasks.task import Task


def _tasks_in(project: Project, folder: Path) -> list[Task]:
    if not folder.is_dir():
        return []
    entries = os.scandir(project.inside(folder))
    names = sorted(entry.name for entry in entries if entry.is_dir() and entry.name[0] != ".")
    return [Task(project, folder / name) for name in names]


def open_tasks(project: Project) -> list[Task]:
    """All that are not archived, paused and abandoned ones included."""
    return _tasks_in(project, project.active)


def all_tasks(project: Project) -> list[Task]:
    return open_tasks(project) + _tasks_in(project, project.completed)


def active_tasks(project: Project) -> list[Task]:
    return [task for task in open_tasks(project) if task.state == "active"]


def global_tasks(project: Project) -> list[Task]:
    """Those in `~/.claude/dev/active`, less any whose name the project has too."""
    home = Project(Path.home())
    if not home.holds(home.active):
        return []
    return [task for task in open_tasks(home) if not task_named(project, task.name)]


def task_named(project: Project, name: str) -> Task | None:
    if name and name[0] != "." and not {"/", "\\", "\0"} & set(name):
        for folder in (project.active / name, project.completed / name):
            if os.path.isdir(folder):
                return Task(project, folder)
    return None


def _binding(project: Project, session_id: str) -> Path:
    return project.local / "sessions" / session.file_name(session_id)


def bound_task(project: Project, session_id: str) -> Task | None:
    """The open task that this session works on."""
    name = session.run_task()
    if not name and session_id and _binding(project, session_id).is_file():
        name = os.fsdecode(project.read_bytes(_binding(project, session_id)))
    task = task_named(project, name)
    return task if task and not task.archived else None


def bind(task: Task, session_id: str) -> None:
    if session_id and not task.archived:
        with suppress(OSError):  # reading a read-only project must still work
            task.project.make_local()
            files.write_atomic(_binding(task.project, session_id), os.fsencode(task.name))


def current_task(project: Project, session_id: str) -> Task | None:
    """The session's task, else the only active one. Never a guess."""
    bound = bound_task(project, session_id)
    if bound and bound.state == "active":
        return bound
    active = active_tasks(project)
    return active[0] if len(active) == 1 else None


def select(project: Project, name: str | None, session_id: str = "") -> Task:
    """The task that `--task NAME`, or its absence, means."""
    if name is not None:
        return task_named(project, name) or _refuse_unknown(project, name)
    if task := current_task(project, session_id or session.session_id()):
        return task
    if active := active_tasks(project):
        raise AaMaError(
            f"several tasks are active: {_names(active)}", "pass --task NAME", "ambiguous_task"
        )
    if shelved := open_tasks(project):
        raise AaMaError(
            f"no task is active; shelved: {_names(shelved)}", "`aa-ma resume NAME`", "no_task"
        )
    raise AaMaError(
        f"no active task in {project.root}", "`aa-ma new NAME --from DRAFT.md`", "no_task"
    )


def _refuse_unknown(project: Project, name: str) -> Task:
    if any(task.name == name for task in global_tasks(project)):
        fix = f"move ~/.claude/dev/active/{name} into this project's .claude/dev/active/"
        raise AaMaError(f"{name} is a global task, which belongs to no project", fix, "no_task")
    known = _names(open_tasks(project)) or "none"
    raise AaMaError(
        f"no task named {name!r} (open: {known})", "see `aa-ma status --all`", "no_task"
    )


def _names(tasks: list[Task]) -> str:
    more = f" and {len(tasks) - 20} more" if len(tasks) > 20 else ""
    return ", ".join(task.name for task in tasks[:20]) + more


def step(task: Task, typed: str) -> Step:
    found = task.require_sound().step(spelling.plain_id(typed))
    if found is None:
        raise _unknown(task, "step", typed)
    return found


def milestone(task: Task, typed: str) -> Milestone:
    found = task.require_sound().milestone(spelling.plain_id(typed))
    if found is None:
        raise _unknown(task, "milestone", typed)
    return found


def item(task: Task, typed: str) -> Item:
    """A step or a milestone. Where both have the id, a keyword or `M` says which."""
    roadmap, item_id = task.require_sound(), spelling.plain_id(typed)
    as_step, as_milestone = roadmap.step(item_id), roadmap.milestone(item_id)
    if as_step and as_milestone and typed[:1].isdigit():
        fix = f"write `step-{item_id}` or `M{item_id}`"
        raise AaMaError(f"both a step and a milestone have the id {item_id}", fix, "ambiguous_id")
    found = (as_milestone or as_step) if typed[:1] in "mM" else (as_step or as_milestone)
    if found is None:
        raise _unknown(task, "step or milestone", typed)
    return found


def _unknown(task: Task, kind: str, typed: str) -> AaMaError:
    cause = f"no {kind} {typed!r} in {task.file('tasks')}"
    return AaMaError(cause, f"see the ids with `aa-ma status --task {task.name}`", "unknown_id")

"""What a commit message must hold while a task is active."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from aa_ma.system.project import Project, find_project
from aa_ma.tasks import find
from aa_ma.tasks.signature import AD_HOC, signature
from aa_ma.tasks.task import Task

NO_SYNC_CHECK = "[no-sync-check]"
_MAX_OFFERED = 5


def project_for(folder: str, own: Project) -> Project:
    """Whose tasks bind a commit made in `folder`. `own` may be one part of a large repository."""
    there = find_project(Path(folder))
    return own if there.git_dir == own.git_dir and not there.active.is_dir() else there


def lines(message: str) -> set[str]:
    return {line.strip() for line in message.split("\n")}


def signers(project: Project, message: str) -> Iterator[Task]:
    """The tasks, active or not, whose signature is a line of the message."""
    for line in lines(message):
        name = line.rpartition("/")[2]
        if line == signature(name) and (task := find.task_named(project, name)):
            yield task


def is_signed(project: Project, message: str) -> bool:
    return any(task.state == "active" for task in signers(project, message))


def remedy(project: Project, session: str) -> str:
    """Which line to add, or "" if no task is active. It reads no more tasks than it names."""
    bound = find.bound_task(project, session)
    tasks = [bound] if bound and bound.state == "active" else find.open_tasks(project)
    active = (task for task in tasks if task.state == "active" and task.name.isprintable())
    offered = [signature(task.name) for task in islice(active, _MAX_OFFERED + 1)]
    if not offered:
        return ""
    which = "this" if len(offered) == 1 else "its task's signature"
    offered[_MAX_OFFERED:] = ["(more tasks: `aa-ma status`)"] if offered[_MAX_OFFERED:] else []
    otherwise = f"For work outside the plan, add {AD_HOC} on a line of its own instead."
    return "\n".join([f"Add {which} on a line of its own (one more -m):", *offered, otherwise])

"""The one-line status, for Claude Code's status line or a shell prompt."""

import json
import os
import threading
from contextlib import suppress

from aa_ma.system import session
from aa_ma.system.project import Project
from aa_ma.system.text import shorten
from aa_ma.tasks import find
from aa_ma.tasks.task import Task
from aa_ma.work import next_action, status

_MOST_TASKS = 3
_INPUT_SECONDS = 0.1


def status_line(project: Project, tasks: list[Task]) -> str:
    """The session's task or the only one, with its next action; else the active ones, briefly."""
    if len(tasks) > 1:
        tasks = [task for task in tasks if task.reload().state == "active"]
    session_id = (session.session_id() or _piped_session()) if tasks else ""
    if bound := find.bound_task(project, session_id):
        tasks = [task for task in tasks if task.folder == bound.folder] or tasks
    if len(tasks) == 1:
        return shorten(f"{_progress(tasks[0])} · {_next(tasks[0], session_id)}", 200)
    more = [f"+{len(tasks) - _MOST_TASKS} more"] if len(tasks) > _MOST_TASKS else []
    return shorten(" · ".join([*map(_progress, tasks[:_MOST_TASKS]), *more]), 300)


def _progress(task: Task) -> str:
    return f"{task.name} {status.progress(task).removesuffix(' steps')}"


def _next(task: Task, session_id: str) -> str:
    action = next_action.of(task, session_id=session_id)
    if action.item:
        return f"{action.kind} {action.item.id}: {shorten(action.item.title, 40)}"
    return task.state if action.kind == "none" else action.kind


def _piped_session() -> str:
    """Claude Code pipes JSON to a status line. Other callers may leave the pipe open and silent."""
    found = [""]

    def read() -> None:
        with suppress(OSError, ValueError, KeyError, TypeError):
            found.append(str(json.loads(os.read(0, 65536))["session_id"]))

    if not os.isatty(0):
        reader = threading.Thread(target=read, daemon=True)
        reader.start()
        reader.join(_INPUT_SECONDS)
    return found[-1]

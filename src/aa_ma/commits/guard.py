"""The signature rule for commit messages, checked before a shell command runs.

If the command may run, a mark records where the reflog ends, so that `review` sees only the
commits that the command adds.
"""

import os
import zlib
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from aa_ma.commits import shell
from aa_ma.commits.state import Commit
from aa_ma.commits.syntax import UNKNOWN
from aa_ma.system import files, session
from aa_ma.system.errors import AaMaError
from aa_ma.system.project import Project, find_project
from aa_ma.tasks import find
from aa_ma.tasks.task import AD_HOC, Task, signature

NO_SYNC_CHECK = "[no-sync-check]"
_MAX_OFFERED = 5


def project_for(folder: str, own: Project) -> Project:
    """The project whose tasks apply to a commit in `folder`. `own` may be part of a monorepo."""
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


class ToolCall(NamedTuple):
    command: str
    folder: str
    session: str
    agent: str  # "" outside a subagent
    id: str

    @property
    def key(self) -> str:
        return str(zlib.crc32(f"{self.id} {self.command}".encode(errors="replace")))


def _mark_path(project: Project, call: ToolCall) -> Path:
    # One for each agent, not each call: a call that is denied would leave its file behind.
    return project.local / "commits" / session.file_name(f"before-{call.agent or call.session}")


def leave_mark(project: Project, call: ToolCall) -> None:
    with suppress(OSError, AaMaError):  # the review then uses commit times
        if project.git_dir and os.listdir(project.active):
            size = (project.git_dir / "logs/HEAD").stat().st_size
            project.make_local()
            files.write_atomic(
                _mark_path(project, call), f"{size}\n{call.key}\n{call.folder}".encode()
            )


def _read_mark(project: Project, call: ToolCall) -> tuple[int, str] | None:
    with suppress(OSError, AaMaError, ValueError):
        size, key, folder = project.read_bytes(_mark_path(project, call)).decode().split("\n", 2)
        return (int(size), folder) if key == call.key else None
    return None


def first_folder(project: Project, call: ToolCall) -> str:
    """Where the command began. Afterwards the host reports the folder where it ended."""
    mark = _read_mark(project, call)
    return mark[1] if mark else call.folder


def commits_since_mark(project: Project, call: ToolCall) -> list[str] | None:
    """The hashes that `git commit` has made since the mark; None if there is no mark."""
    mark = _read_mark(project, call)
    if mark is None or project.git_dir is None:
        return None
    with suppress(OSError), open(project.git_dir / "logs/HEAD", "rb") as reflog:
        _mark_path(project, call).unlink()
        reflog.seek(mark[0])
        entries = (line.decode(errors="replace").partition("\t") for line in reflog)
        return [head.split()[1] for head, _, action in entries if action.startswith("commit")]
    return None


def objection(own: Project, call: ToolCall) -> str:
    """Why the command may not run, or "". If it may, the reflog's end is marked."""
    projects = {own.root: own}
    for commit in shell.commits_in(call.command, call.folder):
        project = project_for(commit.folder, own)
        projects[project.root] = project
        if _unsigned(project, commit) and (fix := remedy(project, call.session)):
            return f"aa-ma: this commit is not signed for an active task. {fix}"
    for project in projects.values():
        leave_mark(project, call)
    return ""


def _unsigned(project: Project, commit: Commit) -> bool:
    if commit.waived or not project.active.is_dir():
        return False
    message = _message_text(commit)
    if UNKNOWN in message or AD_HOC in lines(message):
        return False
    return not is_signed(project, message)


def _message_text(commit: Commit) -> str:
    text, revision = commit.message
    if not revision or UNKNOWN in revision:
        return text
    from aa_ma.system import git

    asked = ("log", "-1", "--no-show-signature", "--format=%B", "--end-of-options", revision, "--")
    return git.output(Path(commit.folder), *asked) or UNKNOWN

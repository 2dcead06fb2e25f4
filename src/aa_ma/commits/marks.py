"""Where git's reflog ended before a command, so that the review sees only what it added."""

import os
import zlib
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from aa_ma.system import files, session
from aa_ma.system.errors import AaMaError
from aa_ma.system.project import Project


class ToolCall(NamedTuple):
    command: str
    folder: str
    session: str
    agent: str  # "" outside a subagent
    id: str

    @property
    def key(self) -> str:
        return str(zlib.crc32(f"{self.id} {self.command}".encode(errors="replace")))


def _mark(project: Project, call: ToolCall) -> Path:
    # One for each agent, not each call: a call that is turned down would leave its file behind.
    return project.local / "commits" / session.file_name(f"before-{call.agent or call.session}")


def leave(project: Project, call: ToolCall) -> None:
    with suppress(OSError, AaMaError):  # the review then goes by the clock
        if project.git_dir and os.listdir(project.active):
            size = (project.git_dir / "logs/HEAD").stat().st_size
            project.make_local()
            files.write_atomic(_mark(project, call), f"{size}\n{call.key}\n{call.folder}".encode())


def _read(project: Project, call: ToolCall) -> tuple[int, str] | None:
    with suppress(OSError, AaMaError, ValueError):
        size, key, folder = project.read_bytes(_mark(project, call)).decode().split("\n", 2)
        return (int(size), folder) if key == call.key else None
    return None


def first_folder(project: Project, call: ToolCall) -> str:
    """Where the command began. Afterwards the host reports the folder where it ended."""
    mark = _read(project, call)
    return mark[1] if mark else call.folder


def commits_since(project: Project, call: ToolCall) -> list[str] | None:
    """The hashes that `git commit` has made since the mark; None if there is no mark."""
    mark = _read(project, call)
    if mark is None or project.git_dir is None:
        return None
    with suppress(OSError), open(project.git_dir / "logs/HEAD", "rb") as reflog:
        _mark(project, call).unlink()
        reflog.seek(mark[0])
        entries = (line.decode(errors="replace").partition("\t") for line in reflog)
        return [head.split()[1] for head, _, action in entries if action.startswith("commit")]
    return None

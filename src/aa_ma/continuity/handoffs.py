"""Handoffs: one small private file for each session, in a folder for each work tree."""

import json
import os
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from aa_ma.continuity import process
from aa_ma.system import clock, digests, files, lock, session, user_folders
from aa_ma.system.project import Project

KEPT_DAYS = 14
KEPT_SESSIONS = 20  # for each work tree, live ones aside
_KEPT_EVENTS = 30
_SILENCE = 2 * 3600  # after which a session whose process cannot be seen is taken for dead


class Handoff(NamedTuple):
    session: str = ""
    process: str = ""  # see `process.current`
    transcript: str = ""
    updated: float = 0.0
    ended: str = ""  # the host's reason, or "died"
    new_fork: bool = False  # until its parent has been looked up
    task: str = ""
    request: str = ""
    closing: str = ""
    summary: str = ""
    snapshot: str = ""  # the task's next action at the last compaction
    branch: str = ""
    files: Sequence[str] = []
    status: Sequence[str] = []
    uncommitted: Sequence[str] = []  # task files, when the session ended
    events: Sequence[str] = []

    @property
    def has_content(self) -> bool:
        return bool(self.request or self.closing or self.summary or self.files)

    @property
    def is_live(self) -> bool:
        if self.ended:
            return False
        runs = process.runs(self.process)
        return time.time() - self.updated < _SILENCE if runs is None else runs


def _root() -> Path:
    return user_folders.state_folder() / "handoffs"


def folder(project: Project) -> Path:
    return _root() / digests.of_bytes(os.fsencode(project.root))[1:17]


def _path(project: Project, session_id: str) -> Path:
    return folder(project) / f"{session.file_name(session_id)}.json"


def _read(path: Path) -> Handoff | None:
    """A handoff is disposable, so one that cannot be read counts as none."""
    with suppress(OSError, ValueError, AttributeError, RecursionError):
        stored, defaults = json.loads(path.read_bytes()), Handoff._field_defaults
        known = {k: v for k, v in stored.items() if k in defaults and type(v) is type(defaults[k])}
        return Handoff(**known)
    return None


def of_session(project: Project, session_id: str) -> Handoff | None:
    return _read(_path(project, session_id)) if session_id else None


def of_project(project: Project) -> list[Handoff]:
    """The latest first."""
    own = folder(project)
    names = os.listdir(own) if own.is_dir() else []
    found = (_read(own / name) for name in names if name.endswith(".json"))
    return sorted(filter(None, found), key=lambda handoff: -handoff.updated)


def update(project: Project, session_id: str, event: str, **changes: Any) -> Handoff:
    """Change these fields and keep the rest: a background hook may be writing others."""
    if not session_id:  # one file for all nameless sessions would mix them up
        return Handoff()
    path = _path(project, session_id)
    for private in (_root(), path.parent):
        private.mkdir(mode=0o700, parents=True, exist_ok=True)
    (guard := _root() / "lock").touch(0o600)
    with lock.exclusive(guard, timeout=5):
        old = _read(path) or Handoff(session_id, process.current())
        events = [*old.events, f"{clock.timestamp()} {event}"] if event else old.events
        events = events[-_KEPT_EVENTS:]
        new = old._replace(**{"updated": time.time(), "events": events, **changes})
        files.write_atomic(path, json.dumps(new._asdict()).encode(), private=True)
    return new


def prune(project: Project) -> None:
    """Drop this work tree's surplus handoffs, and old ones anywhere."""
    over = [handoff for handoff in of_project(project) if not handoff.is_live]
    with_content = [handoff for handoff in over if handoff.has_content]
    empty = [handoff for handoff in over if not handoff.has_content]
    for handoff in with_content[KEPT_SESSIONS:] + empty[3:]:
        _path(project, handoff.session).unlink(missing_ok=True)
    oldest = time.time() - KEPT_DAYS * 86_400
    for path in [*_root().glob("*/*"), *_root().glob("*/")]:
        with suppress(OSError):  # another session pruned it, or the folder is in use
            if path.stat().st_mtime < oldest:
                path.rmdir() if path.is_dir() else path.unlink()

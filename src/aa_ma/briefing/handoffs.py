"""The handoff: what a session was doing, how it is stored, and how it is shown.

Each session has one small private file, in a folder for its work tree.
"""

import json
import os
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from aa_ma.briefing.layout import Part, ago, bullets
from aa_ma.system import clock, digests, files, liveness, lock, session, user_folders
from aa_ma.system.project import Project
from aa_ma.system.text import shorten

KEPT_DAYS = 14
KEPT_SESSIONS = 20  # for each work tree, live ones aside
_KEPT_EVENTS = 30
_SILENCE = 2 * 3600  # after which a session whose process cannot be seen counts as dead


class Handoff(NamedTuple):
    session: str = ""
    process: str = ""  # the agent program's, from `liveness.identity`
    transcript: str = ""
    updated: float = 0.0
    spoken: float = 0.0  # the closing message is no older than this
    ended: str = ""  # the host's reason, or "died"
    new_fork: bool = False  # until its parent has been looked up
    task: str = ""
    request: str = ""
    closing: str = ""
    summary: str = ""
    snapshot: str = ""  # the task's next action at the last compaction
    brief: str = ""  # the last one that the session was given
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
        runs = liveness.is_alive(self.process)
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
        old = _read(path) or Handoff(session_id, liveness.identity(session.current.pid))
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


def _origin(handoff: Handoff, session_id: str) -> str:
    if handoff.session == session_id:
        return f"this session, {ago(handoff.updated)}"
    state = "ended" if handoff.ended not in ("", "died") else "died"
    return f"a session that {'is live' if handoff.is_live else state}, {ago(handoff.updated)}"


def _fields(handoff: Handoff) -> dict[str, str]:
    changes = ", ".join(str(line).strip() for line in handoff.status) or "clean"
    fields = {
        "Latest request": handoff.request,
        "Task": handoff.task,
        "Files in play": ", ".join(map(str, handoff.files)),
        "Closing message": handoff.closing,
        "Git": f"{handoff.branch}; {changes}" if handoff.branch else "",
        "Compaction summary": handoff.summary,
        "Next action at the last compaction": handoff.snapshot,
    }
    return {key: value for key, value in fields.items() if value}


def _excerpt(text: str, limit: int) -> str:
    line = " ".join(text.split())
    return line if len(line) <= limit else f"{shorten(line, limit // 2)} {line[-limit // 2 :]}"


def brief_part(handoff: Handoff, session_id: str, width: int, since: str) -> Part:
    """`width` is the most that one field may take. A field cut to it counts as left out.

    `since` says what the task has recorded after the handoff.
    """
    fields = {"Recorded since": since} if since else {}
    fields |= _fields(handoff._replace(snapshot=""))  # the brief has the action as it is now
    lines = [f"{key}: {_excerpt(value, width)}" for key, value in fields.items()]
    cut = sum(len(" ".join(value.split())) > width for value in fields.values())
    heading = f"## Handoff from {_origin(handoff, session_id)} (a hint to check against git)"
    return Part(heading, bullets(lines), "handoff lines, or parts", "aa-ma handoff", 0.2, cut)


def in_full(handoff: Handoff, session_id: str) -> str:
    lines = [f"Handoff {handoff.session}, from {_origin(handoff, session_id)}"]
    fields = _fields(handoff) | {"Uncommitted task files": ", ".join(map(str, handoff.uncommitted))}
    lines += [f"{key}: {value}".replace("\n", "\n  ") for key, value in fields.items() if value]
    return "\n".join([*lines, "Events:", *(f"  {event}" for event in handoff.events)])


def in_short(handoff: Handoff, session_id: str) -> str:
    request = shorten(handoff.request, 80) or "no request"
    return f"{handoff.session}, {_origin(handoff, session_id)}: {request}"

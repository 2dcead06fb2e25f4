"""The queue of raw captures: a file for each entry, and a ledger of what has been used."""

import json
import os
import time
from collections.abc import Sequence
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import NamedTuple

from aa_ma.memory import places
from aa_ma.system import clock, digests, files, lock, text
from aa_ma.system.errors import AaMaError
from aa_ma.system.project import Project

MAX_CHARACTERS = 20_000  # in one entry
MAX_SESSIONS = 500  # entries; past it the oldest that came from a session is dropped
_DELIBERATE = ("manual", "import", "task")
_LEDGER_KEYS = 200_000
_KEEP_USED_SECONDS = 30 * 24 * 3600


class Entry(NamedTuple):
    id: str
    time: str
    source: str  # manual, import, task, claude, codex, cursor or amp
    origin: str  # the session, milestone or file
    text: str
    turns: list[str]  # the keys of the turns that it stands for


def key(*values: object) -> str:
    return digests.of_values(*values)[:13]


def is_deliberate(path: Path) -> bool:
    return any(f"-{source}-" in path.name for source in _DELIBERATE)


def id_of(path: Path) -> str:
    return path.stem.rpartition("-")[2]


def _files(project: Project) -> list[Path]:
    folders = (state / "journal" for state in places.state_folders(project))
    found = (path for f in folders if not f.is_symlink() for path in f.glob("[!.]*.json"))
    return sorted((path for path in found if not path.is_symlink()), key=lambda path: path.name)


def _ledger(state: Path) -> list[str]:
    with suppress(FileNotFoundError, NotADirectoryError):
        return files.read_bytes(state / "used").decode(errors="replace").split()
    return []


def used(project: Project) -> set[str]:
    """The ids of the entries that were consolidated, and the keys of their turns."""
    return {found for state in places.state_folders(project) for found in _ledger(state)}


def ledger_with(state: Path, entries: Sequence[Entry]) -> tuple[Path, bytes]:
    """The write that takes `entries` off the queue, to be made together with their notes."""
    keys = _ledger(state) + [found for entry in entries for found in (*entry.turns, entry.id)]
    return state / "used", "\n".join(keys[-_LEDGER_KEYS:]).encode()


def waiting_files(project: Project) -> list[Path]:
    """Oldest first."""
    places.recover(project)
    paths = _files(project)
    done = used(project) if paths else set()
    return list({id_of(path): path for path in paths if id_of(path) not in done}.values())


def read(path: Path) -> Entry:
    with suppress(OSError, ValueError, TypeError, RecursionError):
        entry = Entry(id_of(path), **json.loads(files.read_bytes(path)))
        if isinstance(entry.turns, list) and all(
            isinstance(value, str) for value in (*entry[:-1], *entry.turns)
        ):
            return entry
    raise AaMaError(f"the journal entry {path} cannot be read", "correct or delete it")


def waiting(project: Project) -> list[Entry]:
    """An entry that cannot be read stays where it is, and `doctor` reports it."""
    entries = []
    for path in waiting_files(project):
        with suppress(AaMaError):
            entries.append(read(path))
    return entries


def seen(project: Project) -> set[str]:
    """All that was ever captured."""
    return used(project) | {k for entry in waiting(project) for k in (entry.id, *entry.turns)}


def locked(state: Path) -> AbstractContextManager[None]:
    return lock.exclusive(state / "lock", timeout=30)


def new_file(
    project: Project, state: Path, source: str, origin: str, words: str, turns: Sequence[str] = ()
) -> dict[Path, bytes]:
    """An entry to write, or none if the journal has had it already. `words` must be masked."""
    entry_id = key(source, origin, words, turns)
    if entry_id in used(project) or entry_id in map(id_of, _files(project)):
        return {}
    origin = text.shorten(text.printable(origin), 200)
    entry = Entry(entry_id, clock.timestamp(), source, origin, text.printable(words), [*turns])
    stored = {name: value for name, value in entry._asdict().items() if name != "id"}
    path = state / "journal" / f"{time.time_ns()}-{source}-{entry_id}.json"
    return {path: json.dumps(stored, ensure_ascii=False).encode()}


def add(
    project: Project, state: Path, source: str, origin: str, words: str, turns: Sequence[str] = ()
) -> str:
    """The new entry's id, or "" if there is none."""
    with locked(state):
        for path, data in new_file(project, state, source, origin, words, turns).items():
            files.write_atomic(path, data, private=True)
            _drop_oldest_sessions(project, state)
            return id_of(path)
    return ""


def _drop_oldest_sessions(project: Project, state: Path) -> None:
    sessions = [path for path in _files(project) if not is_deliberate(path)]
    for old in sessions[:-MAX_SESSIONS]:
        with suppress(OSError, AaMaError):
            files.write_atomic(*ledger_with(state, [read(old)]))
            old.unlink()


def tidy(project: Project) -> None:
    """Used entries are kept in `done/` for 30 days, in case the model missed something."""
    done = used(project)
    for path in _files(project):
        if id_of(path) in done:
            with suppress(OSError):  # the ledger is what counts
                os.utime(path)
                os.renames(path, path.parent / "done" / path.name)
    for state in places.state_folders(project):
        for path in (state / "journal" / "done").glob("[0-9]*-*-h*.json"):
            with suppress(OSError):
                if path.stat().st_mtime < time.time() - _KEEP_USED_SECONDS:
                    path.unlink()

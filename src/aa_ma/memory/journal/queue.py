"""The queue of raw captures: a file for each entry, and ledgers of the consolidated ones.

All work trees share the entries and read every ledger, but each writes only its own ledger.
So undoing one work tree's interrupted consolidation cannot undo another's.
"""

import json
import os
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from aa_ma.memory import storage
from aa_ma.memory.storage import Workspace
from aa_ma.system import clock, digests, files, text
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
    turns: list[str]  # the keys of the conversation turns in it


def key(*values: object) -> str:
    return digests.of_values(*values)[:13]


def is_deliberate(path: Path) -> bool:
    return any(f"-{source}-" in path.name for source in _DELIBERATE)


def id_of(path: Path) -> str:
    return path.stem.rpartition("-")[2]


def _files(project: Project) -> list[Path]:
    folders = (state / "journal" for state in storage.journal_folders(project))
    found = (path for f in folders if not f.is_symlink() for path in f.glob("[!.]*.json"))
    return sorted((path for path in found if not path.is_symlink()), key=lambda path: path.name)


def _keys(ledger: Path) -> list[str]:
    with suppress(FileNotFoundError):
        return files.read_bytes(ledger).decode(errors="replace").split()
    return []


def _own_ledger(workspace: Workspace) -> Path:
    own, common = workspace.project.git_dir, workspace.project.common_dir
    return workspace.journal / (f"used-{own.name}" if own and own != common else "used")


def used(project: Project) -> set[str]:
    """The ids of the entries that were consolidated, and the keys of their turns."""
    ledgers = (path for state in storage.journal_folders(project) for path in state.glob("used*"))
    return {found for ledger in ledgers for found in _keys(ledger)}


def ledger_with(workspace: Workspace, entries: Sequence[Entry]) -> tuple[Path, bytes]:
    """The write that takes `entries` off the queue, to be made together with their notes."""
    ledger = _own_ledger(workspace)
    keys = _keys(ledger) + [found for entry in entries for found in (*entry.turns, entry.id)]
    return ledger, "\n".join(keys[-_LEDGER_KEYS:]).encode()


def waiting_files(project: Project) -> list[Path]:
    """Oldest first."""
    storage.recover(project)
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
    """The ids and turn keys of everything that was ever captured."""
    return used(project) | {k for entry in waiting(project) for k in (entry.id, *entry.turns)}


def new_file(
    workspace: Workspace, source: str, origin: str, words: str, turns: Sequence[str] = ()
) -> dict[Path, bytes]:
    """An entry to write, or none if the journal has had it already. `words` must be masked."""
    project, entry_id = workspace.project, key(source, origin, words, turns)
    if entry_id in used(project) or entry_id in map(id_of, _files(project)):
        return {}
    origin = text.shorten(text.printable(origin), 200)
    entry = Entry(entry_id, clock.timestamp(), source, origin, text.printable(words), [*turns])
    stored = {name: value for name, value in entry._asdict().items() if name != "id"}
    path = workspace.journal / "journal" / f"{time.time_ns()}-{source}-{entry_id}.json"
    return {path: json.dumps(stored, ensure_ascii=False).encode()}


def add(
    workspace: Workspace, source: str, origin: str, words: str, turns: Sequence[str] = ()
) -> str:
    """The new entry's id, or "" if there is none."""
    for path, data in new_file(workspace, source, origin, words, turns).items():
        files.write_atomic(path, data, private=True)
        sessions = [found for found in _files(workspace.project) if not is_deliberate(found)]
        for oldest in sessions[:-MAX_SESSIONS]:
            with suppress(OSError, AaMaError):
                files.write_atomic(*ledger_with(workspace, [read(oldest)]))
                oldest.unlink()
        return id_of(path)
    return ""


def tidy(workspace: Workspace) -> None:
    """Used entries are kept in `done/` for 30 days, in case the model missed something."""
    # Another work tree's ledger may be part of an interrupted transaction that will be undone.
    project, done = workspace.project, set(_keys(_own_ledger(workspace)))
    for path in _files(project):
        if id_of(path) in done:
            with suppress(OSError):  # the ledger is what counts
                os.utime(path)
                os.renames(path, path.parent / "done" / path.name)
    for state in storage.journal_folders(project):
        for path in (state / "journal" / "done").glob("[0-9]*-*-h*.json"):
            with suppress(OSError):
                if path.stat().st_mtime < time.time() - _KEEP_USED_SECONDS:
                    path.unlink()

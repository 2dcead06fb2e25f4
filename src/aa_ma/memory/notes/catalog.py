"""Finds and reads the notes that a project sees, and ranks them into hot, warm and cold."""

import json
import os
import time
from collections.abc import Iterable
from contextlib import suppress
from datetime import date
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple

from aa_ma.memory import storage
from aa_ma.memory.notes import note as notes
from aa_ma.memory.notes.note import TIERS, Note
from aa_ma.memory.storage import MEMORY
from aa_ma.system import clock, digests, files, lock, text, user_folders
from aa_ma.system.cache import code_stamp
from aa_ma.system.errors import AaMaError, from_os_error
from aa_ma.system.project import Project

_MAX_TOTAL = 64 * 1024 * 1024  # bytes in a project's notes, and in the user's
_FINE_TICK_NS, _COARSE_TICK_NS = 20_000_000, 3_000_000_000  # FAT counts in two seconds
REFERENCE = "reference"  # the tag of the notes that the root index points to
MAX_HOT = 15
_HOT_DAYS, _WARM_DAYS, _OFTEN = 14, 90, 3

Uses = dict[str, tuple[int, str]]  # by id: how often it was read, and the last date


class Catalog(NamedTuple):
    notes: dict[str, Note]  # by id, superseded and retired ones included
    problems: list[tuple[str, str]]  # the cause and the fix, for each file that is left out

    @property
    def live(self) -> list[Note]:
        return [found for found in self.notes.values() if found.live]

    def get(self, typed: str) -> Note:
        """By id, with or without its prefix and brackets, or by title, a live note's first."""
        bare = typed.strip("[] ")
        if found := self.notes.get(bare) or self.notes.get(f"id__{bare}"):
            return found
        titled = [n for n in self.notes.values() if n.title.casefold() == typed.casefold()]
        titled = [found for found in titled if found.live] or titled
        if len(titled) == 1:
            return titled[0]
        if titled:
            ids = ", ".join(found.id for found in titled[:5])
            raise AaMaError(f"several notes have the title {typed!r}", f"give an id: {ids}")
        raise AaMaError(f"no note has the id or title {typed!r}", "see `aa-ma note list --all`")

    def backlinks(self, note_id: str) -> list[Note]:
        return [found for found in self.notes.values() if note_id in found.links]


def org_of(folder: Path, path: str) -> str:
    """The organisation that a file under the user's notes `folder` belongs to, or ""."""
    parts = path[len(str(folder)) + 1 :].split(os.sep, 2)
    return parts[1] if len(parts) == 3 and parts[0] == "orgs" else ""


def note_files(project: Project, *, every_org: bool = False) -> list[tuple[str, str]]:
    """Each file's store (project, personal or organisation) and absolute path."""
    found = [("project", path) for path in storage.project_files(project)]
    folder, seen = storage.user_notes(project), MEMORY.load(project).orgs
    for path in storage.markdown_files(str(folder)):
        if not (org := org_of(folder, path)):
            found.append(("personal", path))
        elif every_org or not seen or org in seen:
            found.append(("organisation", path))
    return found


def read_note(project: Project, store: str, path: str) -> Note:
    """One of `note_files`. It raises AaMaError for a file that cannot be read."""
    try:
        data = (project.read_bytes if store == "project" else files.read_bytes)(Path(path))
        modified = date.fromtimestamp(os.stat(path).st_mtime)
    except OSError as error:
        raise from_os_error(error) from None
    org = org_of(storage.user_notes(project), path) if store == "organisation" else ""
    return notes.parse(text.decode(data, path), path, store, org, modified)


def load(project: Project, *, every_org: bool = False) -> Catalog:
    storage.recover(project)
    catalog = Catalog({}, [])
    listed = note_files(project, every_org=every_org)
    own = [entry for entry in listed if entry[0] == "project"]
    if own:
        _read_all(project, own, project.local / "cache" / "notes.json", catalog)
    if others := listed[len(own) :]:
        key = digests.of_values(MEMORY.load(project).orgs, every_org)
        _read_all(project, others, user_folders.cache_folder() / f"notes-{key}.json", catalog)
    return catalog


def fingerprint(listed: list[tuple[str, str]]) -> str:
    """A string that changes when any of these files does."""
    return "\n".join(f"{path} {_stamp(path)}" for _, path in listed)


def _read_all(project: Project, listed: list[tuple[str, str]], cache: Path, into: Catalog) -> None:
    """A file is parsed again only when it changes, so one edit among thousands stays cheap."""
    reader = code_stamp()
    old: dict[str, Any] = {}
    with suppress(OSError, ValueError, TypeError):
        old = dict(json.loads(cache.read_bytes()))
    new = {}
    stamps = {path: _stamp(path) for _, path in listed}
    excess = _excess({path: size for path, (*_, size) in stamps.items()})
    for store, path in listed:
        if path in excess:
            cause = f"{path} is left out: the notes are over the limit of 64 MB in all"
            into.problems.append((cause, "move large files out of the notes folder"))
            continue
        stamp = f"{reader} {stamps[path]}"
        row = old.get(path)
        if not isinstance(row, list) or row[:1] != [stamp]:
            row = [stamp, *_row(project, store, path)]
        new[path] = row
        _add(into, row[1:])
    if new != old:
        with suppress(OSError, AaMaError):
            if listed[0][0] == "project":
                project.make_local()
            files.write_atomic(cache, json.dumps(new).encode(), private=True)


def _stamp(path: str) -> tuple[int, int, int]:
    try:
        info = os.stat(path)
    except OSError:
        return 0, 0, 0
    # An edit within one tick of the file system's clock can leave the timestamps unchanged.
    changed, now = max(info.st_mtime_ns, info.st_ctime_ns), time.time_ns()
    if abs(now - changed) < _COARSE_TICK_NS and not changed % 10_000_000:
        return info.st_mtime_ns, now, info.st_size  # too long to wait: a stamp that never recurs
    if abs(now - changed) < _FINE_TICK_NS:
        time.sleep(_FINE_TICK_NS / 1e9)
    return info.st_mtime_ns, info.st_ctime_ns, info.st_size


def _excess(sizes: dict[str, int]) -> set[str]:
    """The largest files, which would take the total over the limit."""
    readable = sorted((size, path) for path, size in sizes.items() if size <= files.MAX_BYTES)
    totals = accumulate(size for size, _ in readable)
    return {path for (_, path), total in zip(readable, totals, strict=True) if total > _MAX_TOTAL}


def _row(project: Project, store: str, path: str) -> tuple[Any, ...]:
    try:
        return read_note(project, store, path)
    except AaMaError as error:
        return error.cause, error.fix


def _add(catalog: Catalog, row: list[Any]) -> None:
    if len(row) != len(Note._fields):
        catalog.problems.append((row[0], row[1]))
        return
    found = Note._make(row)
    if first := catalog.notes.get(found.id):
        if found.has_id:
            cause = f"{found.path} has the same id as {first.path}"
            catalog.problems.append((cause, "delete one, or take its id out"))
        found = found._replace(id=notes.make_id(found.path), has_id=False)
    catalog.notes[found.id] = found


def read_uses(project: Project) -> Uses:
    found: Uses = {}
    for state in reversed(storage.state_folders(project)):
        with suppress(OSError, AaMaError, ValueError, TypeError, AttributeError):
            stored = json.loads(files.read_bytes(state / "uses.json"))
            found |= {k: (int(n), str(date.fromisoformat(d))) for k, (n, d) in stored.items()}
    return found


def count_use(project: Project, note_id: str) -> None:
    """Counts are private to the work tree, so reading never dirties git."""
    with suppress(OSError, AaMaError):  # reading a read-only project must still work
        state = storage.make_state(project)
        with lock.exclusive(state / "uses.lock", timeout=5):
            counts = read_uses(project)
            counts[note_id] = (counts.get(note_id, (0, ""))[0] + 1, clock.today())
            files.write_atomic(state / "uses.json", json.dumps(counts).encode())


def _days_since(day: str) -> int:
    return max(0, (clock.now().date() - date.fromisoformat(day)).days)


def _computed_tier(note: Note, counts: Uses) -> str:
    count, last = counts.get(note.id, (0, note.updated))
    idle = min(_days_since(last), _days_since(note.updated))
    if REFERENCE in note.tags:
        return "warm"
    if _days_since(note.updated) <= _HOT_DAYS or (count >= _OFTEN and idle <= 2 * _HOT_DAYS):
        return "hot"
    return "warm" if idle <= _WARM_DAYS else "cold"


def _score(note: Note, counts: Uses) -> float:
    count, last = counts.get(note.id, (0, note.updated))
    return (1 + count) / (1 + _days_since(max(last, note.updated)) / _HOT_DAYS)


def rank(notes: Iterable[Note], counts: Uses, *, afresh: bool = False) -> list[Note]:
    """Best first, each with its tier. The tier in a note's file is kept, unless `afresh`."""
    ranked, hot = [], 0
    for note in sorted(notes, key=lambda n: (not n.pinned, -_score(n, counts), n.title, n.id)):
        tier = "hot" if note.pinned else (not afresh and note.tier) or _computed_tier(note, counts)
        if tier == "hot" and not note.pinned and note.scope not in ("module", "agent"):
            hot += 1
            tier = "hot" if hot <= MAX_HOT else "warm"
        ranked.append(note._replace(tier=tier))
    return sorted(ranked, key=lambda note: TIERS.index(note.tier))

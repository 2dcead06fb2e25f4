"""Finds and reads the notes that a project sees."""

import json
import os
import time
from contextlib import suppress
from datetime import date
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple

from aa_ma.memory import note, places
from aa_ma.memory.note import Note
from aa_ma.memory.settings import MEMORY
from aa_ma.system import digests, files, text, user_folders
from aa_ma.system.cache import code_stamp
from aa_ma.system.errors import AaMaError, from_os_error
from aa_ma.system.project import Project

_MAX_TOTAL = 64 * 1024 * 1024  # bytes in a project's notes, and in the user's
_FINE_TICK_NS, _COARSE_TICK_NS = 20_000_000, 3_000_000_000  # FAT counts in two seconds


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
    """Each file's shelf (project, personal or organisation) and absolute path."""
    found = [("project", path) for path in places.project_files(project)]
    folder, seen = places.user_notes(project), MEMORY.load(project).orgs
    for path in places.markdown_files(str(folder)):
        if not (org := org_of(folder, path)):
            found.append(("personal", path))
        elif every_org or not seen or org in seen:
            found.append(("organisation", path))
    return found


def read_note(project: Project, shelf: str, path: str) -> Note:
    """One of `note_files`. It raises AaMaError for a file that cannot be read."""
    try:
        data = (project.read_bytes if shelf == "project" else files.read_bytes)(Path(path))
        modified = date.fromtimestamp(os.stat(path).st_mtime)
    except OSError as error:
        raise from_os_error(error) from None
    org = org_of(places.user_notes(project), path) if shelf == "organisation" else ""
    return note.parse(text.decode(data, path), path, shelf, org, modified)


def load(project: Project, *, every_org: bool = False) -> Catalog:
    places.recover(project)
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
    """Changes with any of these files."""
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
    for shelf, path in listed:
        if path in excess:
            cause = f"{path} is left out: the notes are over the limit of 64 MB in all"
            into.problems.append((cause, "move large files out of the notes folder"))
            continue
        stamp = f"{reader} {stamps[path]}"
        row = old.get(path)
        if not isinstance(row, list) or row[:1] != [stamp]:
            row = [stamp, *_row(project, shelf, path)]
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
    # Until the file system's clock ticks, an edit can keep the stamp.
    changed, now = max(info.st_mtime_ns, info.st_ctime_ns), time.time_ns()
    if abs(now - changed) < _COARSE_TICK_NS and not changed % 10_000_000:
        return info.st_mtime_ns, now, info.st_size  # too long to wait: a stamp that never recurs
    if abs(now - changed) < _FINE_TICK_NS:
        time.sleep(_FINE_TICK_NS / 1e9)
    return info.st_mtime_ns, info.st_ctime_ns, info.st_size


def _excess(sizes: dict[str, int]) -> set[str]:
    """The largest files, which the others leave no room for."""
    readable = sorted((size, path) for path, size in sizes.items() if size <= files.MAX_BYTES)
    totals = accumulate(size for size, _ in readable)
    return {path for (_, path), total in zip(readable, totals, strict=True) if total > _MAX_TOTAL}


def _row(project: Project, shelf: str, path: str) -> tuple[Any, ...]:
    try:
        return read_note(project, shelf, path)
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
        found = found._replace(id=note.make_id(found.path), has_id=False)
    catalog.notes[found.id] = found

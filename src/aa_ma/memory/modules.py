"""Module context: notes about one folder, and whether the folder has moved on since."""

import hashlib
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from aa_ma.memory.note import Note
from aa_ma.system import git
from aa_ma.system.errors import AaMaError
from aa_ma.system.project import Project

FILE = "CLAUDE.md"


def name_of(project: Project, typed: str) -> str:
    """The module's folder, from the project's root."""
    folder = Path(os.path.realpath(project.root / typed.replace("\0", "")))
    if folder.is_dir() and folder != project.root and project.holds(folder):
        name = project.relative(folder)
        if not {".git", ".aa-ma", ".claude"} & set(name.lower().split("/")):
            return name
    fix = "name a source folder, from the project's root"
    raise AaMaError(f"{typed!r} is not a module of this project", fix)


def digest(project: Project, module: str) -> str:
    """Of the module's files as they are on disk, so committing them changes nothing."""
    folder = project.root / module
    if project.git_dir:
        # Never from the module's folder: a clone can make that a bare repository with a config.
        ups = (folder, *folder.parents)
        top = next(up for up in ups if up == project.root or (up / ".git").exists())
        spec = git.literal(folder.relative_to(top).as_posix())
        listed = git.records(top, "ls-files", "-z", "-co", "--exclude-standard", "--", spec)
        paths = [top / name for name in listed]
    else:
        paths = [path for path in folder.rglob("*") if "__pycache__" not in path.parts]
    total = hashlib.sha256()
    for name in sorted({path.relative_to(folder).as_posix() for path in paths}):
        if Path(name).name != FILE:
            with suppress(OSError, AaMaError):
                content = project.read_bytes(folder / name).replace(b"\r\n", b"\n")
                total.update(os.fsencode(name) + hashlib.sha256(content).digest())
    return "h" + total.hexdigest()[:12]


def by_module(notes: Iterable[Note]) -> dict[str, list[Note]]:
    grouped: dict[str, list[Note]] = {}
    for note in notes:
        if note.scope == "module":
            grouped.setdefault(note.owner, []).append(note)
    return grouped


def stale(project: Project, notes: Iterable[Note]) -> list[tuple[str, str]]:
    """The problem and fix for each module that changed after the last of its notes was written."""
    found = []
    for module, own in by_module(note for note in notes if note.live).items():
        newest = max(own, key=lambda note: note.updated).id
        try:
            now = digest(project, name_of(project, module))
        except AaMaError:
            fix = f"correct `module:` in its notes, or `aa-ma note retire {newest}`"
            found.append((f"the module {module} has notes but is gone", fix))
            continue
        if (stamps := {note.covers for note in own} - {""}) and now not in stamps:
            fix = f"`aa-ma note edit {newest} --file FILE`; leave out --file if it still holds"
            found.append((f"{module} has changed since its context was written", fix))
    return found

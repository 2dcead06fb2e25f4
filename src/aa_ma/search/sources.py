"""The files that are searched, and how each kind is read."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from aa_ma.memory import note, places, store
from aa_ma.system import files, generated, text
from aa_ma.system.project import Project
from aa_ma.tasks.task import FILES, Task

if TYPE_CHECKING:
    from aa_ma.search.passages import Passage

NOTE, OTHER = "note", "other"
KINDS = (*FILES, OTHER, NOTE)
_SUFFIXES = (".md", ".markdown", ".txt", ".log", ".yaml", ".yml")


class Source(NamedTuple):
    kind: str
    owner: str  # a task's folder, from the project's root; NOTE for a note
    shelf: str = "project"  # or personal or organisation, which lie outside the project


def owner(task: Task) -> str:
    return text.printable(task.project.relative(task.folder))


def listing(project: Project, tasks: list[Task]) -> dict[str, Source]:
    """By absolute path."""
    places.recover(project)
    notes = store.note_files(project)
    shelves = {shelf: Source(NOTE, NOTE, shelf) for shelf in {shelf for shelf, _ in notes}}
    listed = {path: shelves[shelf] for shelf, path in notes}
    return listed | {path: source for task in tasks for path, source in _task_files(task)}


def _task_files(task: Task) -> Iterator[tuple[str, Source]]:
    if not task.project.holds(task.folder):
        yield str(task.folder), Source(OTHER, owner(task))  # reading it says what is wrong
        return
    kinds = {str(task.path(kind)): kind for kind in FILES}
    for folder, _, names in os.walk(task.folder):
        for name in names:
            if name.lower().endswith(_SUFFIXES) and name[0] != ".":
                path = os.path.join(folder, name)
                yield path, Source(kinds.get(path, OTHER), owner(task))


def data_of(project: Project, path: Path, source: Source) -> bytes:
    return project.read_bytes(path) if source.shelf == "project" else files.read_bytes(path)


def passages_of(project: Project, path: Path, source: Source, data: bytes) -> list["Passage"]:
    from aa_ma.search import passages  # the Markdown parser stays off a warm query

    if source.kind == OTHER and generated.is_replaceable(path):
        return []  # such as the technical report, which only repeats the task's files
    content = text.decode(data, project.relative(path))
    if source.kind == NOTE:
        return passages.of_note(content, note.parse(content, project.relative(path), source.shelf))
    if source.kind == "reference":
        return passages.of_reference(content)
    is_markdown = path.suffix.lower() in (".md", ".markdown")
    return passages.of_markdown(content) if is_markdown else passages.of_lines(content)

"""Generated blocks in AGENTS.md, CLAUDE.md and agent files, and the note bullets in them.

SessionStart imports this module, so markdown-it and Jinja are imported on use.
"""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from aa_ma.memory.notes import catalog, scopes
from aa_ma.memory.notes import note as notes
from aa_ma.memory.notes.note import Note
from aa_ma.memory.storage import MEMORY
from aa_ma.system import redact, text
from aa_ma.system.errors import AaMaError
from aa_ma.system.project import Project
from aa_ma.system.text import shorten
from aa_ma.tasks import escape

_INDEX_FILES = ("CLAUDE.md", ".claude/CLAUDE.md", "AGENTS.md")
_INLINE, _MODULE_NOTE = 400, 1500  # characters of a note in its bullet


def safe(text: str, limit: int) -> str:
    """One masked line that cannot add a heading, a marker or an `@file` import."""
    line = escape.inline(shorten(redact.mask(text[: 4 * limit]), limit))
    return re.sub(r"`[^`]*`|(?<![\w\\])@", lambda m: "\\@" if m[0] == "@" else m[0], line)


def listed(note: Note) -> str:
    return f"{safe(note.title, 120)} ({note.id})"


def inline(note: Note, limit: int = _INLINE) -> str:
    return f"{safe(note.as_line(limit), limit)} ({note.id})"


def note_ids(lines: Sequence[str]) -> list[str]:
    """The ids that end these bullets."""
    return re.findall(rf"(?m)\(({notes.ID})\)$", "\n".join(lines))


def _markers(kind: str) -> tuple[str, str]:
    return f"<!-- aa-ma:{kind}:start -->", f"<!-- aa-ma:{kind}:end -->"


class BlockFile:
    """A file that may hold our block. What is outside the markers is kept byte for byte."""

    def __init__(self, data: bytes, name: str, kind: str) -> None:
        from aa_ma.tasks import markdown

        self._data, self._name, self._markers = data, name, _markers(kind)
        lines = text.decode(data, name).split("\n")
        skipped = notes.front_matter_end(lines)
        self._outline = markdown.outline("\n".join([""] * skipped + lines[skipped:]))
        self._span = self._find()

    def _find(self) -> tuple[int, int] | None:
        fences = (block for block in self._outline.blocks if block.kind == "fence")
        fenced = {number for fence in fences for number in range(fence.line, fence.end + 1)}
        found = [
            (number, line.strip())
            for number, line in enumerate(self._outline.raw, 1)
            if line.strip() in self._markers and number not in fenced
        ]
        if found and tuple(marker for _, marker in found) != self._markers:
            fix = "leave one {} line, and one {} line after it".format(*self._markers)
            raise AaMaError(f"{self._name}:{found[0][0]}: aa-ma's markers do not pair up", fix)
        return (found[0][0], found[1][0]) if found else None

    @property
    def exists(self) -> bool:
        return self._span is not None

    @property
    def lines(self) -> list[str]:
        return self._outline.raw[self._span[0] : self._span[1] - 1] if self._span else []

    def with_lines(self, lines: Sequence[str]) -> bytes:
        """The file with these lines in its block. An empty block is not added."""
        document = text.Document(self._data, self._name)
        if self._span:
            document.delete(self._span[0] + 1, self._span[1] - 1)
            document.insert_after(self._span[0], lines)
        elif lines:
            if closer := self._outline.closer:
                cause = f"{self._name} ends inside a code fence or comment"
                raise AaMaError(cause, f"add `{closer}` where it should end")
            gap = [""] if len(document) and document.line(len(document)).strip() else []
            document.append([*gap, self._markers[0], *lines, self._markers[1]])
        return document.to_bytes()


class Block(NamedTuple):
    path: Path
    kind: str  # in its markers
    lines: list[str]


def _fit(project: Project, kind: str, heading: str, ranked: Sequence[Note]) -> list[str]:
    """A hot note that does not fit is listed; a title that does not fit is left to search."""
    from aa_ma.system import templates

    def render(hot: list[str], warm: list[str], more: int) -> str:
        # Sorted, so that reading a note does not reorder a committed file.
        values = {"hot": sorted(hot), "warm": sorted(warm), "more": more}
        return templates.render("memory-notes.md.j2", heading=heading, **values)

    frame = len(render([""], [""], len(ranked))) + len("\n\n".join(_markers(kind)))
    room = MEMORY.load(project).block_size - frame
    reserved = min(room // 3, sum(len(listed(note)) + 3 for note in ranked[:200]))
    hot: list[str] = []
    warm: list[str] = []
    for note in (note for note in ranked[:1000] if note.tier != "cold"):
        line = inline(note, _MODULE_NOTE if kind == "module" else _INLINE)
        if note.tier == "hot" and len(line) + 3 <= room - reserved:
            hot.append(line)
        elif len(line := listed(note)) + 3 <= room:
            warm.append(line)
        else:
            continue
        room -= len(line) + 3
    return render(hot, warm, len(ranked) - len(hot) - len(warm)).splitlines() if ranked else []


def notes_block(
    project: Project, live: Sequence[Note], path: Path, scope: str = "project", org: str = ""
) -> Block:
    kind = {"project": "notes", "personal": "personal"}.get(scope, f"org:{org}")
    chosen = [note for note in live if (note.scope, note.owner) == (scope, org)]
    if scope == "project" and _has_block(project, path, "index"):
        chosen = [note for note in chosen if catalog.REFERENCE not in note.tags]
    heading = f"{org or scope.capitalize()} notes"
    return Block(
        path, kind, _fit(project, kind, heading, catalog.rank(chosen, catalog.read_uses(project)))
    )


def _module_blocks(project: Project, notes: Sequence[Note]) -> Iterator[Block]:
    """A module with no live note left gets an empty block, which clears the old one."""
    for module, own in scopes.by_module(notes).items():
        try:
            path = project.root / scopes.module_name(project, module) / scopes.MODULE_FILE
        except AaMaError:  # doctor reports it
            continue
        # A module's file is read only by those who work there, so all its notes are hot.
        ranked = [note._replace(tier="hot") for note in catalog.rank(own, {}) if note.live]
        yield Block(path, "module", _fit(project, "module", "Module context", ranked))


def index_file(project: Project) -> Path:
    """Never a new CLAUDE.md beside an AGENTS.md: Claude Code would stop reading that."""
    paths = [project.root / name for name in _INDEX_FILES]
    found = [path for path in paths if os.path.lexists(path)]
    return next((p for p in found if _has_block(project, p, "index")), (found or paths)[0])


def index_block(project: Project, live: Sequence[Note]) -> Block:
    from aa_ma.system import templates

    own = [note for note in live if note.scope == "project" and catalog.REFERENCE in note.tags]
    pointers = [
        (listed(note), project.relative(Path(note.path)))
        for note in sorted(own, key=lambda note: note.title)[:20]
    ]
    folders = [f"{module}/{scopes.MODULE_FILE}" for module in sorted(scopes.by_module(live))]
    filters = {"code": lambda path: safe(f"`{path}`", 200)}
    rendered = templates.render("memory-index.md.j2", filters, notes=pointers, modules=folders)
    return Block(index_file(project), "index", rendered.splitlines())


def _has_block(project: Project, path: Path, kind: str) -> bool:
    if not project.holds(path) or not path.is_file():
        return False
    try:
        return BlockFile(project.read_bytes(path), path.name, kind).exists
    except AaMaError:  # writing the block reports the error
        return True


def all_blocks(project: Project, notes: Sequence[Note]) -> list[Block]:
    live = [note for note in notes if note.live]
    return [notes_block(project, live, project.root / "AGENTS.md"), *_module_blocks(project, notes)]

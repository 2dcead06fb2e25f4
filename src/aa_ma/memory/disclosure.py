"""What goes in the blocks: AGENTS.md's notes, the root index, and each module's context."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from aa_ma.memory import blocks, bullets, modules, tiers
from aa_ma.memory.note import Note
from aa_ma.memory.settings import MEMORY
from aa_ma.system import templates
from aa_ma.system.errors import AaMaError
from aa_ma.system.project import Project

INDEX_FILES = ("CLAUDE.md", ".claude/CLAUDE.md", "AGENTS.md")
_MODULE_NOTE = 1500  # characters


class Block(NamedTuple):
    path: Path
    kind: str  # in its markers
    lines: list[str]


def _fit(project: Project, kind: str, heading: str, ranked: Sequence[Note]) -> list[str]:
    """A hot note that does not fit is listed; a title that does not fit is left to search."""

    def render(hot: list[str], warm: list[str], more: int) -> str:
        # Sorted, so that reading a note does not reorder a committed file.
        values = {"hot": sorted(hot), "warm": sorted(warm), "more": more}
        return templates.render("memory-notes.md.j2", heading=heading, **values)

    frame = len(render([""], [""], len(ranked))) + len("\n\n".join(blocks.markers(kind)))
    room = MEMORY.load(project).block_size - frame
    reserved = min(room // 3, sum(len(bullets.listed(note)) + 3 for note in ranked[:200]))
    hot: list[str] = []
    warm: list[str] = []
    for note in (note for note in ranked[:1000] if note.tier != "cold"):
        line = bullets.inline(note, _MODULE_NOTE if kind == "module" else bullets.INLINE)
        if note.tier == "hot" and len(line) + 3 <= room - reserved:
            hot.append(line)
        elif len(line := bullets.listed(note)) + 3 <= room:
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
    if scope == "project" and has_block(project, path, "index"):
        chosen = [note for note in chosen if tiers.REFERENCE not in note.tags]
    heading = f"{org or scope.capitalize()} notes"
    return Block(path, kind, _fit(project, kind, heading, tiers.rank(chosen, tiers.uses(project))))


def module_blocks(project: Project, live: Sequence[Note], also: Sequence[str]) -> Iterator[Block]:
    """`also` names modules that may have a block, though they have no live note left."""
    grouped = {module: list[Note]() for module in also} | modules.by_module(live)
    for module, own in grouped.items():
        try:
            path = project.root / modules.name_of(project, module) / modules.FILE
        except AaMaError:  # doctor reports it
            continue
        # A module's file is read only by those who work there, so nothing in it cools down.
        ranked = [note._replace(tier="hot") for note in tiers.rank(own, {})]
        yield Block(path, "module", _fit(project, "module", "Module context", ranked))


def index_file(project: Project) -> Path:
    """Never a new CLAUDE.md beside an AGENTS.md: Claude Code would stop reading that."""
    paths = [project.root / name for name in INDEX_FILES]
    found = [path for path in paths if os.path.lexists(path)]
    return next((p for p in found if has_block(project, p, "index")), (found or paths)[0])


def index_block(project: Project, live: Sequence[Note]) -> Block:
    own = [note for note in live if note.scope == "project" and tiers.REFERENCE in note.tags]
    pointers = [
        (bullets.listed(note), project.relative(Path(note.path)))
        for note in sorted(own, key=lambda note: note.title)[:20]
    ]
    folders = [f"{module}/{modules.FILE}" for module in sorted(modules.by_module(live))]
    filters = {"code": lambda path: bullets.safe(f"`{path}`", 200)}
    rendered = templates.render("memory-index.md.j2", filters, notes=pointers, modules=folders)
    return Block(index_file(project), "index", rendered.splitlines())


def has_block(project: Project, path: Path, kind: str) -> bool:
    if not project.holds(path) or not path.is_file():
        return False
    try:
        return blocks.BlockFile(project.read_bytes(path), path.name, kind).exists
    except AaMaError:  # whoever writes the block reports it
        return True


def all_blocks(project: Project, notes: Sequence[Note]) -> list[Block]:
    live = [note for note in notes if note.live]
    return [
        notes_block(project, live, project.root / "AGENTS.md"),
        *module_blocks(project, live, list(modules.by_module(notes))),
    ]

"""Writes the three layers: the root index, the notes' block, and each module's context."""

import os
from pathlib import Path

from aa_ma.memory import blocks, disclosure, placeholders, tiers
from aa_ma.memory.cleaning import checked_name
from aa_ma.memory.notebook import Place, editing
from aa_ma.system import destination, files
from aa_ma.system.errors import AaMaError
from aa_ma.system.project import Project


def init(project: Project, *, dry_run: bool = False) -> list[str]:
    """Adds what is missing, so it is safe to repeat."""
    with editing(project, "init") as book:
        for title, body in placeholders.BODIES.items():
            name = f"reference/{title.lower().replace(' ', '-')}.md"
            path = book.folder(Place()) / name
            own = (note for note in book.catalog.notes.values() if note.scope == "project")
            found = next((n for n in own if n.path == str(path) or n.title == title), None)
            if found and found.live:
                if tiers.REFERENCE not in found.tags:
                    found = book.set(found, tags=[*found.tags, tiers.REFERENCE])
                book.tell("Kept", found)
            elif not found and not os.path.lexists(path):
                made = book.create(Place(), title, body, [tiers.REFERENCE], ["init"], name)
                book.tell("Added", made)
        book.write_block(disclosure.index_block(project, book.catalog.live))
        return book.save(dry_run=dry_run)


def disclose(
    project: Project,
    org: str = "",
    personal: bool = False,
    out: Path | None = None,
    *,
    dry_run: bool = False,
) -> list[str]:
    if (org or personal) and not out:
        cause = "personal and organisation notes are written only to a file that you name"
        raise AaMaError(cause, "add --out FILE")
    with editing(project, "disclose") as book:
        if out:
            scope = "organisation" if org else "personal" if personal else "project"
            if org and not book.folder(Place(scope, checked_name(org, scope), False)).is_dir():
                raise AaMaError(f"{org} has no notes", f"`aa-ma note add --org {org} TEXT`")
            block = disclosure.notes_block(project, book.catalog.live, out, scope, org)
            return block.lines if dry_run else [_write_out(project, block)]
        wanted = disclosure.all_blocks(project, list(book.catalog.notes.values()))
        for block in wanted:
            book.write_block(block)
        if not book.catalog.live:
            book.report.append("There are no notes. Add one with `aa-ma note add TEXT`.")
        book.refresh_blocks()
        shown = wanted[0].lines if dry_run else []
        return [*shown, *book.save(dry_run=dry_run)] or ["Up to date."]


def _write_out(project: Project, block: disclosure.Block) -> str:
    path = destination.checked(project, block.path)
    data = files.read_bytes(path) if path.exists() else b""
    new = blocks.BlockFile(data, str(block.path), block.kind).with_lines(block.lines)
    if new == data:
        return "Up to date." if block.lines else "There are no such notes."
    files.write_atomic(Path(os.path.realpath(path)), new)
    return f"Wrote {block.path}"

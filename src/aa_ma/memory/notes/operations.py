"""What can be done to notes: add, edit, supersede, retire, restore, init and disclose."""

import os
from collections.abc import Sequence
from pathlib import Path

from aa_ma.memory.notes import blocks, catalog, notebook, scopes
from aa_ma.memory.notes.note import Note, Place
from aa_ma.memory.notes.notebook import (
    Notebook,
    clean,
    clean_tags,
    clean_title,
    editing,
)
from aa_ma.system import clock, files
from aa_ma.system.errors import AaMaError
from aa_ma.system.project import Project
from aa_ma.system.text import shorten


def title_and_body(words: str, title: str = "") -> tuple[str, str]:
    words = clean(words)
    first, _, rest = words.lstrip().partition("\n")
    if first.startswith("# "):
        return title or first[2:], rest.strip("\n")
    return title or shorten(first, 80), words


def add(
    book: Notebook, place: Place, words: str, title: str, tags: Sequence[str], pinned: bool = False
) -> Note:
    title, body = title_and_body(words, title)
    if not title.strip():
        raise AaMaError("the note is empty", "give it some text")
    for old in book.catalog.live:
        if (old.place, old.title, old.body) == (place, clean_title(title), body):
            return book.tell("Already there:", old)
    note = fix_links(book, book.create(place, title, body, tags, ["manual"]))
    hint = {"module": " (`aa-ma disclose` writes it)", "agent": " (`aa-ma learn` writes it)"}
    return book.tell("Added", book.set(note, pinned=pinned), hint.get(note.scope, ""))


def fix_links(book: Notebook, note: Note) -> Note:
    """Writes the id into each hand-written note that this one links to, to keep it stable."""
    for target in filter(None, map(book.catalog.notes.get, note.links)):
        if not target.has_id:
            book.set(target)
    return note


def require_live(note: Note) -> Note:
    if not note.live:
        instead = f"use {note.superseded_by[0]}, or " if note.superseded else ""
        raise AaMaError(f"{note.id} is {note.status}", f"{instead}`aa-ma note restore {note.id}`")
    return note


def edit(
    book: Notebook,
    note: Note,
    words: str = "",
    title: str = "",
    tags: Sequence[str] | None = None,
    pinned: bool | None = None,
) -> Note:
    """With nothing to change, it records that the note still holds."""
    if words:
        heading, body = title_and_body(words)
        # A title that was derived from the old first line follows the new one.
        follows = words.lstrip().startswith("# ") or note.title == title_and_body(note.body)[0]
        title = title or (heading if follows else "")
        note = fix_links(book, book.rewrite(note, body))
    elif not title and tags is None and pinned is None:
        note = book.rewrite(note, None)
    if title and clean_title(title) != note.title:
        note = book.rename(note, title)
    if tags is not None:
        note = book.set(note, tags=clean_tags(tags))
    if pinned is not None:
        note = book.set(note, pinned=pinned)
    return book.tell("Updated", note)


def supersede(book: Notebook, old: Note, *new: Note) -> Note:
    ids = [note.id for note in new]
    if old.superseded_by == ids:
        return book.tell("Already superseded:", old)
    if old.id in ids:
        raise AaMaError(f"{old.id} cannot supersede itself", "name another note")
    if not old.shared and any(note.shared for note in new):
        cause = f"{old.id} is read in other projects, which cannot see this one's notes"
        raise AaMaError(cause, "give the new text in place of --by, or retire it")
    for note in map(require_live, new):
        book.set(note, pinned=note.pinned or old.pinned)
    # To those who clone the project, the id of a personal note would be a broken link.
    if old.shared and not all(note.shared for note in new):
        return retire(book, old, "replaced by a note outside the project")
    marked = book.set(require_live(old), superseded_by=ids, tier="")
    return book.tell("Superseded", marked, f" (by {', '.join(ids)})")


def replace(book: Notebook, old: Note, words: str, title: str, by: str) -> Note:
    """Supersede `old` by a note that exists, or by a new one in its place. Returns that note."""
    new = book.catalog.get(by) if by else add(book, old.place, words, title, old.tags)
    supersede(book, old, new)
    return new


def retire(book: Notebook, note: Note, reason: str) -> Note:
    """The file is kept, so links to it still resolve."""
    if not note.retired:
        note = book.set(note, retired=f"{clock.today()} {shorten(clean(reason), 200)}", tier="")
    return book.tell("Retired", note)


def restore(book: Notebook, note: Note) -> Note:
    return book.tell("Restored", book.set(note, retired="", superseded_by=[]))


def init(project: Project, *, dry_run: bool = False) -> list[str]:
    """Adds what is missing, so it is safe to repeat."""
    with editing(project, "init") as book:
        for title, body in notebook.PLACEHOLDERS.items():
            name = f"reference/{title.lower().replace(' ', '-')}.md"
            path = book.folder(Place()) / name
            own = (note for note in book.catalog.notes.values() if note.scope == "project")
            found = next((n for n in own if n.path == str(path) or n.title == title), None)
            if found and found.live:
                if catalog.REFERENCE not in found.tags:
                    found = book.set(found, tags=[*found.tags, catalog.REFERENCE])
                book.tell("Kept", found)
            elif not found and not os.path.lexists(path):
                made = book.create(Place(), title, body, [catalog.REFERENCE], ["init"], name)
                book.tell("Added", made)
        book.write_block(blocks.index_block(project, book.catalog.live))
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
            if (
                org
                and not book.folder(Place(scope, scopes.checked_name(org, scope), False)).is_dir()
            ):
                raise AaMaError(f"{org} has no notes", f"`aa-ma note add --org {org} TEXT`")
            block = blocks.notes_block(project, book.catalog.live, out, scope, org)
            return block.lines if dry_run else [_write_out(project, block)]
        wanted = blocks.all_blocks(project, list(book.catalog.notes.values()))
        for block in wanted:
            book.write_block(block)
        if not book.catalog.live:
            book.report.append("There are no notes. Add one with `aa-ma note add TEXT`.")
        book.refresh_blocks()
        if not dry_run:
            book.write_rules()
        shown = wanted[0].lines if dry_run else []
        return [*shown, *book.save(dry_run=dry_run)] or ["Up to date."]


def _write_out(project: Project, block: blocks.Block) -> str:
    path = project.output_path(block.path)
    data = files.read_bytes(path) if path.exists() else b""
    new = blocks.BlockFile(data, str(block.path), block.kind).with_lines(block.lines)
    if new == data:
        return "Up to date." if block.lines else "There are no such notes."
    files.write_atomic(Path(os.path.realpath(path)), new)
    return f"Wrote {block.path}{notebook.ignored_notice(project, path)}"

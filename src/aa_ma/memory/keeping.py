"""What can be done to one note. Each operation works on an open notebook."""

from collections.abc import Sequence

from aa_ma.memory import modules, privacy
from aa_ma.memory.cleaning import checked_name, clean, clean_tags, clean_title
from aa_ma.memory.note import Note
from aa_ma.memory.notebook import Notebook, Place
from aa_ma.system import clock
from aa_ma.system.errors import AaMaError
from aa_ma.system.project import Project
from aa_ma.system.text import shorten


def place_for(
    project: Project,
    words: str,
    *,
    module: str = "",
    agent: str = "",
    org: str = "",
    personal: bool = False,
    general: bool = True,
) -> Place:
    """An agent's note leaves the project only if it is `general` and its `words` bear that out."""
    if sum(map(bool, (module, agent or personal, org))) > 1:
        raise AaMaError("a note has one scope", "give a module, an agent or an organisation")
    if module:
        return Place("module", modules.name_of(project, module))
    if agent:
        leaves = personal or (general and not privacy.is_private(project, words))
        return Place("agent", checked_name(agent, "agent"), shared=not leaves)
    if org:
        return Place("organisation", checked_name(org, "organisation"), shared=False)
    return Place("personal", shared=False) if personal else Place()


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
    """A file that was put there by hand gets its id written in, once something links to it."""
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
        # A title that only repeats the old first line would go on saying what that said.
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
    """Supersede `old` by a note that exists, or by a new one in its place. The newer note."""
    new = book.catalog.get(by) if by else add(book, Place(*old.place), words, title, old.tags)
    supersede(book, old, new)
    return new


def retire(book: Notebook, note: Note, reason: str) -> Note:
    """The file stays, so links to it stay whole."""
    if not note.retired:
        note = book.set(note, retired=f"{clock.today()} {shorten(clean(reason), 200)}", tier="")
    return book.tell("Retired", note)


def restore(book: Notebook, note: Note) -> Note:
    return book.tell("Restored", book.set(note, retired="", superseded_by=[]))

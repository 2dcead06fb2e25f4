"""Reorganises notes and assigns their tiers. No file is deleted, so no text or link is lost."""

import random
from collections.abc import Sequence

from aa_ma.memory.learning import consolidation, llm
from aa_ma.memory.learning.llm import Action, Defrag, Merge, Rename, Retag, Split, Text
from aa_ma.memory.notes import catalog, operations
from aa_ma.memory.notes.note import Note
from aa_ma.memory.notes.notebook import Notebook, editing
from aa_ma.system import clock
from aa_ma.system.errors import AaMaError
from aa_ma.system.project import Project

_ROOM, _SESSION_ROOM = 100_000, 24_000  # characters


def _is_selected(note: Note, org: str, personal: bool) -> bool:
    """One run works on the project's notes, the personal ones, or one organisation's."""
    if org or note.scope == "organisation":
        return (note.scope, note.owner) == ("organisation", org)
    return note.shared != personal


def _shown(project: Project, org: str, personal: bool, room: int) -> tuple[list[Note], int]:
    """Whole notes only, or a merge would lose text; those with no tier yet come first."""
    own = [n for n in catalog.load(project, every_org=True).live if _is_selected(n, org, personal)]
    # Where not all fit, each day's run starts at another title.
    own.sort(key=lambda note: note.title)
    start = random.Random(clock.today()).randrange(len(own) or 1)
    shown = []
    for note in sorted(own[start:] + own[:start], key=lambda note: bool(note.tier)):
        if (size := len(note.title) + len(note.body) + 120) <= room:
            shown.append(note)
            room -= size
    return sorted(shown, key=lambda note: (note.place, note.title)), len(own) - len(shown)


def _prompt(project: Project, notes: Sequence[Note], left_out: int, in_session: bool) -> str:
    values = {"uses": catalog.read_uses(project), "left_out": left_out, "in_session": in_session}
    return llm.prompt("memory-defrag.md.j2", notes=notes, **values)


def session_prompt(project: Project, org: str = "", personal: bool = False) -> str:
    project.make_local()  # where the proposal will be written
    return _prompt(project, *_shown(project, org, personal, _SESSION_ROOM), in_session=True)


def headless(
    project: Project, org: str = "", personal: bool = False, *, dry_run: bool = False
) -> list[str]:
    shown, left_out = _shown(project, org, personal, _ROOM)
    reply = Defrag(actions=[])
    if shown:
        reply = llm.ask(project, _prompt(project, shown, left_out, in_session=False), Defrag)
    return apply(project, reply, org, personal, dry_run=dry_run, shown=shown)


def apply(
    project: Project,
    proposal: Defrag,
    org: str = "",
    personal: bool = False,
    *,
    dry_run: bool = False,
    shown: Sequence[Note] | None = None,
) -> list[str]:
    """With `shown`, it refuses to act on a note that changed after the model saw it."""
    with editing(project, "defrag") as book:
        seen = {note.id: note.body for note in (book.catalog.live if shown is None else shown)}
        for action in proposal.actions:
            for note in _subjects(book, action):
                if not _is_selected(note, org, personal) or seen.get(note.id) != note.body:
                    cause = f"{note.id} is not among this run's notes, or has changed since"
                    raise AaMaError(cause, "nothing was changed; check --org and --personal")
        made = [note for action in proposal.actions for note in _act(book, action)]
        consolidation.resolve_links(book, {note.title.casefold(): note for note in made})
        _assign_tiers(book, [n for n in book.catalog.live if _is_selected(n, org, personal)])
        return book.save(dry_run=dry_run)


def _subjects(book: Notebook, action: Action) -> list[Note]:
    ids = action.ids if isinstance(action, Merge) else [action.id]
    found = {note.id: note for note in map(book.catalog.get, ids)}
    return list(map(operations.require_live, found.values()))


def _act(book: Notebook, action: Action) -> list[Note]:
    """Applies one action, and returns the notes that it created."""
    old = _subjects(book, action)
    if isinstance(action, Merge | Split):
        return _replace(book, old, [action] if isinstance(action, Merge) else action.into)
    if isinstance(action, Rename):
        book.tell("Renamed", book.rename(old[0], action.title))
    elif isinstance(action, Retag):
        kept = [catalog.REFERENCE] if catalog.REFERENCE in old[0].tags else []
        operations.edit(book, old[0], tags=[*action.tags, *kept])
    elif old[0].pinned:
        book.tell("Kept, as it is pinned:", old[0])
    else:
        operations.retire(book, old[0], action.reason)
    return []


def _replace(book: Notebook, old: list[Note], texts: Sequence[Text]) -> list[Note]:
    if len({note.place for note in old}) > 1:
        cause = f"{', '.join(note.id for note in old)} differ in scope, so they cannot be merged"
        raise AaMaError(cause, "nothing was changed; merge only notes of one scope")
    sources = [source for note in old for source in note.sources] + [note.id for note in old]
    tags = [tag for note in old for tag in note.tags]
    kept = [tag for tag in tags if tag == catalog.REFERENCE]
    new = []
    for one in texts:
        note = book.create(old[0].place, one.title, one.body, one.tags + kept or tags, sources)
        # Reorganising does not make the text newer, so it keeps its date and module digest.
        latest = max(old, key=lambda note: note.updated)
        new.append(book.tell("Added", book.set(note, updated=latest.updated, covers=latest.covers)))
    for note in old:
        operations.supersede(book, note, *new)
    for note in old:
        book.relink(note.id, lambda label: _links(new, label))
    return new


def _links(notes: Sequence[Note], label: str) -> str:
    if len(notes) == 1:
        return f"[[{notes[0].id}|{label}]]" if label else f"[[{notes[0].id}]]"
    links = ", ".join(f"[[{note.id}]]" for note in notes)
    return f"{label} ({links})" if label else links


def _assign_tiers(book: Notebook, notes: Sequence[Note]) -> None:
    counts = catalog.read_uses(book.project)
    for note in notes:  # a merged or split note inherits the use of its sources
        if used := [counts[name] for name in (note.id, *note.sources) if name in counts]:
            counts[note.id] = sum(count for count, _ in used), max(day for _, day in used)
    ranked = catalog.rank(notes, counts, afresh=True)
    for note in ranked:
        if note.tier != book.catalog.notes[note.id].tier or not note.has_id:
            book.set(note, tier=note.tier)
    totals = (f"{sum(n.tier == tier for n in ranked)} {tier}" for tier in ("hot", "warm", "cold"))
    book.report.append(f"Tiers: {', '.join(totals)}.")

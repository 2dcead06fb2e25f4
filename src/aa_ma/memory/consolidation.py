"""Turns journal entries into notes. The model proposes; this validates and applies."""

from collections.abc import Iterator, Sequence

from aa_ma.memory import agents, journal, keeping, model, places, similarity, store
from aa_ma.memory import note as notes
from aa_ma.memory.cleaning import clean, clean_tags, clean_title
from aa_ma.memory.journal import Entry
from aa_ma.memory.note import Note
from aa_ma.memory.notebook import Notebook, Place, editing
from aa_ma.memory.proposals import Consolidation, Proposed
from aa_ma.system import lock, redact, templates
from aa_ma.system.errors import AaMaError
from aa_ma.system.project import Project

LIMIT = 50  # entries in one run
_BATCH, _SESSION_BATCH = 60_000, 16_000  # characters; Claude Code cuts a tool's output at 30,000
_NOTHING_CHANGED = "nothing was changed; correct the proposal and repeat"


def _batch(entries: Sequence[Entry], room: int) -> list[Entry]:
    taken: list[Entry] = []
    for entry in entries:
        room -= len(entry.text) + 100
        if taken and room < 0:
            break
        taken.append(entry)
    return taken


def _known(project: Project, entries: Sequence[Entry], room: int) -> tuple[list[Note], list[Note]]:
    """The notes nearest to the entries in full, and the titles of the next nearest."""
    said = set(similarity.sequence(" ".join(entry.text for entry in entries)))

    def nearness(note: Note) -> tuple[float, str]:
        words = set(similarity.sequence(f"{note.title} {note.body[:2000]}"))
        return len(words & said) / (len(words) + 5), note.updated

    whole: list[Note] = []
    titles: list[Note] = []
    for note in sorted(store.load(project).live, key=nearness, reverse=True):
        if (size := len(note.title) + len(note.body) + 60) <= room:
            whole.append(note)
            room -= size
        else:
            titles.append(note)
    return whole, titles


def prompt(project: Project, entries: Sequence[Entry], *, in_session: bool, later: int = 0) -> str:
    whole, titles = _known(project, entries, 2500 if in_session else 20_000)
    rendered = templates.render(
        "memory-consolidate.md.j2",
        {"data": model.as_data},
        entries=entries,
        whole=whole,
        titles=titles[: 25 if in_session else 200],
        agents=sorted({agent.name for agent in agents.find(project)})[:30],
        in_session=in_session,
        later=later,
    )
    return redact.mask(rendered)


def session_prompt(project: Project, limit: int = LIMIT) -> str:
    project.make_local()  # where the proposal will be written
    waiting = journal.waiting(project)
    entries = _batch(waiting[:limit], _SESSION_BATCH)
    return prompt(project, entries, in_session=True, later=len(waiting) - len(entries))


def headless(project: Project, limit: int = LIMIT, *, dry_run: bool = False) -> Iterator[str]:
    """What changed, a line each. A batch that fails leaves its entries, and later ones, waiting."""
    if not journal.waiting(project):
        yield "The journal is empty."
        return
    with lock.exclusive(places.make_state(project) / "consolidate.lock", timeout=0):
        left = journal.waiting(project)[:limit]
        while entries := _batch(left, _BATCH):
            reply = model.ask(project, prompt(project, entries, in_session=False), Consolidation)
            reply.entries = [entry.id for entry in entries]
            yield from apply(project, reply, dry_run=dry_run)
            left = left[len(entries) :]


def apply(project: Project, proposal: Consolidation, *, dry_run: bool = False) -> list[str]:
    with editing(project, "consolidate") as book:
        waiting = {entry.id: entry for entry in journal.waiting(project)}
        if proposal.entries and journal.used(project).issuperset(proposal.entries):
            return ["These entries were consolidated already. Nothing was changed."]
        if unknown := [name for name in proposal.entries if name not in waiting]:
            cause = f"{', '.join(unknown[:5])}: not waiting in the journal"
            raise AaMaError(cause, "start again from `aa-ma consolidate --prompt`")
        entries = [waiting[name] for name in dict.fromkeys(proposal.entries)]
        made = {p.title.casefold(): _apply_one(book, p, entries) for p in proposal.notes}
        resolve_links(book, made)
        book.drain(entries)
        book.report.append(f"Journal: {len(entries)} used, {len(waiting) - len(entries)} waiting.")
        if any(note.scope == "agent" for note in made.values()):
            book.report.append("`aa-ma learn` writes agents' notes into their files.")
        report = book.save(dry_run=dry_run)
    journal.tidy(project)
    return report


def _place(project: Project, new: Proposed) -> Place:
    owners = {"module": new.module, "agent": new.agent, "organisation": new.org}
    if new.scope in owners and not owners[new.scope]:
        key = "org" if new.scope == "organisation" else new.scope
        raise AaMaError(f"the note {new.title!r} does not give its `{key}`", _NOTHING_CHANGED)
    return keeping.place_for(
        project,
        f"{new.title}\n{new.body}",
        module=new.module or "",
        agent=new.agent or "",
        org=new.org or "",
        personal=new.scope == "personal" and not new.agent,
        general=new.general,
    )


def _target(book: Notebook, new: Proposed) -> tuple[Place, str, Note | None]:
    """Where the note goes, what it does to an older note, and which that is."""
    if new.updates and new.supersedes:
        raise AaMaError(f"the note {new.title!r} both updates and supersedes", _NOTHING_CHANGED)
    named = book.catalog.get(typed) if (typed := new.updates or new.supersedes) else None
    place = _place(book.project, new)
    if named and (new.updates or not (new.scope or new.module or new.agent or new.org)):
        place = Place(*named.place)
    if place.scope == "agent" and not place.shared and named:
        place = _place(book.project, new.model_copy(update={"agent": place.owner}))
    if named and place.shared and not named.shared:
        named = None  # what holds in this project does not overrule what holds in the others
    if named and named.live:
        return place, "rewords" if new.updates else "contradicts", named
    among = (note for note in book.catalog.live if note.place == place)
    relation, old = similarity.match(clean_title(new.title), clean(new.body), among) or ("", None)
    if named and relation != "same":  # else this proposal was applied before
        keeping.require_live(named)
    return place, relation, old


def _apply_one(book: Notebook, new: Proposed, entries: Sequence[Entry]) -> Note:
    cited = [entry for entry in entries if entry.id in new.entries] or entries
    sources = [f"{entry.source} {entry.origin or entry.id}" for entry in cited] or ["session"]
    place, relation, old = _target(book, new)
    if old and relation in ("same", "rewords"):
        note = book.rewrite(old, new.body if relation == "rewords" else None, sources)
        if new.updates and clean_title(new.title) != note.title:
            note = book.rename(note, new.title)
        if (tags := clean_tags([*note.tags, *new.tags])) != note.tags:
            note = book.set(note, tags=tags)
        return book.tell("Updated" if relation == "rewords" else "Confirmed", note)
    note = book.tell("Added", book.create(place, new.title, new.body, new.tags, sources))
    if old:
        keeping.supersede(book, old, note)
    return note


def resolve_links(book: Notebook, made: dict[str, Note]) -> None:
    """`[[pending:Title]]` becomes an id. A link to nothing becomes plain text."""
    titles = {note.title.casefold(): note for note in book.catalog.live} | made

    def link(target: str, label: str) -> str | None:
        if target in book.catalog.notes:
            return None
        title = target.removeprefix("pending:").strip()
        found = titles.get(title.casefold())
        return f"[[{found.id}|{label or title}]]" if found else label or title

    for note in (book.catalog.notes[note.id] for note in made.values()):
        if (body := notes.relink(note.body, link)) != note.body:
            note = book.set_body(note, body)
        keeping.fix_links(book, note)

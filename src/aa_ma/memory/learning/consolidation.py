"""Turns journal entries into notes. The model proposes; this validates and applies."""

from collections.abc import Iterator, Sequence

from aa_ma.memory import storage
from aa_ma.memory.journal import capture, queue
from aa_ma.memory.journal.queue import Entry
from aa_ma.memory.learning import agents, llm
from aa_ma.memory.learning.llm import Consolidation, Proposed
from aa_ma.memory.notes import catalog, operations, recall, scopes, similarity
from aa_ma.memory.notes import note as notes
from aa_ma.memory.notes.note import Note, Place
from aa_ma.memory.notes.notebook import Notebook, clean, clean_tags, clean_title, editing
from aa_ma.system import lock
from aa_ma.system.errors import AaMaError
from aa_ma.system.project import Project
from aa_ma.tasks import find
from aa_ma.tasks.task import Task

LIMIT = 50  # entries in one run
_BATCH, _SESSION_BATCH = 60_000, 16_000  # characters; Claude Code cuts a tool's output at 30,000
_KNOWN_IN_TASK, _KNOWN_IN_SESSION, _KNOWN_HEADLESS = 1900, 4500, 20_000  # characters of notes
_NOTHING_CHANGED = "nothing was changed; correct the proposal and repeat"


def _batch(entries: Sequence[Entry], room: int) -> list[Entry]:
    taken: list[Entry] = []
    for entry in entries:
        room -= len(entry.text) + 100
        if taken and room < 0:
            break
        taken.append(entry)
    return taken


def _touched(project: Project, entries: Sequence[Entry]) -> list[Note]:
    """Every live note, by how well one line of the entries matches it, then the newest first."""
    live = sorted(catalog.load(project).live, key=lambda note: note.updated, reverse=True)
    index = recall.index(note._replace(body=note.body[:2000]) for note in live)
    best = [0.0] * len(live)
    for line in (line for entry in entries for line in entry.text.split("\n")):
        # A long line matches more by chance.
        scale = (len(line) + 200) ** -0.5
        for position, score in recall.scores(index, len(live), recall.Work(line)).items():
            best[position] = max(best[position], score * scale)
    return [live[position] for position in sorted(range(len(live)), key=lambda n: -best[n])]


def _known(project: Project, entries: Sequence[Entry], room: int) -> tuple[list[Note], list[Note]]:
    """The notes that the entries touch most: those shown in full, and those shown by title."""
    whole: list[Note] = []
    titles: list[Note] = []
    reserved = room // 2
    for note in _touched(project, entries):
        if (size := len(note.title) + len(note.body) + 50) <= room - reserved:
            whole.append(note)
        elif (size := len(note.title) + 15) <= room:
            titles.append(note)
            reserved = max(0, reserved - size)
        else:
            continue
        room -= size
    return whole, titles


def _prompt(
    project: Project,
    entries: Sequence[Entry],
    task: Task | None,
    *,
    in_session: bool,
    later: int = 0,
) -> str:
    room = _KNOWN_IN_TASK if task else _KNOWN_IN_SESSION if in_session else _KNOWN_HEADLESS
    whole, titles = _known(project, entries, room)
    return llm.prompt(
        "memory-consolidate.md.j2",
        entries=entries,
        whole=whole,
        titles=titles,
        agents=sorted({agent.name for agent in agents.find(project)})[:30],
        in_session=in_session,
        later=later,
        task=task,
        archived=not entries and any(own.archived for own in find.all_tasks(project)),
    )


def _waiting(project: Project, task: Task | None) -> list[Entry]:
    return [entry for entry in queue.waiting(project) if not task or capture.is_from(entry, task)]


def session_prompt(project: Project, limit: int = LIMIT, task: Task | None = None) -> str:
    """With `task`, for its entries alone."""
    project.make_local()  # where the proposal will be written
    waiting = _waiting(project, task)
    if task and not waiting:
        return f"Nothing from {task.name} waits in the journal."
    entries = _batch(waiting[:limit], _SESSION_BATCH)
    prompt = _prompt(project, entries, task, in_session=True, later=len(waiting) - len(entries))
    cost = (
        f"{len(prompt):,} characters read, about {len(prompt) // 4:,} tokens; no other model call"
    )
    return f"{prompt}\nCost: {cost}.\n" if task else prompt


def is_worth_distilling(task: Task) -> bool:
    """Captures the task, unless capture is off or the task has nothing to teach."""
    from aa_ma.memory.journal import extract

    if not storage.MEMORY.load(task.project).capture or extract.is_routine(task):
        return False
    capture.whole_task(task)
    return bool(_waiting(task.project, task))


def reply_prompt(task: Task) -> str:
    """For an agent that can only answer. Give its answer to `apply_reply`."""
    entries = _batch(_waiting(task.project, task), _BATCH)
    return _prompt(task.project, entries, task, in_session=False)


def apply_reply(task: Task, answer: str) -> list[str]:
    reply = llm.parse(answer, Consolidation, "the agent's answer")
    reply.entries = [entry.id for entry in _batch(_waiting(task.project, task), _BATCH)]
    return apply(task.project, reply)


def headless(
    project: Project, limit: int = LIMIT, task: Task | None = None, *, dry_run: bool = False
) -> Iterator[str]:
    """What changed, a line each. A batch that fails leaves its entries, and later ones, waiting."""
    if not _waiting(project, task):
        yield f"Nothing from {task.name} waits in the journal." if task else "The journal is empty."
        return
    with lock.exclusive(storage.make_journal(project) / "consolidate.lock", timeout=0):
        left = _waiting(project, task)[:limit]
        while entries := _batch(left, _BATCH):
            reply = llm.ask(
                project, _prompt(project, entries, task, in_session=False), Consolidation
            )
            reply.entries = [entry.id for entry in entries]
            yield from apply(project, reply, dry_run=dry_run)
            left = left[len(entries) :]


def apply(project: Project, proposal: Consolidation, *, dry_run: bool = False) -> list[str]:
    with editing(project, "consolidate") as book:
        waiting = {entry.id: entry for entry in queue.waiting(project)}
        if proposal.entries and queue.used(project).issuperset(proposal.entries):
            return ["These entries were consolidated already. Nothing was changed."]
        if unknown := [name for name in proposal.entries if name not in waiting]:
            cause = f"{', '.join(unknown[:5])}: not waiting in the journal"
            raise AaMaError(cause, "start again from `aa-ma consolidate --prompt`")
        entries = [waiting[name] for name in dict.fromkeys(proposal.entries)]
        made = {p.title.casefold(): _apply_one(book, p, entries) for p in proposal.notes}
        resolve_links(book, made)
        if entries:
            book.write(*queue.ledger_with(book.workspace, entries))
        book.report.append(f"Journal: {len(entries)} used, {len(waiting) - len(entries)} waiting.")
        if any(note.scope == "agent" for note in made.values()):
            book.report.append("`aa-ma learn` writes agents' notes into their files.")
        report = book.save(dry_run=dry_run)
        queue.tidy(book.workspace)
    return report


def _place(project: Project, new: Proposed) -> Place:
    owners = {"module": new.module, "agent": new.agent, "organisation": new.org}
    if new.scope in owners and not owners[new.scope]:
        key = "org" if new.scope == "organisation" else new.scope
        raise AaMaError(f"the note {new.title!r} does not give its `{key}`", _NOTHING_CHANGED)
    return scopes.place_for(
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
        place = named.place
    if place.scope == "agent" and not place.shared and named:
        place = _place(book.project, new.model_copy(update={"agent": place.owner}))
    if named and place.shared and not named.shared:
        named = None  # a project's note may not supersede one that other projects read
    if named and named.live:
        return place, "extends" if new.updates else "contradicts", named
    among = (note for note in book.catalog.live if note.place == place)
    found = similarity.find(clean_title(new.title), clean(new.body), among)
    relation, old = found or ("", None)
    if named and relation != "same":  # else this proposal was applied before
        operations.require_live(named)
    return place, relation, old


def _apply_one(book: Notebook, new: Proposed, entries: Sequence[Entry]) -> Note:
    cited = [entry for entry in entries if entry.id in new.entries] or entries
    sources = [f"{entry.source} {entry.origin or entry.id}" for entry in cited] or ["session"]
    place, relation, old = _target(book, new)
    if old and relation in ("same", "extends"):
        note = book.rewrite(old, new.body if relation == "extends" else None, sources)
        if new.updates and clean_title(new.title) != note.title:
            note = book.rename(note, new.title)
        if (tags := clean_tags([*note.tags, *new.tags])) != note.tags:
            note = book.set(note, tags=tags)
        return book.tell("Updated" if relation == "extends" else "Confirmed", note)
    note = book.tell("Added", book.create(place, new.title, new.body, new.tags, sources))
    if old and relation == "resembles":
        how = f"`aa-ma note supersede {old.id} --by {note.id}`"
        book.report.append(f"Kept {old.id} too, which has that title. If it is outdated: {how}")
    elif old:
        operations.supersede(book, old, note)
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
        operations.fix_links(book, note)

"""What memory adds to the brief of a session or a step, and to planning."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from aa_ma.memory import storage
from aa_ma.memory.journal import queue
from aa_ma.memory.notes import catalog, paths, recall
from aa_ma.memory.notes.note import Note
from aa_ma.memory.notes.recall import Work
from aa_ma.system import cache, clock, text
from aa_ma.system.errors import AaMaError
from aa_ma.system.project import Project
from aa_ma.tasks.model import Milestone, Step

_MAX_ITEMS = 60
_MAX_FILES, _MAX_BYTES = 30, 1_000_000  # of instructions; past them a note may be said twice
_CANDIDATES = 2000
_RELEVANT = 8
_SPARE = 3  # times as many are kept as are given, as the host may have loaded some
_WEAKEST = 0.25  # of the best note's score
_BEFORE_PINNED = 2  # relevant notes
_ROOM = 600  # characters that the brief keeps for notes
_WHOLE, _BRIEFLY = 400, 110  # characters of a note: at most, and where its title says little


def items(
    project: Project,
    milestone: Milestone | None = None,
    step: Step | None = None,
    *,
    remind: bool = True,
) -> list[str]:
    """Best first: notes on this work, hot notes, the journal's backlog, titles of warm notes."""
    waiting = _waiting(project) if remind else []
    if not (listed := catalog.note_files(project)):
        return waiting
    known = _Known(project, listed, recall.work_on(milestone, step))
    relevant = known.relevant()
    first = known.fitted(relevant, _ROOM)
    pinned: list[str] = []
    hot: list[str] = []
    warm: list[str] = []
    chosen = {note.id for note in relevant}
    others = (n for n in known.current if n.id not in chosen)
    for note in islice(filter(known.is_unseen, others), _MAX_ITEMS - len(first)):
        is_hot = note.tier == "hot" and note.scope not in ("module", "agent")
        (pinned if note.pinned else hot if is_hot else warm).append(
            known.line(note, _WHOLE * (note.tier == "hot"))
        )
    return [*first[:_BEFORE_PINNED], *pinned, *first[_BEFORE_PINNED:], *hot, *waiting, *warm]


def about(project: Project, words: str, room: int) -> list[str]:
    """Only the notes that bear on these words, the best first."""
    if not (listed := catalog.note_files(project)):
        return []
    known = _Known(project, listed, Work(words))
    return known.fitted(known.relevant(), room)


class _Known:
    """The notes for some work. Cached until a note, a read count, the date or the work changes."""

    def __init__(self, project: Project, listed: list[tuple[str, str]], work: Work) -> None:
        self.project, self._counts = project, catalog.read_uses(project)
        key = f"{clock.today()} {self._counts} {catalog.fingerprint(listed)}"
        self._key = key.encode(errors="replace")
        wanted = self._key + ascii(work).encode()
        matching, current, named = cache.cached(
            project, "work-notes", wanted, lambda: self._for(work)
        )
        self._matching = [Note._make(row) for row in matching]
        self.current = [Note._make(row) for row in current]  # hot and warm, best first
        self._named: paths.Named = named
        self._loaded = _loaded(project)

    def _for(self, work: Work) -> Any:
        rows, index, named = cache.cached(self.project, "brief-notes", self._key, self._read)
        notes = [Note._make(row) for row in rows]
        scores = recall.scores(index, len(notes), work)
        least = _WEAKEST * next(iter(scores.values()), 0)
        matching = [notes[n] for n, score in scores.items() if score >= least][: _SPARE * _RELEVANT]
        current = [note for note in notes if note.tier != "cold"][: _SPARE * _MAX_ITEMS]
        return matching, current, {n.id: named[n.id] for n in matching + current if n.id in named}

    def _read(self) -> Any:
        from aa_ma.memory.notes import rules
        from aa_ma.system import redact

        live = (n for n in catalog.load(self.project).live if n.shared or n.scope != "agent")
        best = catalog.rank(live, self._counts)[:_CANDIDATES]
        named = paths.named(self.project, best)
        with suppress(OSError, AaMaError):  # after a clone, a merge or an edit by hand
            rules.write(self.project, best, named)
        index = recall.index(note._replace(body=note.body[:5000]) for note in best)
        # Masked here, because compiling the patterns would cost each session start.
        masked = [
            n._replace(title=redact.mask(n.title[:480]), body=redact.mask(n.body[: 4 * _WHOLE]))
            for n in best
        ]
        return masked, index, named

    def relevant(self) -> list[Note]:
        return list(islice((n for n in self._matching if self.is_unseen(n, whole=True)), _RELEVANT))

    def is_unseen(self, note: Note, *, whole: bool = False) -> bool:
        """Whether the host does not load it by itself. Unless `whole`, its title is enough."""
        if note.scope in ("module", "agent"):  # loaded only in that folder, or by that agent
            is_wanted = whole and note.scope == "module"
            return is_wanted or note.id not in _own_file(self.project, note)
        if note.id not in self._loaded:
            return True
        from aa_ma.memory.notes import blocks

        forms = [blocks.inline(note)] if whole else [blocks.inline(note), blocks.listed(note)]
        return not any(form in self._loaded for form in forms)

    def fitted(self, notes: Sequence[Note], room: int) -> list[str]:
        """Each by its title, and the best ones with their text, as far as the room goes."""
        is_telling = [len(note.title) > _BRIEFLY // 3 for note in notes]
        lines = [self.line(n, 0 if t else _BRIEFLY) for n, t in zip(notes, is_telling, strict=True)]
        spare = room - sum(len(line) + 3 for line in lines)
        for number, note in enumerate(notes):
            limit = len(lines[number]) + spare if number else max(len(lines[0]) + spare, room // 3)
            if limit > room // 4:
                whole = self.line(note, min(limit, _WHOLE))
                spare -= len(whole) - len(lines[number])
                lines[number] = whole
        return lines

    def line(self, note: Note, limit: int) -> str:
        """Its title and text in `limit` characters; with 0, its title."""
        said = text.shorten(note.as_line(limit), limit) if limit else text.shorten(note.title, 120)
        owner = f"For {text.shorten(note.owner, 80)}: " * (note.scope in ("module", "agent"))
        gone = paths.gone(self.project, self._named.get(note.id, ()))
        return f"{f'[{gone[0]} is gone] ' if gone else ''}{owner}{said} ({note.id})"


def _waiting(project: Project) -> list[str]:
    found = queue.waiting_files(project)
    # Sessions are captured everywhere, but a project that does not use aa-ma gets no reminder.
    if any(map(queue.is_deliberate, found)) or (found and storage.in_use(project)):
        return [f"Journal entries waiting: {len(found)}. Offer /aa-ma-consolidate at a pause."]
    return []


def _read(project: Project | None, path: Path) -> str:
    with suppress(OSError, AaMaError, ValueError):
        if (project.inside(path) if project else path).stat().st_size <= _MAX_BYTES:
            return text.read_text(path)
    return ""


def _own_file(project: Project, note: Note) -> str:
    name = (
        f"{note.owner}/CLAUDE.md" if note.scope == "module" else f".claude/agents/{note.owner}.md"
    )
    return _read(project, project.root / name)


def _with_imports(project: Project | None, first: list[Path]) -> Iterator[str]:
    pending = list(first)
    for path in islice(pending, _MAX_FILES):  # it grows as they are read
        yield (own := _read(project, path))
        for name in re.findall(r"(?<!\S)@(\S+\.md)\b", own)[:_MAX_FILES]:
            found = Path.home() / name[2:] if name.startswith("~/") else path.parent / name
            if found not in pending:
                pending.append(found)


def _loaded(project: Project) -> str:
    """The instructions that Claude Code reads itself: AGENTS.md only if there is no CLAUDE.md."""
    names = [name for name in ("CLAUDE.md", ".claude/CLAUDE.md") if (project.root / name).exists()]
    own = [project.root / name for name in (*(names or ["AGENTS.md"]), "CLAUDE.local.md")]
    personal = _with_imports(None, [storage.claude_folder() / "CLAUDE.md"])
    return "\n".join([*personal, *_with_imports(project, own)])

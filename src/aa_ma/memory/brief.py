"""What memory adds to the brief that starts a session."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from aa_ma.memory import journal, places, store
from aa_ma.memory.note import Note
from aa_ma.system import cache, clock, text
from aa_ma.system.errors import AaMaError
from aa_ma.system.project import Project

_MAX_ITEMS = 60
_MAX_FILES, _MAX_BYTES = 30, 1_000_000  # of instructions; past them a note may be said twice
_CANDIDATES = 500  # more than the items, as many are in a block already


def items(project: Project) -> list[str]:
    """Best first: hot notes, the journal's backlog, then the titles of warm notes."""
    waiting = _waiting(project)
    if not (listed := store.note_files(project)):
        return waiting
    from aa_ma.memory import bullets

    loaded = _loaded(project)
    hot: list[str] = []
    warm: list[str] = []
    for note in _best(project, listed):
        if len(hot) + len(warm) == _MAX_ITEMS:
            break
        if note.scope in ("module", "agent"):
            if note.id not in _own_file(project, note):
                warm.append(f"For {bullets.safe(note.owner, 80)}: {bullets.line(note)}")
        elif note.id not in loaded or not (
            bullets.inline(note) in loaded or bullets.listed(note) in loaded
        ):
            (hot if note.tier == "hot" else warm).append(bullets.line(note))
    return [*hot, *waiting, *warm]


def _best(project: Project, listed: list[tuple[str, str]]) -> list[Note]:
    """Kept until a note or a use changes, or the day does."""
    from aa_ma.memory import tiers

    counts = tiers.uses(project)

    def read() -> list[Note]:
        live = (note for note in store.load(project).live if note.shared or note.scope != "agent")
        best = [note for note in tiers.rank(live, counts) if note.tier != "cold"][:_CANDIDATES]
        return [note._replace(title=note.title[:2000], body=note.body[:2000]) for note in best]

    key = f"{clock.today()} {counts} {store.fingerprint(listed)}".encode(errors="replace")
    return [Note._make(row) for row in cache.cached(project, "brief-notes", key, read)]


def _waiting(project: Project) -> list[str]:
    paths = journal.waiting_files(project)
    # Sessions are captured everywhere, but a project that does not use aa-ma is left in peace.
    if any(map(journal.is_deliberate, paths)) or (paths and places.in_use(project)):
        return [f"Journal entries waiting: {len(paths)}. Offer /aa-ma-consolidate at a pause."]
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


def _with_imports(project: Project | None, paths: list[Path]) -> Iterator[str]:
    queue = list(paths)
    for path in islice(queue, _MAX_FILES):  # it grows as they are read
        yield (own := _read(project, path))
        for name in re.findall(r"(?<!\S)@(\S+\.md)\b", own)[:_MAX_FILES]:
            found = Path.home() / name[2:] if name.startswith("~/") else path.parent / name
            if found not in queue:
                queue.append(found)


def _loaded(project: Project) -> str:
    """The instructions that Claude Code reads itself: AGENTS.md only if there is no CLAUDE.md."""
    names = [name for name in ("CLAUDE.md", ".claude/CLAUDE.md") if (project.root / name).exists()]
    paths = [project.root / name for name in (*(names or ["AGENTS.md"]), "CLAUDE.local.md")]
    personal = _with_imports(None, [places.claude_folder() / "CLAUDE.md"])
    return "\n".join([*personal, *_with_imports(project, paths)])

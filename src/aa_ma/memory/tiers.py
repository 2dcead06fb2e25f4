"""How near the surface a note is kept: from pins, use and age."""

import json
from collections.abc import Iterable
from contextlib import suppress
from datetime import date

from aa_ma.memory import places
from aa_ma.memory.note import TIERS, Note
from aa_ma.system import clock, files, lock
from aa_ma.system.errors import AaMaError
from aa_ma.system.project import Project

REFERENCE = "reference"  # the tag of the notes that the root index points to
MAX_HOT = 15
_HOT_DAYS, _WARM_DAYS, _OFTEN = 14, 90, 3

Uses = dict[str, tuple[int, str]]  # by id: how often it was read, and the last date


def uses(project: Project) -> Uses:
    found: Uses = {}
    for state in reversed(places.state_folders(project)):
        with suppress(OSError, AaMaError, ValueError, TypeError, AttributeError):
            stored = json.loads(files.read_bytes(state / "uses.json"))
            found |= {k: (int(n), str(date.fromisoformat(d))) for k, (n, d) in stored.items()}
    return found


def count_use(project: Project, note_id: str) -> None:
    """Counts are private to the work tree, so reading never dirties git."""
    with suppress(OSError, AaMaError):  # reading a read-only project must still work
        state = places.make_state(project)
        with lock.exclusive(state / "uses.lock", timeout=5):
            counts = uses(project)
            counts[note_id] = (counts.get(note_id, (0, ""))[0] + 1, clock.today())
            files.write_atomic(state / "uses.json", json.dumps(counts).encode())


def _days_since(day: str) -> int:
    return max(0, (clock.now().date() - date.fromisoformat(day)).days)


def _earned(note: Note, counts: Uses) -> str:
    count, last = counts.get(note.id, (0, note.updated))
    idle = min(_days_since(last), _days_since(note.updated))
    if REFERENCE in note.tags:
        return "warm"
    if _days_since(note.updated) <= _HOT_DAYS or (count >= _OFTEN and idle <= 2 * _HOT_DAYS):
        return "hot"
    return "warm" if idle <= _WARM_DAYS else "cold"


def _worth(note: Note, counts: Uses) -> float:
    count, last = counts.get(note.id, (0, note.updated))
    return (1 + count) / (1 + _days_since(max(last, note.updated)) / _HOT_DAYS)


def rank(notes: Iterable[Note], counts: Uses, *, afresh: bool = False) -> list[Note]:
    """Best first, each with its tier. The tier in a note's file stands, unless `afresh`."""
    ranked, hot = [], 0
    for note in sorted(notes, key=lambda n: (not n.pinned, -_worth(n, counts), n.title, n.id)):
        tier = "hot" if note.pinned else (not afresh and note.tier) or _earned(note, counts)
        if tier == "hot" and not note.pinned and note.scope not in ("module", "agent"):
            hot += 1
            tier = "hot" if hot <= MAX_HOT else "warm"
        ranked.append(note._replace(tier=tier))
    return sorted(ranked, key=lambda note: TIERS.index(note.tier))

"""A note as one line of a block or of the brief."""

import re

from aa_ma.memory.note import Note
from aa_ma.system import redact
from aa_ma.system.text import shorten
from aa_ma.tasks import escape

INLINE = 400


def safe(text: str, limit: int) -> str:
    """It can add no heading or marker, nor an `@file`, which Claude Code would import."""
    line = escape.inline(shorten(redact.mask(text[: 4 * limit]), limit))
    return re.sub(r"`[^`]*`|(?<![\w\\])@", lambda m: "\\@" if m[0] == "@" else m[0], line)


def listed(note: Note) -> str:
    return f"{safe(note.title, 120)} ({note.id})"


def inline(note: Note, limit: int = INLINE) -> str:
    title, body = note.title.rstrip(".…"), " ".join(note.body[: 4 * limit].split())
    words = body if body.startswith(title) else f"{note.title}: {body}" if body else note.title
    return f"{safe(words, limit)} ({note.id})"


def line(note: Note) -> str:
    return inline(note) if note.tier == "hot" else listed(note)

"""Reads and writes provenance: `[time] KIND — Key: value — Key: value`, among free text."""

import re
from collections.abc import Iterator

from aa_ma.system import clock, digests
from aa_ma.tasks import escape, events
from aa_ma.tasks.events import Event

_SEPARATOR = " — "
_TIME = r"(?:\[(\d[^\]\n]{5,40})\]|(\d{4}-\d\d-\d\dT[\d:.+Z-]{5,30}))"  # older logs omit brackets
_EVENT = re.compile(rf"{_TIME} ++(.*)")


def read(log: str | bytes, *kinds: str) -> Iterator[Event]:
    """The events of these kinds, or of all kinds, oldest first. Bytes are `text.as_utf8`'s."""
    log = log.encode(errors="replace") if isinstance(log, str) else log
    starts = sorted({s for kind in kinds for s in _lines_with(log, f" {kind}".encode())})
    number, position = 1, 0
    for start in starts if kinds else _lines_with(log, b" "):
        number += log.count(b"\n", position, start)
        position, end = start, log.find(b"\n", start)
        match = _EVENT.match(log[start : end if end >= 0 else None].decode())
        if match and (not kinds or match[3].partition(" —")[0].partition(" <!--")[0] in kinds):
            body, entry_id = escape.untag(match[3])
            kind, *parts = body.split(_SEPARATOR)
            time = match[1] or match[2]
            yield events.parsed(time, kind.strip(), [*map(escape.plain, parts)], entry_id, number)


def _lines_with(log: bytes, words: bytes) -> Iterator[int]:
    """Where each starts. A log is long, and `find` passes over the other lines quickly."""
    position = 0
    while position >= 0 and (found := log.find(words, position)) >= 0:
        yield log.rfind(b"\n", 0, found) + 1
        position = log.find(b"\n", found)


def format_event(event: Event, entry_id: str = "") -> str:
    """One line, with its secrets masked."""
    from aa_ma.system import redact

    pairs = (part.partition(": ") for part in event.parts)
    values = {key: escape.inline(redact.mask(value), markdown=False) for key, _, value in pairs}
    parts = [f"{key}: {value.replace('—', '&#8212;')}" for key, value in values.items() if value]
    line = _SEPARATOR.join([f"[{clock.timestamp()}] {event.kind}", *parts])
    return escape.tagged(line, entry_id or digests.random_id())

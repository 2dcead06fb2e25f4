"""Reads and writes provenance: `[time] KIND — Key: value — Key: value`, among free text."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from aa_ma.system import clock
from aa_ma.tasks import escape

_SEPARATOR = " — "
_TIME = r"(?:\[(\d[^\]\n]{5,40})\]|(\d{4}-\d\d-\d\dT[\d:.+Z-]{5,30}))"  # older logs omit brackets
_EVENT = re.compile(rf"{_TIME} ++(.*)")


class Event(NamedTuple):
    time: str  # as written; see `clock.parse_time`
    kind: str
    parts: list[str]
    id: str  # "" unless aa-ma wrote it
    line: int

    def get(self, key: str) -> str:
        prefix = f"{key}: "
        return next((p.removeprefix(prefix) for p in self.parts if p.startswith(prefix)), "")

    def get_list(self, key: str) -> list[str]:
        return [item for item in self.get(key).split(", ") if item]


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
            yield Event(time, kind.strip(), list(map(escape.plain, parts)), entry_id, number)


def _lines_with(log: bytes, words: bytes) -> Iterator[int]:
    """Where each starts. A log is long, and `find` passes over the other lines quickly."""
    position = 0
    while position >= 0 and (found := log.find(words, position)) >= 0:
        yield log.rfind(b"\n", 0, found) + 1
        position = log.find(b"\n", found)


def format_event(kind: str, parts: Mapping[str, object], entry_id: str) -> str:
    """Parts with no value are left out."""
    values = {key: escape.inline(str(value)) for key, value in parts.items() if value is not None}
    pairs = [f"{key}: {value.replace('—', '&#8212;')}" for key, value in values.items() if value]
    return escape.tagged(_SEPARATOR.join([f"[{clock.timestamp()}] {kind}", *pairs]), entry_id)

"""Reads and writes provenance: `[time] KIND — Key: value — Key: value`, among free text."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from aa_ma.system import clock
from aa_ma.tasks import escape

_SEPARATOR = " — "
_TIME = r"(?:\[(\d[^\]\n]{5,40})\]|(\d{4}-\d\d-\d\dT[\d:.+Z-]{5,30}))"  # older logs omit brackets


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


def read(text: str, *kinds: str) -> Iterator[Event]:
    """The events of these kinds, or of all kinds, oldest first."""
    wanted = f"(?=(?:{'|'.join(map(re.escape, kinds))})(?: —| <!--|$))" if kinds else ""
    line, position = 1, 0
    for match in re.finditer(rf"(?m)^{_TIME} ++{wanted}(.*)", text):
        line += text.count("\n", position, match.start())
        position = match.start()
        body, entry_id = escape.untag(match[3])
        kind, *parts = body.split(_SEPARATOR)
        time = match[1] or match[2]
        yield Event(time, kind.strip(), [escape.plain(part) for part in parts], entry_id, line)


def format_event(kind: str, parts: Mapping[str, object], entry_id: str) -> str:
    """Parts with no value are left out."""
    values = {key: escape.inline(str(value)) for key, value in parts.items() if value is not None}
    pairs = [f"{key}: {value.replace('—', '&#8212;')}" for key, value in values.items() if value]
    return escape.tagged(_SEPARATOR.join([f"[{clock.timestamp()}] {kind}", *pairs]), entry_id)

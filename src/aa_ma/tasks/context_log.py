"""Reads and writes the context log: `## [date] Kind: title`, with fields under it."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from aa_ma.system import clock
from aa_ma.tasks import escape

Fields = Mapping[str, str | Sequence[str]]  # a sequence becomes nested bullets

_HEADING = r"\[?(\d{4}-\d\d-\d\d)?(?:[T ]\d\d:[\d:+Z.-]+(?: UTC)?)?\]?[\s:—–-]*(.*)"


class Entry(NamedTuple):
    date: str
    kind: str  # as written; the whole heading where it has no colon
    title: str
    fields: dict[str, str]  # by lower-case key; nested bullets are lines of the value
    body: str
    id: str  # "" unless aa-ma wrote it
    line: int
    end: int


class ContextLog(NamedTuple):
    entries: list[Entry]
    problems: list[tuple[int, str]]
    closer: str  # see `markdown.Outline`


def from_json(value: Any) -> ContextLog:
    return ContextLog([Entry._make(row) for row in value[0]], value[1], value[2])


def read(text: str) -> ContextLog:
    from aa_ma.tasks import fields, markdown

    outline = markdown.outline(text)
    groups: list[list[markdown.Block]] = []
    for block in outline.blocks:
        if block.kind == "heading" and block.level == 2:
            groups.append([block])
        elif groups:
            groups[-1].append(block)
    entries = []
    for heading, *blocks in groups:
        date, rest = re.findall(_HEADING, outline.title(heading))[0]
        kind, _, title = map(str.strip, escape.plain(rest).partition(":"))
        found = {f.key: "\n".join(f.texts) for f in reversed(fields.read(outline, blocks)[0])}
        end = blocks[-1].end if blocks else heading.end
        body = escape.plain("\n".join(map(str.rstrip, outline.lines[heading.line : end]))).strip()
        entry_id = escape.untag(outline.raw[heading.line - 1])[1]
        entries.append(Entry(date, kind, title, found, body, entry_id, heading.line, end))
    return ContextLog(entries, markdown.conflicts(text), outline.closer)


def format_entry(kind: str, title: str, fields: Fields, entry_id: str) -> list[str]:
    """Fields with no value are left out."""
    lines = ["", f"## [{clock.today()}] {kind}: {escape.inline(title)}"]
    for key, value in fields.items():
        if isinstance(value, str):
            lines += [f"- {key}: {escape.inline(value)}"] if value.strip() else []
        elif value:
            lines += [f"- {key}:", *(f"  - {escape.inline(item)}" for item in value)]
    return [escape.tagged(line, entry_id) for line in lines]

"""Reads and writes the context log: `## [date] Kind: title`, with fields under it.

Decisions and sealed approvals are entries of it.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import islice, takewhile
from typing import TYPE_CHECKING, Any, NamedTuple

from aa_ma.system import clock, digests, redact
from aa_ma.system.text import shorten
from aa_ma.tasks import escape

if TYPE_CHECKING:
    from aa_ma.tasks.markdown import Block, Outline

Fields = Mapping[str, str | Sequence[str]]  # a sequence becomes nested bullets

DECISION = "Decision"
_UNSEALED = ("seal", "signature")
_HEADING = r"\[?(\d{4}-\d\d-\d\d)?(?:[T ]\d\d:[\d:+Z.-]+(?: UTC)?)?\]?[\s:—–-]*((?s:.*))"
# Logs written by hand number their decisions, or just call them that.
_DECIDES = r"(?i)\bAD-\d|^D\d+\b|\bdecisions?\b"
_LIST_CAPTION = r"(?i)\bdecisions\b"
_MARKED = r"(?i)\**Decision\b|\*\*(?:AD-|D)\d|(?:AD-\d+:|D\d+ ?[:—–])"
_NAMED = (
    r"(?i)(?=.)(?:Decision\b ?)?((?:AD-|D)\d+)?(?: \([^)]*\))? ?[:.—–-]"
    r" *+(?!APPROVED|REJECTED)(.+?):?$"
)
_MENTION = r"(?i)AD-\d+ |\W*none\b"  # a summary's list of what was decided elsewhere
_EXPLAINS = r"(?i)\W*(?:rationale|reason|why|alternatives?|trade-?offs?)\b"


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
    decisions: list[Entry]  # whole entries, and parts of those that were written by hand


def from_json(value: Any) -> ContextLog:
    entries, decisions = ([Entry._make(row) for row in rows] for rows in (value[0], value[3]))
    return ContextLog(entries, value[1], value[2], decisions)


def read(text: str) -> ContextLog:
    from aa_ma.tasks import markdown

    outline = markdown.outline(text)
    groups: list[list[Block]] = []
    for block in outline.blocks:
        if block.kind == "heading" and block.level == 2:
            groups.append([block])
        elif groups:
            groups[-1].append(block)
    entries, decisions = [], []
    for heading, *blocks in groups:
        date, rest = re.findall(_HEADING, outline.plain(outline.title(heading)))[0]
        kind, _, title = map(str.strip, rest.partition(":"))
        entry_id = escape.untag(outline.raw[heading.line - 1])[1]
        entry = Entry(date, kind, title, {}, "", entry_id, heading.line, heading.end)
        entries.append(entry := _with_body(outline, entry, blocks))
        decisions += _decisions(outline, entry, blocks)
    return ContextLog(entries, markdown.conflicts(text), outline.closer, decisions)


def _with_body(outline: "Outline", entry: Entry, blocks: Sequence["Block"]) -> Entry:
    from aa_ma.tasks import fields

    found = {f.key: "\n".join(f.texts) for f in reversed(fields.read(outline, blocks)[0])}
    end = blocks[-1].end if blocks else entry.end
    body = outline.plain("\n".join(map(str.rstrip, outline.lines[entry.end : end]))).strip()
    return entry._replace(fields=found, body=body, end=end)


def _decisions(outline: "Outline", entry: Entry, blocks: Sequence["Block"]) -> list[Entry]:
    """The entry itself, or the decisions in it where its author put several under one heading."""
    if entry.id or is_gate_answer(entry):
        return [entry] if is_decision(entry) else []
    heading = f"{entry.kind}: {entry.title}"
    is_list = bool(re.search(_LIST_CAPTION, entry.kind))
    inner = list(_inner_decisions(outline, entry.date, blocks, is_list))
    if not (is_decision(entry) or re.search(_DECIDES, heading)):
        return inner
    is_numbered = any(found.kind != DECISION for found in inner)
    return inner if inner and (is_list or is_numbered) else [entry]


def _inner_decisions(
    outline: "Outline", date: str, blocks: Sequence["Block"], listed: bool
) -> Iterator[Entry]:
    """`listed`: under a caption such as "Decisions", where each item or table row is one."""
    taken = 0  # the last line of the decision before
    for number, block in enumerate(blocks):
        if block.line <= taken:
            continue
        first, *nested = block.children if block.kind == "item" and block.children else [block]
        said = outline.title(block) if block.kind == "heading" else outline.text(first)
        said = re.sub(r"^(?:[-*+]|\d+[.)])\s+", "", said)
        named = re.match(_NAMED, said.replace("**", "")) if re.match(_MARKED, said) else None
        if named or (listed and block.kind == "item" and not re.match(_MENTION, said)):
            name, title = named.groups("") if named else ("", said.replace("**", ""))
            found = Entry(date, name or DECISION, title, {}, "", "", block.line, first.end)
            own = nested if block.kind == "item" else _following(outline, blocks, number)
            yield (found := _with_body(outline, found, own))._replace(title=outline.plain(title))
            taken = found.end
        elif rows := outline.rows(block):
            for line, row in rows.items() if listed else ():
                title = outline.plain(row.removeprefix("Decision: "))
                yield Entry(date, DECISION, title, {}, "", "", line, line)
        elif block.kind == "heading" or (block.kind == "paragraph" and said.startswith("**")):
            listed = bool(re.search(_LIST_CAPTION, said)) and len(said) < 100
        else:
            yield from _inner_decisions(outline, date, nested, False)


def _following(outline: "Outline", blocks: Sequence["Block"], number: int) -> list["Block"]:
    """What belongs to a decision that is a heading or a paragraph."""

    def belongs(block: "Block") -> bool:
        said = outline.text(block)
        if blocks[number].kind == "heading":
            return block.kind != "heading" or block.level > blocks[number].level
        is_next = re.match(_MARKED, said) and re.match(_NAMED, said.replace("**", ""))
        return not is_next and (block.kind == "item" or bool(re.match(_EXPLAINS, said)))

    return list(takewhile(belongs, islice(blocks, number + 1, None)))


def format_entry(kind: str, title: str, fields: Fields, entry_id: str) -> list[str]:
    """Fields with no value are left out."""
    lines = ["", f"## [{clock.today()}] {kind}: {escape.inline(title)}"]
    for key, value in fields.items():
        if isinstance(value, str):
            lines += [f"- {key}: {escape.inline(value)}"] if value.strip() else []
        elif value:
            lines += [f"- {key}:", *(f"  - {escape.inline(item)}" for item in value)]
    return [escape.tagged(line, entry_id) for line in lines]


def decision_id(entry_id: str) -> str:
    return f"AD-{entry_id}"


def decision_entry(
    decision: str, entry_id: str, more: dict[str, str] | None = None
) -> tuple[str, str, dict[str, str]]:
    """The kind, title and fields. The title is the decision itself, where that is short."""
    decision = redact.mask(decision).strip()
    title = shorten(decision, 120)
    fields = {"Id": decision_id(entry_id), "Decision": "" if title == decision else decision}
    return DECISION, title, fields | (more or {})


def is_decision(found: Entry) -> bool:
    return found.kind.lower().startswith(("decision", "ad-"))


def decision_text(found: Entry) -> str:
    return (found.fields.get("decision") if found.id else "") or found.title or found.kind


def decision_notes(found: Entry) -> list[str]:
    """Its reason, alternatives and whatever else was written under it, a line each."""
    if found.id:
        more = {k: v for k, v in found.fields.items() if k not in ("id", "decision")}
        return [f"{key.capitalize()}: {value}" for key, value in reversed(more.items())]
    lines = (line.strip().lstrip("#").removeprefix("- ") for line in found.body.split("\n"))
    return [line for line in lines if line.strip("-|: ")]


def is_gate_answer(entry: Entry) -> bool:
    """Whether it is headed as an approval or rejection, sealed or not."""
    return entry.kind.upper().startswith("GATE ")


def is_approval(entry: Entry, label: str) -> bool:
    said = entry.fields.get("subject"), entry.fields.get("decision")
    return is_gate_answer(entry) and said == (label, "APPROVED")


def _lasting_words(text: str) -> list[str]:
    """A formatter respells emphasis, and may break a line between any two Chinese characters."""
    return (
        [digests.without_layout(text)] if re.search(r"[*_\\]|[^\0-\u2e7f]", text) else text.split()
    )


def seal(
    task: str,
    entry_id: str,
    title: str,
    fields: dict[str, str],
    words: Callable[[str], list[str]] = _lasting_words,
) -> str:
    """A digest of an approval's words, so that encodings, line ends and layout do not matter."""
    sealed = {k.lower(): words(v) for k, v in fields.items() if k.lower() not in _UNSEALED}
    present = {key: value for key, value in sealed.items() if value}
    return digests.of_values("aa-ma approval 1", task, entry_id, words(title), present)


def is_sealed(task: str, entry: Entry) -> bool:
    rules = (_lasting_words, str.split)  # release 0.1.1 sealed by the second
    stored = entry.fields.get("seal")
    return any(stored == seal(task, entry.id, entry.title, entry.fields, rule) for rule in rules)

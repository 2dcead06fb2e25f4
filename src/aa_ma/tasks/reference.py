"""Reads and writes the reference file. A fact is never deleted, only marked superseded."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from aa_ma.system import clock, digests
from aa_ma.system.text import Document
from aa_ma.tasks import escape

if TYPE_CHECKING:
    from aa_ma.tasks.markdown import Block, Outline

HEADING = "Facts"
_DATE = r"\d{4}-\d\d-\d\d"
_VALID = rf"(?i)`?\\?\[valid: *({_DATE})(?: *(?:to|[-–—]) *({_DATE}))?[^\]]{{0,200}}\]`?"
_SUPERSEDED = rf"(?i)`?\\?\[superseded: *({_DATE})[^\]]{{0,200}}\]`?"
_TABLE_RULE = r"[\s|:-]+"


class Fact(NamedTuple):
    id: str  # its tag where aa-ma wrote it, else made from its words
    text: str  # a list item, a paragraph, a table row or a code block, without markers
    section: str  # the headings above it, joined by " > "
    valid_from: str
    valid_until: str
    superseded: str  # the date, or ""
    line: int
    end: int

    def is_current(self, today: str) -> bool:
        return not self.superseded and today <= (self.valid_until or today)


class Reference(NamedTuple):
    facts: list[Fact]
    last_heading: str
    problems: list[tuple[int, str]]
    closer: str  # see `markdown.Outline`


def from_json(value: Any) -> Reference:
    return Reference([Fact._make(row) for row in value[0]], *value[1:])


def read(text: str) -> Reference:
    from aa_ma.tasks import markdown

    outline = markdown.outline(text)
    headings: dict[int, str] = {}
    facts: list[Fact] = []
    for block in outline.blocks:
        if block.kind == "heading":
            headings = {level: title for level, title in headings.items() if level < block.level}
            headings[block.level] = outline.title(block)
            continue
        section = " > ".join(title for level, title in headings.items() if level > 1)
        facts += facts_in(outline, block, section)
    # A merge can leave a fact twice, once superseded: that copy wins.
    superseded = {fact.id for fact in facts if fact.superseded}
    facts = [fact for fact in facts if fact.superseded or fact.id not in superseded]
    last_heading = headings[max(headings)] if headings else ""
    return Reference(facts, last_heading, markdown.conflicts(text), outline.closer)


def facts_in(outline: "Outline", block: "Block", section: str = "") -> Iterator[Fact]:
    numbers = range(block.line, block.end + 1)
    if block.kind == "paragraph" and outline.line(block.line).lstrip().startswith("|"):
        rows = [n for n in numbers if not re.fullmatch(_TABLE_RULE, outline.line(n))]
        has_header = block.end > block.line and block.line + 1 not in rows
        for n in rows[has_header:]:
            yield _fact(outline, outline.line(n).strip(), section, (n, n))
    elif block.kind == "fence":
        yield _fact(outline, block.content.strip(), section, (block.line, block.end))
    else:
        yield _fact(outline, outline.text(block), section, (block.line, block.end))


def _fact(outline: "Outline", stored: str, section: str, lines: tuple[int, int]) -> Fact:
    raw = outline.raw[lines[0] - 1 : lines[1]]
    tag = escape.untag(raw[_tagged_line(raw)])[1]
    # Ours end in their markers. What looks like one before them is text that a formatter decoded.
    starts = [match.start() for match in re.finditer(r"\\?\[valid: \d", stored)] if tag else []
    text, stored = (stored[: starts[-1]], stored[starts[-1] :]) if starts else ("", stored)
    stored += "".join(m[0] for m in re.finditer(_SUPERSEDED, raw[0]) if not text)  # on a fence
    # A marker on a heading holds for all that is under it.
    valid = re.search(_VALID, f"{stored} {section}")
    superseded = re.search(_SUPERSEDED, f"{stored} {section}")
    text = outline.plain((text + re.sub(_VALID, "", re.sub(_SUPERSEDED, "", stored))).strip())
    fact_id = tag or digests.of_values(text.split())[:8]
    dates = (valid[1], valid[2] or "") if valid else ("", "")
    return Fact(fact_id, text, section, *dates, superseded[1] if superseded else "", *lines)


def _tagged_line(lines: list[str]) -> int:
    """The index of the line with the fact's id, which wrapping moves down; 0 if it has none."""
    for number, line in enumerate(lines):
        if number and not re.match(r"\s+(?![-*+] |\d+[.)] )\S", line):
            break
        if escape.untag(line)[1]:
            return number
    return 0


def format_fact(text: str, entry_id: str, valid_until: str = "") -> str:
    period = f"{clock.today()} to {valid_until}" if valid_until else clock.today()
    return escape.tagged(f"- {escape.inline(text)} [valid: {period}]", entry_id)


def format_heading(entry_id: str) -> list[str]:
    return [escape.tagged(line, entry_id) for line in ("", f"## {HEADING}")]


def mark_superseded(document: Document, fact: Fact, task: str) -> None:
    number = fact.line + _tagged_line([*map(document.line, range(fact.line, fact.end + 1))])
    line, entry_id = escape.untag(document.line(number))
    indent = "" if line else re.findall(r"\s*", document.line(number))[0]  # the id stood alone
    marker = f" [superseded: {clock.today()} by {task}]"
    line = line.rstrip()
    is_row = line.lstrip().startswith("|") and line.endswith("|")
    line = f"{line[:-1].rstrip()}{marker} |" if is_row else line + marker
    line = indent + line.lstrip() if indent else line
    document.replace(number, escape.tagged(line, entry_id) if entry_id else line)

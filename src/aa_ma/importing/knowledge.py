"""The goal, decisions, findings and errors that a plan's files record."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import PurePath

from aa_ma.importing import vocabulary
from aa_ma.importing.page import Page, Section, Table, labelled, plain
from aa_ma.importing.sources import Source
from aa_ma.tasks.markdown import Block

_KINDS = {
    "decisions": r"decisions?\b|决策|決策|决定|決定",
    "errors": r"errors? encountered|issues encountered|^\W*errors$|错误记录|遇到的(?:错误|问题)",
    "facts": r"findings|discoveries|learnings|constraints|key files|key facts|gotchas|发现|约束",
    "blockers": r"^\W*blockers\W*$",
}
_ALL_FINDINGS = ("findings.md", "TECHNICAL_ANALYSIS.md")
_GOAL = ("goal", "objective", "目标", "目標", "summary", "overview", "context", "scope")
_EMPTY = re.compile(r"(?i)[\W\d_]*(?:\[.*\]|none(?: yet)?|n/a|tbd|无|暂无)?\W*")


@dataclass
class Knowledge:
    decisions: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    facts: list[str] = field(default_factory=list)
    blockers: list[str] = field(default_factory=list)


def goal(source: Source) -> str:
    pages = [source.main, *source.others]
    for page, word in ((page, word) for page in pages for word in _GOAL):
        if said := _header(page).get(word):
            return said
        for section in page.top.children:
            if section.title.lower().strip(" :") == word and (text := _statements(page, section)):
                return text[0]
    return ""


def gather(source: Source) -> Knowledge:
    found = Knowledge()
    for page in (source.main, *source.others):
        header, name = _header(page), PurePath(page.name).name
        found.facts += [
            f"{k.title()}: {header[k]}" for k in ("architecture", "tech stack") if k in header
        ]
        _gather(page, page.top, "facts" if name in _ALL_FINDINGS else "", found)
    return Knowledge(**{kind: list(dict.fromkeys(texts)) for kind, texts in vars(found).items()})


def _gather(page: Page, section: Section, inherited: str, found: Knowledge) -> None:
    is_work = any(series.read(section.title) for series in (vocabulary.PHASE, vocabulary.TASK))
    title = section.title if section.parent and not is_work else ""
    if is_work and PurePath(page.name).name not in _ALL_FINDINGS:
        inherited = ""  # superpowers puts its tasks under "Global Constraints"
    kind = next((k for k, words in _KINDS.items() if re.search(words, title, re.I)), inherited)
    fields = _fields(page, section.blocks)
    said = _statements(page, section) if kind else []
    if "decision" in fields and title:  # as in spec-kit's research.md
        why = f" ({fields['rationale']})" if "rationale" in fields else ""
        found.decisions.append(f"{title}: {fields['decision']}{why}")
    elif kind == "decisions" and (inherited == kind or re.match(r"(?i)decision\s*\d", title)):
        found.decisions += [f"{title}: {'; '.join(said)}"] if said else []
    elif kind:
        topic = f"{title}: " if title and inherited == kind else ""
        getattr(found, kind).extend(topic + text for text in said)
    for child in section.children:
        _gather(page, child, kind, found)


def _header(page: Page) -> dict[str, str]:
    return _fields(page, page.top.blocks)


def _fields(page: Page, blocks: list[Block]) -> dict[str, str]:
    found: dict[str, str] = {}
    for block in blocks:
        last = ""
        for key, value in map(labelled, page.lines(block)):
            last = key or last
            if last:
                found[last] = plain(value if key else f"{found[last]} {value}")
    return {key: value for key, value in found.items() if value}


def _statements(page: Page, section: Section) -> list[str]:
    """One for each list item, table row and paragraph. Template blanks are left out."""
    found: list[str] = []
    for block in section.blocks:
        lines = page.lines(block)
        if block.kind == "item":
            nested = (re.sub(r"^[-*+]\s+", "— ", line) for line in lines[1:])
            found.append(" ".join([vocabulary.box(page.lead(block))[1], *nested]))
        elif block.kind == "paragraph":
            found += (row for table in page.tables([block]) for row in _rows(table))
            prose = " ".join(line for line in lines if not line.startswith("|"))
            found += (
                [] if plain(prose).endswith(":") or re.fullmatch(r"\*[^*]+\*", prose) else [prose]
            )
    return [text for text in map(plain, found) if not _EMPTY.fullmatch(text)]


def _rows(table: Table) -> Iterator[str]:
    for _, row in table.rows:
        cells = zip(table.header, row, strict=True)
        if named := [(name, cell) for name, cell in cells if not _EMPTY.fullmatch(cell)]:
            more = "; ".join(f"{name}: {cell}" for name, cell in named[1:])
            yield f"{named[0][1]} ({more})" if more else named[0][1]

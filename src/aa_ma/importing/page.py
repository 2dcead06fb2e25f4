"""One Markdown file of a plan, as a tree of sections, with common Markdown mistakes repaired."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from aa_ma.importing import vocabulary
from aa_ma.system.text import printable
from aa_ma.tasks import fields, markdown
from aa_ma.tasks.markdown import Block, descendants

_FIELD = re.compile(
    r"(?:[-*+>]\s+)?[^\w\s*`\[]{0,3}\s*(\*\*|__)?([^\W\d_][\w &/-]{0,30}?)"
    r"(?(1)(?:[:：]\s*\1|\1\s*[:：])|(?:：|:(?=\s|$)))\s*(.*)"
)
TABLE_RULE = re.compile(r"[|:\s]*-[|:\s-]*")
_DETAILS_TAG = re.compile(r"</?(?:details|summary)\b")
BULLET = re.compile(r"(?:[-*+]|\d+[.)])\s+")


@dataclass(eq=False)
class Section:
    title: str
    level: int
    line: int
    parent: "Section | None" = None
    blocks: list[Block] = field(default_factory=list)  # up to its first subheading
    children: list["Section"] = field(default_factory=list)
    end: int = 0  # its last line, those of its subsections included

    @property
    def span(self) -> range:
        return range(self.line, self.end + 1)

    def lineage(self) -> list["Section"]:
        """Itself and its ancestors, less the top of the page."""
        return [self, *self.above()] if self.parent else []

    def walk(self) -> Iterator["Section"]:
        yield self
        for child in self.children:
            yield from child.walk()

    def above(self) -> Iterator["Section"]:
        """Its ancestors, less the top of the page."""
        if self.parent and self.parent.parent:
            yield self.parent
            yield from self.parent.above()


class Table(NamedTuple):
    header: list[str]
    rows: list[tuple[int, list[str]]]  # each with its line, and as many cells as the header


class Page:
    """A JSON or YAML file has only its `text`, and no sections."""

    def __init__(self, name: str, text: str) -> None:
        self.name = name
        self.text = text
        is_data = name.lower().endswith((".json", ".jsonl", ".yaml"))
        self.is_markdown = not is_data and not re.match(r'\s*(?:\[\s*)?\{\s*"', text)
        prose = "\n".join(map(printable, text.split("\n"))) if self.is_markdown else ""
        prose = unicodedata.normalize("NFC", prose)
        front_matter = _FRONT_MATTER.match(prose)
        self.front_matter = front_matter[0] if front_matter else ""
        body = "\n" * self.front_matter.count("\n") + prose[len(self.front_matter) :]
        self.outline = markdown.outline(_repaired(body))
        self.top = self._sections()

    def _sections(self) -> Section:
        """The top section has the page's title, and all the others lie under it."""
        top = current = Section("", 0, 0)
        headings = [block for block in self.outline.blocks if block.kind == "heading"]
        for block in self.outline.blocks:
            if block.kind != "heading":
                current.blocks.append(block)
                continue
            title = plain(self.outline.title(block))
            if block is headings[0] and block.level == 1 and not _starts_series(title, self):
                top.title, top.line = title, block.line
                continue
            while current.parent and current.level >= block.level:
                current = current.parent
            current.children.append(Section(title, block.level, block.line, current))
            current = current.children[-1]
        for section in reversed(list(top.walk())):
            ends = [b.end for b in section.blocks[-1:]] + [c.end for c in section.children[-1:]]
            section.end = max([section.line, *ends])
        return top

    def section_at(self, line: int) -> Section:
        return self._in_order[bisect_right(self._in_order, line, 1, key=lambda s: s.line) - 1]

    @cached_property
    def _in_order(self) -> list[Section]:
        return list(self.top.walk())

    def line_at(self, offset: int) -> int:
        """The line of a character of `text`."""
        return bisect_right(self._line_ends, offset) + 1

    @cached_property
    def _line_ends(self) -> list[int]:
        return list(accumulate(len(line) + 1 for line in self.text.split("\n")))

    def body(self, section: Section) -> list[str]:
        """All its lines, with the titles of its subsections."""
        own = [line for block in section.blocks for line in self.lines(block)]
        return own + [line for c in section.children for line in (c.title, *self.body(c))]

    def tables(self, blocks: list[Block]) -> list[Table]:
        """A row that a blank line or a remark cuts off is still its table's."""
        found: list[Table] = []
        for block in (b for b in descendants(blocks) if b.kind == "paragraph"):
            is_inside = False
            for number in span(block):
                line = self.outline.line(number)
                if "|" not in line:
                    is_inside = False
                elif is_inside or (found and self._resumes(found[-1], number, block)):
                    width, is_inside = len(found[-1].header), True
                    found[-1].rows.append((number, (_cells(line) + [""] * width)[:width]))
                elif number > block.line and TABLE_RULE.fullmatch(line):
                    found.append(Table(_cells(self.outline.line(number - 1)), []))
                    is_inside = True
        return [table for table in found if table.rows]

    def _resumes(self, table: Table, number: int, block: Block) -> bool:
        line, *below = map(self.outline.line, range(number, min(number + 1, block.end) + 1))
        is_row = line.lstrip().startswith("|") and len(_cells(line)) == len(table.header)
        return is_row and not any(map(TABLE_RULE.fullmatch, (line, *below)))

    def lines(self, block: Block) -> list[str]:
        """Its lines, stripped and unwrapped, without blank ones and fenced code."""
        fenced = {n for b in descendants([block]) if b.kind == "fence" for n in span(b)}
        found: list[list[str]] = []
        above = ""
        for number in span(block):
            line = "" if number in fenced else self.outline.line(number).lstrip("> \t").rstrip()
            line = line if line.strip("-*_ ") and not _DETAILS_TAG.match(line) else ""
            if line and _continues(above, line):
                found[-1].append(line)
            elif line:
                found.append([line])
            above = line
        return list(map(" ".join, found))

    def lead(self, item: Block) -> str:
        """A list item's first line, without its marker."""
        line = self.outline.line(item.line)
        return line[markdown.marker_width(line) :].strip()

    def is_box(self, block: Block) -> bool:
        return block.kind == "item" and bool(vocabulary.box(self.lead(block))[0])

    def is_ordered(self, item: Block) -> bool:
        return self.outline.line(item.line).lstrip()[:1].isdigit()

    def indent(self, block: Block) -> int:
        line = self.outline.line(block.line).expandtabs(4)
        return len(line) - len(line.lstrip())


def _cells(line: str) -> list[str]:
    inner = line.strip().removeprefix("|").removesuffix("|")
    return [plain(cell.replace("\\|", "|")) for cell in re.split(r"(?<!\\)\|", inner)]


def _continues(above: str, line: str) -> bool:
    """Whether `line` is only there because the one above was wrapped."""
    if not above or above.endswith(("**", "|")) or line[0] == "|" or BULLET.match(line):
        return False
    key = labelled(line)[0]
    return not key or (line[0].islower() and len(key.split()) > 2)  # a colon in mid-sentence


def _starts_series(title: str, page: Page) -> bool:
    """Whether it is `# Phase 1` before `# Phase 2`, and so not the title of the page."""
    word = re.match(r"\D{1,12}(?=\d)", title)
    return bool(word and len(re.findall(rf"(?m)^# {re.escape(word[0])}\d", page.text)) > 1)


def span(block: Block) -> range:
    return range(block.line, block.end + 1)


def plain(text: str) -> str:
    """On one line and without bold marks; code spans stay as they are."""
    return " ".join(re.sub(r"(`[^`]*`)|(?<!/)\*\*(?!/)", r"\1", text).split())


def labelled(line: str) -> tuple[str, str]:
    """The lower-case key and the value of `**Key:** value` and its like; else "" and the line."""
    text = line.strip()
    if near := fields.near_miss(text, markdown.marker_width(text)):
        return near.key, text[near.column :]
    match = _FIELD.fullmatch(text)
    return (match[2].strip().lower(), match[3].strip()) if match else ("", line)


_FRONT_MATTER = re.compile(r"\s*--- *\n(?:\s*[\w-]+:.*\n)(?:(?!## ).*\n)*?--- *(?:\n|\Z)")
_TIGHT_BOX = re.compile(r"^(\s*)(?:[-*+](?=\[[^\]]{0,12}\](?!\())|(?=\[[ xX]\] ))")
# Lines of their own to their author, which Markdown would join to the text above.
_BOLD_STEP = re.compile(r"(?i)^(?:[^\w\s*`>#|-]{1,2}\s*)?\*\*\W{0,3}(?:step|步骤|步驟)\s*\d")
_BOLD_PHASE = re.compile(r"(?i)^\*\*\W{0,3}(?:phase|阶段|階段)\s*[\d一二三四五六七八九十]")
_PHASE_HEADING = re.compile(r"(?im)^#{2,6}\W{1,6}(?:phase|milestone|task|阶段|階段)\s*[^\Ws]\w?\b")
_OWN_STEP = re.compile(r"(?:- \[.\] )?\*\*Step \d|#{2,3} Task \d")
STEP_LEVEL = 6


def _repaired(text: str) -> str:
    """Rewrite what Markdown would misread. Every line keeps its number."""
    lines, number = text.split("\n"), 0
    has_phases = _PHASE_HEADING.search(text)
    while number < len(lines):
        line = lines[number]
        if not line.lstrip().startswith(">") and (opening := markdown.fences(line)):
            number = _mend_fence(lines, number, opening[0])
        elif _BOLD_STEP.match(line):
            lines[number] = f"{'#' * STEP_LEVEL} {line}"
        elif not has_phases and _BOLD_PHASE.match(line):
            lines[number] = f"##### {line}"
        else:
            lines[number] = _TIGHT_BOX.sub(r"\1- ", line)
        number += 1
    return "\n".join(lines)


def _mend_fence(lines: list[str], first: int, opening: markdown.Fence) -> int:
    """Blank a fence's content, so that nothing in it ends it early. Returns its last line."""
    mark, info = opening.marker, opening.info
    # A sample of Markdown often holds fences of the same length as its own.
    last = _closing(lines, first, mark, nests=info.lower() in ("markdown", "md"))
    last = last or _closing(lines, first, mark, nests=False) or len(lines)
    inside = lines[first + 1 : last]
    is_unmatched = last == len(lines) or any(line.startswith(mark) for line in inside)
    if not info and is_unmatched and any(map(_OWN_STEP.match, inside)):
        lines[first] = ""  # it closes a fence that an inner one ended early
        return first
    lines[first + 1 : last] = [""] * (last - first - 1)
    if last < len(lines):
        lines[last] = " " * lines[first].expandtabs(4).index(mark) + mark
    return last


def _closing(lines: list[str], first: int, mark: str, *, nests: bool) -> int | None:
    depth, column = 1, lines[first].index(mark)
    for number in range(first + 1, len(lines)):
        bare = lines[number].strip()
        if bare.startswith(mark) and lines[number].index(mark) < column + 4:
            depth += nests if bare.strip(mark[0]) else -1
            if not depth:
                return number
    return None


def line_list(lines: list[int], limit: int = 40) -> str:
    """Such as "line 3, 7-9"."""
    present = set(lines)
    firsts = sorted(n for n in present if n - 1 not in present)
    lasts = sorted(n for n in present if n + 1 not in present)
    runs = [f"{a}-{b}" if b > a else str(a) for a, b in zip(firsts, lasts, strict=True)]
    return f"line {', '.join(runs[:limit])}{', …' if runs[limit:] else ''}"

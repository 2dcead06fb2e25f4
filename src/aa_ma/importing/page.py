"""One Markdown file of a plan, as a tree of sections."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from aa_ma.importing import repair
from aa_ma.tasks import markdown
from aa_ma.tasks.markdown import Block, descendants

_FIELD = re.compile(
    r"(?:[-*+>]\s+)?[^\w\s*`\[]{0,3}\s*(\*\*|__)?([^\W\d_][\w &/-]{0,30}?)"
    r"(?(1)(?:[:：]\s*\1|\1\s*[:：])|(?:：|:(?=\s|$)))\s*(.*)"
)
BULLET = re.compile(r"(?:[-*+]|\d+[.)])\s+")


@dataclass(eq=False)
class Section:
    title: str
    level: int
    line: int
    parent: "Section | None" = None
    blocks: list[Block] = field(default_factory=list)  # up to its first subheading
    children: list["Section"] = field(default_factory=list)

    def walk(self) -> Iterator["Section"]:
        yield self
        for child in self.children:
            yield from child.walk()

    def above(self) -> Iterator["Section"]:
        """Its ancestors, less the top of the page."""
        if self.parent and self.parent.parent:
            yield self.parent
            yield from self.parent.above()


class Page:
    def __init__(self, name: str, text: str) -> None:
        self.name = name
        self.text = text
        self.outline = markdown.outline(repair.repaired(text))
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
        return top

    def lines(self, block: Block) -> list[str]:
        """Its lines, stripped and unwrapped, without blank ones and fenced code."""
        fenced = {n for b in descendants([block]) if b.kind == "fence" for n in span(b)}
        found: list[list[str]] = []
        above = ""
        for number in span(block):
            line = "" if number in fenced else self.outline.line(number).lstrip("> \t").rstrip()
            line = line if line.strip("-*_ ") else ""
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

    def indent(self, block: Block) -> int:
        line = self.outline.line(block.line).expandtabs(4)
        return len(line) - len(line.lstrip())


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
    match = _FIELD.fullmatch(line.strip())
    return (match[2].strip().lower(), match[3].strip()) if match else ("", line)

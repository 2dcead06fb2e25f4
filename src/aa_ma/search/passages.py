"""Cuts a file into passages: at each heading, and between blocks where a section is too long."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from aa_ma.memory.notes.note import Note, front_matter_end
from aa_ma.search.queries import UNDER
from aa_ma.system.text import printable, shorten
from aa_ma.tasks import escape, markdown, reference
from aa_ma.tasks.markdown import Block

MAX_CHARACTERS = 1200
_OVERLAP = 120  # between the pieces of one long line, so that no phrase is lost in a cut
SUPERSEDED = "0000-00-00"  # a last day that is always past

Span = tuple[int, int]  # a first and a last line


class Passage(NamedTuple):
    line: int
    heading: str  # those above it, outermost first
    text: str
    until: str  # the last day on which it is valid; "" if it has none
    labels: str = ""  # more words to find it by


def of_markdown(text: str, last_days: Mapping[int, str] | None = None) -> list[Passage]:
    """Lines with different `last_days` never share a passage."""
    outline = markdown.outline(text)
    cutter = _Cutter(outline.raw, last_days or {})
    trail: dict[int, str] = {}
    start, blocks, has_body = 1, list[Block](), False
    for block in outline.blocks:
        if block.kind == "heading":
            if has_body:
                cutter.add(_joined(trail), (start, block.line - 1), blocks)
                start, blocks, has_body = block.line, [], False
            trail = {level: title for level, title in trail.items() if level < block.level}
            trail[block.level] = printable(shorten(escape.plain(outline.title(block)), 120))
        else:
            has_body = True
        blocks.append(block)
    cutter.add(_joined(trail), (start, len(outline.raw)), blocks)
    return cutter.passages


def of_lines(text: str) -> list[Passage]:
    cutter = _Cutter((line[0] for line in re.finditer("(?m)^.*", text)), {})  # a log can be long
    cutter.add("", (1, text.count("\n") + 1), [])
    return cutter.passages


def of_reference(text: str) -> list[Passage]:
    facts = reference.read(text).facts
    ended = {f.id: SUPERSEDED if f.superseded else f.valid_until for f in facts}
    # By id too: a merge can leave an unmarked copy of a superseded fact.
    tags = (escape.untag(line)[1] for line in text.split("\n"))
    last_days = {number: ended.get(tag, "") for number, tag in enumerate(tags, 1)}
    for fact in facts:
        last_days |= dict.fromkeys(range(fact.line, fact.end + 1), ended[fact.id])
    return of_markdown(text, last_days)


def of_note(text: str, note: Note) -> list[Passage]:
    lines = text.split("\n")
    skipped = front_matter_end(lines)
    title = printable(shorten(note.title, 120))
    found = of_markdown("\n" * skipped + "\n".join(lines[skipped:])) or [Passage(1, "", title, "")]
    labels = " ".join([*note.tags, note.owner, note.id * note.has_id])
    return [
        passage._replace(
            heading=UNDER.join(dict.fromkeys(filter(None, [title, passage.heading]))),
            until="" if note.live else SUPERSEDED,
            labels=printable(labels),
        )
        for passage in found
    ]


def _joined(trail: dict[int, str]) -> str:
    """A file's title repeats its name, so it counts only where it is the sole heading."""
    return UNDER.join([title for level, title in trail.items() if level > 1] or trail.values())


class _Cutter:
    def __init__(self, lines: Iterable[str], last_days: Mapping[int, str]) -> None:
        self.passages: list[Passage] = []
        plain = (escape.plain(escape.untag(line)[0]).replace("\n", " ") for line in lines)
        self._lines = ["", *(printable(line).rstrip() for line in plain)]
        self._last_days = last_days

    def add(self, heading: str, section: Span, blocks: list[Block]) -> None:
        """Fill passages with as many whole blocks as fit."""
        last: Passage | None = None
        for line, text in self._pieces(section, blocks):
            until = self._last_days.get(line, "")
            gap = line - last.line - last.text.count("\n") if last else 0
            if last and gap and last.until == until and _fits(last.text, gap, text):
                last = self.passages[-1] = last._replace(text=last.text + "\n" * gap + text)
            else:
                last = Passage(line, heading, text, until)
                self.passages.append(last)

    def _pieces(self, span: Span, blocks: list[Block]) -> Iterator[tuple[int, str]]:
        """The largest parts of `span` that fit a passage: itself, else blocks, else lines."""
        filled = [n for n in range(span[0], span[1] + 1) if self._lines[n]]
        if not filled:
            return
        first, last = filled[0], filled[-1]
        text = "\n".join(self._lines[first : last + 1])
        if len(text) <= MAX_CHARACTERS and len({self._last_days.get(n, "") for n in filled}) == 1:
            yield first, text
        elif first == last:
            yield from ((first, piece) for piece in _cut_line(text))
        elif not blocks:
            for number in filled:
                yield from self._pieces((number, number), [])
        else:
            starts = [first, *(block.line for block in blocks[1:]), last + 1]
            for block, start, after in zip(blocks, starts, starts[1:], strict=False):
                yield from self._pieces((start, after - 1), block.children)


def _fits(text: str, gap: int, more: str) -> bool:
    return len(text) + gap + len(more) <= MAX_CHARACTERS


def _cut_line(line: str) -> Iterator[str]:
    start = 0
    while len(line) - start > MAX_CHARACTERS:
        end = start + MAX_CHARACTERS
        end = max(line.rfind(" ", end - _OVERLAP, end), 0) or end
        yield line[start:end]
        start = line.find(" ", end - _OVERLAP, end) + 1 or end - _OVERLAP
    yield line[start:]

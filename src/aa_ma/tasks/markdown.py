"""The block structure of a Markdown file, with line numbers. Slow to import: cache its results."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import zip_longest
from typing import Any, NamedTuple

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, html_block, list_block

from aa_ma.tasks import escape

_MAX_NESTING = 100
_KINDS = {
    "heading_open": "heading",
    "list_item_open": "item",
    "paragraph_open": "paragraph",
    "blockquote_open": "quote",
    "fence": "fence",
}
_CODE_OR_COMMENT = re.compile(r"\\[\\`<]|`[^`]*`|<!--")
_MARKER = re.compile(r"\s*(?:[-*+]|\d{1,9}[.)])(?:\s+|$)")
_TABLE_RULE = re.compile(r"(?=.*\|)(?=.*-)[\s|:-]+")
_CONFLICT = re.compile(r"^(?:<{7}|>{7})(?: |$)", re.M)


@dataclass(slots=True)
class Block:
    kind: str  # heading, item, paragraph, quote or fence
    line: int  # from 1
    end: int  # its last line that is not blank
    level: int = 0  # of a heading
    info: str = ""  # of a fence
    content: str = ""  # of a fence
    children: list["Block"] = field(default_factory=list)


@dataclass
class Outline:
    raw: list[str]
    lines: list[str]  # with spaces in place of comments, so columns stay as they are
    blocks: list[Block]  # the top level; a list is just its items
    problems: list[tuple[int, str]]
    closer: str  # what would close a fence or comment that is open at the end
    plain: Callable[[str], str] = escape.plain  # gives back the text that this file stores

    def line(self, number: int) -> str:
        return self.lines[number - 1]

    def title(self, heading: Block) -> str:
        title = self.line(heading.line).strip().lstrip("#")
        return title.rstrip("#").strip() if title.rstrip("#").endswith(" ") else title.strip()

    def text(self, block: Block) -> str:
        """The block's words on one line, without its list marker."""
        first, *rest = self.lines[block.line - 1 : block.end]
        first = first[marker_width(first) :] if block.kind == "item" else first
        return " ".join(filter(None, map(str.strip, [first, *rest])))

    def rows(self, block: Block) -> dict[int, str]:
        """A table's rows by line, each cell after its header. Empty if the block is no table."""
        lines = [line.strip() for line in self.lines[block.line - 1 : block.end]]
        rule = next((n for n, line in enumerate(lines) if n and _TABLE_RULE.fullmatch(line)), 0)
        if block.kind != "paragraph" or not rule:
            return {}
        header, _, *rows = (re.split(r"(?<!\\)\|", line.strip("|")) for line in lines[rule - 1 :])
        return {
            number: "; ".join(
                f"{name.strip()}: {cell.strip()}".lstrip(": ")
                for name, cell in zip_longest(header, row, fillvalue="")
                if cell.strip()
            )
            for number, row in enumerate(rows, block.line + rule + 1)
        }


class Fence(NamedTuple):
    line: int  # of its opening marker, from 1
    end: int  # of its closing marker; without one, its last line
    marker: str  # the backticks or tildes that open it
    info: str
    closed: bool


def fences(text: str) -> list[Fence]:
    """The fenced code blocks, those in lists and quotes too, in the order of the text."""
    if "```" not in text and "~~~" not in text:
        return []
    return [_fence(t, t.map) for t in _tokens(text) if t.type == "fence" and t.map]


def descendants(blocks: list[Block]) -> Iterator[Block]:
    """The blocks and all within them, in the order of the file."""
    for block in blocks:
        yield block
        yield from descendants(block.children)


def marker_width(line: str) -> int:
    """The column at which a list item's text starts."""
    match = _MARKER.match(line)
    return match.end() if match else 0


def conflicts(text: str) -> list[tuple[int, str]]:
    match = _CONFLICT.search(text)
    message = "merge conflict markers; resolve the conflict"
    return [(text.count("\n", 0, match.start()) + 1, message)] if match else []


class _Token:
    """What we use of markdown-it's token, at a quarter of the memory."""

    map: list[int] | None = None
    content = info = markup = ""

    def __init__(self, kind: str, tag: str, level: int) -> None:
        self.type, self.tag, self.level = kind, tag, level


class _State(StateBlock):
    """Keeps light tokens, and none for inline text, which is read from the lines."""

    def __init__(self, text: str) -> None:
        super().__init__(text, _parser(), {}, [])
        self.kept: list[_Token] = []

    def push(self, ttype: str, tag: str, nesting: int) -> Any:
        token = _Token(ttype, tag, self.level + min(nesting, 0))
        self.level += nesting
        if ttype not in ("inline", "paragraph_close", "heading_close"):
            self.kept.append(token)
        return token


def _tokens(text: str) -> list[_Token]:
    state = _State(text)
    state.md.block.tokenize(state, 0, state.lineMax)
    return state.kept


def _comment_block(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    # Other HTML, such as <details>, would swallow the fields that follow it.
    opens = state.src.startswith("<!--", state.bMarks[start] + state.tShift[start])
    return opens and html_block(state, start, end, silent)


def _list_block(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    # CommonMark reads the second bullet of a list indented by four as text of the first.
    outer, state.listIndent = state.listIndent, -1
    found = list_block(state, start, end, silent)
    state.listIndent = outer
    return found


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"maxNesting": _MAX_NESTING})
    # People indent lists as they like, and put `---` right under a line of text.
    parser.disable(["code", "lheading", "reference"])
    interrupts = ["paragraph", "reference", "blockquote"]
    parser.block.ruler.at("html_block", _comment_block, {"alt": interrupts})
    parser.block.ruler.at("list", _list_block, {"alt": interrupts})
    return parser


def outline(text: str) -> Outline:
    """`text` is what `system.text.decode` gives."""
    tokens, raw = _tokens(text), text.split("\n")
    result = Outline(raw, _without_comments(raw, tokens), [], conflicts(text), "")
    if escape.is_reformatted(text):
        result.plain = escape.plain_reformatted
    result.blocks = _tree(tokens, result)
    if tokens and (closer := _closer(tokens[-1], raw)) and tokens[-1].map:
        result.closer = closer
        message = f"a code fence or comment is never closed; add {closer} where it ends"
        result.problems.append((tokens[-1].map[0] + 1, message))
    if deep := next((t.map for t in tokens if t.level >= _MAX_NESTING - 1 and t.map), None):
        result.problems.append((deep[0] + 1, "nested too deeply to read; flatten it"))
    return result


def _fence(token: _Token, span: list[int]) -> Fence:
    code_lines = len(token.content.removesuffix("\n").split("\n")) if token.content else 0
    closed = span[1] - span[0] == code_lines + 2
    return Fence(span[0] + 1, span[1], token.markup, token.info.strip(), closed)


def _closer(last: _Token, raw: list[str]) -> str:
    if last.type == "html_block" and "-->" not in last.content:
        return "-->"
    if last.type == "fence" and last.map:
        final = raw[last.map[1] - 1].strip()
        closes = final.startswith(last.markup) and not final.strip(last.markup[0])
        return "" if closes and last.map[1] - last.map[0] > 1 else last.markup
    return ""


def _tree(tokens: list[_Token], outline: Outline) -> list[Block]:
    top: list[Block] = []
    open_lists = [top]
    for token in tokens:
        if token.type in ("list_item_close", "blockquote_close"):
            open_lists.pop()
        elif token.type in _KINDS and token.map:
            block = _block(token, token.map, outline)
            hidden = not outline.line(block.line).strip()
            if not hidden:
                open_lists[-1].append(block)
            if block.kind in ("item", "quote"):
                open_lists.append(block.children)
    return top


def _block(token: _Token, span: list[int], outline: Outline) -> Block:
    line, end = span[0] + 1, span[1]
    while end > line and not outline.raw[end - 1].strip():
        end -= 1
    level = int(token.tag[1]) if token.type == "heading_open" else 0
    return Block(_KINDS[token.type], line, end, level, token.info.strip(), token.content)


def _without_comments(raw: list[str], tokens: list[_Token]) -> list[str]:
    fenced = {n for t in tokens if t.type == "fence" and t.map for n in range(*t.map)}
    lines = list(raw)
    for number, line in enumerate(lines):
        if "<!--" in line and number not in fenced:
            for column in list(_comment_starts(line)):
                _blank_comment(lines, number, column)
    return lines


def _comment_starts(line: str) -> Iterator[int]:
    position = 0
    while match := _CODE_OR_COMMENT.search(line, position):
        position = match.end()
        if match[0] == "<!--":
            yield match.start()
            position = line.find("-->", position) + 3
            if position == 2:
                return


def _blank_comment(lines: list[str], first: int, column: int) -> None:
    """A `<!--` that is not closed before the next one opens is only text."""
    for last in range(first, len(lines)):
        close = lines[last].find("-->", column + 4 if last == first else 0)
        if last > first and "<!--" in (lines[last] if close < 0 else lines[last][:close]):
            return
        if close >= 0:
            break
    else:
        return
    for number in range(first, last + 1):
        start = column if number == first else 0
        stop = close + 3 if number == last else len(lines[number])
        lines[number] = lines[number][:start] + " " * (stop - start) + lines[number][stop:]

"""The find-and-replace edits that turn a Notion page into a new text.

Replacing a page creates all of its blocks again, and a free team workspace has a lifetime limit of
blocks. An edit must quote the page as Notion spells it, so blocks are matched by a key that
ignores the spelling. Where the keys differ needlessly, a block is only sent again.
"""

import re
from difflib import SequenceMatcher
from typing import NamedTuple

from aa_ma.tasks.markdown import fences

MAX_EDITS = 100  # in one request
_TABLE_PART = re.compile(r"</?(?:tr|td|col|colgroup)\b|</table>")
_CODE_OR_ESCAPE = re.compile(r"(`[^`]*`)|\\([!-/:-@\[-`{-~])")
_SPELLINGS = (
    (r"^[*+] ", "- "),
    (r"^\d{1,9}[.)] ", "1. "),
    (r"^#{5,6} ", "#### "),
    (r"\[(https?://[^\]\s]+)\]\(\1\)", r"\1"),
)


class _Block(NamedTuple):
    """A top-level block, with all that is nested in it."""

    text: str  # with the blank lines after it
    key: tuple[object, ...]


def between(page: str, text: str) -> list[dict[str, str]] | None:
    """The edits, to apply in order. None if there is no way to quote what must change."""
    old, new = _blocks(page), _blocks(text)
    matcher = SequenceMatcher(None, [b.key for b in old], [b.key for b in new], autojunk=False)
    changes = [span for kind, *span in matcher.get_opcodes() if kind != "equal"]
    if len(changes) > MAX_EDITS:  # one request, so that no page is left half changed
        first, last = changes[MAX_EDITS - 1], changes[-1]
        changes[MAX_EDITS - 1 :] = [[first[0], last[1], first[2], last[3]]]
    current, edits = [block.text for block in old], []
    for start, end, new_start, new_end in reversed(changes):
        added = [block.text for block in new[new_start:new_end]]
        if added and new_start and new[new_start - 1].text.endswith("\n"):
            added[0] = "\n" + added[0]
        if not (edit := _edit(current, start, end, added)):
            return None
        edits.append(edit)
        current[start:end] = added
    return edits


def _edit(blocks: list[str], start: int, end: int, added: list[str]) -> dict[str, str] | None:
    """Replace `blocks[start:end]`, quoting enough blocks around them to match in one place."""
    page, before, after = "\n".join(blocks), 0, 0
    while True:
        head, tail = blocks[max(start - before, 0) : start], blocks[end : end + after]
        old, new = ("\n".join([*head, *part, *tail]) for part in (blocks[start:end], added))
        old, new = old.strip("\n"), new.strip("\n")
        if old and new and page.find(old) == page.rfind(old):
            return {"old_str": old, "new_str": new}
        if before >= start and end + after >= len(blocks):
            return None
        before, after = (before + 1, after) if before == after else (before, after + 1)


def _blocks(text: str) -> list[_Block]:
    lines = text.strip("\n").split("\n")
    code = {n for fence in fences("\n".join(lines)) for n in range(fence.line, fence.end)}
    starts = [
        n
        for n, line in enumerate(lines)
        if not n or (line[:1].strip() and n not in code and not _is_in_table(lines[n - 1], line))
    ]
    spans = map(range, starts, [*starts[1:], len(lines)])
    return [_Block("\n".join(lines[s.start : s.stop]), _key(lines, s, code)) for s in spans]


def _is_in_table(previous: str, line: str) -> bool:
    return previous[:1] == line[:1] == "|" or bool(_TABLE_PART.match(line))


def _key(lines: list[str], span: range, code: set[int]) -> tuple[object, ...]:
    key: list[object] = []
    indents: list[int] = []  # Notion nests with tabs, so only the depth is compared
    for number, line in zip(span, lines[span.start : span.stop], strict=True):
        if number in code:
            key.append(line)
        elif cells := _cells(line.strip()):
            key += map(_plain, cells)
        elif line.strip() and not re.fullmatch(r"\s*(?:\|[-:| ]+|</?(?:table|tr|col)[^<]*)", line):
            width = len(line) - len(line.lstrip())
            indents = [*(indent for indent in indents if indent < width), width]
            key.append((len(indents), _plain(line)))
    return tuple(key)


def _cells(line: str) -> list[str]:
    if line.startswith("|") and line.strip("|-: "):
        return re.split(r"(?<!\\)\|", line[1:].removesuffix("|"))
    return re.findall("^<td>(.*)</td>$", line)


def _plain(line: str) -> str:
    line = line.strip()
    for pattern, replacement in _SPELLINGS:
        line = re.sub(pattern, replacement, line)
    return _CODE_OR_ESCAPE.sub(lambda found: found[1] or found[2], line)

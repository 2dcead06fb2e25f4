"""Finds the `Key: value` fields among some Markdown blocks, and passes over look-alikes."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from aa_ma.tasks import escape
from aa_ma.tasks.markdown import Block, Outline, marker_width
from aa_ma.tasks.model import Field

_KEY = r"([A-Za-z][A-Za-z -]{0,40}?)(?: \([^)]{0,200}\))?"
_EMOJI = r"(?:[^\x00-\u2030\w]{1,3} ?)?"
_FIELD = re.compile(rf"{_EMOJI}[*_]{{0,2}}{_KEY}[*_]{{0,2}} ?[:：](?:[*_]{{1,2}}(?=\s|$))? *")
_BOLD_FIELD = re.compile(rf"`[^`]*`|\*\*{_KEY}(?::\*\*|\*\*:) *")
_SHORT_FIELD = re.compile(
    r"(?i)`[^`]*`|\([^()]*\)|[|,;·] *\**(status|gate|mode|complexity|dependencies)\**:\** *"
)
_ALIASES = {
    "gate type": "gate",
    "acceptance": "acceptance criteria",
    "criteria": "acceptance criteria",
    "depends on": "dependencies",
    "dependency": "dependencies",
    "milestone result log": "result log",
    "artifacts": "artefacts",
}
_SHORT = ("status", "gate", "mode", "complexity", "dependencies", "effort")
_STEP_LISTS = ("tasks", "steps", "subtasks", "sub tasks", "sub steps", "todo", "to do", "checklist")
_FREE_TEXT = ("result log", "acceptance criteria", "action", "note", "notes")


def _key(spelled: str) -> str:
    key = " ".join(spelled.lower().replace("-", " ").split())
    return _ALIASES.get(key, key)


def read(outline: Outline, blocks: Sequence[Block]) -> tuple[list[Field], list[Block]]:
    """The fields, in order, and the list items that are no part of any."""
    fields: list[Field] = []
    others: list[Block] = []
    label: Field | None = None  # an unbulleted key with no value: the next list is its value
    for block in blocks:
        found = list(_in_block(outline, block))
        if found and found[-1].key in _STEP_LISTS and not found[-1].value:
            fields += found[:-1]  # a caption over steps, not a field that holds them
            others += (child for child in block.children if child.kind == "item")
            label = None
            continue
        if label and block.kind == "item" and not _ends_label(found, fields):
            label.items.append(escape.plain(outline.text(block)))
            label = fields[-1] = label._replace(end=block.end)
            continue
        fields += found
        if block.kind == "item" and not found:
            others.append(block)
        label = found[-1] if found and not found[-1].bulleted and not found[-1].value else None
    return _without_prose(outline, fields), others


def _ends_label(found: list[Field], before: list[Field]) -> bool:
    if not found:
        return False
    key = found[0].key
    is_new = all(field.key != key for field in before)
    return key in ("result log", "blocker") or (is_new and key in _SHORT + _FREE_TEXT)


def _without_prose(outline: Outline, fields: list[Field]) -> list[Field]:
    """A plain line that starts like a field is prose where that field is also set properly."""

    def is_marked(field: Field) -> bool:
        return field.bulleted or outline.line(field.line).lstrip().startswith(("*", "_"))

    marked = {field.key for field in fields if is_marked(field)}
    return [field for field in fields if is_marked(field) or field.key not in marked]


def _in_block(outline: Outline, block: Block) -> Iterator[Field]:
    if block.kind == "paragraph":
        yield from _in_lines(outline, block.line, block.end, bulleted=False)
    elif block.kind == "heading" and _key(outline.title(block).strip(":*")) in _FREE_TEXT[:2]:
        key = _key(outline.title(block).strip(":*"))
        yield Field(key, "", [], block.line, block.line, 0, False)
    elif block.kind == "item" and block.children and block.children[0].kind == "paragraph":
        first, *nested = block.children
        found = list(_in_lines(outline, first.line, first.end, bulleted=True))
        if found:
            items = [escape.plain(_without_checks(outline, child)) for child in nested]
            found[-1] = found[-1]._replace(items=list(filter(None, items)), end=block.end)
        yield from found
        if found and found[-1].key == "status" and found[-1].value:  # indented by mistake
            inner = (field for child in nested for field in _in_block(outline, child))
            yield from (field for field in inner if field.key in ("gate", "mode"))


def holds_checks(block: Block) -> bool:
    """Only a marked fence: a plan can quote other YAML, and that must never be run."""
    return block.kind == "fence" and bool({"checks", "tests"} & set(block.info.lower().split()))


def _without_checks(outline: Outline, block: Block) -> str:
    fence = next(filter(holds_checks, [block, *block.children]), None)
    if fence and fence.line == block.line:
        return ""
    return outline.text(replace(block, end=fence.line - 1) if fence else block)


def _in_lines(outline: Outline, first: int, last: int, *, bulleted: bool) -> Iterator[Field]:
    fields: list[Field] = []
    continued: list[list[str]] = []
    for number in range(first, last + 1):
        line = outline.line(number)
        is_bullet = bulleted and number == first
        in_result = bool(fields) and fields[-1].key == "result log"
        # Under a bullet, only a line at the margin can start another field.
        may_start = is_bullet or not (bulleted and line[:1].isspace())
        if in_result and bulleted and not line.startswith("**"):
            may_start = False
        if may_start and (found := _on_line(line, number, is_bullet)):
            fields += found
            continued += [[field.value] for field in found]
        elif fields:
            fields[-1] = fields[-1]._replace(end=number)
            continued[-1].append(line.strip())
    for field, parts in zip(fields, continued, strict=True):
        yield field._replace(value=escape.plain(" ".join(filter(None, parts))))


def _on_line(line: str, number: int, bulleted: bool) -> list[Field]:
    start = marker_width(line) if bulleted else len(line) - len(line.lstrip())
    first = _FIELD.match(line, start)
    if not first:
        return []
    key = _key(first[1])
    is_bold = line.startswith("**", start) and key not in _FREE_TEXT
    matches = [first]
    if is_bold and (key in _SHORT or not bulleted):
        matches += [match for match in _BOLD_FIELD.finditer(line, first.end()) if match[1]]
    elif is_bold or key in _SHORT:
        matches += [match for match in _SHORT_FIELD.finditer(line, first.end()) if match[1]]
    stops = [match.start() for match in matches[1:]] + [len(line)]
    return [
        Field(_key(m[1]), line[m.end() : stop].strip(), [], number, number, m.end(), bulleted)
        for m, stop in zip(matches, stops, strict=True)
    ]

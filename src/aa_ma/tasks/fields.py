"""Finds the `Key: value` fields among some Markdown blocks, and passes over look-alikes."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from typing import NamedTuple

from aa_ma.tasks import spelling
from aa_ma.tasks.markdown import Block, Outline, marker_width
from aa_ma.tasks.model import Field

_KEY = r"([A-Za-z][A-Za-z -]{0,40}?)(?: \([^)]{0,200}\))?"
_EMOJI = r"(?:[^\x00-\u2030\w]{1,3} ?)?"
_FIELD = re.compile(rf"{_EMOJI}[*_]{{0,2}}{_KEY}[*_]{{0,2}} ?[:：](?:[*_]{{1,2}}(?=\s|$))? *")
_BOLD_FIELD = re.compile(rf"`[^`]*`|\*\*{_KEY}(?::\*\*|\*\*:) *")
_WORD_FOLLOWS = r"(?=\W*(?:hard|soft|hitl|afk)\b)"
_SHORT_FIELD = re.compile(
    r"(?i)`[^`]*`|\([^()]*\)|[|,;·] *\**"
    rf"(status|gate|mode|complexity|dependencies|(?:gates|modes){_WORD_FOLLOWS})\**"
    rf"(?::\** *| *[=–—-] *{_WORD_FOLLOWS})"
)
_ALIASES = {
    "gate type": "gate",
    "acceptance criterion": "acceptance criteria",
    "acceptance criterias": "acceptance criteria",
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


class _Guard(NamedTuple):
    """A field that holds work back, so that to overlook it is worse than to refuse it."""

    key: str
    other_keys: str  # besides misspellings of `key`
    value: str  # what its value starts with


_NAMED_ID = rf"(?:(?:milestone|phase|{spelling.STEP_WORD})s? m?|m){spelling.ID}(?! (?!and|compl)\w)"
_ANY_ID = rf"none|{_NAMED_ID}|{spelling.ID}(?! (?!and)\w)"
_GUARDS = (
    _Guard("gate", r"(?:\w+ )?gat(?:es?|ing)(?: \w+)?", "hard|soft"),
    _Guard("mode", r"(?:\w+ )?modes?|type|execution", "hitl|afk"),
    _Guard("status", "state|current status", "|".join(spelling.STATUSES).replace(" ", "[ _-]")),
    _Guard("dependencies", r"dep(?:s|ends?|endent)(?: on| upon)?", _ANY_ID),
    _Guard("dependencies", r"requires|needs|prereq\w*", _NAMED_ID),
    _Guard("blocked by", "", _ANY_ID),
    _Guard("proof", r"proof \w+", "strict"),
    _Guard("complexity", r"complexity \w+", r"\d+%?"),
    _Guard("irreversible", "", "yes|no|true|false"),
)
_SEPARATOR = r" *(?:[:：]=?|=>?|-+>|[–—→;]|-+(?= |[A-Z]{3}))[*_`]{0,2} *| +"
_LOOSE_FIELDS = [
    re.compile(rf"{_EMOJI}[*_`]{{0,2}}({words})[*_`]{{0,2}}({_SEPARATOR})")
    for words in ("[A-Za-z]+[ _-][A-Za-z]+", "[A-Za-z]+")
]
_HARD_GATE = re.compile(r"(?i)[*_]{0,2}(?=hard[ -]gate[*_.]*\s*(?:$|[(:–—]|- ))")


class NearMiss(NamedTuple):
    key: str
    column: int  # where the value starts


def near_miss(line: str, start: int) -> NearMiss | None:
    """A guarding field with a wrong key or separator: `Gates: HARD`, `Gate - HARD`, `HARD gate`."""
    if reversed_gate := _HARD_GATE.match(line, start):
        return NearMiss("gate", reversed_gate.end())
    exact = _FIELD.match(line, start)
    if exact and any(guard.key == _key(exact[1]) for guard in _GUARDS):
        return None
    for match in filter(None, (pattern.match(line, start) for pattern in _LOOSE_FIELDS)):
        key, value = _key(match[1].replace("_", " ")), line[match.end() :].strip()
        for guard in _GUARDS:
            if _is_meant(guard, key, match[2].strip(), value):
                return NearMiss(guard.key, match.end())
    return None


def _is_meant(guard: _Guard, key: str, separator: str, value: str) -> bool:
    """The value must fit the field, as "Mode - see below" is prose."""
    if key == guard.key and separator and re.fullmatch(r"\W*[A-Za-z]+\W*", value):
        return True  # and the reader refuses the word, if it does not know it
    is_typo = key[0] == guard.key[0] and SequenceMatcher(None, key, guard.key).ratio() >= 0.75
    if not is_typo and not re.fullmatch(guard.other_keys, key):
        return False
    # Without a separator, "Status PENDING means that…" is a sentence.
    is_list = guard.key in ("dependencies", "blocked by")
    end = r"(?!\w)" if separator or is_list else r"[*_`.]*\s*(?:$|[(–—]|- )"
    return bool(re.match(rf"(?i)\W*(?:{guard.value}){end}", value))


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
            label.items.append(outline.plain(outline.text(block)))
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
    """A plain line that starts like a field is prose where that field is also set properly.

    So is a near miss of a Status. One of a Gate stays, to be refused if it contradicts the other.
    """

    def is_near_status(field: Field) -> bool:
        line = outline.line(field.line)
        start = marker_width(line) or len(line) - len(line.lstrip())
        return field.key == "status" and near_miss(line, start) == ("status", field.column)

    def is_marked(field: Field) -> bool:
        return field.bulleted or outline.line(field.line).lstrip().startswith(("*", "_"))

    if any(field.key == "status" and not is_near_status(field) for field in fields):
        fields = [field for field in fields if not is_near_status(field)]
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
            items = [outline.plain(_without_checks(outline, child)) for child in nested]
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
        yield field._replace(value=outline.plain(" ".join(filter(None, parts))))


def _on_line(line: str, number: int, bulleted: bool) -> list[Field]:
    start = marker_width(line) if bulleted else len(line) - len(line.lstrip())
    if near := near_miss(line, start):
        key, column = near
    elif first := _FIELD.match(line, start):
        key, column = _key(first[1]), first.end()
    else:
        return []
    is_bold = line.startswith("**", start) and key not in _FREE_TEXT
    matches: list[re.Match[str]] = []
    if is_bold and (key in _SHORT or not bulleted):
        matches += [match for match in _BOLD_FIELD.finditer(line, column) if match[1]]
    elif is_bold or key in _SHORT:
        matches += [match for match in _SHORT_FIELD.finditer(line, column) if match[1]]
    stops = [match.start() for match in matches] + [len(line)]
    starts = [(key, column), *((_later_key(line, match), match.end()) for match in matches)]
    return [
        Field(key, line[column:stop].strip(), [], number, number, column, bulleted)
        for (key, column), stop in zip(starts, stops, strict=True)
    ]


def _later_key(line: str, match: re.Match[str]) -> str:
    near = near_miss(line, match.start(1))
    return near.key if near else _key(match[1])

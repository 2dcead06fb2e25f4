"""Drafts are looser than roadmaps. This files what one says under the fields that a task keeps."""

import re
from collections.abc import Iterator

from aa_ma.tasks import escape, fields, spelling
from aa_ma.tasks.markdown import Block, Outline, descendants, marker_width
from aa_ma.tasks.model import Field, Item, Step

DONE_WHEN = "done when"
_SPELLINGS = {
    DONE_WHEN: r"done when|(?:success|exit) criteria|definition of done",
    "risks": r"(?:(?:top|key|main) )?(?:(?:3|three) )?risks(?: (?:and|&) mitigations?)?",
    "rollback": r"rollback(?: plan| strategy)?",
    "artefacts": r"(?:required )?art[ei]facts|files",
    "action": r"actions?|description|details|implementation",
}
_KNOWN = {*_SPELLINGS, "status", "gate", "mode", "goal", "dependencies", "effort", "complexity"}
_KNOWN |= {"triggers", "acceptance criteria", "tests", "irreversible", "result log"}
_TABLE_RULE = re.compile(r"[|:\s-]+")
_SEE_THE_PLAN = "The task's plan file has a code block for this step."


def key_for(name: str) -> str:
    """The usual key for this field name or caption; "" if it is none of these."""
    name = name.lower().strip("*_: ")
    return next((key for key, spelled in _SPELLINGS.items() if re.fullmatch(spelled, name)), "")


def gather(outline: Outline, item: Item, blocks: list[Block]) -> None:
    """Adds to the item's fields and criteria. `blocks` are its own, without those of its steps."""
    found = [field._replace(key=key_for(field.key) or field.key) for field in item.fields]
    found = [field for field in found if not (isinstance(item, Step) and _is_sentence(field))]
    found += _captioned(outline, blocks, {f.line for f in found if f.key in _KNOWN})
    taken = {number for field in found for number in range(field.line, field.end + 1)}
    if isinstance(item, Step):
        found += _as_field("action", _unclaimed(outline, blocks, taken))
    elif all(field.key != "goal" for field in found):
        prose = _unclaimed(outline, _opening_prose(blocks), taken)
        found += _as_field("goal", [each for each in prose if each[1].rstrip("*")[-1:] != ":"])
    item.fields[:] = _with_triggers(found)
    done_when = (text for field in found if field.key == DONE_WHEN for text in field.texts)
    item.criteria.extend(map(spelling.without_box, done_when))


def _is_sentence(field: Field) -> bool:
    """Such as "Do the following:", which only looks like a field."""
    return not field.bulleted and len(field.key.split()) > 2


def _opening_prose(blocks: list[Block]) -> list[Block]:
    stop = next((n for n, block in enumerate(blocks) if block.kind == "heading"), len(blocks))
    return [block for block in blocks[:stop] if block.kind == "paragraph"]


def _captioned(outline: Outline, blocks: list[Block], read: set[int]) -> list[Field]:
    """What stands under `#### Risks` or `**Top 3 risks:**`, up to a heading or a line in `read`."""
    found: list[Field] = []
    is_inside = False
    for block in blocks:
        is_heading = block.kind == "heading"
        is_caption = is_heading or (block.kind == "paragraph" and block.end == block.line)
        if is_caption and block.line not in read and (key := key_for(outline.title(block))):
            found.append(Field(key, "", [], block.line, block.end, 0, False))
            is_inside = True
            continue
        is_inside = is_inside and not is_heading and block.line not in read
        if is_inside and block.kind != "fence":
            found[-1].items.extend(_entries(outline, block))
            found[-1] = found[-1]._replace(end=block.end)
    return [field for field in found if field.items]


def _entries(outline: Outline, block: Block) -> list[str]:
    """A table's rows, or else the block's text."""
    rows = [outline.line(number).strip() for number in range(block.line, block.end + 1)]
    if len(rows) > 1 and rows[0].startswith("|") and _TABLE_RULE.fullmatch(rows[1]):
        return [escape.plain(row.strip("| ")) for row in rows[2:]]
    return [escape.plain(outline.text(block))]


def _unclaimed(outline: Outline, blocks: list[Block], taken: set[int]) -> list[tuple[int, str]]:
    """The line and text of each paragraph that is no part of a field."""
    found = []
    for block in descendants(blocks):
        if block.kind == "fence" and not fields.holds_checks(block):
            found.append((block.line, _SEE_THE_PLAN))
        elif block.kind == "paragraph":
            lines = (outline.line(n) for n in range(block.line, block.end + 1) if n not in taken)
            text = " ".join(line[marker_width(line) :].strip("> \t") for line in lines)
            found += [(block.line, escape.plain(text))] if text else []
    return found


def _as_field(key: str, texts: list[tuple[int, str]]) -> Iterator[Field]:
    if texts:
        items = list(dict.fromkeys(text for _, text in texts))
        value = items.pop() if len(items) == 1 else ""
        yield Field(key, value, items, texts[0][0], texts[-1][0], 0, False)


def _with_triggers(found: list[Field]) -> list[Field]:
    """Triggers count only as part of the Complexity, and "trigger" has other senses."""
    rated = next((field for field in found if field.key == "complexity"), None)
    named = next((field for field in found if field.key == "triggers"), None)
    if not rated:
        return found
    value = ", ".join(rated.texts) + (f"; triggers: {', '.join(named.texts)}" if named else "")
    joined = rated._replace(value=value, items=[])
    return [joined if field is rated else field for field in found if field is not named]

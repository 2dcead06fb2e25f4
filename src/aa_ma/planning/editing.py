"""Replanning edits to a roadmap, made through its one writer."""

from collections.abc import Sequence

from aa_ma.system.errors import AaMaError
from aa_ma.system.text import Document
from aa_ma.tasks import escape, fields, find, markdown, model
from aa_ma.tasks.model import Field, Item, Milestone
from aa_ma.tasks.roadmap_edit import RoadmapEditor
from aa_ma.tasks.task import Task


def require_unarchived(task: Task) -> None:
    if task.archived:
        raise AaMaError(f"task {task.name} is archived", f"`aa-ma archive {task.name} --undo`")


def require_open(task: Task, item: Item) -> None:
    require_unarchived(task)
    if item.finished and item.status != model.DEFERRED:
        fix = f"add new work, or `aa-ma reopen {item.id} --reason TEXT`"
        raise AaMaError(f"{item.label} is {item.status}, and finished work stays as it is", fix)


def open_item(task: Task, typed: str) -> Item:
    item = find.item(task, typed)
    require_open(task, item)
    return item


def key_of(name: str) -> str:
    """The key that the reader files this field name under; "" if it would not be read."""
    outline = markdown.outline(f"- {escape.inline(name)}: x")
    found = fields.read(outline, outline.blocks)[0]
    return found[0].key if len(found) == 1 and found[0].value == "x" else ""


def field_lines(name: str, value: str | Sequence[str], indent: str = "") -> list[str]:
    if isinstance(value, str):
        return [f"{indent}- {name}: {escape.inline(value)}"]
    return [f"{indent}- {name}:", *(f"{indent}  - {escape.inline(text)}" for text in value)]


def set_field(
    editor: RoadmapEditor, document: Document, item: Item, name: str, value: str | Sequence[str]
) -> None:
    """Replace the field where it stands, or add it. An empty value removes it."""
    key = key_of(name)
    old = [field for field in item.fields if field.key == key]
    if not old:
        if value:
            editor.add_field(item, name, *((value, ()) if isinstance(value, str) else ("", value)))
        return
    first, line = old[0], document.line(old[0].line)
    if any(field.line == first.line and field.key != key for field in item.fields):
        return editor.replace_line(first.line, _in_shared_line(line, first, value))
    if value and isinstance(value, str) and len(old) == 1 and first.line == first.end:
        stored = f"{line[: first.column].rstrip()} {escape.inline(value)}"
        return editor.replace_line(first.line, stored)
    editor.drop_field(item._replace(fields=[f._replace(bulleted=True) for f in old]), key)
    if value:
        indent = line[: len(line) - len(line.lstrip())]
        editor.insert_after(first.end, field_lines(name, value, indent))


def _in_shared_line(line: str, field: Field, value: str | Sequence[str]) -> str:
    start = line.find(field.value, field.column - 1)
    if not isinstance(value, str) or not field.value or start < 0:
        cause = f"line {field.line} of the roadmap holds several fields"
        raise AaMaError(cause, "the user puts each on a line of its own")
    return line[:start] + escape.inline(value) + line[start + len(field.value) :]


def set_title(editor: RoadmapEditor, document: Document, item: Item, title: str) -> None:
    line = document.line(item.line)
    for old in filter(None, (escape.inline(item.title), item.title)):
        if (start := line.rfind(old)) >= 0:
            stored = line[:start] + escape.inline(title) + line[start + len(old) :]
            return editor.replace_line(item.line, stored)
    raise AaMaError(f"the title of {item.label} is not on one line", "the user edits it by hand")


def next_id(taken: Sequence[str], milestone: Milestone | None) -> str:
    """One past the highest. Dropped items keep their place, so no id comes back."""
    prefix = f"{milestone.id}." if milestone else ""
    tails = (old.removeprefix(prefix).partition(".")[0] for old in taken if old.startswith(prefix))
    numbers = (int(digits) for tail in tails if (digits := "".join(filter(str.isdigit, tail))))
    return f"{prefix}{max(numbers, default=0) + 1}"

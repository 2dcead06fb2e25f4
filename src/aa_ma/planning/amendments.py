"""The four kinds of amendment, each as an edit of the roadmap and of `tests.yaml`."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import yaml

from aa_ma.planning import complexity, draft
from aa_ma.system import templates
from aa_ma.system.errors import AaMaError
from aa_ma.system.text import Document, decode
from aa_ma.tasks import checks_file, escape, fields, find, markdown, model, spelling
from aa_ma.tasks.model import Check, Checks, Field, Item, Milestone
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


def replace_checks(task: Task, document: Document, label: str, new: list[Check]) -> None:
    file, old = task.file("tests"), task.checks.get(label, [])
    if new == old:
        return
    text = decode(document.to_bytes(), file)  # the same amendment may have changed other checks
    root, before = yaml.compose(text, yaml.BaseLoader), checks_file.read(text, file)
    pairs = root.value if isinstance(root, yaml.MappingNode) else []
    groups = [(key, value) for key, value in pairs if _is_key_of(key.value, label)]
    if not groups:
        document.append(["", *_lines(label, new)])
    else:
        _edit_group(document, *groups[0], label, old, new)
    try:
        written = checks_file.read(decode(document.to_bytes(), file), file)
    except AaMaError:
        written = None
    if written is None or _unordered(written) != _unordered(before | {label: new}):
        cause = f"{file} is laid out so that the checks of {label} cannot be changed safely"
        raise AaMaError(cause, "the user lists them under one key, without aliases")


def _is_key_of(key: str, label: str) -> bool:
    return label in checks_file.read(yaml.safe_dump({key: ""}), "")


def _lines(label: str, found: list[Check]) -> list[str]:
    """The key's line, then those of the entries."""
    lines = checks_file.render("", {label: found}).strip("\n").split("\n")
    return lines[lines.index("") + 1 :]


def _edit_group(
    document: Document,
    key: yaml.Node,
    value: yaml.Node,
    label: str,
    old: list[Check],
    new: list[Check],
) -> None:
    first = key.start_mark.line + 1
    if not isinstance(value, yaml.SequenceNode) or value.flow_style:
        document.delete(first, max(first, value.end_mark.line + 1))
        return document.insert_after(first - 1, _lines(label, new))
    starts = [entry.start_mark.line + 1 for entry in value.value]
    at_end = value.end_mark.column > 0  # of a file with no final line end
    starts.append(min(value.end_mark.line + at_end, len(document)) + 1)
    spans = [
        [n for n in range(start, stop) if document.line(n).strip()[:1] not in ("", "#")]
        for start, stop in pairwise(starts)
    ]
    indent = " " * value.start_mark.column
    added = _lines(label, [check for check in new if check not in old])[1:]
    document.insert_after(max(map(max, filter(None, spans))), [indent + line for line in added])
    gone = [n for check, span in zip(old, spans, strict=False) if check not in new for n in span]
    for number in reversed(gone):
        document.delete(number, number)


def _unordered(found: Checks) -> dict[str, set[str]]:
    return {label: set(map(repr, checks)) for label, checks in found.items() if checks}


SHELVED = {"defer": model.DEFERRED, "drop": model.SKIPPED}
_NOT_SETTABLE = ("", "status", "gate", "mode", "result log", "blocker", "title", "checks")


class Request(NamedTuple):
    kind: str  # add, change, defer or drop
    item: str  # as typed; for `add`, the milestone that gets a step, or ""
    title: str = ""
    gate: str = ""
    mode: str = ""
    after: str = ""
    fields: Mapping[str, str | list[str]] = {}
    checks: list[Check] | None = None


def read_fields(settings: list[str]) -> dict[str, str | list[str]]:
    """From `Key: value` texts. A key that comes again makes a list."""
    names: dict[str, str] = {}
    values: dict[str, list[str]] = {}
    for setting in settings:
        name, colon, value = map(str.strip, setting.partition(":"))
        key = key_of(name) if colon else ""
        if draft.key_for(key) == draft.DONE_WHEN:  # a lite draft's word for them
            name, key = "Acceptance Criteria", "acceptance criteria"
        if key in _NOT_SETTABLE:
            fix = (
                'write "Key: value"; use --title, --gate, --mode, --checks, or a verb for a status'
            )
            raise AaMaError(f"--set {setting[:60]!r} names no field that it can set", fix)
        value = complexity.with_score(value) if key == "complexity" else value
        values.setdefault(names.setdefault(key, name), []).extend([value] if value else [])
    return {name: found[0] if len(found) == 1 else found for name, found in values.items()}


def retiring(task: Task, request: Request, names: list[str]) -> Request:
    """The request, with the item's checks of these names left out."""
    label = find.item(task, request.item).label
    checks = task.checks.get(label, []) if request.checks is None else request.checks
    known = [check.name for check in checks]
    for name in (name for name in names if name not in known):
        raise AaMaError(f"{label} has no check named {name!r}", f"name one of {known}")
    return request._replace(checks=[check for check in checks if check.name not in names])


def apply(task: Task, request: Request, editor: RoadmapEditor, document: Document) -> str:
    """The label of the item that it is about."""
    if request.kind == "add":
        return (_add_step if request.item else _add_milestone)(task, request, editor, document)
    item = find.item(task, request.item)
    # Later work can outdate the checks of finished work, so those alone may still change.
    if request.checks is None or request != Request("change", request.item, checks=request.checks):
        require_open(task, item)
    if request.kind == "change":
        _change(item, request, editor, document)
    else:
        _shelve(task, item, SHELVED[request.kind], editor)
    return item.label


def _require_no_gate(request: Request) -> None:
    if request.gate:
        raise AaMaError("a step has no gate", "give --gate for a milestone")


def _change(item: Item, request: Request, editor: RoadmapEditor, document: Document) -> None:
    if not isinstance(item, Milestone):
        _require_no_gate(request)
    if request.title:
        set_title(editor, document, item, request.title)
    # Right to left, so that an edit moves no other field on a shared line.
    columns = {field.key: field.column for field in item.fields}
    values = {"Gate": request.gate, "Mode": request.mode}
    values_given = {**{name: word for name, word in values.items() if word}, **request.fields}
    for name in sorted(values_given, key=lambda name: -columns.get(key_of(name), 0)):
        if name in values:
            editor.set_word(item, name, values[name], spelling.GATES | spelling.MODES)
        else:
            set_field(editor, document, item, name, values_given[name])


def _shelve(task: Task, item: Item, status: str, editor: RoadmapEditor) -> None:
    if item.status == status:
        return
    editor.set_status(item, status)
    if isinstance(item, Milestone):
        for step in item.steps:
            if not step.finished or step.status == model.DEFERRED:
                editor.set_status(step, status)
        if item.gate == "HARD":  # or the next change would record the gate afresh
            editor.set_word(item, "Gate", "SOFT", spelling.GATES)
        return
    owner = find.milestone(task, item.milestone)
    if not owner.field("status"):  # or losing its last step would close it, unchecked
        editor.set_status(owner, owner.status)


def _block(kind: str, new_id: str, request: Request, **values: object) -> list[str]:
    new = {"id": new_id, "title": request.title, "status": model.PENDING, "result": "", "steps": []}
    new |= {"fields": request.fields, **values}  # type: ignore[dict-item]
    text = templates.render("roadmap-item.md.j2", {"inline": escape.inline}, kind=kind, item=new)
    return ["", *text.strip("\n").split("\n")]


def _add_milestone(task: Task, request: Request, editor: RoadmapEditor, _: Document) -> str:
    milestones = task.roadmap.milestones
    previous = find.milestone(task, request.after) if request.after else milestones[-1]
    new_id = next_id([milestone.id for milestone in milestones], None)
    fields = {**({"Mode": request.mode} if request.mode else {}), **request.fields}
    lines = _block("milestone", new_id, request, gate=request.gate or "SOFT", fields=fields)
    editor.insert_after(previous.end, lines)
    return f"milestone {new_id}"


def _add_step(task: Task, request: Request, editor: RoadmapEditor, document: Document) -> str:
    _require_no_gate(request)
    milestone = find.milestone(task, request.item)
    require_open(task, milestone)
    last = next(reversed(milestone.steps), None)
    previous = find.step(task, request.after) if request.after else last
    if previous and previous.milestone != milestone.id:
        raise AaMaError(f"{previous.label} is not in {milestone.label}", "correct --after")
    new_id = next_id([step.id for step in task.roadmap.steps], milestone)
    if previous and previous.checkbox:  # a heading here would hide the boxes from the reader
        lines = [f"- [ ] Task {new_id}: {escape.inline(request.title)}"]
        fields = {**({"Mode": request.mode} if request.mode else {}), **request.fields}
        lines += [line for pair in fields.items() for line in field_lines(*pair, "  ")]
    else:
        lines = _block("step", new_id, request, mode=request.mode or milestone.mode)
    editor.insert_after((previous or milestone).end, lines)
    return f"step {new_id}"

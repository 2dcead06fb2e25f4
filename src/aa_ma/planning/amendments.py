"""The four kinds of amendment, each as an edit of the roadmap."""

from collections.abc import Mapping
from typing import NamedTuple

from aa_ma.planning import complexity, editing, loose
from aa_ma.system import templates
from aa_ma.system.errors import AaMaError
from aa_ma.system.text import Document
from aa_ma.tasks import escape, find, model, spelling
from aa_ma.tasks.checks import Check
from aa_ma.tasks.model import Item, Milestone
from aa_ma.tasks.roadmap_edit import RoadmapEditor
from aa_ma.tasks.task import Task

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
        key = editing.key_of(name) if colon else ""
        if loose.key_for(key) == loose.DONE_WHEN:  # a lite draft's word for them
            name, key = "Acceptance Criteria", "acceptance criteria"
        if key in _NOT_SETTABLE:
            fix = (
                'write "Key: value"; use --title, --gate, --mode, --checks, or a verb for a status'
            )
            raise AaMaError(f"--set {setting[:60]!r} names no field that it can set", fix)
        value = complexity.with_score(value) if key == "complexity" else value
        values.setdefault(names.setdefault(key, name), []).extend([value] if value else [])
    return {name: found[0] if len(found) == 1 else found for name, found in values.items()}


def apply(task: Task, request: Request, editor: RoadmapEditor, document: Document) -> str:
    """The label of the item that it is about."""
    if request.kind == "add":
        return (_add_step if request.item else _add_milestone)(task, request, editor, document)
    item = editing.open_item(task, request.item)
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
        editing.set_title(editor, document, item, request.title)
    # Right to left, so that an edit moves no other field on a shared line.
    columns = {field.key: field.column for field in item.fields}
    values = {"Gate": request.gate, "Mode": request.mode}
    values_given = {**{name: word for name, word in values.items() if word}, **request.fields}
    for name in sorted(values_given, key=lambda name: -columns.get(editing.key_of(name), 0)):
        if name in values:
            editor.set_word(item, name, values[name], spelling.GATES | spelling.MODES)
        else:
            editing.set_field(editor, document, item, name, values_given[name])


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
    new_id = editing.next_id([milestone.id for milestone in milestones], None)
    fields = {**({"Mode": request.mode} if request.mode else {}), **request.fields}
    lines = _block("milestone", new_id, request, gate=request.gate or "SOFT", fields=fields)
    editor.insert_after(previous.end, lines)
    return f"milestone {new_id}"


def _add_step(task: Task, request: Request, editor: RoadmapEditor, document: Document) -> str:
    _require_no_gate(request)
    milestone = find.milestone(task, request.item)
    editing.require_open(task, milestone)
    last = next(reversed(milestone.steps), None)
    previous = find.step(task, request.after) if request.after else last
    if previous and previous.milestone != milestone.id:
        raise AaMaError(f"{previous.label} is not in {milestone.label}", "correct --after")
    new_id = editing.next_id([step.id for step in task.roadmap.steps], milestone)
    if previous and previous.checkbox:  # a heading here would hide the boxes from the reader
        lines = [f"- [ ] Task {new_id}: {escape.inline(request.title)}"]
        fields = {**({"Mode": request.mode} if request.mode else {}), **request.fields}
        lines += [line for pair in fields.items() for line in editing.field_lines(*pair, "  ")]
    else:
        lines = _block("step", new_id, request, mode=request.mode or milestone.mode)
    editor.insert_after((previous or milestone).end, lines)
    return f"step {new_id}"

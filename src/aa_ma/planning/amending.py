"""Tries an amendment on a copy, asks what it would weaken, and records it."""

from typing import NamedTuple

from aa_ma.planning import amendments, checks_edit, complexity, editing, guarding, proposals, terms
from aa_ma.planning.amendments import Request
from aa_ma.planning.guarding import Version
from aa_ma.system import digests, text
from aa_ma.system.errors import AaMaError
from aa_ma.system.text import Document
from aa_ma.tasks import approvals, gates, roadmap
from aa_ma.tasks.change import Change, Message, changing
from aa_ma.tasks.model import Item, Roadmap
from aa_ma.tasks.roadmap_edit import RoadmapEditor
from aa_ma.tasks.task import Task

_PAST = {"add": "Added", "change": "Changed", "defer": "Deferred", "drop": "Dropped"}


class Preview(NamedTuple):
    old: Item | None
    new: Item
    roadmap: Roadmap
    changes: list[str]
    weakenings: list[str]


def preview(task: Task, request: Request) -> Preview:
    editing.require_unarchived(task)
    before, file = task.require_sound(), task.file("tasks")
    document = Document(task.data("tasks"), file)
    editor = RoadmapEditor(document)
    label = amendments.apply(task, request, editor, document)
    written = roadmap.read(text.decode(editor.to_bytes(), file), file)
    _require_sound(task, written, label)
    after = _enforced(before, written, label, request)
    old = next((item for item in before.items() if item.label == label), None)
    new = next(item for item in after.items() if item.label == label)
    checks = task.checks | ({} if request.checks is None else {label: request.checks})
    changes = _changes(old, new)
    if request.checks is not None and request.checks != task.checks.get(label, []):
        changes.append(f"checks: {[check.command for check in request.checks]}")
    if any(n > len(new.criteria) for check in checks.get(label, []) for n in check.covers):
        cause = f"a check of {label} would cover a criterion that is absent"
        raise AaMaError(cause, f"it would have {len(new.criteria)}; give --checks to match")
    versions = Version(before, task.checks), Version(after, checks)
    weakenings = list(guarding.weakenings(*versions, gates.ledger(task).hard))
    return Preview(old, new, after, changes, weakenings)


def _require_sound(task: Task, written: Roadmap, label: str) -> None:
    known = {problem.message for problem in task.written_roadmap.problems}
    if fresh := [problem.message for problem in written.problems if problem.message not in known]:
        raise AaMaError(f"that would leave the roadmap with: {fresh[0]}", "correct the call")
    old = {item.label: item.title for item in task.written_roadmap.items()} | {label: ""}
    new = {item.label: item.title for item in written.items()}
    if label not in new or new | {label: ""} != old:
        raise AaMaError("that would renumber other steps", "leave out --after, and use --depends")


def _enforced(before: Roadmap, written: Roadmap, label: str, request: Request) -> Roadmap:
    """Gates and statuses as they count, except where this amendment sets them."""
    milestones = []
    for milestone in written.milestones:
        old = before.milestone(milestone.id)
        if old and not (old.label == label and request.kind in amendments.SHELVED):
            gate = request.gate if old.label == label and request.gate else old.gate
            milestone = milestone._replace(gate=gate, status=old.status)
        milestones.append(milestone)
    return Roadmap(milestones, [])


def _changes(old: Item | None, new: Item) -> list[str]:
    def values(item: Item | None) -> dict[str, str]:
        found = {field.key: "; ".join(field.texts) for field in item.fields} if item else {}
        gate = {"gate": getattr(item, "gate", "")}
        return found | gate | {"title": item.title, "status": item.status} if item else {}

    was, now = values(old), values(new)
    return [
        f"{key}: {was[key] + ' → ' if was.get(key) else ''}{now.get(key) or 'removed'}"
        for key in was | now
        if was.get(key, "") != now.get(key, "")
    ]


def describe(request: Request, seen: Preview) -> str:
    lines = [f"Would {request.kind} {seen.new.label}:", *(f"  {line}" for line in seen.changes)]
    return "\n".join(lines + [f"Needs the user's approval: {what}" for what in seen.weakenings])


def amend(task: Task, request: Request, reason: str, *, commit: bool) -> str:
    digest = digests.of_values(request)
    with changing(task, f"amend {request.kind}") as change:
        if repeated := _repeated(change.task, request, digest):
            return repeated
        seen = preview(change.task, request)
        if not seen.changes:
            return f"{seen.new.label.capitalize()} is already so; nothing was recorded."
        approval = _require_approval(change.task, request, seen, reason) if seen.weakenings else {}
        amendments.apply(change.task, request, change.roadmap, change.document("tasks"))
        if request.checks is not None:
            document = change.document("tests")
            checks_edit.replace(change.task, document, seen.new.label, request.checks)
        summary = f"{_PAST[request.kind]} {seen.new.label}: {seen.new.title}"
        fields = {"Reason": reason, "Approval": approval.get("Subject", "")}
        entry_id = change.note("Scope Change", summary, {**fields, "Changes": seen.changes})
        parts = {"Change": request.kind, "Item": seen.new.label, "Reason": reason}
        parts["Review"] = complexity.critical(*filter(None, [seen.old, seen.new]))
        change.log(terms.AMENDED, {**parts, **approval, "Request": digest}, entry_id)
        _record_gates(change, seen, approval)
        change.save(Message(f"Amend {task.name}: {summary}") if commit else None)
    checks = [f"  will run: {check.command}" for check in request.checks or ()]
    return "\n".join([summary, *checks])


def _repeated(task: Task, request: Request, digest: str) -> str:
    for event in task.events(terms.AMENDED) if request.kind in ("add", "drop") else ():
        label = event.get("Item")
        item = next((item for item in task.roadmap.items() if item.label == label), None)
        if event.get("Request") == digest and item and item.finished == (request.kind == "drop"):
            return f"That amendment was already made, to {label}."
    return ""


def _require_approval(task: Task, request: Request, seen: Preview, reason: str) -> dict[str, str]:
    summary = f"{request.kind} {seen.new.label}, so that {'; '.join(seen.weakenings)}"
    # Bound to the plan as it stands, so an approval is good for one amendment only.
    subject = proposals.propose(task, summary, digests.of_values(request, terms.of_plan(task)))
    entry = approvals.judge(task, subject)
    if isinstance(entry, str):
        amendment_id = subject.label.split()[1]
        raise AaMaError(
            f"this weakens a HARD gate, and {entry}\n{subject.title}\nReason: {reason}",
            f"show the user the above, and stop. They type `/aa-ma-approve {amendment_id}`; "
            "then repeat this call",
        )
    return {"Subject": subject.label, "Approval": entry.id}


def _record_gates(change: Change, seen: Preview, approval: dict[str, str]) -> None:
    was = {gate.id for gate in guarding.open_gates(change.task.roadmap)}
    now = [gate.id for gate in guarding.open_gates(seen.roadmap)]
    for released in sorted(was - set(now)):
        change.log(gates.RELEASED, {"Milestone": released, **approval})
    is_new_milestone = seen.old is None and seen.new in seen.roadmap.milestones
    if now and (set(now) - was or is_new_milestone or approval):
        change.log(gates.RECORDED, gates.hard_parts(seen.roadmap, now, gates.ledger(change.task)))

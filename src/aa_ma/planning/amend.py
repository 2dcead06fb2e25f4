"""Records a change of plan: an amendment, a complexity score or a reasoning pass.

An amendment is first tried on a copy. One that would weaken a HARD gate needs the user's approval.
"""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from aa_ma.planning import amendments, complexity, holds, wording
from aa_ma.planning.amendments import Request
from aa_ma.planning.complexity import Rating
from aa_ma.proof import approvals, gates, strictness, terms
from aa_ma.proof.gates import Version
from aa_ma.system import digests, session, text
from aa_ma.system.errors import AaMaError
from aa_ma.system.text import Document
from aa_ma.tasks import events, find, gate_record, roadmap
from aa_ma.tasks.change import Change, changing
from aa_ma.tasks.commit import CommitOptions, Message
from aa_ma.tasks.model import Check, Item, Milestone, Roadmap
from aa_ma.tasks.roadmap_edit import RoadmapEditor
from aa_ma.tasks.task import Task

_PAST = {"add": "Added", "change": "Changed", "defer": "Deferred", "drop": "Dropped"}


class Edit(NamedTuple):
    """What one request does to its item."""

    request: Request
    old: Item | None
    new: Item
    changes: dict[str, tuple[str, str]]  # by field: what it was, and what it will be


class Preview(NamedTuple):
    edits: list[Edit]  # only those that change something
    roadmap: Roadmap
    weakenings: list[str]

    @property
    def labels(self) -> str:
        return ", ".join(edit.new.label for edit in self.edits)


class _Approval(NamedTuple):
    subject: str = ""
    id: str = ""


def _row(request: Request) -> list[object]:
    """The request as its stored digests hold it; see `proof/terms.py`."""
    checks = None if request.checks is None else list(map(terms.check_row, request.checks))
    named = [request.kind, request.item, request.title, request.gate, request.mode, request.after]
    return [*named, request.fields, checks]


def preview(task: Task, requests: list[Request], pairs: wording.Pairs = ()) -> Preview:
    """The requests are of one kind, each for another item. `pairs` are replaced in all of them."""
    amendments.require_unarchived(task)
    before, file = task.require_sound(), task.file("tasks")
    if len(requests) > 1:
        requests = list({find.item(task, each.item).label: each for each in requests}.values())
    if pairs:
        requests = wording.replacing(task, requests, pairs)
        requests = [each for each in requests if each != Request(each.kind, each.item)]
    document = Document(task.data("tasks"), file)
    editor = RoadmapEditor(document)
    requests = _without_covered(task, requests)
    by_label = {amendments.apply(task, each, editor, document): each for each in requests}
    written = roadmap.read(text.decode(editor.to_bytes(), file), file)
    _require_sound(task, written, by_label)
    after = _enforced(before, written, by_label)
    checks = task.checks | {k: r.checks for k, r in by_label.items() if r.checks is not None}
    edits = [_edit(task, after, label, request) for label, request in by_label.items()]
    versions = Version(before, task.checks), Version(after, checks)
    weakenings = list(gates.weakenings(*versions, task.gates.hard))
    return Preview([edit for edit in edits if edit.changes], after, weakenings)


def _without_covered(task: Task, requests: list[Request]) -> list[Request]:
    """Dropping or deferring a milestone does the same to its steps."""
    shelved = {r.item: find.item(task, r.item) for r in requests if r.kind in amendments.SHELVED}
    steps = [s for item in shelved.values() if isinstance(item, Milestone) for s in item.open_steps]
    return [request for request in requests if shelved.get(request.item) not in steps]


def _edit(task: Task, after: Roadmap, label: str, request: Request) -> Edit:
    old = task.roadmap.item(label)
    new = next(item for item in after.items() if item.label == label)
    old_checks = task.checks.get(label, [])
    checks = old_checks if request.checks is None else request.checks
    if any(number > len(new.criteria) for check in checks for number in check.covers):
        cause = f"a check of {label} would cover a criterion that is absent"
        raise AaMaError(cause, f"it would have {len(new.criteria)}; give --checks to match")
    was, now = _values(old), _values(new)
    both = {key: (was.get(key, ""), now.get(key, "")) for key in was | now}
    changes = {key: pair for key, pair in both.items() if pair[0] != pair[1]}
    if checks != old_checks:
        changes["checks"] = _spelled(old_checks), _spelled(checks)
    return Edit(request, old, new, changes)


def _values(item: Item | None) -> dict[str, str]:
    if item is None:
        return {}
    found = {field.key: "; ".join(field.texts) for field in item.fields}
    return found | {"gate": getattr(item, "gate", ""), "title": item.title, "status": item.status}


def _spelled(checks: list[Check]) -> str:
    said = ((c.command, c.expected or c.expected_pattern) for c in checks)
    return "; ".join(f"{command} prints {out}" if out else command for command, out in said)


def _require_sound(task: Task, written: Roadmap, labels: Collection[str]) -> None:
    known = {problem.message for problem in task.written_roadmap.problems}
    if fresh := [problem.message for problem in written.problems if problem.message not in known]:
        raise AaMaError(f"that would leave the roadmap with: {fresh[0]}", "correct the call")
    untitled = dict.fromkeys(labels, "")
    old = {item.label: item.title for item in task.written_roadmap.items()} | untitled
    new = {item.label: item.title for item in written.items()}
    if untitled.keys() - new.keys() or new | untitled != old:
        raise AaMaError("that would renumber other steps", "leave out --after, and use --depends")


def _enforced(before: Roadmap, written: Roadmap, requests: Mapping[str, Request]) -> Roadmap:
    """Gates and statuses as they count, except where this amendment sets them."""
    milestones = []
    for milestone in written.milestones:
        old, request = before.milestone(milestone.id), requests.get(milestone.label)
        if old and not (request and request.kind in amendments.SHELVED):
            gate = request.gate if request and request.gate else old.gate
            milestone = milestone._replace(gate=gate, status=old.status)
        milestones.append(milestone)
    return Roadmap(milestones, [])


def _changes(seen: Preview, *, in_full: bool) -> list[str]:
    lines = []
    for edit in seen.edits:
        where = f"{edit.new.label} " if len(seen.edits) > 1 else ""
        for key, (was, now) in edit.changes.items():
            said = f"{was + ' → ' if was else ''}{now or 'removed'}"
            is_brief = was and now and not in_full
            lines.append(f"{where}{key}: {wording.briefly(was, now) if is_brief else said}")
    return lines


def describe(kind: str, seen: Preview) -> str:
    lines = [f"Would {kind} {seen.labels or 'nothing'}:"]
    lines += [f"  {line}" for line in _changes(seen, in_full=True)]
    return "\n".join(lines + [f"Needs the user's approval: {what}" for what in seen.weakenings])


def amend(
    task: Task,
    requests: list[Request],
    reason: str,
    pairs: wording.Pairs = (),
    *,
    commit: CommitOptions | None,
) -> str:
    """One act: one entry in the log, one commit, and at most one approval."""
    kind = requests[0].kind
    with changing(task, f"amend {kind}") as change:
        if not (fresh := [each for each in requests if not _repeated(change.task, each)]):
            labels = ", ".join(_repeated(change.task, each) for each in requests)
            return f"That amendment was already made, to {labels}."
        seen = preview(change.task, fresh, pairs)
        if not seen.edits:
            labels = ", ".join(find.item(change.task, each.item).label for each in fresh)
            return f"{labels.capitalize()} is already so; nothing was recorded."
        approval = _require_approval(change.task, seen, reason) if seen.weakenings else _Approval()
        title = f": {seen.edits[0].new.title}" if len(seen.edits) == 1 else ""
        summary = f"{_PAST[kind]} {seen.labels}{title}"
        replaced = "; ".join(f"{old} → {new}" for old, new in pairs)
        fields = {"Reason": reason, "Approval": approval.subject, "Replaced": replaced}
        changes = _changes(seen, in_full=True)
        entry_id = change.note("Scope Change", summary, {**fields, "Changes": changes})
        for edit in seen.edits:
            _apply(change, edit)
            change.log(_event(change.task, edit, reason, approval), entry_id)
        _record_gates(change, seen, approval)
        change.save(Message(f"Amend {task.name}: {summary}", commit))
    return "\n".join([summary, *_outcome(task.reload(), seen, pairs)])


def _apply(change: Change, edit: Edit) -> None:
    amendments.apply(change.task, edit.request, change.roadmap, change.document("tasks"))
    if (checks := edit.request.checks) is not None:
        amendments.replace_checks(change.task, change.document("tests"), edit.new.label, checks)


def _event(task: Task, edit: Edit, reason: str, approval: _Approval) -> events.PlanAmended:
    return events.PlanAmended(
        change=edit.request.kind,
        item=edit.new.label,
        reason=reason,
        review=complexity.critical(*filter(None, [edit.old, edit.new])),
        subject=approval.subject,
        approval=approval.id,
        request=digests.of_values(_row(edit.request)),
        retired=_retired(task, edit.new, edit.request),
    )


def _outcome(task: Task, seen: Preview, pairs: wording.Pairs) -> list[str]:
    """What changed, the commands that will run, and where the old words remain."""
    is_change = seen.edits[0].request.kind == "change"
    lines = [f"  {line}" for line in _changes(seen, in_full=False)] if is_change else []
    checks = (check for edit in seen.edits for check in edit.request.checks or ())
    lines += [] if pairs else [f"  will run: {check.command}" for check in checks]
    texts = (v for e in seen.edits for k, v in e.changes.items() if k not in wording.NOT_WORDING)
    old = [old for old, _ in pairs] or [words for v in texts for words in wording.dropped(*v)]
    if left := wording.remaining(task, old, [new for _, new in pairs]):
        lines += [
            "These still say the old thing (`--replace`, or `aa-ma fact NEW --supersedes ID`):"
        ]
    return lines + left


def _retired(task: Task, item: Item, request: Request) -> str:
    """Open work may lose a check unremarked, except in a run, where nobody is watching."""
    if request.checks is None or not (item.finished or session.run_task()):
        return ""
    kept, old = set(map(terms.of_rule, request.checks)), task.checks.get(item.label, [])
    return ", ".join(f"`{check.command}`" for check in old if terms.of_rule(check) not in kept)


def set_proof(task: Task, level: str, reason: str, *, commit: CommitOptions | None) -> str:
    with changing(task, "amend proof") as change:
        amendments.require_unarchived(change.task)
        if strictness.level(change.task) == level:
            return f"Proof is already {level}; nothing was recorded."
        approval = _Approval()
        if level != strictness.STRICT:
            # The count gives a second lowering an id of its own.
            request = ["proof", level, len(change.task.events(events.ProofSet))]
            summary = f"lower the proof of {task.name} from strict to {level}"
            approval = _approval(change.task, "its proof", summary, request, reason)
        fields = {"Reason": reason, "Approval": approval.subject}
        entry_id = change.note("Scope Change", f"Proof is {level}", fields)
        event = events.ProofSet(
            level=level, reason=reason, subject=approval.subject, approval=approval.id
        )
        change.log(event, entry_id)
        change.save(Message(f"Amend {task.name}: {level} proof", commit))
    return f"Proof is {level}."


def _repeated(task: Task, request: Request) -> str:
    """The label of the item that this very request has already added or dropped."""
    digest = digests.of_values(_row(request))
    for event in task.events(events.PlanAmended) if request.kind in ("add", "drop") else ():
        item = task.roadmap.item(event.item)
        if event.request == digest and item and item.finished == (request.kind == "drop"):
            return item.label
    return ""


def _require_approval(task: Task, seen: Preview, reason: str) -> _Approval:
    rows = [_row(edit.request) for edit in seen.edits]
    summary = f"{seen.edits[0].request.kind} {seen.labels}, so that {'; '.join(seen.weakenings)}"
    return _approval(task, "a HARD gate", summary, rows if rows[1:] else rows[0], reason)


def _approval(task: Task, weakened: str, summary: str, request: object, reason: str) -> _Approval:
    subject = holds.propose(task, summary, request)
    entry = approvals.judge(task, subject)
    if isinstance(entry, str):
        amendment_id = subject.label.split()[1]
        raise AaMaError(
            f"this weakens {weakened}, and {entry}\n{subject.title}\nReason: {reason}",
            f"show the user the above, and stop. They type {session.approval(amendment_id)}; "
            "then repeat this call",
        )
    return _Approval(subject.label, entry.id)


def _record_gates(change: Change, seen: Preview, approval: _Approval) -> None:
    was = {gate.id for gate in gates.open_gates(change.task.roadmap)}
    now = [gate.id for gate in gates.open_gates(seen.roadmap)]
    for released in sorted(was - set(now)):
        change.log(
            events.GateReleased(milestone=released, subject=approval.subject, approval=approval.id)
        )
    added = [edit.new for edit in seen.edits if edit.old is None]
    is_new_milestone = any(isinstance(item, Milestone) for item in added)
    if now and (set(now) - was or is_new_milestone or approval.id):
        change.log(gate_record.record(seen.roadmap, now, change.task.gates))
    elif added and (event := gate_record.due(seen.roadmap, change.task.gates)):
        change.log(event)


_FEWEST_WORDS = 30


def record_score(task: Task, typed: str, rating: Rating, *, commit: CommitOptions | None) -> None:
    with changing(task, f"complexity {typed}") as change:
        item = amendments.open_item(change.task, typed)
        if item.text("complexity") == str(rating):
            return
        amendments.set_field(
            change.roadmap, change.document("tasks"), item, "Complexity", str(rating)
        )
        is_critical = max(rating.score, complexity.of(item)) >= complexity.REVIEW_FROM
        route, review = complexity.route(rating.score)[1], [item.label] * is_critical
        change.log(
            events.ComplexityScored(item=item.label, score=str(rating), route=route, review=review)
        )
        change.save(Message(f"Rate {task.name} {item.label}", commit, can_wait=not is_critical))


def record_reasoning(
    task: Task, typed: str, reasoning: str, *, commit: CommitOptions | None
) -> str:
    if len(reasoning.split()) < _FEWEST_WORDS:
        fix = "say how it could fail, what the alternative is, how to undo it, and your conclusion"
        raise AaMaError(f"under {_FEWEST_WORDS} words is too short for a reasoning pass", fix)
    with changing(task, f"review {typed}") as change:
        amendments.require_unarchived(change.task)
        item = find.item(change.task, typed.removeprefix("review-"))
        if item.label not in complexity.flagged(change.task):
            raise AaMaError(f"{item.label} needs no review", "`aa-ma review` lists those that do")
        about = complexity.review_subject(change.task, item)
        if not complexity.is_reasoned(change.task, about):
            lines = [line for line in reasoning.splitlines() if line.strip()]
            entry_id = change.note("Reasoning Pass", about.title, {"Reasoning": lines})
            change.log(events.ReasoningPass(subject=about.label, terms=about.terms), entry_id)
            change.save(Message(f"Review {task.name} {item.label}", commit, can_wait=True))
    return f"Recorded the reasoning pass on {item.label}."

"""What holds work up: open findings, reviews that are due, and amendments that await approval."""

import json
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from aa_ma.planning import complexity, findings
from aa_ma.proof import terms
from aa_ma.proof.approvals import Subject
from aa_ma.system import digests, files, session
from aa_ma.system.errors import AaMaError
from aa_ma.system.text import shorten
from aa_ma.tasks import events, spelling
from aa_ma.tasks.model import Item, Step
from aa_ma.tasks.task import Task


def _proposal_file(task: Task, amendment_id: str) -> Path:
    return task.project.local / "amendments" / task.name / f"{amendment_id}.json"


def _proposal_subject(amendment_id: str, summary: str, request: str) -> Subject:
    digest = digests.of_values(summary, request)
    return Subject(f"amendment {amendment_id}", f"Amendment {amendment_id}: {summary}", digest)


def propose(task: Task, summary: str, request: object) -> Subject:
    """The same request keeps its id until it is applied, unless what it weakens changes."""
    key = digests.of_values(request)
    for amendment_id, (said, digest, *rest) in _proposals(task).items():
        if [said, *rest] == [summary, key]:
            return _proposal_subject(amendment_id, said, digest)
    # With the plan in its digest, an approval is good for one amendment only.
    digest = digests.of_values(request, terms.of_plan(task))
    amendment_id = f"a-{digests.of_values(summary, digest)[1:7]}"
    task.project.make_local()
    files.write_atomic(
        _proposal_file(task, amendment_id), json.dumps([summary, digest, key]).encode()
    )
    return _proposal_subject(amendment_id, summary, digest)


def _proposals(task: Task) -> dict[str, list[str]]:
    """Those that have not been applied, by id."""
    applied: list[events.PlanAmended | events.ProofSet]
    applied = task.events(events.PlanAmended, events.ProofSet)
    spent = {event.subject.removeprefix("amendment ") for event in applied}
    found = {}
    for path in _proposal_file(task, "a").parent.glob("a-*.json"):
        with suppress(OSError, ValueError, TypeError):
            summary, digest, *rest = json.loads(task.project.read_bytes(path))
            found[path.stem] = [summary, digest, *rest]
    return {key: row for key, row in found.items() if key not in spent}


def proposals(task: Task) -> dict[str, Subject]:
    """The amendments that were put to the user and have not been applied, by id."""
    return {key: _proposal_subject(key, *row[:2]) for key, row in _proposals(task).items()}


class Hold(NamedTuple):
    action: str  # "review" or "blocked", as `next` says it
    reason: str
    fix: str


def hold(task: Task, item: Item) -> Hold | None:
    """Asked by `next`, `start`, `done` and `close`, and so by the brief: keep it quick."""
    if blocking := findings.of(task).blocking:
        first = blocking[0]
        return Hold(
            "blocked",
            f"verification has {len(blocking)} open CRITICAL: {shorten(str(first), 240)}",
            f"once `aa-ma amend` has fixed it, `aa-ma verify resolve {first.id} --reason TEXT`; "
            f"or the user waives it with {session.approval(first.id)}. See `aa-ma verify status`",
        )
    in_code = [] if isinstance(item, Step) else findings.of(task).open_in(item)
    for finding in (finding for finding in in_code if finding.blocks):
        return Hold(
            "blocked",
            f"its code review found: {shorten(str(finding), 240)}",
            f"mend the code, then `aa-ma verify resolve {finding.id} --reason TEXT`; or the user "
            f"waives it with {session.approval(finding.id)}; or `aa-ma block M{item.id}`",
        )
    labels = [f"milestone {item.milestone}", item.label] if isinstance(item, Step) else [item.label]
    for label in labels:
        if label in complexity.flagged(task) and (due := complexity.review_due(task, label)):
            return Hold("review", *due)
    return None


def is_stale(task: Task) -> bool:
    try:
        return findings.is_stale(task)
    except AaMaError:  # the roadmap or the checks report it
        return False


def notice(task: Task) -> str:
    """One line where a verdict is not what it seems: stale, or with angles missing."""
    with suppress(AaMaError):
        now = findings.of(task)
        if now.revisions and (now.missing or findings.is_stale(task)):
            return findings.headline(task)
    return ""


def subject(task: Task, typed: str) -> Subject | None:
    """The review, finding, amendment or swapped check that the user means by this id."""
    typed = typed.strip().lower()
    for finding in [*findings.of(task).findings, *findings.of(task).in_code]:
        if finding.id == typed and finding.state != "resolved":
            return finding.subject
    from aa_ma.proof import caveats

    return proposals(task).get(typed) or caveats.subject(task, typed) or _review(task, typed)


def _review(task: Task, typed: str) -> Subject | None:
    """`review-M2`; or a bare id, while that item waits."""
    bare = re.sub("^review[-:_ ]?", "", typed)
    for kind in ("milestone",) if bare.startswith("m") else ("step", "milestone"):
        item = complexity.flagged(task).get(f"{kind} {spelling.plain_id(bare)}")
        if item and (bare != typed or complexity.review_due(task, item.label)):
            return complexity.review_subject(task, item)
    return None

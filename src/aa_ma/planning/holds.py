"""What a plan still needs before work on it may go on."""

import re
from typing import NamedTuple

from aa_ma.planning import proposals, reviews, standing
from aa_ma.system.errors import AaMaError
from aa_ma.system.text import shorten
from aa_ma.tasks import spelling
from aa_ma.tasks.approvals import Subject
from aa_ma.tasks.model import Item, Step
from aa_ma.tasks.task import Task


class Hold(NamedTuple):
    action: str  # "review" or "blocked", as `next` says it
    reason: str
    fix: str


def hold(task: Task, item: Item) -> Hold | None:
    """Asked by `next`, `start`, `done` and `close`, and so by the brief: keep it quick."""
    if blocking := standing.of(task).blocking:
        first = blocking[0]
        return Hold(
            "blocked",
            f"verification has {len(blocking)} open CRITICAL: {shorten(str(first), 240)}",
            f"once `aa-ma amend` has fixed it, `aa-ma verify resolve {first.id} --reason TEXT`; "
            f"or the user waives it with `/aa-ma-approve {first.id}`. See `aa-ma verify status`",
        )
    labels = [f"milestone {item.milestone}", item.label] if isinstance(item, Step) else [item.label]
    for label in labels:
        if label in reviews.flagged(task) and (due := reviews.due(task, label)):
            return Hold("review", *due)
    return None


def notice(task: Task) -> str:
    """One line where a verdict is not what it seems: stale, or with angles missing."""
    try:
        now = standing.of(task)
        is_doubtful = now.revisions and (now.missing or standing.is_stale(task))
    except AaMaError:  # the roadmap or the checks report it
        return ""
    return standing.headline(task) if is_doubtful else ""


def subject(task: Task, typed: str) -> Subject | None:
    """The review, finding or amendment that the user means by this id."""
    typed = typed.strip().lower()
    for finding in standing.of(task).findings:
        if finding.id == typed and finding.state != "resolved":
            return finding.subject
    return proposals.find(task, typed) or _review(task, typed)


def _review(task: Task, typed: str) -> Subject | None:
    """`review-M2`; or a bare id, while that item waits."""
    bare = re.sub("^review[-:_ ]?", "", typed)
    for kind in ("milestone",) if bare.startswith("m") else ("step", "milestone"):
        item = reviews.flagged(task).get(f"{kind} {spelling.plain_id(bare)}")
        if item and (bare != typed or reviews.due(task, item.label)):
            return reviews.subject(task, item)
    return None

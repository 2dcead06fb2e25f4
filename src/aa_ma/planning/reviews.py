"""The review that work of complexity 80 or more waits for."""

from functools import lru_cache
from typing import Literal, NamedTuple

from aa_ma.planning import complexity, terms
from aa_ma.system.config import Section
from aa_ma.tasks import approvals
from aa_ma.tasks.approvals import Subject
from aa_ma.tasks.model import Item, Milestone
from aa_ma.tasks.task import Task

SCORED, REASONED = "COMPLEXITY SCORED", "REASONING PASS"


class PlanningSettings(NamedTuple):
    # what work of complexity 80 or more waits for: a sign-off, a reasoning pass, either or both
    review: Literal["either", "human", "reasoning", "both"] = "either"


PLANNING = Section("planning", PlanningSettings)


class Due(NamedTuple):
    reason: str
    fix: str


def short_id(item: Item) -> str:
    return f"M{item.id}" if isinstance(item, Milestone) else item.id


@lru_cache(maxsize=1)
def flagged(task: Task) -> dict[str, Item]:
    """Open items that score 80 or more, or ever did: lowering a score lifts no review."""
    events = task.events("TASK INITIALIZED", SCORED, terms.AMENDED)
    recorded = {label for event in events for label in event.get_list("Review")}
    return {
        item.label: item
        for item in task.roadmap.items()
        if (item.label in recorded or complexity.critical(item)) and _has_work_left(item)
    }


def _has_work_left(item: Item) -> bool:
    all_done = isinstance(item, Milestone) and item.steps and not item.open_steps
    return not (item.finished or all_done)


def subject(task: Task, item: Item) -> Subject:
    items: list[Item] = [item, *item.steps] if isinstance(item, Milestone) else [item]
    digest = terms.of_items(task, items, ignoring=("complexity", "effort"))
    return Subject(f"review {short_id(item)}", f"Review of {item.label}: {item.title}", digest)


def is_reasoned(task: Task, about: Subject) -> bool:
    passes = ((event.get("Subject"), event.get("Terms")) for event in task.events(REASONED))
    return (about.label, about.terms) in passes


@lru_cache(maxsize=64)
def due(task: Task, label: str) -> Due | None:
    """What the item with this label still waits for."""
    item = flagged(task).get(label)
    if item is None:
        return None
    about, policy = subject(task, item), PLANNING.load(task.project).review
    verdict = approvals.judge(task, about)
    signed, reasoned = not isinstance(verdict, str), is_reasoned(task, about)
    sign = f"the user types `/aa-ma-approve review-{short_id(item)}`"
    reason = (
        "make a reasoning pass (skill aa-ma:complexity-router), then "
        f"`aa-ma review {short_id(item)} --file FILE`"
    )
    if approvals.open_rejections(task, about):
        return Due(f"{about.label}: {verdict}", f"`aa-ma amend` the plan; then {sign}")
    if policy == "either":
        needs = [] if signed or reasoned else [f"{reason}; or {sign}"]
    else:
        needs = [reason] if policy != "human" and not reasoned else []
        needs += [sign] if policy != "reasoning" and not signed else []
    score = complexity.of(item)
    rated = f"has complexity {score}" if score >= complexity.REVIEW_FROM else "was rated 80 or more"
    was_reviewed = any(event.get("Subject") == about.label for event in task.events(REASONED))
    changed = was_reviewed and not reasoned
    cause = f"{label} {rated}, and {'has changed since' if changed else 'lacks'} its review"
    return Due(cause, "; and ".join(needs)) if needs else None

"""The complexity score, and the review that work scoring 80 or more waits for."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

from aa_ma.proof import approvals, terms
from aa_ma.proof.approvals import Subject
from aa_ma.system import session
from aa_ma.system.config import Section
from aa_ma.tasks import events
from aa_ma.tasks.model import Item, Milestone, short_id
from aa_ma.tasks.task import Task

COMPLEX_FROM, REVIEW_FROM = 60, 80
WEIGHTS = {"scope": 25, "architecture": 25, "risk": 20, "dependencies": 15, "uncertainty": 15}
TRIGGERS = (
    *("auth", "schema-migration", "breaking-api", "service-split", "sla-integration"),
    *("security", "money", "personal-data", "low-latency", "multi-team"),
    *("many-files", "many-dependencies", "multi-week", "multi-repo"),
)
# The top bands of these factors are the same conditions as two of the triggers.
_IMPLIED = {"scope": "many-files", "dependencies": "many-dependencies"}
_ROUTES = (
    (REVIEW_FROM, "Critical", "work waits for a review"),
    (COMPLEX_FROM, "High", "verify the plan, and go milestone by milestone"),
    (30, "Medium", "lint the plan"),
    (0, "Low", "no extra review"),
)
_SPELLINGS = {"architectural impact": "architecture", "arch": "architecture"}
_SPELLINGS |= {"technical risk": "risk", "deps": "dependencies", "ambiguity": "uncertainty"}
_FACTOR = rf"(?<![a-z])({'|'.join([*_SPELLINGS, *WEIGHTS])})[ =:*_`]+(\d{{1,3}})\b"
_OUT_OF = r"(?:[a-z]+\b)?\W*(\d{1,2}) ?(?:/|out of) ?(5|10)\b"
_NO_TRIGGER = r"\W*(?:none|no|n/a)\b"
_NUMBER = r"(?:[a-z]+\b)?\W*(?:\d{1,3} ?%? ?[-–] ?)?(\d{1,3})\b"  # "85%", "high (85)", "70-85"


class Rating(NamedTuple):
    factors: Mapping[str, int]
    named: Sequence[str] = ()  # triggers

    @property
    def triggers(self) -> list[str]:
        implied = [trigger for name, trigger in _IMPLIED.items() if self.factors[name] > 80]
        return list(dict.fromkeys([*self.named, *implied]))

    @property
    def score(self) -> int:
        """Halves round up."""
        weighted = (
            sum(self.factors[name] * weight for name, weight in WEIGHTS.items()) + 50
        ) // 100
        return max(weighted, REVIEW_FROM if self.triggers else 0)

    def __str__(self) -> str:
        factors = ", ".join(f"{name} {self.factors[name]}" for name in WEIGHTS)
        triggers = f"; triggers: {', '.join(self.triggers)}" if self.triggers else ""
        return f"{self.score}% ({factors}{triggers})"


def route(score: int) -> tuple[str, str]:
    """Its class, and what that calls for."""
    return next((name, advice) for lowest, name, advice in _ROUTES if score >= lowest)


def named_triggers(value: str) -> list[str]:
    """A remark in brackets, or after "none", names none."""
    listed = re.search(r"(?s)(?<!no )triggers?[ :=*]+(.*)", value.lower())
    if not listed or re.match(_NO_TRIGGER, listed[1]):
        return []
    names = re.sub(r"\([^()]*\)", "", listed[1]).partition(")")[0]
    for trigger in TRIGGERS:
        names = re.sub(trigger.replace("-", "[ _]"), trigger, names)
    return [word for word in re.findall(r"[a-z][\w-]*", names) if word != "and"]


def rating(value: str) -> Rating | None:
    """What a Complexity field gives, if it gives all five factors."""
    found = re.findall(_FACTOR, value.lower())
    factors = {_SPELLINGS.get(name, name): int(number) for name, number in found}
    if factors.keys() != WEIGHTS.keys() or max(factors.values()) > 100:
        return None
    return Rating(factors, [name for name in named_triggers(value) if name in TRIGGERS])


def score(value: str) -> int | None:
    """The highest that the field supports: its number, its factors, or a trigger."""
    value = value.lower()
    scores = [rated.score] if (rated := rating(value)) else []
    if share := re.match(_OUT_OF, value):
        scores.append(100 * int(share[1]) // int(share[2]))
    elif not _is_bare(value) and (stated := re.match(_NUMBER, value)):
        scores.append(int(stated[1]))
    if re.match(r"\W*critical", value) or set(named_triggers(value)) & set(TRIGGERS):
        scores.append(REVIEW_FROM)
    return max(scores, default=None)


def _is_bare(value: str) -> bool:
    return bool(re.match(rf"[*_`]*{_FACTOR}", value.lower()))


def with_score(value: str) -> str:
    """The factors, with the score that they give in front, unless it is there already."""
    if not rating(value):
        return value
    due = score(value)
    if _is_bare(value):
        return f"{due}% ({value})"
    stated = re.match(_NUMBER, value.lower())
    return value if stated and int(stated[1]) == due else f"{due}% (was {value})"


def of(item: Item) -> int:
    return (score(item.text("complexity")) or 0) if item.field("complexity") else 0


def critical(*items: Item) -> list[str]:
    """The labels of those that need a review."""
    return [item.label for item in items if of(item) >= REVIEW_FROM]


class PlanningSettings(NamedTuple):
    # what work of complexity 80 or more waits for: a sign-off, a reasoning pass, either or both
    review: Literal["either", "human", "reasoning", "both"] = "either"


PLANNING = Section("planning", PlanningSettings)


class Due(NamedTuple):
    reason: str
    fix: str


@lru_cache(maxsize=1)
def flagged(task: Task) -> dict[str, Item]:
    """Open items that score 80 or more, or ever did: lowering a score lifts no review."""
    rated: list[events.TaskInitialized | events.ComplexityScored | events.PlanAmended]
    rated = task.events(events.TaskInitialized, events.ComplexityScored, events.PlanAmended)
    recorded = {label for event in rated for label in event.review}
    return {
        item.label: item
        for item in task.roadmap.items()
        if (item.label in recorded or critical(item)) and _has_work_left(item)
    }


def _has_work_left(item: Item) -> bool:
    all_done = isinstance(item, Milestone) and item.steps and not item.open_steps
    return not (item.finished or all_done)


def review_subject(task: Task, item: Item) -> Subject:
    items: list[Item] = [item, *item.steps] if isinstance(item, Milestone) else [item]
    digest = terms.of_items(task, items, ignoring=("complexity", "effort"))
    return Subject(f"review {short_id(item)}", f"Review of {item.label}: {item.title}", digest)


def is_reasoned(task: Task, about: Subject) -> bool:
    passes = ((event.subject, event.terms) for event in task.events(events.ReasoningPass))
    return (about.label, about.terms) in passes


@lru_cache(maxsize=64)
def review_due(task: Task, label: str) -> Due | None:
    """What the item with this label still waits for."""
    item = flagged(task).get(label)
    if item is None:
        return None
    about, policy = review_subject(task, item), PLANNING.load(task.project).review
    verdict = approvals.judge(task, about)
    signed, reasoned = not isinstance(verdict, str), is_reasoned(task, about)
    sign = "the user types " + session.approval(f"review-{short_id(item)}")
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
    score = of(item)
    rated = f"has complexity {score}" if score >= REVIEW_FROM else "was rated 80 or more"
    was_reviewed = any(event.subject == about.label for event in task.events(events.ReasoningPass))
    changed = was_reviewed and not reasoned
    cause = f"{label} {rated}, and {'has changed since' if changed else 'lacks'} its review"
    return Due(cause, "; and ".join(needs)) if needs else None

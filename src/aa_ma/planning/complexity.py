"""The complexity score: five weighted factors, and triggers that lift it to the review line."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from aa_ma.tasks.model import Item

REVIEW_FROM = 80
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
    (60, "High", "verify the plan, and go milestone by milestone"),
    (30, "Medium", "lint the plan"),
    (0, "Low", "no extra review"),
)
_FACTOR = rf"\b({'|'.join(WEIGHTS)})[ =:]+(\d{{1,3}})\b"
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
    listed = re.search(r"(?s)triggers?[ :=]+([^()]*)", value.lower())
    return [w for w in re.findall(r"[a-z][\w-]*", listed[1] if listed else "") if w != "none"]


def rating(value: str) -> Rating | None:
    """What a Complexity field gives, if it gives all five factors."""
    factors = {name: int(number) for name, number in re.findall(_FACTOR, value.lower())}
    if factors.keys() != WEIGHTS.keys() or max(factors.values()) > 100:
        return None
    return Rating(factors, [name for name in named_triggers(value) if name in TRIGGERS])


def score(value: str) -> int | None:
    """The highest that the field supports: its number, its factors, or a trigger."""
    value = value.lower()
    scores = [rated.score] if (rated := rating(value)) else []
    if not re.match(_FACTOR, value) and (stated := re.match(_NUMBER, value)):
        scores.append(int(stated[1]))
    if re.match(r"\W*critical", value) or set(named_triggers(value)) & set(TRIGGERS):
        scores.append(REVIEW_FROM)
    return max(scores, default=None)


def with_score(value: str) -> str:
    """Bare factors, with the score that they give put in front."""
    is_bare = re.match(_FACTOR, value.lower()) and rating(value)
    return f"{score(value)}% ({value})" if is_bare else value


def of(item: Item) -> int:
    return (score(item.text("complexity")) or 0) if item.field("complexity") else 0


def critical(*items: Item) -> str:
    """For provenance: the labels of those that call for a review."""
    return ", ".join(item.label for item in items if of(item) >= REVIEW_FROM)

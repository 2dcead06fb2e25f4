"""Ranks a task's facts and decisions by their relevance to a step, relative to their length.

benchmarks/resume.py measures it.
"""

import math
import re
from collections import Counter

from aa_ma.system import words
from aa_ma.tasks.model import Item, Milestone, Step
from aa_ma.tasks.reference import HEADING, Fact

_NOT_SUBJECT = ("status", "mode", "gate", "complexity", "dependencies", "effort")
_NEWEST = 5  # facts recorded last: the likeliest to be lost in a compaction
_MILESTONE_WORD = 0.15  # the weight of a word of the milestone; one of the step has 1
_HEADING_SHARE = 0.75  # of its heading's relevance, which a fact inherits
_NAMES_THE_STEP = 5.0  # worth about one rare word


def _words(text: str) -> set[str]:
    """Paths and identifiers are split into parts, so `db.py` matches `storage/db.py`."""
    return set(words.split(text))


def _subject(item: Item) -> str:
    fields = (field for field in item.fields if field.key not in _NOT_SUBJECT)
    return " ".join([item.title, *(text for field in fields for text in field.texts)])


def _query(milestone: Milestone, step: Step | None) -> dict[str, float]:
    around = dict.fromkeys(_words(_subject(milestone)), _MILESTONE_WORD)
    return around | dict.fromkeys(_words(_subject(step or milestone)), 1.0)


def _mention(milestone: Milestone, step: Step | None) -> re.Pattern[str]:
    """How a fact names the step or its milestone: `Task 1.2`, `M1`, `Milestone 1`."""
    names = [rf"M(?:ilestone )?{re.escape(milestone.id)}"]
    names += [rf"(?:[Ss]tep |Task |T|M){re.escape(step.id)}"] if step else []
    return re.compile(rf"(?:{'|'.join(names)})(?!\w|\.\w)")


class _Relevance:
    """A word is worth more the fewer of `texts` hold it."""

    def __init__(self, texts: list[str], milestone: Milestone, step: Step | None) -> None:
        self._query, self._mention = _query(milestone, step), _mention(milestone, step)
        self._shared = {text: _words(text) & self._query.keys() for text in texts}
        counts = Counter(word for text in texts for word in self._shared[text])
        rarity = {word: math.log((len(texts) + 1) / count) for word, count in counts.items()}
        self._worth = {word: weight * rarity.get(word, 1) for word, weight in self._query.items()}

    def of(self, text: str) -> float:
        found = self._shared[text] if text in self._shared else _words(text) & self._query.keys()
        total = math.fsum(self._worth[word] for word in found)
        return total + _NAMES_THE_STEP * bool(self._mention.search(text))


def _per_length(value: float, text: str) -> float:
    return value / math.sqrt(len(text) + 40)


def ranked(facts: list[Fact], milestone: Milestone, step: Step | None) -> list[Fact]:
    """The best first."""
    relevance = _Relevance([fact.text for fact in facts], milestone, step)
    sections = {s: _HEADING_SHARE * relevance.of(s) for s in {fact.section for fact in facts}}
    newest = [f.id for f in facts if f.section == HEADING and f.valid_from][-_NEWEST:]
    scores = {f.id: _per_length(relevance.of(f.text) + sections[f.section], f.text) for f in facts}
    return sorted(facts, key=lambda fact: (fact.id not in newest, -scores[fact.id]))


def decisions(latest_first: list[str], milestone: Milestone, step: Step | None) -> list[str]:
    """The most relevant, then the latest, then the others by relevance."""
    relevance = _Relevance(latest_first, milestone, step)
    best = sorted(latest_first, key=lambda text: -_per_length(relevance.of(text), text))
    return list(dict.fromkeys([*best[:1], *latest_first[:1], *best]))

"""Ranks a task's facts by what they are worth to a step, for the room that they take.

benchmarks/resume.py measures it.
"""

import math
import re
from collections import Counter

from aa_ma.tasks.model import Item, Milestone, Step
from aa_ma.tasks.reference import HEADING, Fact

_SEPARATORS = bytes(b if b > 127 or chr(b).isalnum() else 32 for b in range(256))
_NOT_SUBJECT = ("status", "mode", "gate", "complexity", "dependencies", "effort")
_NEWEST = 5  # facts recorded last: they are what a compaction is most likely to have cost

MILESTONE, EARLIER, SECTION, NAMED, CODE, LENGTH, PAD, QL = 0.3, 0.3, 0.5, 4.0, 1.0, 0.7, 40, 0.0


def _words(text: str) -> set[bytes]:
    """Paths and identifiers fall into their parts, so `db.py` meets `storage/db.py`."""
    return set(text.lower().encode(errors="replace").translate(_SEPARATORS).split())


def _subject(item: Item) -> str:
    fields = (field for field in item.fields if field.key not in _NOT_SUBJECT)
    return " ".join([item.title, *(text for field in fields for text in field.texts)])


def _query(milestone: Milestone, step: Step | None) -> dict[bytes, float]:
    earlier = [s for s in milestone.steps if s.finished][-2:]
    sources = [(_subject(s), EARLIER) for s in earlier] + [(_subject(milestone), MILESTONE)]
    weights: dict[bytes, float] = {}
    for text, weight in [*sources, (_subject(step or milestone), 1.0)]:
        for word in _words(text):
            weights[word] = weights.get(word, 0) + weight
    return weights


def _mention(milestone: Milestone, step: Step | None) -> re.Pattern[str]:
    """How a fact names the step or its milestone: `Task 1.2`, `M1`, `Milestone 1`."""
    names = [rf"M(?:ilestone )?{re.escape(milestone.id)}"]
    names += [rf"(?:[Ss]tep |Task |T|M){re.escape(step.id)}"] if step else []
    return re.compile(rf"(?:{'|'.join(names)})(?!\w|\.\w)")


def ranked(facts: list[Fact], milestone: Milestone, step: Step | None) -> list[Fact]:
    """The best first."""
    query, mention = _query(milestone, step), _mention(milestone, step)
    shared = [_words(fact.text) & query.keys() for fact in facts]
    counts = Counter(word for words in shared for word in words)
    worth = {w: query[w] * math.log((len(facts) + 1) / n) for w, n in counts.items()}

    def relevance(text: str, words: set[bytes]) -> float:
        total = math.fsum(worth.get(word, query[word]) for word in words)
        return total + NAMED * bool(mention.search(text))

    sections = {s: relevance(s, _words(s) & query.keys()) for s in {f.section for f in facts}}
    newest = [f.id for f in facts if f.section == HEADING and f.valid_from][-_NEWEST:]
    scores = {}
    for fact, words in zip(facts, shared, strict=True):
        value = relevance(fact.text, words) + SECTION * sections[fact.section]
        value += CODE * (fact.text.count("`") // 2)
        scores[fact.id] = value / (len(fact.text) + PAD) ** LENGTH
    return sorted(facts, key=lambda fact: (fact.id not in newest, -scores[fact.id]))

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
_MILESTONE_WORD = 0.15  # beside a word of the step, which counts 1
_HEADING_SHARE = 0.75  # of its heading's relevance, which a fact inherits
_NAMES_THE_STEP = 5.0  # worth about one rare word


def _words(text: str) -> set[bytes]:
    """Paths and identifiers fall into their parts, so `db.py` meets `storage/db.py`."""
    return set(text.lower().encode(errors="replace").translate(_SEPARATORS).split())


def _subject(item: Item) -> str:
    fields = (field for field in item.fields if field.key not in _NOT_SUBJECT)
    return " ".join([item.title, *(text for field in fields for text in field.texts)])


def _query(milestone: Milestone, step: Step | None) -> dict[bytes, float]:
    around = dict.fromkeys(_words(_subject(milestone)), _MILESTONE_WORD)
    return around | dict.fromkeys(_words(_subject(step or milestone)), 1.0)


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
        return total + _NAMES_THE_STEP * bool(mention.search(text))

    sections = {s: relevance(s, _words(s) & query.keys()) for s in {f.section for f in facts}}
    newest = [f.id for f in facts if f.section == HEADING and f.valid_from][-_NEWEST:]
    scores = {}
    for fact, words in zip(facts, shared, strict=True):
        value = relevance(fact.text, words) + _HEADING_SHARE * sections[fact.section]
        scores[fact.id] = value / math.sqrt(len(fact.text) + 40)
    return sorted(facts, key=lambda fact: (fact.id not in newest, -scores[fact.id]))

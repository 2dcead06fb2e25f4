"""Finds the note that a new one repeats. When in doubt it finds none: two notes lose nothing."""

import re
from collections.abc import Iterable
from typing import Literal

from aa_ma.memory.note import Note

Relation = Literal["same", "rewords", "contradicts"]

# A CJK character counts as a word, as those scripts have no spaces.
_WORD = re.compile(r"[\u3040-\u9fff\uac00-\ud7af]|[^\W\u3040-\u9fff\uac00-\ud7af]+[+#]*")
_FILLER = re.compile(
    r"an?|the|is|are|be|of|to|in|at|for|with|by|and|it|its|this|that|we|our|you|always|please|also"
)
_DECISIVE = re.compile(r".*\d.*|no|not|never|without|avoid|cannot|[不無无没]")


def sequence(text: str) -> list[str]:
    found = _WORD.findall(re.sub("n['’]t", " not", text.casefold()))
    return [word.removesuffix("s") or word for word in found if not _FILLER.fullmatch(word)]


def overlap(one: set[str], other: set[str]) -> float:
    return len(one & other) / (len(one | other) or 1)


def _contains(long: list[str], short: list[str]) -> bool:
    """In order: "tabs, not spaces" has the same words as "spaces, not tabs"."""
    rest = iter(long)
    return all(word in rest for word in short)


def _relation(title: list[str], body: list[str], old: Note) -> Relation | None:
    old_title, old_body = sequence(old.title), sequence(old.body or old.title)
    alike = overlap(set(body), set(old_body))
    titled_alike = bool(title) and title == old_title
    if alike < (0.4 if titled_alike else 0.7):
        return None
    # A short text under another title may be about another thing: "Staging: port 80".
    if not titled_alike and len(body) < 6 and not set(title) <= {*old_title, *old_body, *body}:
        return None
    if any(map(_DECISIVE.fullmatch, set(body) ^ set(old_body))):
        return "contradicts" if titled_alike else None
    if _contains(old_body, body):
        return "same"
    return "rewords" if titled_alike or _contains(body, old_body) else None


def match(title: str, body: str, among: Iterable[Note]) -> tuple[Relation, Note] | None:
    words = sequence(title), sequence(body or title)
    found = [(relation, old) for old in among if (relation := _relation(*words, old))]
    return min(found, key=lambda pair: pair[0] != "same", default=None)

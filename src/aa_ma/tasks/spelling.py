"""The ways people spell ids, statuses, gates and modes."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from aa_ma.tasks import model

STEP_WORD = "(?:sub-?)?(?:step|task)"
ID = r"\d{1,6}[a-z]?(?:\.(?:\d{1,6}[a-z]?|[a-z]{1,6}\b))*"

STATUSES = {
    **dict.fromkeys(("PENDING", "TODO", "TO DO", "NOT STARTED"), model.PENDING),
    **dict.fromkeys(("ACTIVE", "IN PROGRESS"), model.ACTIVE),
    **dict.fromkeys(("COMPLETE", "COMPLETED", "DONE"), model.COMPLETE),
    **{status: status for status in (model.BLOCKED, model.SKIPPED, model.DEFERRED)},
}
GATES = {"SOFT": "SOFT", "HARD": "HARD"}
MODES = {"AFK": "AFK", "HITL": "HITL"}

_WORD = r"(in[ _-]progress|not[ _-]started|to[ _-]do\b|[^\W\d_]+)"
_FIRST_WORD = rf"(?i)(?:\[[ x]\]|:\w+:|[\W_ℹ])*+{_WORD}"
_SECOND_WORD = rf"(?i)[\s*_~`]*+(?:[/|→+&]|->|or\b)?[\s*_~`]*+{_WORD}"


class Word(NamedTuple):
    meaning: str
    start: int
    end: int


def _meaning(word: str, meanings: Mapping[str, str]) -> str | None:
    return meanings.get(re.sub("[_-]", " ", word.upper()))


def known_word(value: str, meanings: Mapping[str, str]) -> Word | None:
    """The word that `value` starts with, past emoji and emphasis. None if it is in any doubt."""
    first = re.match(_FIRST_WORD, value)
    meaning = _meaning(first[1], meanings) if first else None
    if not first or not meaning or re.match(r"\?|-[^\W\d]|~~", value[first.end() :]):
        return None
    second = re.match(_SECOND_WORD, value[first.end() :])
    if second and _meaning(second[1], meanings) not in (None, meaning):
        return None  # "PENDING / COMPLETE"
    return Word(meaning, *first.span(1))


def without_box(criterion: str) -> str:
    return re.sub(r"^\[[ xX]\]\s*", "", criterion)


def plain_id(typed: str) -> str:
    """`2a.1` for `Step M2a.1` and the like."""
    return re.sub(rf"^(?:milestone|{STEP_WORD})?[\s_-]*m?(?=\d)", "", typed.strip().lower())

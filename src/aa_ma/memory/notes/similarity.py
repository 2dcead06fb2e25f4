"""Whether a new text repeats, extends or contradicts a note. In doubt, both are kept."""

import re
from collections.abc import Iterable
from typing import Literal

from aa_ma.memory.notes.note import Note
from aa_ma.system import words

# The best first. All but "same" need the same title.
Relation = Literal["same", "extends", "contradicts", "resembles"]
_ORDER = ("same", "extends", "contradicts", "resembles")
_ALIKE = 0.4  # the share of words in common, below which two texts are about different things
_FEW = 3  # words: a change this small is a correction, such as a negation or another operator
_DECISIVE = re.compile(r".*\d.*|no|not|never|without|avoid|cannot")


def wording(text: str) -> str:
    """All that can carry meaning: signs, order and case stay, as in `-R` and `save!`."""
    plain = " ".join(text.split())
    plain = re.sub(r"(?<=\w)[.。！]$", "", plain)
    return plain[:1].lower() + plain[1:]


def _words(text: str) -> list[str]:
    return words.split(re.sub("(?i)n['’]t", " not", text), keep="_+#<>=!-")


def _decisive(said: list[str]) -> set[str]:
    return set(filter(_DECISIVE.fullmatch, said)) | set("不無无没").intersection("".join(said))


def _relation(title: str, body: str, old: Note) -> Relation | None:
    old_body = old.body or old.title
    if wording(title).casefold() != wording(old.title).casefold():
        return None
    if wording(body) == wording(old_body):
        return "same"
    new, before = _words(body), _words(old_body)
    if len({*new} & {*before}) < _ALIKE * len({*new, *before}):
        return "resembles"
    if _decisive(new) != _decisive(before):
        return "contradicts"
    if wording(body).startswith(wording(old_body)):
        return "extends"
    return "contradicts" if len({*before} - {*new}) <= _FEW else "resembles"


def find(title: str, body: str, among: Iterable[Note]) -> tuple[Relation, Note] | None:
    found = [(how, old) for old in among if (how := _relation(title, body or title, old))]
    return min(found, key=lambda pair: _ORDER.index(pair[0]), default=None)

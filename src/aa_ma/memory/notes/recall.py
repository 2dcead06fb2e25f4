"""Ranks notes by their relevance to a piece of work: its words, and the files that it names.

benchmarks/lessons.py measures it. SessionStart imports this module.
"""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from aa_ma.memory.notes import paths
from aa_ma.memory.notes.note import Note
from aa_ma.system import words
from aa_ma.tasks.model import Item, Milestone, Step

_NOT_SUBJECT = ("status", "mode", "gate", "complexity", "dependencies", "effort", "result log")
_CONTEXT = 0.3  # the weight of a term of the milestone; one of the step has 1
_TITLE, _BODY, _PATH = 1.0, 0.5, 1.5  # the weight of a term in a note; tags count as the title
_USUAL_TERMS = 50  # in a note. A longer one matches more by chance, so each match counts less
_STEM = 5  # letters: "release", "released" and "releasing" are one term
_COMMON = set(
    "a about after all also an and any are as at be because been before both but by can do does"  # noqa: SIM905
    " each for from has have how if in into is it its may more must never new no not of on one only"
    " or our should so than that the their them then there these they this to use used was we were"
    " what when where which while will with without would you".split()
)

# By term, the notes that have it: "POSITION WEIGHT …". Strings load far quicker than lists.
Index = dict[str, str]


class Work(NamedTuple):
    text: str = ""
    context: str = ""  # what it is a part of


def _subject(item: Item | None) -> str:
    if item is None:
        return ""
    fields = (field for field in item.fields if field.key not in _NOT_SUBJECT)
    return " ".join([item.title, *(text for field in fields for text in field.texts)])


def work_on(milestone: Milestone | None, step: Step | None) -> Work:
    return Work(_subject(step or milestone), _subject(milestone))


def _stems(text: str) -> Iterator[str]:
    for word in words.split(text):
        if word not in _COMMON and (len(word) > 2 or not (word.isdigit() or len(word) == 1)):
            yield word.removesuffix("s")[:_STEM]


def _files(text: str) -> list[str]:
    return [f"/{name.rpartition('/')[2]}" for name in paths.names(text)]


def _terms(note: Note) -> dict[str, float]:
    title = " ".join([note.title, note.owner, *note.tags])
    terms = dict.fromkeys(_stems(note.body), _BODY) | dict.fromkeys(_stems(title), _TITLE)
    scale = 2 / (1 + math.sqrt(max(1, len(terms) / _USUAL_TERMS)))
    named = _files(f"{title} {note.body}") + [f"{note.owner}/"] * (note.scope == "module")
    return {term: weight * scale for term, weight in terms.items()} | dict.fromkeys(named, _PATH)


def index(notes: Iterable[Note]) -> Index:
    found: dict[str, list[str]] = {}
    for position, note in enumerate(notes):
        for term, weight in _terms(note).items():
            found.setdefault(term, []).append(f"{position} {weight:.2g}")
    return {term: " ".join(own) for term, own in found.items()}


def _query(text: str) -> set[str]:
    folders = (name[: n + 1] for name in paths.names(text) for n, c in enumerate(name) if c == "/")
    return {*_stems(text), *_files(text), *folders}


def scores(found: Index, count: int, work: Work) -> dict[int, float]:
    """By position, the best first, for those of the `count` notes that bear on the work."""
    query = dict.fromkeys(_query(work.context), _CONTEXT) | dict.fromkeys(_query(work.text), 1.0)
    totals: dict[int, float] = {}
    matched: dict[int, float] = {}
    for term in sorted(query.keys() & found.keys()):
        if 2 * (holders := found[term].count(" ") // 2 + 1) > count + 20:
            continue  # it tells nothing apart
        own = iter(found[term].split())
        rarity = math.log((count + 1) / holders)
        for position, weight in zip(map(int, own), map(float, own), strict=True):
            totals[position] = totals.get(position, 0) + query[term] * weight * rarity
            matched[position] = matched.get(position, 0) + weight
    # One word of a note's body is chance.
    best = sorted((n for n in totals if matched[n] > _BODY), key=lambda n: (-totals[n], n))
    return {position: totals[position] for position in best}

"""The terms of a text and of a query, and the ranking of passages: BM25, then rank fusion.

SQLite splits at punctuation, drops accents and stems English. This adds the parts of camelCase
names, and `system.words` the pairs of characters for scripts that are written without spaces.
"""

import re
import sqlite3
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from aa_ma.system import clock, words

# The categories are those that `words.split` keeps.
TOKENIZER = "porter unicode61 remove_diacritics 2 categories 'L* N* M*'"
MAX_TERMS = 64
UNDER = " › "  # between a heading and the next below it; titles themselves often hold ">"

_CASE_CHANGE = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z]{3})(?=[A-Z][a-z]{2})")
_ASCII_WORD = re.compile(r"[A-Za-z0-9]+")
_ENGLISH = """
    a about an and any are as at be been being but by can could d did didn do does doesn don for
    from had has have how i if in into is isn it its ll me my of on or our re s should so t than
    that the their them then there these they this those to us ve was wasn we were what when where
    which who whom why will with would you your
"""
_STOP_WORDS = frozenset(_ENGLISH.split())


class Query(NamedTuple):
    words: list[str]  # in lower case, without stop words
    names: list[str]  # words joined by punctuation or camelCase, as phrases: "busy timeout"
    pairs: list[str]  # adjacent words, as phrases


def _camel_case_names(text: str) -> list[str]:
    found = _ASCII_WORD.findall(text)
    return [word.lower() for word in found if not word.islower() and _CASE_CHANGE.search(word)]


def indexed(text: str) -> str:
    """Whole camelCase names and single characters go last, so that they break no phrase."""
    text = words.normalised(text)
    parts = words.spaced(_CASE_CHANGE.sub(" ", text))
    return " ".join([parts, *_camel_case_names(text), *words.unspaced_characters(text)])


def _split(text: str) -> list[str]:
    return words.split(_CASE_CHANGE.sub(" ", text))


def read_query(text: str) -> Query:
    """Only letters and digits get through, so nothing in `text` is query syntax."""
    text = words.normalised(text)
    every = _split(text)
    wanted = [word for word in every if word not in _STOP_WORDS] or every
    chunks = (_split(chunk) for chunk in re.sub(r"['’]\w\w?\b", "", text).split())
    names = [" ".join(parts[:MAX_TERMS]) for parts in chunks if len(parts) > 1]
    pairs = [" ".join(pair) for pair in pairwise(every) if not _STOP_WORDS & set(pair)]
    lists = (wanted + _camel_case_names(text), names, pairs)
    return Query(*(list(dict.fromkeys(terms))[:MAX_TERMS] for terms in lists))


def any_of(terms: list[str]) -> str:
    """An FTS5 expression that matches each of these words and phrases."""
    return " OR ".join(map(_expression, terms))


def _expression(term: str) -> str:
    # The stemmer knows only English. Other languages mostly inflect a word's last letters.
    if len(term) > 4 and not term.isascii() and " " not in term:
        return f'"{term}" OR "{term[: max(4, len(term) - 2)]}"*'
    return f'"{term}"'


def root(word: str) -> str:
    """Roughly what the forms of a word share. Good enough to choose an excerpt, not to rank."""
    return word[: max(4, len(word) - 3)]


# Words side by side are better evidence than the same words apart, and a whole name more so.
_WEIGHTS = {"words": 1.0, "names": 0.6, "pairs": 0.3}
_SUPERSEDED_WEIGHT = 0.25
_DEPTH = 200  # candidates for each list of terms
# Phrasings are guesses, of which one may be right. A small constant in reciprocal rank fusion
# lets each one's best hits through, and still rewards agreement.
_FUSION = 3


class Scope(NamedTuple):
    kinds: Sequence[str]
    owners: Sequence[str]


def best(db: sqlite3.Connection, queries: list[Query], scope: Scope, limit: int) -> list[int]:
    """Passage ids, best first."""
    fused: dict[int, float] = defaultdict(float)
    for query in queries:
        for rank, found in enumerate(_in_order(_scores(db, query, scope, max(limit, _DEPTH)))):
            fused[found] += 1 / (_FUSION + rank)
    return _in_order(fused)[:limit]


def _in_order(scores: dict[int, float]) -> list[int]:
    return sorted(scores, key=scores.__getitem__, reverse=True)


def _scores(db: sqlite3.Connection, query: Query, scope: Scope, depth: int) -> dict[int, float]:
    select = f"""
        SELECT id, -bm25(terms) * CASE WHEN until <> '' AND until < ? THEN ? ELSE 1 END AS score
        FROM terms CROSS JOIN passages ON id = terms.rowid
        WHERE terms MATCH ? AND {_within(scope)} ORDER BY score DESC, path, line LIMIT ?
    """
    scores: dict[int, float] = defaultdict(float)
    for part, weight in _WEIGHTS.items():
        if terms := getattr(query, part):
            values = (clock.today(), _SUPERSEDED_WEIGHT, any_of(terms))
            for found, score in db.execute(select, (*values, *scope.kinds, *scope.owners, depth)):
                scores[found] += weight * score
    return scores


def _within(scope: Scope) -> str:
    kinds, owners = (", ".join("?" * len(values)) for values in scope)
    return f"kind IN ({kinds}) AND owner IN ({owners})"


def absent(db: sqlite3.Connection, query_words: list[str], scope: Scope) -> list[str]:
    """The words that no passage in scope holds."""
    select = f"""
        SELECT 1 FROM terms CROSS JOIN passages ON id = terms.rowid
        WHERE terms MATCH ? AND {_within(scope)} LIMIT 1
    """
    values = (*scope.kinds, *scope.owners)
    return [
        word for word in query_words if not db.execute(select, (any_of([word]), *values)).fetchone()
    ]

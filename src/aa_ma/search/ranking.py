"""Orders passages: BM25 for each phrasing, then one fused list."""

import sqlite3
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from aa_ma.search import words
from aa_ma.search.words import Query
from aa_ma.system import clock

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
            values = (clock.today(), _SUPERSEDED_WEIGHT, words.any_of(terms))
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
        word
        for word in query_words
        if not db.execute(select, (words.any_of([word]), *values)).fetchone()
    ]

"""What is indexed of a text, and what is asked of the index for a query.

SQLite splits at punctuation, drops accents and stems English. This adds what it lacks: the parts
of camelCase names, and pairs of characters for scripts that are written without spaces.
"""

import re
import unicodedata
from itertools import pairwise
from typing import NamedTuple

# Marks count as letters, or Devanagari and Thai words would fall apart at each vowel.
TOKENIZER = "porter unicode61 remove_diacritics 2 categories 'L* N* M*'"
MAX_TERMS = 64
UNDER = " › "  # between a heading and the next below it; titles themselves often hold ">"

# Thai, Lao, Myanmar, Khmer, kana, Han and Hangul (whose particles cling to their nouns).
_UNSPACED = re.compile(
    "([\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005\u3041-\u30fa\u30fc-\u30ff"
    "\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003134f]+)"
)
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z]{3})(?=[A-Z][a-z]{2})")
_ASCII_WORD = re.compile(r"[A-Za-z0-9]+")
_EMOJI_STYLE = re.compile("[\ufe00-\ufe0f\u20e3]")  # marks, which would cling to the next word
_GRAMMAR = """
    a about an and any are as at be been being but by can could d did didn do does doesn don for
    from had has have how i if in into is isn it its ll me my of on or our re s should so t than
    that the their them then there these they this those to us ve was wasn we were what when where
    which who whom why will with would you your
"""
_STOP_WORDS = frozenset(_GRAMMAR.split())


class Query(NamedTuple):
    words: list[str]  # in lower case, grammar left out
    names: list[str]  # words joined by punctuation or humps, as phrases: "busy timeout"
    pairs: list[str]  # words that stand side by side, as phrases


def _normal(text: str) -> str:
    return text if text.isascii() else _EMOJI_STYLE.sub(" ", unicodedata.normalize("NFKC", text))


def _character_pairs(run: str) -> str:
    return " ".join(map("".join, pairwise(run))) or run


def _spaced(text: str) -> str:
    text = _UNSPACED.sub(lambda run: f" {_character_pairs(run[0])} ", text)
    return _HUMP.sub(" ", text).casefold()


def _humped(text: str) -> list[str]:
    words = _ASCII_WORD.findall(text)
    return [word.lower() for word in words if not word.islower() and _HUMP.search(word)]


def indexed(text: str) -> str:
    """Whole camelCase names and single characters go last, so that they break no phrase."""
    text = _normal(text)
    return " ".join([_spaced(text), *_humped(text), *"".join(_UNSPACED.findall(text))])


def _split(text: str) -> list[str]:
    kept = (c if unicodedata.category(c)[0] in "LNM" else " " for c in _spaced(text))
    return "".join(kept).split()


def read_query(text: str) -> Query:
    """Only letters and digits get through, so nothing in `text` is query syntax."""
    text = _normal(text)
    every = _split(text)
    words = [word for word in every if word not in _STOP_WORDS] or every
    chunks = (_split(chunk) for chunk in re.sub(r"['’]\w\w?\b", "", text).split())
    names = [" ".join(parts[:MAX_TERMS]) for parts in chunks if len(parts) > 1]
    pairs = [" ".join(pair) for pair in pairwise(every) if not _STOP_WORDS & set(pair)]
    lists = (words + _humped(text), names, pairs)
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

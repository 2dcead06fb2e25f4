"""Splits text into words, for all that compares, ranks or searches text.

Scripts that are written without spaces have no word boundaries to find, so each pair of
neighbouring characters counts as a word. SessionStart imports this: a pattern is compiled on
first use, and ASCII text needs none.
"""

import re
import unicodedata
from functools import cache
from itertools import pairwise

# Thai, Lao, Myanmar, Khmer, kana, Han and Hangul (whose particles attach to their nouns).
_UNSPACED = (
    "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005\u3041-\u30fa\u30fc-\u30ff"
    "\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003134f]+"
)
_EMOJI_STYLE = "[\ufe00-\ufe0f\u20e3]"  # marks, which would join the next word


def split(text: str, keep: str = "") -> list[str]:
    """The words in order, in lower case. Punctuation ends a word, unless it is in `keep`."""
    return spaced(normalised(text)).translate(_separators(keep)).split()


def normalised(text: str) -> str:
    """With one form for each character: full-width, decomposed and ligature forms are replaced."""
    if text.isascii():
        return text
    return re.sub(_EMOJI_STYLE, " ", unicodedata.normalize("NFKC", text))


def spaced(text: str) -> str:
    """Normalised text in lower case, with pairs of characters in place of each unspaced run."""
    if not text.isascii():
        text = re.sub(_UNSPACED, lambda run: f" {_pairs(run[0])} ", text)
    return text.casefold()


def unspaced_characters(text: str) -> str:
    """The characters that `split` gives only in pairs. One alone can be a word too."""
    return "" if text.isascii() else "".join(re.findall(_UNSPACED, text))


def _pairs(run: str) -> str:
    return " ".join(map("".join, pairwise(run))) or run


class _Separators(dict[int, str]):
    """A table for `str.translate` that turns all but letters, digits and marks into spaces."""

    def __missing__(self, code: int) -> str:
        # Marks count as letters, or Devanagari and Thai words would break at each vowel.
        self[code] = chr(code) if unicodedata.category(chr(code))[0] in "LNM" else " "
        return self[code]


@cache
def _separators(keep: str) -> _Separators:
    return _Separators({ord(character): character for character in keep})

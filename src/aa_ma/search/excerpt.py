"""The part of a passage that says most about a query, for a reader who pays by the word."""

import re
from collections import Counter

from aa_ma.search import words

LENGTH = 420
_SENTENCE_START = re.compile(r"(?m)^(?=.)|(?<=[.;!?] )|(?<=。)")
_SENTENCE_END = re.compile(r"[.!?](?=\s)|。|(?=\n)|\Z")
_OVERRUN = 160  # to finish a sentence, which is often the one that decides


def of(text: str, query_words: list[str]) -> str:
    """On one line. It starts and ends with a line or sentence, if that loses no match."""
    text = re.sub(r"[ \t]+", " ", text.replace("**", ""))
    if len(text) <= LENGTH:
        return " ".join(text.split())
    roots = sorted({words.root(word) for word in query_words}, key=len, reverse=True)
    pattern = "|".join(map(re.escape, roots))
    found = [(match.start(), match[0].lower()) for match in re.finditer(pattern, text, re.I)]
    counts = Counter(root for _, root in found)

    def worth(start: int) -> tuple[float, int]:
        # Short words and words that fill the passage say little about where the answer is.
        inside = [(at, root) for at, root in found if start <= at < start + LENGTH * 0.8]
        weight = sum(len(root) / counts[root] ** 0.5 for root in sorted({r for _, r in inside}))
        return weight, -(inside[0][0] - start if inside else start)

    starts = [match.start() for match in _SENTENCE_START.finditer(text)]
    far = (at for at, _ in found if not any(0 <= at - s < LENGTH * 0.8 for s in starts))
    start = max([0, *starts, *(at - LENGTH // 4 for at in far)], key=worth)
    if start > (room := len(text) - LENGTH):  # near the end: fill up with what comes before
        start = min([start, *(earlier for earlier in starts if earlier >= room)])
    start = start if start in starts else _word_start(text, max(0, start))
    whole = _SENTENCE_END.search(text, min(start + LENGTH - 20, len(text)))
    is_near = whole and whole.end() <= start + LENGTH + _OVERRUN
    end = whole.end() if whole and is_near else _word_start(text, start + LENGTH)
    return "…" * (start > 0) + " ".join(text[start:end].split()) + "…" * (end < len(text))


def _word_start(text: str, at: int) -> int:
    """`at` itself in text that has no spaces."""
    return text.rfind(" ", max(0, at - 80), at) + 1 or at * (at > 80)

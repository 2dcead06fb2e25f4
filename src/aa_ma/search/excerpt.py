"""The part of a passage that says most about a query, for a reader who pays by the word."""

import re
from collections import Counter

from aa_ma.search import words

LENGTH = 420
_SENTENCE_START = re.compile(r"(?m)^(?=.)|(?<=[.;!?] )|(?<=。)")


def of(text: str, query_words: list[str]) -> str:
    """On one line. It starts where a line or sentence does, if that loses no match."""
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
    start = max(0, min(start, len(text) - LENGTH))
    start = text.rfind(" ", max(0, start - 20), start + 1) + 1 or start if start else 0
    end = len(text) if len(text) - start < LENGTH + 30 else start + LENGTH
    return "…" * (start > 0) + " ".join(text[start:end].split()) + "…" * (end < len(text))

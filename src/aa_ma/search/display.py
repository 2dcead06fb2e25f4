"""Search results as JSON, or as text with the most relevant excerpt of each passage."""

import re
from collections import Counter

from aa_ma.search import queries
from aa_ma.search.queries import UNDER
from aa_ma.search.results import Hit, Results
from aa_ma.system.text import shorten


def as_json(results: Results) -> dict[str, object]:
    return {"hits": [hit._asdict() for hit in results.hits], "problems": results.problems}


def as_text(results: Results, *, in_full: bool) -> str:
    places: dict[tuple[str, int], list[Hit]] = {}  # the pieces of one long line share theirs
    for hit in results.hits:
        places.setdefault((hit.path, hit.line), []).append(hit)
    lines = [_place(hits, results.words, in_full) for hits in places.values()] or ["No hits."]
    if results.absent:
        lines.append(f"Words that no passage holds: {shorten(', '.join(results.absent), 300)}")
    if results.left_out:
        lines.append(f"Completed tasks left out: {results.left_out}; --all adds them.")
    return "\n".join(lines)


def _place(hits: list[Hit], words: list[str], in_full: bool) -> str:
    """The text is indented, so that nothing in it can pass for a hit of its own."""
    hit = hits[0]
    last = hit.line + max(each.text.count("\n") for each in hits)
    place = f"{hit.path}:{hit.line}" + (f"-{last}" if last > hit.line else "")
    mark = "[SUPERSEDED]" if hit.superseded else ""
    heading = shorten(hit.heading.rpartition(UNDER)[2], 90)
    bodies = [_without_heading(each.text, heading) for each in hits]
    shown = "\n".join(bodies if in_full else (excerpt(body, words) for body in bodies))
    title = " ".join(filter(None, [place, mark, heading]))
    return "\n  ".join([title, *filter(None, shown.split("\n"))])


def _without_heading(text: str, heading: str) -> str:
    first, _, rest = text.partition("\n")
    return rest.strip("\n") if first.startswith("#") and rest and heading in first else text


LENGTH = 420
_SENTENCE_START = re.compile(r"(?m)^(?=.)|(?<=[.;!?] )|(?<=。)")
_SENTENCE_END = re.compile(r"[.!?](?=\s)|。|(?=\n)|\Z")
_OVERRUN = 160  # to finish a sentence, which is often the one that decides


def excerpt(text: str, query_words: list[str]) -> str:
    """On one line. It starts and ends with a line or sentence, if that loses no match."""
    text = re.sub(r"[ \t]+", " ", text.replace("**", ""))
    if len(text) <= LENGTH:
        return " ".join(text.split())
    roots = sorted({queries.root(word) for word in query_words}, key=len, reverse=True)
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

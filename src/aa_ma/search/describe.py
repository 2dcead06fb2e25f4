"""Findings in words, and as JSON."""

from aa_ma.search import excerpt
from aa_ma.search.finding import Findings, Hit
from aa_ma.search.words import UNDER
from aa_ma.system.text import shorten


def as_json(findings: Findings) -> dict[str, object]:
    return {"hits": [hit._asdict() for hit in findings.hits], "problems": findings.problems}


def as_text(findings: Findings, *, in_full: bool) -> str:
    places: dict[tuple[str, int], list[Hit]] = {}  # the pieces of one long line share theirs
    for hit in findings.hits:
        places.setdefault((hit.path, hit.line), []).append(hit)
    lines = [_place(hits, findings.words, in_full) for hits in places.values()] or ["No hits."]
    if findings.absent:
        lines.append(f"Words that no passage holds: {shorten(', '.join(findings.absent), 300)}")
    if findings.left_out:
        lines.append(f"Completed tasks left out: {findings.left_out}; --all adds them.")
    return "\n".join(lines)


def _place(hits: list[Hit], words: list[str], in_full: bool) -> str:
    """The text is indented, so that nothing in it can pass for a hit of its own."""
    hit = hits[0]
    last = hit.line + max(each.text.count("\n") for each in hits)
    place = f"{hit.path}:{hit.line}" + (f"-{last}" if last > hit.line else "")
    mark = "[SUPERSEDED]" if hit.superseded else ""
    heading = shorten(hit.heading.rpartition(UNDER)[2], 90)
    bodies = [_without_heading(each.text, heading) for each in hits]
    shown = "\n".join(bodies if in_full else (excerpt.of(body, words) for body in bodies))
    title = " ".join(filter(None, [place, mark, heading]))
    return "\n  ".join([title, *filter(None, shown.split("\n"))])


def _without_heading(text: str, heading: str) -> str:
    first, _, rest = text.partition("\n")
    return rest.strip("\n") if first.startswith("#") and rest and heading in first else text

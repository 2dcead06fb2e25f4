"""Findings in words, and as JSON."""

from aa_ma.search import excerpt
from aa_ma.search.finding import Findings, Hit
from aa_ma.system.text import shorten


def as_json(findings: Findings) -> dict[str, object]:
    return {"hits": [hit._asdict() for hit in findings.hits], "problems": findings.problems}


def as_text(findings: Findings, *, in_full: bool) -> str:
    lines = [_hit(hit, findings.words, in_full) for hit in findings.hits] or ["No hits."]
    if findings.absent:
        lines.append(f"Words that no passage holds: {shorten(', '.join(findings.absent), 300)}")
    if findings.left_out:
        lines.append(f"Completed tasks left out: {findings.left_out}; --all adds them.")
    return "\n".join(lines)


def _hit(hit: Hit, words: list[str], in_full: bool) -> str:
    """The text is indented, so that nothing in it can pass for a hit of its own."""
    last = hit.line + hit.text.count("\n")
    place = f"{hit.path}:{hit.line}" + (f"-{last}" if last > hit.line else "")
    mark = "[SUPERSEDED]" if hit.superseded else ""
    heading = shorten(hit.heading.rpartition(" > ")[2], 90)
    first, _, rest = hit.text.partition("\n")
    body = rest.strip("\n") if first.startswith("#") and rest and heading in first else hit.text
    shown = body.split("\n") if in_full else [excerpt.of(body, words)]
    title = " ".join(filter(None, [place, mark, heading]))
    return "\n  ".join([title, *filter(None, shown)])

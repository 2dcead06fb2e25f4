"""Provenance, in words for people."""

import heapq
import re
from collections.abc import Iterator
from typing import NamedTuple

from aa_ma.system import clock
from aa_ma.system.text import shorten
from aa_ma.tasks import provenance
from aa_ma.tasks.provenance import Event
from aa_ma.tasks.task import Task

# These are for the program, or are shown as evidence.
_QUIET_KINDS = ("GATES RECORDED", "CRITERION ")
_QUIET_PARTS = (
    *("Step", "Milestone", "For", "Subject", "Project", "Plan", "Parent", "Commit", "Proof"),
    *("Check", "Checks", "Approval", "Attended", "Command", "Exit", "Output", "Session"),
)
_TONES = {
    "bad": re.compile(r"\b(?:FAILED|BLOCKED|REJECTED|ABANDONED)\b"),
    "good": re.compile(r"\b(?:COMPLETE|PASSED|APPROVED|ARCHIVED)\b"),
}


class Moment(NamedTuple):
    day: str
    time: str
    kind: str  # as provenance has it
    label: str  # the step or milestone that it is about, if it says
    headline: str
    detail: str
    tone: str  # good, bad or plain


def latest(task: Task, limit: int) -> list[Moment]:
    """Newest first, by time and not by line: a merge leaves two branches' lines in two runs."""
    titles = {item.label: item.title for item in task.roadmap.items()}
    return [_moment(event, titles) for _, _, event in heapq.nlargest(limit, _timed(task))]


def _timed(task: Task) -> Iterator[tuple[float, int, Event]]:
    seconds = 0.0  # a time that cannot be read counts as that of the line before
    for event in provenance.read(task.log):
        if time := clock.parse_time(event.time):
            seconds = time.timestamp()
        if not event.kind.startswith(_QUIET_KINDS):
            yield seconds, event.line, event


def _label(event: Event) -> str:
    keyed = (f"{key.lower()} {event.get(key)}" for key in ("Step", "Milestone") if event.get(key))
    return event.get("For") or event.get("Subject") or next(keyed, "")


def _moment(event: Event, titles: dict[str, str]) -> Moment:
    time = clock.parse_time(event.time)
    day, minute = (f"{time:%Y-%m-%d}", f"{time:%H:%M}") if time else (event.time[:10], "")
    tone = next(
        (t for t, words in _TONES.items() if words.search(event.kind.replace("_", " "))), ""
    )
    label, headline, parts = "", event.kind, event.parts
    if event.id:  # our own line, whose shape is known
        label, headline = _label(event), event.kind.capitalize()
        noun, _, rest = headline.lower().partition(" ")
        if label.startswith(f"{noun} "):
            headline = f"{label.capitalize()} {rest}"
        elif label:
            headline = f"{headline} for {label}"
        kept = [part for part in parts if part.partition(": ")[0] not in _QUIET_PARTS]
        parts = [titles.get(label, "") if noun != "check" else "", *kept]
    detail = shorten(" · ".join(filter(None, parts)), 400)
    return Moment(day, minute, event.kind, label, shorten(headline, 200), detail, tone or "plain")

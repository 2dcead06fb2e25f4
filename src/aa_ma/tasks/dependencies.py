"""Reads a Dependencies field as people write it, and finds a circle among dependencies."""

import re
from collections.abc import Iterator, Sequence
from graphlib import CycleError, TopologicalSorter

from aa_ma.tasks.model import Milestone
from aa_ma.tasks.spelling import ID, STEP_WORD

_KEYWORD = rf"(?:milestone|phase|{STEP_WORD})s?"
_NONE = re.compile(rf"\W*(?:none|n/a|nothing|no)\b(?:(?!; ?(?:{_KEYWORD} |m)\d).)*", re.S)
_RANGE_END = rf"(?:{_KEYWORD} )?m?{ID}\s*(?:$|[,;(]|and\b|complete)"
_NOTE = re.compile(
    rf"\([^()]*\)|\s(?:—|[–-]{{1,2}}(?!\s{_RANGE_END}))\s(?:(?![,;] {_KEYWORD} \d).)*", re.S
)
_MENTION = re.compile(
    rf"(?<![\w.-])(?<![a-z]/)(?:({_KEYWORD}|t(?=\d+\.))\s*)?(m)?({ID})"
    rf"(?:\s*(?:[-–—]|\.\.|to|through)\s*(?:{_KEYWORD}\s*)?m?({ID}))?(?![\w%-]|\.\d| of \w)"
)
_JOINER = re.compile(r"(?:[\s,;&+/*`]|and|complete|done)*")
_AFTER_BARE = re.compile(r"\s*(?:$|[,;&+/*`.]|and\b|complete|done)")


class Resolver:
    def __init__(self, milestones: Sequence[Milestone]) -> None:
        steps = (step.id for milestone in milestones for step in milestone.steps)
        self._ids = {"milestone": [m.id for m in milestones], "step": list(steps)}
        self._places = {kind: {v: n for n, v in enumerate(ids)} for kind, ids in self._ids.items()}

    def labels(self, value: str) -> list[str]:
        """Ids that are only named in a note are not dependencies."""
        text = _NOTE.sub(" ", value.lower()).strip()
        none = _NONE.match(text)
        return list(self._mentions(text[none.end() :] if none else text))

    def _mentions(self, text: str) -> Iterator[str]:
        keyword, position = "", 0
        for match in _MENTION.finditer(text):
            in_list = _JOINER.fullmatch(text, position, match.start())
            if match[1] or match[2]:
                keyword = match[1] or (keyword if in_list and keyword != "m" else "") or "m"
            elif not in_list or not (keyword or _AFTER_BARE.match(text, match.end())):
                if "." not in match[3] or match[3] not in self._places["step"]:
                    continue
                keyword = ""  # in prose, but the id of a step: "after 1.2"
            position = match.end()
            kind = self._kind(keyword, match[3])
            yield from (f"{kind} {item}" for item in self._span(kind, match[3], match[4]))

    def _kind(self, keyword: str, item: str) -> str:
        """What the keyword says, unless only the other kind has this id."""
        if keyword.startswith(("m", "phase")):
            is_step = "." in item and item not in self._places["milestone"]
            return "step" if is_step else "milestone"
        if keyword or item in self._places["step"]:
            return "step"
        return "milestone" if item in self._places["milestone"] or "." not in item else "step"

    def _span(self, kind: str, first: str, last: str | None) -> list[str]:
        places = self._places[kind]
        if last is None:
            return [first]
        if last not in places and "." in first and "." not in last:  # 1.1-3
            last = f"{first.rpartition('.')[0]}.{last}"
        if first in places and last in places and places[first] <= places[last]:
            return self._ids[kind][places[first] : places[last] + 1]
        return [first, last]


def find_cycle(milestones: Sequence[Milestone]) -> list[str]:
    """Labels that wait for each other in a ring, each for the next; [] if there is none."""
    graph: dict[str, list[str]] = {}
    for milestone in milestones:
        start = f"the start of {milestone.label}"
        graph[start] = milestone.depends
        graph[milestone.label] = [start, *(step.label for step in milestone.steps)]
        graph |= {step.label: [start, *step.depends] for step in milestone.steps}
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        return [label.removeprefix("the start of ") for label in reversed(error.args[1])]
    return []

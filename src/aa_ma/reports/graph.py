"""Lays a roadmap out as a graph: a box for each milestone, in columns, with its steps as rows.

Lines between boxes run only in the gaps between columns and in lanes above them, so none passes
behind a box.
"""

import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from aa_ma.tasks import model
from aa_ma.tasks.model import Item, Milestone, Roadmap
from aa_ma.tasks.schedule import Schedule

BOX_WIDTH = 236
_HEAD, _ROW, _GAP, _LANE, _MARGIN = 54, 26, 40, 8, 6
_DOT = 24  # from a box's left side to the dots of its steps
_MOST_LANES = 8
_MOST_STEPS = 400  # past this, only milestones are drawn


class Row(NamedTuple):
    item: Item
    x: int
    y: int
    text: str


class Box(NamedTuple):
    milestone: Milestone
    x: int
    y: int
    height: int
    text: str
    rows: list[Row]


class Edge(NamedTuple):
    source: str  # labels
    target: str
    kind: str  # declared, order or inner
    path: str


class Graph(NamedTuple):
    width: int
    height: int
    boxes: list[Box]
    edges: list[Edge]


class _Link(NamedTuple):
    source: str
    target: str
    kind: str


def layout(roadmap: Roadmap) -> Graph:
    with_steps = len(roadmap.steps) <= _MOST_STEPS
    home = {m.label: m.label for m in roadmap.milestones}
    home |= {step.label: m.label for m in roadmap.milestones for step in m.steps}
    links = list(dict.fromkeys(_declared(roadmap, home, with_steps)))
    ordered = _in_order(roadmap)
    ranks, implied = _ranks(ordered, links, home)
    links += implied
    far = [k for k in links if k.kind != "inner" and not _is_near(k, ranks, home)]
    sources = list(dict.fromkeys(link.source for link in far))  # those from one place share a lane
    lanes = {source: _MARGIN + n % _MOST_LANES * _LANE for n, source in enumerate(sources)}
    top = max(lanes.values()) + 2 * _LANE if lanes else _MARGIN
    is_backward = any(ranks[home[k.target]] <= ranks[home[k.source]] for k in far)
    side = _GAP if is_backward else _MARGIN
    boxes = _boxes(ordered, ranks, (side, top), with_steps)
    places = {box.milestone.label: (box.x, box.y + _HEAD // 2) for box in boxes}
    places |= {row.item.label: (box.x, row.y) for box in boxes for row in box.rows}
    edges = [Edge(*k, _path(k, places, lanes.get(k.source, 0))) for k in links]
    width = max((box.x for box in boxes), default=0) + BOX_WIDTH + side
    height = max((box.y + box.height for box in boxes), default=0) + _MARGIN
    return Graph(width, height, boxes, edges)


def _declared(roadmap: Roadmap, home: dict[str, str], with_steps: bool) -> Iterator[_Link]:
    for item in roadmap.items():
        for label in (label for label in item.depends if label in home):
            if home[label] != home[item.label]:
                ends = (label, item.label) if with_steps else (home[label], home[item.label])
                yield _Link(*ends, "declared")
            elif with_steps and home[label] not in (label, item.label) and label != item.label:
                yield _Link(label, item.label, "inner")


def _in_order(roadmap: Roadmap) -> list[Milestone]:
    """The order of work from the start, so that the picture keeps its shape as work goes on."""
    unstarted = [
        m._replace(status=model.PENDING, steps=[s._replace(status=model.PENDING) for s in m.steps])
        for m in roadmap.milestones
    ]
    written = {m.id: m for m in roadmap.milestones}
    return [written[m.id] for m in Schedule(Roadmap(unstarted, []), {}).open]


def _ranks(
    ordered: list[Milestone], links: list[_Link], home: dict[str, str]
) -> tuple[dict[str, int], list[_Link]]:
    """Each milestone's column, and the links that nobody declared: by turn, or by a HARD gate."""
    needs = defaultdict(set)
    for link in links:
        needs[home[link.target]].add(home[link.source])
    ranks: dict[str, int] = {}
    ancestors: dict[str, int] = {}  # a bit for each milestone, its own included
    implied: list[_Link] = []
    previous = gate = ""
    for number, milestone in enumerate(ordered):
        label, bits = milestone.label, 1 << number
        before = [need for need in needs[label] if need in ranks]
        for need in before:
            bits |= ancestors[need]
        for other in ("" if milestone.field("dependencies") else previous, gate):
            if other and ancestors[other] & ~bits:
                implied.append(_Link(other, label, "order"))
                before.append(other)
                bits |= ancestors[other]
        ranks[label] = max((ranks[need] + 1 for need in before), default=0)
        ancestors[label], previous = bits, label
        gate = label if milestone.gate == "HARD" else gate
    return ranks, implied


def _is_near(link: _Link, ranks: dict[str, int], home: dict[str, str]) -> bool:
    return ranks[home[link.target]] == ranks[home[link.source]] + 1


def _boxes(
    ordered: list[Milestone], ranks: dict[str, int], corner: tuple[int, int], with_steps: bool
) -> list[Box]:
    boxes = []
    free: dict[int, int] = defaultdict(lambda: corner[1])
    for milestone in ordered:
        rank = ranks[milestone.label]
        x, y = corner[0] + rank * (BOX_WIDTH + _GAP), free[rank]
        rows = [
            Row(step, x + _DOT, y + _HEAD + 18 + n * _ROW, _fit(step.title, 23 - len(step.id)))
            for n, step in enumerate(milestone.steps if with_steps else ())
        ]
        height = _HEAD + (len(rows) * _ROW + 10 if rows else 0)
        boxes.append(Box(milestone, x, y, height, _fit(milestone.title, 22), rows))
        free[rank] = y + height + 16
    return boxes


def _fit(title: str, room: float) -> str:
    """SVG does not wrap or cut text. `room` is in widths of an ordinary small letter."""
    title = " ".join(title.replace("`", "").replace("**", "").split())
    for position, character in enumerate(title):
        room -= _width(character)
        if room < 0:
            return title[: max(position - 1, 0)].rstrip() + "…"
    return title


def _width(character: str) -> float:
    if character in "mwMW@%—→" or unicodedata.east_asian_width(character) in "WF":
        return 1.7
    if character in " fijlrtI.,:;!'()/-":
        return 0.6
    return 1.2 if character.isupper() else 1


def _path(link: _Link, places: dict[str, tuple[int, int]], lane: int) -> str:
    (left, y1), (x2, y2) = places[link.source], places[link.target]
    if link.kind == "inner":
        x = left + _DOT
        bow = 0 if y2 - y1 == _ROW else min(26, 12 + 3 * abs(y2 - y1) // _ROW)
        return f"M{x} {y1}C{x - bow} {y1} {x - bow} {y2} {x} {y2}"
    x1, x2 = left + BOX_WIDTH, x2 - 7  # the arrowhead covers the rest
    if 0 < x2 - x1 < _GAP:
        middle = (x1 + x2) // 2
        return f"M{x1} {y1}C{middle} {y1} {middle} {y2} {x2} {y2}"
    out, back = x1 + 10, x2 - 12
    return _rounded([(x1, y1), (out, y1), (out, lane), (back, lane), (back, y2), (x2, y2)])


def _rounded(points: list[tuple[int, int]], radius: int = 6) -> str:
    """A path of level and upright stretches, with round corners."""
    path = ""
    for (x1, y1), (x2, y2) in pairwise(points):
        dx, dy = (radius * ((b > a) - (b < a)) for a, b in ((x1, x2), (y1, y2)))
        start = f"Q{x1} {y1} {x1 + dx} {y1 + dy}" if path else f"M{x1} {y1}"
        path += f"{start}L{x2 - dx} {y2 - dy}"
    return f"{path}L{points[-1][0]} {points[-1][1]}"

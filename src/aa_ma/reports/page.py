"""The report: one HTML page, with no script and nothing to fetch."""

import heapq
import re
from pathlib import Path
from typing import NamedTuple

from markupsafe import Markup, escape

from aa_ma.execution import overview
from aa_ma.reports import graph
from aa_ma.reports.card import Card, Progress, by_state, card
from aa_ma.reports.record import Record, record
from aa_ma.system import clock, digests, files, templates
from aa_ma.system.errors import AaMaError
from aa_ma.system.project import Project
from aa_ma.system.text import printable, shorten
from aa_ma.tasks.model import Milestone
from aa_ma.tasks.task import Task

_MOST_ARCHIVED = 20  # shown in full; older ones are only listed
_MOST_MOMENTS = 200
_GENERATOR = b'<meta name="generator" content="aa-ma">'
_INLINE = re.compile(r"`([^`\n]{1,500})`|\*\*([^*`\n]{1,500})\*\*")


class Detail(NamedTuple):
    milestones: list[Milestone]
    graph: graph.Graph
    record: Record


def write(project: Project, tasks: list[Task], path: Path) -> None:
    _require_replaceable(path)
    files.write_atomic(path, render(project, tasks).encode())


def _require_replaceable(path: Path) -> None:
    if path.is_file() and not path.is_symlink():
        with path.open("rb") as file:
            start = file.read(1000)
        if not start or _GENERATOR in start:
            return
    if path.exists() or path.is_symlink():
        raise AaMaError(f"{path} exists, and is not a report", "name another file with --out")


def render(project: Project, tasks: list[Task]) -> str:
    cards = list(map(card, overview.afresh(tasks)))
    cards.sort(key=lambda each: each.profile.started, reverse=True)
    started = {each.profile.name: each.profile.started for each in cards}
    archived = (task for task in tasks if task.archived)
    in_full = heapq.nlargest(_MOST_ARCHIVED, archived, key=lambda task: started[task.name])
    in_full += [task for task in tasks if not task.archived]
    page = templates.render(
        "reports/page.html.j2",
        {"prose": _prose, "shorten": shorten, "anchor": _anchor, "progress": Progress.of},
        project=project.root.name,
        now=clock.now(),
        groups=by_state(cards),
        waits=[(each.profile, wait) for each in cards for wait in each.waits],
        overall=_overall(cards),
        details={(task.name, task.state): _detail(task) for task in overview.afresh(in_full)},
        most_moments=_MOST_MOMENTS,
        box_width=graph.BOX_WIDTH,
    )
    return printable(page)


def _detail(task: Task) -> Detail:
    found = record(task, _MOST_MOMENTS + 1)
    return Detail(task.roadmap.milestones, graph.layout(task.roadmap), found)


def _overall(cards: list[Card]) -> Progress:
    active = [each.progress for each in cards if each.progress and each.profile.state == "active"]
    return Progress(sum(p.done for p in active), sum(p.total for p in active))


def _anchor(name: str) -> str:
    return f"task-{name}" if re.fullmatch(r"[\w.-]+", name, re.A) else digests.of_values(name)


def _prose(text: str) -> Markup:
    """Code spans and bold; all else stays text."""

    def tag(match: re.Match[str]) -> str:
        return f"<code>{match[1]}</code>" if match[1] else f"<b>{match[2]}</b>"

    return Markup(_INLINE.sub(tag, escape(text)))

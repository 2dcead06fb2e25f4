"""The report: one HTML page, with no script and nothing to fetch."""

import heapq
import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from markupsafe import Markup, escape

from aa_ma.reports import graph, run_summary
from aa_ma.reports.card import Card, Progress, by_state, card
from aa_ma.reports.record import Record, record
from aa_ma.reports.task_figures import Spent
from aa_ma.system import clock, digests, files, redact, templates
from aa_ma.system.errors import AaMaError
from aa_ma.system.project import Project
from aa_ma.system.text import printable, shorten
from aa_ma.tasks import events
from aa_ma.tasks.model import Milestone
from aa_ma.tasks.task import Task
from aa_ma.work import run_state, status
from aa_ma.work.run_state import Attempt

_MOST_ARCHIVED = 20  # shown in full; older ones are only listed
_MOST_MOMENTS = 200
_LOG_BYTES, _ALL_LOGS_BYTES = 16_000, 1_000_000
_GENERATOR = b'<meta name="generator" content="aa-ma">'
_INLINE = re.compile(r"`([^`\n]{1,500})`|\*\*([^*`\n]{1,500})\*\*")


class Logged(NamedTuple):
    attempt: Attempt
    headline: str
    path: str
    text: str  # the end of its log
    is_cut: bool


class Detail(NamedTuple):
    milestones: list[Milestone]
    graph: graph.Graph
    record: Record
    spent: dict[str, Spent]  # by label
    attempts: list[Logged]  # of the last run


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
    cards = list(map(card, status.afresh(tasks)))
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
        details={(task.name, task.state): _detail(task) for task in status.afresh(in_full)},
        most_moments=_MOST_MOMENTS,
        box_width=graph.BOX_WIDTH,
    )
    return printable(page)


def _detail(task: Task) -> Detail:
    found = record(task, _MOST_MOMENTS + 1)
    by_label, attempts = defaultdict(list), []
    with suppress(AaMaError):  # the card reports it
        for event in task.events(events.AttemptEnded):
            by_label[event.for_].append(event)
        attempts = run_state.load(task.project, task.name).run.attempts
    spent = {label: Spent.of(ended) for label, ended in by_label.items()}
    size = min(_LOG_BYTES, _ALL_LOGS_BYTES // max(len(attempts), 1))
    logged = [_logged(task, each, size) for each in attempts]
    return Detail(task.roadmap.milestones, graph.layout(task.roadmap), found, spent, logged)


def _logged(task: Task, attempt: Attempt, size: int) -> Logged:
    """Masked again, and before it is cut: a cut could hide a secret from its pattern."""
    path = run_state.folder(task.project, task.name) / "logs" / Path(attempt.log).name
    try:
        with path.open("rb") as file:
            file.seek(max(path.stat().st_size - 2 * size, 0))
            text = redact.mask(file.read(2 * size).decode(errors="replace"))
    except OSError:
        text = "(the log is gone)"
    headline = run_summary.attempt(replace(attempt, outcome=attempt.outcome or "not ended"))
    return Logged(attempt, headline, task.project.relative(path), text[-size:], len(text) > size)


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

"""A period's figures from git and from task logs, beside those of the period before."""

import re
from collections import Counter
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from aa_ma.insights import git_figures, git_log, task_figures
from aa_ma.insights.git_log import Commit, Stamp
from aa_ma.insights.task_figures import Happening, Wait
from aa_ma.system import clock
from aa_ma.system.errors import AaMaError
from aa_ma.system.project import Project
from aa_ma.tasks import find
from aa_ma.tasks.task import Task

WEEK = timedelta(weeks=1)
_UNITS = {"h": timedelta(hours=1), "d": timedelta(days=1), "w": WEEK}
_LONGEST = timedelta(days=3660)
Figures = dict[str, Any]  # as `--json` prints them


class Period(NamedTuple):
    start: datetime  # not part of it
    end: datetime

    def holds(self, time: datetime) -> bool:
        return self.start < time <= self.end


class Record(NamedTuple):
    """All that happened, to be counted period by period."""

    commits: list[Commit]
    happenings: list[Happening]
    waits: list[Wait]

    def within(self, period: Period) -> "Record":
        """A wait that crosses the period's edge is cut there."""
        cut = (
            wait._replace(start=max(wait.start, period.start), end=min(wait.end, period.end))
            for wait in self.waits
        )
        return Record(
            [commit for commit in self.commits if period.holds(commit.stamp.time)],
            [each for each in self.happenings if period.holds(each.time)],
            [wait for wait in cut if wait.start < wait.end],
        )


def window(typed: str) -> timedelta | None:
    """`36h`, `7d` or `2w`, up to ten years."""
    match = re.fullmatch(r"([0-9]{1,5})([hdw])", typed.lower())
    length = int(match[1]) * _UNITS[match[2]] if match else None
    return length if length and length <= _LONGEST else None


def figures(project: Project, length: timedelta | None, task: Task | None) -> Figures:
    """With no `length`: the last week, or the whole life of `task`."""
    now = clock.now()
    caveats = list(filter(None, [git_log.caveat(project)]))
    record = _task_record([task] if task else find.all_tasks(project), now, caveats)
    history = _history(project, task)
    whole_life = task is not None and length is None
    if whole_life:
        times = [stamp.time for stamp in history] + [each.time for each in record.happenings]
        length = now - max(min([now, *times]), now - _LONGEST) + timedelta(seconds=1)
    period = Period(now - (length or WEEK), now)
    before = Period(period.start - (length or WEEK), period.start)
    recent = [stamp for stamp in history if before.start < stamp.time]
    record.commits.extend(git_log.details(project, recent))
    current = record.within(period)
    return {
        "since": period.start.astimezone().isoformat(timespec="minutes"),
        "until": period.end.isoformat(timespec="minutes"),
        "task": task and task.name,
        "totals": _totals(current),
        "previous": None if whole_life else _totals(record.within(before)),
        **git_figures.patterns(current.commits)._asdict(),
        "streak_days": git_figures.streak(history, now.date()),
        "authors": _authors(current.commits, history, now),
        **_trouble(current),
        "weeks": _weeks(record, period),
        "caveats": caveats,
    }


def _task_record(tasks: list[Task], now: datetime, caveats: list[str]) -> Record:
    record = Record([], [], [])
    for task in (task.reload() for task in tasks):  # or each would keep what it read
        try:
            log = task_figures.dated_events(task)
            record.happenings.extend(task_figures.happenings(task, log))
            record.waits.extend(task_figures.waits(task, log, now))
        except AaMaError as error:
            caveats.append(f"{task.name} is not counted: {error.cause}")
    return record


def _history(project: Project, task: Task | None) -> list[Stamp]:
    if task is None:
        return git_log.stamps(project)
    signed = git_log.stamps(project, "--fixed-strings", f"--grep=] {task.name}")
    return [c.stamp for c in git_log.details(project, signed) if task.name in c.tasks]


def _minutes(wait: Wait) -> float:
    return (wait.end - wait.start).total_seconds() / 60


def _totals(record: Record) -> dict[str, int]:
    every = Counter(each.what for each in record.happenings)
    once = Counter(what for what, *_ in {each[1:] for each in record.happenings})
    return {
        **git_figures.totals(record.commits)._asdict(),
        "steps_finished": once["finished"],
        "milestones_closed": once["closed"],
        "failed_attempts": every["failed"],
        **{what: every[what] for what in ("blocked", "skipped", "reopened", "rejected")},
        "gate_wait_minutes": round(sum(map(_minutes, record.waits))),
    }


def _authors(commits: list[Commit], history: list[Stamp], now: datetime) -> list[Figures]:
    rows = []
    for name, own in git_figures.by_author(commits).items():
        totals = git_figures.totals(own)._asdict()
        row = {key: totals[key] for key in ("commits", "added", "removed", "test_percent")}
        streak = git_figures.streak((s for s in history if s.author == name), now.date())
        folder = git_figures.patterns(own).focus_folder
        rows.append({"name": name, **row, "focus_folder": folder, "streak_days": streak})
    return rows


def _trouble(record: Record) -> Figures:
    failures = Counter(f"{e.task} {e.item}" for e in record.happenings if e.what == "failed")
    waits = [
        {
            "gate": f"{wait.task} milestone {wait.milestone}",
            "minutes": round(_minutes(wait)),
            "still_waiting": wait.still_waiting,
        }
        for wait in sorted(record.waits, key=_minutes, reverse=True)[:5]
        if _minutes(wait) >= 1
    ]
    return {"most_failed": dict(failures.most_common(5)), "longest_waits": waits}


def _weeks(record: Record, period: Period) -> list[Figures]:
    """Oldest first, counted back from now. Only for two weeks or more."""
    count = -((period.start - period.end) // WEEK) if period.end - period.start >= 2 * WEEK else 0
    ends = (period.end - number * WEEK for number in reversed(range(count)))
    weeks = (Period(max(end - WEEK, period.start), end) for end in ends)
    return [
        {"since": week.start.astimezone().date().isoformat(), **_totals(record.within(week))}
        for week in weeks
    ]

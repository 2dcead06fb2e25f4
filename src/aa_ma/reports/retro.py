"""`aa-ma retro`: a period's figures from git and task logs, beside those of the period before."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from aa_ma.reports import git_figures, task_figures
from aa_ma.reports.git_figures import Commit, Stamp
from aa_ma.reports.task_figures import Happening, Session, Spent, Wait
from aa_ma.system import clock
from aa_ma.system.errors import AaMaError
from aa_ma.system.project import Project
from aa_ma.system.text import shorten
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
    sessions: list[Session]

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
            [each for each in self.sessions if period.holds(each.time)],
        )


def window(typed: str) -> timedelta | None:
    """`36h`, `7d` or `2w`, up to ten years."""
    match = re.fullmatch(r"([0-9]{1,5})([hdw])", typed.lower())
    length = int(match[1]) * _UNITS[match[2]] if match else None
    return length if length and length <= _LONGEST else None


def figures(project: Project, length: timedelta | None, task: Task | None) -> Figures:
    """With no `length`: the last week, or the whole life of `task`."""
    now = clock.now()
    caveats = list(filter(None, [git_figures.caveat(project)]))
    record = _task_record([task] if task else find.all_tasks(project), now, caveats)
    history = _history(project, task)
    whole_life = task is not None and length is None
    if whole_life:
        times = [stamp.time for stamp in history] + [each.time for each in record.happenings]
        length = now - max(min([now, *times]), now - _LONGEST) + timedelta(seconds=1)
    period = Period(now - (length or WEEK), now)
    before = Period(period.start - (length or WEEK), period.start)
    recent = [stamp for stamp in history if before.start < stamp.time]
    record.commits.extend(git_figures.details(project, recent))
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
    record = Record([], [], [], [])
    for task in (task.reload() for task in tasks):  # or each would keep what it read
        try:
            log = task_figures.dated_events(task)
            record.happenings.extend(task_figures.happenings(task, log))
            record.waits.extend(task_figures.waits(task, log, now))
            record.sessions.extend(task_figures.sessions(task, log))
        except AaMaError as error:
            caveats.append(f"{task.name} is not counted: {error.cause}")
    return record


def _history(project: Project, task: Task | None) -> list[Stamp]:
    if task is None:
        return git_figures.stamps(project)
    signed = git_figures.stamps(project, "--fixed-strings", f"--grep=] {task.name}")
    return [c.stamp for c in git_figures.details(project, signed) if task.name in c.tasks]


def _minutes(wait: Wait) -> float:
    return (wait.end - wait.start).total_seconds() / 60


def _totals(record: Record) -> dict[str, float]:
    spent = Spent.of(each.event for each in record.sessions)
    every = Counter(each.what for each in record.happenings)
    once = Counter(what for what, *_ in {each[1:] for each in record.happenings})
    return {
        **git_figures.totals(record.commits)._asdict(),
        "steps_finished": once["finished"],
        "milestones_closed": once["closed"],
        "failed_attempts": every["failed"],
        **{what: every[what] for what in ("blocked", "skipped", "reopened", "rejected")},
        "gate_wait_minutes": round(sum(map(_minutes, record.waits))),
        "agent_attempts": spent.attempts,
        "agent_seconds": round(spent.seconds),
        "tokens": spent.tokens,
        "cost_usd": round(spent.cost, 4),
        "unpriced_attempts": spent.unpriced,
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
    costs: dict[str, float] = defaultdict(float)
    for each in record.sessions:
        costs[f"{each.task} {each.event.for_}"] += Spent.of([each.event]).cost
    dearest = sorted(filter(costs.get, costs), key=costs.__getitem__, reverse=True)[:5]
    return {
        "most_failed": dict(failures.most_common(5)),
        "longest_waits": waits,
        "most_costly": {name: round(costs[name], 4) for name in dearest},
    }


def _weeks(record: Record, period: Period) -> list[Figures]:
    """Oldest first, counted back from now. Only for two weeks or more."""
    count = -((period.start - period.end) // WEEK) if period.end - period.start >= 2 * WEEK else 0
    ends = (period.end - number * WEEK for number in reversed(range(count)))
    weeks = (Period(max(end - WEEK, period.start), end) for end in ends)
    return [
        {"since": week.start.astimezone().date().isoformat(), **_totals(record.within(week))}
        for week in weeks
    ]


_LABELS = {
    "added": "lines added",
    "removed": "lines removed",
    "net": "net lines",
    "test_percent": "test lines",
    "fix_percent": "fix commits",
    "ai_coauthored": "AI co-authored",
    "session_minutes": "session time",
    "gate_wait_minutes": "waiting at gates",
    "rejected": "gate rejections",
    "agent_seconds": "agent time",
    "cost_usd": "cost",
    "unpriced_attempts": "of unknown cost",
}
_ALWAYS = ("commits", "steps_finished", "failed_attempts", "gate_wait_minutes")
_WEEKLY = ("commits", "added", "removed", "test_percent", "fix_percent", "steps_finished")
_MOST_ROWS = 12


def as_text(figures: Figures) -> str:
    since, until = (figures[key][:16].replace("T", " ") for key in ("since", "until"))
    of_task = f" of {figures['task']}" if figures["task"] else ""
    lines = [f"Retro{of_task}: {since} to {until}, local time", *_table(figures)]
    lines += _habits(figures) if figures["totals"]["commits"] else []
    lines += _listed("Most failed attempts", _counts(figures["most_failed"]))
    costly = (f"{shorten(name, 120)} ${cost:.2f}" for name, cost in figures["most_costly"].items())
    lines += _listed("Most costly", costly)
    lines += _listed("Longest waits", map(_wait, figures["longest_waits"]))
    lines += [
        f"Week from {week['since']}: {_values(week, _WEEKLY)}"
        for week in [w for w in figures["weeks"] if any(map(w.get, _WEEKLY))][-_MOST_ROWS:]
    ]
    return "\n".join([*lines, *figures["caveats"]])


def _label(key: str) -> str:
    return _LABELS.get(key, key.replace("_", " "))


def _value(key: str, number: int, sign: str = "") -> str:
    lead = "-" if number < 0 else sign
    if key == "cost_usd":
        return f"{lead}${abs(number):.2f}"
    if key.endswith("seconds"):
        is_short = abs(number) < 120
        return f"{lead}{abs(number)}s" if is_short else _value("minutes", round(number / 60), sign)
    if key.endswith("minutes"):
        hours, minutes = divmod(abs(number), 60)
        return lead + (f"{hours}h{minutes:02}" if hours else f"{minutes}m")
    if key == "tokens" and abs(number) >= 1_000_000:
        return f"{lead}{abs(number) / 1_000_000:.1f}M"
    return f"{number:{sign}}" + ("%" if key.endswith("percent") and not sign else "")


def _values(row: Figures, keys: Iterable[str]) -> str:
    return ", ".join(f"{_label(key)} {_value(key, row[key])}" for key in keys)


def _table(figures: Figures) -> list[str]:
    previous = figures["previous"]
    rows = [["", "now", "before", "change"]] if previous else []
    for key, number in figures["totals"].items():
        if number or key in _ALWAYS or (previous and previous[key]):
            rows.append([_label(key), *_cells(key, figures["totals"], previous)])
    return [f"{label:<17}" + "".join(f" {cell:>7}" for cell in cells) for label, *cells in rows]


def _cells(key: str, now: Figures, before: Figures | None) -> list[str]:
    """A period with no commits has no shares, so there is no change in them either."""
    periods = [now, before] if before else [now]
    cells = [
        "-" if key.endswith("percent") and not period["commits"] else _value(key, period[key])
        for period in periods
    ]
    if before:
        cells.append("-" if "-" in cells else _value(key, now[key] - before[key], "+"))
    return cells


def _counts(counts: Mapping[str, int]) -> list[str]:
    return [f"{shorten(name, 120)} {count}" for name, count in counts.items() if count]


def _listed(title: str, parts: Iterable[str]) -> list[str]:
    joined = ", ".join(parts)
    return [f"{title}: {joined}"] if joined else []


def _wait(wait: Figures) -> str:
    still = " (still waiting)" if wait["still_waiting"] else ""
    return f"{wait['gate']} {_value('minutes', wait['minutes'])}{still}"


def _habits(figures: Figures) -> list[str]:
    hotspots = (
        f"{shorten(path, 120)} {count}" + " (churn)" * (count >= git_figures.CHURN)
        for path, count in figures["hotspots"].items()
    )
    hours = {f"{hour:02}h": count for hour, count in enumerate(figures["hours"])}
    lines = _listed("Commits by hour", _counts(hours))
    lines += _listed("Sessions", _counts(figures["sessions"]))
    lines += _listed("Commit types", _counts(figures["types"]))
    if figures["totals"]["fix_percent"] > git_figures.MANY_FIXES:
        lines.append("More than half of the commits are fixes.")
    lines += _listed("Pull request sizes", _counts(figures["pull_sizes"]))
    lines += _listed("Hotspots", hotspots)
    if figures["focus_folder"]:
        share, folder = figures["focus_percent"], figures["focus_folder"]
        lines.append(f"Focus: {share}% of the commits that change code touch {folder}")
    lines.append(f"Streak: {figures['streak_days']}d")
    for author in figures["authors"][:_MOST_ROWS]:
        area = f", mostly {author['focus_folder']}" if author["focus_folder"] else ""
        counts = _values(author, _WEEKLY[:4])
        lines.append(f"By {author['name']}: {counts}{area}, streak {author['streak_days']}d")
    return lines

"""A retro's figures in words. Lines with nothing to say are left out."""

from collections.abc import Iterable, Mapping

from aa_ma.insights import git_figures
from aa_ma.insights.retro import Figures
from aa_ma.system.text import shorten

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
    lines += _listed("Longest waits", map(_wait, figures["longest_waits"]))
    lines += [
        f"Week from {week['since']}: {_values(week, _WEEKLY)}"
        for week in [w for w in figures["weeks"] if any(map(w.get, _WEEKLY))][-_MOST_ROWS:]
    ]
    return "\n".join([*lines, *figures["caveats"]])


def _label(key: str) -> str:
    return _LABELS.get(key, key.replace("_", " "))


def _value(key: str, number: int, sign: str = "") -> str:
    if key.endswith("minutes"):
        hours, minutes = divmod(abs(number), 60)
        return ("-" if number < 0 else sign) + (f"{hours}h{minutes:02}" if hours else f"{minutes}m")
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

"""A task's row in the project index. It is computed from the task's files, never kept."""

import re
from typing import NamedTuple

from aa_ma.system.errors import AaMaError
from aa_ma.system.text import shorten
from aa_ma.tasks import escape, provenance
from aa_ma.tasks.task import Task

_HEADER_CHARACTERS = 8000
_FIELD = r"(?m)^(?:[-*>] +)?(?:\*\*)?([A-Za-z ]{2,20})(?:\*\*)?:(?:\*\*)? +(\S.*(?:\n[a-z(`].*)*)"
_DATE = r"\d{4}-\d\d-\d\d"


class Profile(NamedTuple):
    """What a task does not say is ""."""

    name: str
    state: str
    owner: str
    branch: str
    started: str  # YYYY-MM-DD
    summary: str  # one line of plain text


def profile(task: Task) -> Profile:
    """Never refuses: one unreadable task must not hide the others."""
    try:
        log = task.log
    except AaMaError:
        log = b""
    start = next(provenance.read(log, "TASK INITIALIZED"), None)
    header = plan_header(task)
    owner = (start and start.get("Owner")) or header.get("owner") or header.get("author", "")
    branch = (start and start.get("Branch")) or header.get("branch", "").partition(" ")[0]
    first = start or next(provenance.read(log), None)
    times = (start.time if start else "", header.get("created", ""), first.time if first else "")
    started = re.search(_DATE, " ".join(times))
    summary = next(filter(None, map(header.get, ("objective", "goal", "task", "title"))), "")
    return Profile(
        task.name,
        task.state,
        shorten(owner, 100),
        shorten(branch.strip("`"), 200),
        started[0] if started else "",
        shorten(summary, 300),
    )


def plan_header(task: Task) -> dict[str, str]:
    """The `**Key:** value` lines above the plan's first section, by lower-case key, and `title`."""
    top = _plan(task)[:_HEADER_CHARACTERS].partition("\n## ")[0]
    top = re.sub(r"(?s)<!--.*?-->", "", top)
    pairs = [("title", title) for title in re.findall(r"(?m)^# +(.+)", top)]
    pairs += re.findall(_FIELD, top)
    return {key.lower(): escape.plain(value).strip() for key, value in reversed(pairs)}


def _plan(task: Task) -> str:
    try:
        return task.text("plan")
    except AaMaError:
        return ""

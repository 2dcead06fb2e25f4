"""A task's owner, branch, start and summary, computed from its files."""

import re
from typing import NamedTuple

from aa_ma.system import git
from aa_ma.system.config import Section
from aa_ma.system.errors import AaMaError
from aa_ma.system.project import Project
from aa_ma.system.text import shorten
from aa_ma.tasks import escape, events, provenance
from aa_ma.tasks.task import Task


class TeamSettings(NamedTuple):
    owner: str = ""  # your name on the tasks that you make; default: git's user.name


TEAM = Section("team", TeamSettings, personal=("owner",))


def user_name(project: Project) -> str:
    return TEAM.load(project).owner or git.identity(project.root)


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
    found = provenance.read(log, events.TaskInitialized.kind)
    start = next((event for event in found if isinstance(event, events.TaskInitialized)), None)
    header = plan_header(task)
    owner = (start and start.owner) or header.get("owner") or header.get("author", "")
    branch = (start and start.branch) or header.get("branch", "").partition(" ")[0]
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


def header_text(task: Task) -> str:
    """What stands above the plan's first section, without comments."""
    top = _plan(task)[:_HEADER_CHARACTERS].partition("\n## ")[0]
    top = re.sub(r"(?s)<!--.*?-->", "", top)
    return re.sub(r"(?m)^\*\*.+(?:\n.+)*", _unwrapped, top)


def plan_header(task: Task) -> dict[str, str]:
    """The header's `**Key:** value` lines, by lower-case key, and `title`."""
    top = header_text(task)
    pairs = [("title", title) for title in re.findall(r"(?m)^# +(.+)", top)]
    pairs += re.findall(_FIELD, top)
    return {key.lower(): escape.plain(value).strip() for key, value in reversed(pairs)}


def _unwrapped(paragraph: re.Match[str]) -> str:
    """A formatter that wraps prose runs the header's lines together: give each field its own."""
    key, text = r"\*\*[A-Z][A-Za-z\s]{1,19}:\*\*", paragraph[0]
    is_run_together = re.search(rf"\S {key}|:\*\*\n(?![-*+] )", text)
    is_one_sentence = re.fullmatch(r"\*\*(?:Objective|Goal):\*\* .+(?:\n\w[^:\n]*)+", text)
    if not (is_run_together or is_one_sentence):
        return text
    return re.sub(rf" (?={key})", "\n", " ".join(text.split()))


def _plan(task: Task) -> str:
    try:
        return task.text("plan")
    except AaMaError:
        return ""

"""Where tasks stand, in words and as JSON."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from aa_ma.planning import holds
from aa_ma.proof import approvals
from aa_ma.system import session
from aa_ma.system.errors import AaMaError
from aa_ma.system.project import Project
from aa_ma.system.text import shorten
from aa_ma.tasks import escape, find
from aa_ma.tasks.model import Milestone, Problem
from aa_ma.tasks.profile import Profile, profile
from aa_ma.tasks.task import FIVE, Task

NO_TASKS = "No tasks. Make one with /aa-ma-plan, or `aa-ma new NAME --from DRAFT.md`."


class Selection(NamedTuple):
    """Which tasks a view shows."""

    name: str | None = None
    archived: bool = False
    mine: bool = False

    def tasks(self, project: Project) -> list[Task]:
        """Unread. A task keeps what it reads, so go through a long list with `afresh`."""
        tasks = find.all_tasks(project) if self.archived else find.open_tasks(project)
        tasks += find.global_tasks(project)
        if self.name:
            named = [task for task in tasks if task.name == self.name]
            tasks = named[:1] or [find.select(project, self.name)]
        if self.mine:
            user = _user(project)
            tasks = [task for task in tasks if _owns(user, profile(task.reload()).owner)]
        return tasks

    def if_empty(self, project: Project) -> str:
        if self.mine:
            return f"No tasks are owned by {_user(project)}."
        archived = len(find.all_tasks(project))
        return f"No open tasks; {archived} archived (`--all`)." if archived else NO_TASKS


def afresh(tasks: Iterable[Task]) -> Iterator[Task]:
    return (task.reload() for task in tasks)


def _user(project: Project) -> str:
    from aa_ma.tasks import profile

    return shorten(profile.user_name(project), 100)


def _owns(user: str, owner: str) -> bool:
    """Plans written by hand have owners such as `Ana + AI` and `Ana (via Claude Code)`."""
    named = rf"(?:^|[+,&/;]|\sand\s)\s*@?{re.escape(user)}\s*(?:$|[+,&/;(<]|\sand\s)"
    return re.search(named, owner, re.I) is not None


def problems(task: Task) -> list[Problem]:
    found = list(task.roadmap.problems)
    for kind in (kind for kind in FIVE if kind != "tasks" and not task.path(kind).exists()):
        message = f"{task.file(kind)} is missing; restore it from git"
        found.append(Problem(task.file(kind), 0, message, fatal=False))
    if not task.archived:
        try:
            _ = task.checks
        except AaMaError as error:
            found.append(task.problem("tests", error))
    return found


def _waiting(task: Task) -> list[str]:
    return [
        f"Waits for the user's {session.approval(each.label.split()[1])}: "
        f"{shorten(each.title, 240)}"
        for each in proposals(task, approved=False)
    ] + [
        f"Approved, not yet applied (repeat its `aa-ma amend`): {shorten(each.title, 240)}"
        for each in proposals(task, approved=True)
    ]


def proposals(task: Task, *, approved: bool) -> list[approvals.Subject]:
    """Amendments that are not yet applied. One that the user rejected waits for nobody."""
    try:
        return [
            each
            for each in holds.proposals(task).values()
            if isinstance(approvals.judge(task, each), str) != approved
            and not approvals.open_rejections(task, each)
        ]
    except AaMaError:  # `problems` reports it
        return []


def doubts(task: Task) -> list[str]:
    """Where the plan is not what it seems: a stale verdict, and amendments that wait."""
    return [*filter(None, [holds.notice(task)]), *_waiting(task)]


def as_json(task: Task) -> dict[str, object]:
    def milestone(m: Milestone) -> dict[str, object]:
        keys = ("id", "title", "status", "mode")
        steps = [{key: getattr(step, key) for key in keys} for step in m.steps]
        return {"id": m.id, "title": m.title, "status": m.status, "gate": m.gate, "steps": steps}

    return {
        **profile(task)._asdict(),
        "problems": list(map(str, problems(task))),
        "milestones": list(map(milestone, task.roadmap.milestones)),
    }


def progress(task: Task) -> str:
    if not task.roadmap.milestones:
        return "unreadable"
    steps = task.roadmap.steps
    return f"{sum(step.finished for step in steps)}/{len(steps)} steps"


def as_text(task: Task, *, in_full: bool) -> str:
    """One line; in full, also the milestones, with the steps of those that are unfinished."""
    owner = profile(task).owner
    lines = [f"{task.name} ({task.state}): {progress(task)}{f', owner {owner}' if owner else ''}"]
    lines += [f"  ! {problem}" for problem in problems(task)[:10]]
    if not task.archived:
        lines += [f"  {line}" for line in (doubts(task) if in_full else _waiting(task))]
    for milestone in task.roadmap.milestones if in_full else ():
        title = shorten(milestone.title, 80)
        lines.append(f"  Milestone {milestone.id} {milestone.status} {milestone.gate}: {title}")
        for step in () if milestone.finished else milestone.steps:
            lines.append(f"    {step.id} {step.status} {step.mode}: {shorten(step.title, 80)}")
    return "\n".join(lines)


def as_index(tasks: Iterable[Task]) -> str:
    """The project index, as a Markdown table."""
    rows = [["Task", *map(str.capitalize, Profile._fields[1:])], ["---"] * len(Profile._fields)]
    rows += [[escape.inline(cell).replace("|", r"\|") for cell in profile(t)] for t in tasks]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)

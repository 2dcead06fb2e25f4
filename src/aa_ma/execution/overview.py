"""Where tasks stand, in words and as JSON."""

from aa_ma.system.errors import AaMaError
from aa_ma.system.text import shorten
from aa_ma.tasks.model import Milestone, Problem
from aa_ma.tasks.task import FIVE, Task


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


def as_json(task: Task) -> dict[str, object]:
    def milestone(m: Milestone) -> dict[str, object]:
        keys = ("id", "title", "status", "mode")
        steps = [{key: getattr(step, key) for key in keys} for step in m.steps]
        return {"id": m.id, "title": m.title, "status": m.status, "gate": m.gate, "steps": steps}

    return {
        "name": task.name,
        "state": task.state,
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
    lines = [f"{task.name} ({task.state}): {progress(task)}"]
    lines += [f"  ! {problem}" for problem in problems(task)[:10]]
    for milestone in task.roadmap.milestones if in_full else ():
        title = shorten(milestone.title, 80)
        lines.append(f"  Milestone {milestone.id} {milestone.status} {milestone.gate}: {title}")
        for step in () if milestone.finished else milestone.steps:
            lines.append(f"    {step.id} {step.status} {step.mode}: {shorten(step.title, 80)}")
    return "\n".join(lines)

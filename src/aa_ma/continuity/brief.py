"""The brief: all that a session needs to carry on, in a few kilobytes."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import NamedTuple

from aa_ma.continuity import layout
from aa_ma.continuity.layout import Item, Part, bullets
from aa_ma.continuity.sessions import Inheritance
from aa_ma.system import cache
from aa_ma.system.config import Section
from aa_ma.system.errors import AaMaError
from aa_ma.system.project import Project
from aa_ma.system.text import shorten
from aa_ma.tasks import find
from aa_ma.tasks.task import Task

_LISTED = 15
_WAITING = {
    "ask": "their answer, before any work on this step",
    "approve": "their approval of this HARD gate; all that follows it is on hold",
    "review": "their review of the plan",
}


class BriefSettings(NamedTuple):
    size: int = 4000  # the most characters that a brief may have


BRIEF = Section("brief", BriefSettings, limits={"size": (2000, 9000)})


def for_session(
    project: Project, session_id: str, inherited: Inheritance, task: Task | None = None
) -> str:
    """Without `task`: the session's, else the only active one, else a list. "" if none is due."""
    brief = _Brief(project)
    with brief.attempt():
        bound = task or find.bound_task(project, session_id)
        if bound and (task or bound.state == "active"):
            brief.add_task(bound, session_id)
        else:
            brief.add_unbound(session_id, bound)
    if inherited.uncommitted:
        brief.add_uncommitted()
    if inherited.handoff:
        from aa_ma.continuity import handoff_text

        width = brief.size // (16 if brief.parts else 4)
        brief.parts.append(handoff_text.part(inherited.handoff, session_id, width))
    brief.add_notes()
    return brief.render()


def for_step(task: Task, typed: str) -> str:
    """For a subagent: nothing about other steps, and nothing from any session."""
    from aa_ma.continuity.task_parts import TaskParts
    from aa_ma.execution import upcoming

    step, brief = find.step(task, typed), _Brief(task.project)
    milestone = find.milestone(task, step.milestone)
    title = shorten(step.title, 200)
    brief.head.append(f"Task {task.name}, {step.label} ({step.mode}, {step.status}): {title}")
    brief.head.append(f"Part of {shorten(milestone.heading, 120)}")
    if task.state != "active":
        brief.notices.append(f"The task is {task.state}.")
    elif not step.finished:
        with brief.attempt():
            upcoming.require_turn(task, step)
        if step.mode == "HITL" and not upcoming.answer_given(task, step):
            brief.head.append(f"Waiting for the user: {_WAITING['ask']}.")
    parts = TaskParts(task, upcoming.Action("run", task, milestone, step))
    for make in (parts.criteria, parts.setbacks, parts.facts, parts.decisions):
        with brief.attempt():
            brief.parts.append(make())
    brief.add_notes()
    return brief.render()


def _list_line(task: Task) -> str:
    """Cached apart from the roadmap, which is a hundred times its size."""

    def position() -> str:
        milestones, steps = task.written_roadmap.milestones, task.written_roadmap.steps
        if any(problem.fatal for problem in task.written_roadmap.problems):
            return "its roadmap has problems"
        at = next((f"; at {shorten(m.heading, 60)}" for m in milestones if not m.finished), "")
        return f"{sum(step.finished for step in steps)}/{len(steps)} steps{at}"

    try:
        said = cache.cached(task.project, f"position:{task.name}", task.data("tasks"), position)
    except AaMaError:
        said = "its roadmap cannot be read"
    return f"{task.name}: {said}"


class _Brief:
    def __init__(self, project: Project) -> None:
        self.project = project
        self.head: list[str] = []
        self.notices: list[str] = []
        self.parts: list[Part] = []
        self.size = BriefSettings().size
        with self.attempt():
            self.size = BRIEF.load(project).size

    @contextmanager
    def attempt(self) -> Iterator[None]:
        """A part that cannot be read becomes a notice, and the others still go in."""
        try:
            yield
        except (AaMaError, OSError) as error:
            self.notices.append(f"Problem: {shorten(str(error), 300)}")

    def add_task(self, task: Task, session_id: str) -> None:
        from aa_ma.continuity import freshness
        from aa_ma.continuity.task_parts import TaskParts
        from aa_ma.execution import describe, upcoming

        action = upcoming.next_action(task, session_id=session_id)
        self.head.append(f"Next → {describe.headline(action)}")
        if action.kind in _WAITING:
            self.head.append(f"Waiting for the user: {_WAITING[action.kind]}.")
        if how := describe.how(action):
            self.notices.insert(0, f"How it moves on: {how}")
        with self.attempt():
            self.notices += freshness.warnings(task) if task.state == "active" else []
        for make in TaskParts(task, action).in_order():
            with self.attempt():
                self.parts.append(make())

    def add_unbound(self, session_id: str, shelved: Task | None) -> None:
        tasks = find.open_tasks(self.project)
        active = list(islice((task for task in tasks if task.state == "active"), _LISTED))
        if len(active) == 1:
            self.add_task(active[0], session_id)
        elif active:
            self.head.append(
                "Several tasks are active, and this session is bound to none. "
                "`aa-ma brief --task NAME` binds it to one and gives its state."
            )
            lines, others = bullets(list(map(_list_line, active))), len(tasks) - len(active)
            self.parts.append(Part("", lines, "open tasks", "aa-ma status", 0.6, others))
        elif paused := [task.name for task in tasks if task.state == "paused"]:
            self.head.append(f"No task is active. Paused: {shorten(', '.join(paused), 200)}")
        if shelved and active:
            self.notices.append(f"This session's earlier task, {shelved.name}, is {shelved.state}.")

    def add_uncommitted(self) -> None:
        from aa_ma.continuity import worktree

        if paths := worktree.uncommitted_task_files(self.project):
            names = shorten(", ".join(path.rpartition("/")[2] for path in paths), 200)
            self.notices.append(f"Uncommitted task files, left by the last session: {names}")

    def add_notes(self) -> None:
        from aa_ma.memory import brief as memory

        with self.attempt():
            lines = bullets([item.removeprefix("- ") for item in memory.items(self.project)])
            self.parts.append(Part("## Notes", lines, "notes", "aa-ma note list", 0.12))

    def render(self) -> str:
        if not (self.head or self.notices or any(part.items for part in self.parts)):
            return ""
        items = [Item(line) for line in dict.fromkeys(self.notices)]
        notices = Part("", items, "notices", "aa-ma doctor", 0.5, urgent=True)
        first = 1 if self.head else 0  # the criteria stay right under the next action
        parts = [*self.parts[:first], notices, *self.parts[first:]]
        return layout.render(self.head, parts, self.size)

"""The brief: all that a session needs to carry on, in a few kilobytes.

What only a task's brief needs is imported late: most sessions are in projects with no task.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from aa_ma.briefing import freshness, handoffs, layout, sessions
from aa_ma.briefing.layout import Item, Part, bullets
from aa_ma.briefing.sessions import Inheritance
from aa_ma.system import cache
from aa_ma.system.config import Section
from aa_ma.system.errors import AaMaError
from aa_ma.system.project import Project
from aa_ma.system.text import shorten
from aa_ma.tasks import find
from aa_ma.tasks.task import Task

if TYPE_CHECKING:
    from aa_ma.work.next_action import Action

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
    """Without `task`: the session's, else the only active one, else a list. "" if all is empty."""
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
        brief.add_handoff(inherited.handoff, session_id)
    brief.add_notes()
    return brief.render()


def for_step(task: Task, typed: str) -> str:
    """For a subagent: nothing about other open steps, and nothing from any session."""
    from aa_ma.briefing.task_parts import TaskParts
    from aa_ma.work import next_action, readiness

    step, brief = find.step(task, typed), _Brief(task.project)
    milestone = find.milestone(task, step.milestone)
    title = shorten(step.title, 200)
    brief.head.append(f"Task {task.name}, {step.label} ({step.mode}, {step.status}): {title}")
    brief.head.append(f"Part of {shorten(milestone.heading, 120)}")
    if task.state != "active":
        brief.notices.append(f"The task is {task.state}.")
    elif not step.finished:
        with brief.attempt():
            readiness.require_turn(task, step)
        if step.mode == "HITL" and not readiness.answer_given(task, step):
            brief.head.append(f"Waiting for the user: {_WAITING['ask']}.")
    brief.action = next_action.Action("run", task, milestone, step)
    brief.add_doubts(task)
    for make in TaskParts(task, brief.action).for_one_step():
        with brief.attempt():
            brief.parts.append(make())
    brief.add_notes(remind=False)
    return brief.render()


def _list_line(task: Task) -> str:
    """Cached separately from the roadmap, which is a hundred times its size."""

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
        self.action: Action | None = None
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
        from aa_ma.briefing.task_parts import TaskParts
        from aa_ma.work import next_action

        self.action = action = next_action.of(task, session_id=session_id)
        self.head.append(f"Next → {next_action.headline(action)}")
        if action.kind in _WAITING:
            self.head.append(f"Waiting for the user: {_WAITING[action.kind]}.")
        if how := next_action.how(action):
            self.notices.insert(0, f"Then: {how}")
        self.add_doubts(task)
        with self.attempt():
            self.notices += freshness.warnings(task) if task.state == "active" else []
        for make in TaskParts(task, action).in_order():
            with self.attempt():
                self.parts.append(make())

    def add_doubts(self, task: Task) -> None:
        from aa_ma.work import status

        with self.attempt():
            self.notices += status.doubts(task) if task.state == "active" else []

    def add_handoff(self, handoff: handoffs.Handoff, session_id: str) -> None:
        since, width = "", self.size // (16 if self.parts else 4)
        if self.action and (task := self.action.task):
            with self.attempt():
                since = freshness.recorded_since(task, handoff.spoken or handoff.updated)
        if since:
            handoff = sessions.overtaken(self.project, handoff, session_id)
        self.parts.append(handoffs.brief_part(handoff, session_id, width, since))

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
        if paths := sessions.uncommitted_task_files(self.project):
            names = shorten(", ".join(path.rpartition("/")[2] for path in paths), 200)
            self.notices.append(f"Uncommitted task files, left by the last session: {names}")

    def add_notes(self, *, remind: bool = True) -> None:
        from aa_ma.memory import brief as memory

        with self.attempt():
            work = (self.action.milestone, self.action.step) if self.action else (None, None)
            lines = bullets(memory.items(self.project, *work, remind=remind))
            self.parts.append(Part("## Notes", lines, "notes", "aa-ma note list", 0.16, rank=2))

    def render(self) -> str:
        if not (self.head or self.notices or any(part.items for part in self.parts)):
            return ""
        items = [Item(line) for line in dict.fromkeys(self.notices)]
        notices = Part("", items, "notices", "aa-ma doctor", 0.5, rank=0)
        first = 1 if self.head else 0  # the criteria stay right under the next action
        parts = [*self.parts[:first], notices, *self.parts[first:]]
        return layout.render(self.head, parts, self.size)

"""A plan as lint sees it, draft or task, and its scale: lite or full."""

from typing import NamedTuple

from aa_ma.planning import amendments
from aa_ma.planning.draft import Draft
from aa_ma.planning.findings import WARNING
from aa_ma.proof import strictness
from aa_ma.system import clock
from aa_ma.system.errors import AaMaError
from aa_ma.tasks import events
from aa_ma.tasks.change import changing
from aa_ma.tasks.commit import CommitOptions, Message
from aa_ma.tasks.model import Checks, Item, Roadmap
from aa_ma.tasks.task import Task


def is_lite(task: Task) -> bool:
    began_lite = any(event.scale == "lite" for event in task.events(events.TaskInitialized))
    return began_lite and not task.events(events.TaskPromoted)


def promote(task: Task, sections: str, *, commit: CommitOptions | None) -> str:
    """Nothing is rewritten: the sections go at the end of the plan."""
    addition = Draft(sections, "--file")
    if addition.roadmap.milestones:
        raise AaMaError("the file holds a milestone", "add milestones with `aa-ma amend add`")
    if addition.outline.closer:
        raise AaMaError("a fence or comment in the file is never closed", "close it")
    with changing(task, "promote") as change:
        amendments.require_unarchived(change.task)
        was_lite, is_new = is_lite(change.task), sections.strip() not in change.task.text("plan")
        if not was_lite and not is_new:
            return f"{task.name} is already a full task."
        if is_new:
            heading = f"## Added for the full plan on {clock.today()}"
            change.document("plan").append(["", heading, "", *sections.strip().split("\n")])
        title = "Promoted to a full task" if was_lite else "Added sections to the plan"
        change.log(events.TaskPromoted(), change.note("Scope Change", title, {}))
        change.save(Message(f"Promote {task.name}", commit))
    return f"{task.name} is a full task."


class Fault(NamedTuple):
    file: str
    line: int
    rule: str
    message: str  # the cause, a semicolon, the fix
    severity: str = WARNING  # when verification takes it up
    where: str = "plan"

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.rule}: {self.message}"


class Plan(NamedTuple):
    draft: Draft  # the prose: the draft itself, or a task's plan file
    roadmap: Roadmap
    file: str  # of the roadmap
    lines: list[str]  # of that file
    checks: Checks
    lite: bool
    strict: bool
    unreadable: list[AaMaError]

    @property
    def open_items(self) -> list[Item]:
        milestones = [m for m in self.roadmap.milestones if not m.finished]
        return [item for item in Roadmap(milestones, []).items() if not item.finished]

    def fault(
        self, item: Item, key: str, rule: str, message: str, severity: str = WARNING
    ) -> Fault:
        """On the line of the field `key`, or else of the item."""
        line = field.line if (field := item.field(key)) else item.line
        return Fault(self.file, line, rule, f"{item.label} {message}", severity, item.label)


def of_draft(draft: Draft) -> Plan:
    try:
        checks, unreadable = draft.checks(), []
    except AaMaError as error:
        checks, unreadable = {}, [error]
    lines = draft.outline.raw
    return Plan(
        draft, draft.roadmap, draft.file, lines, checks, draft.is_lite, draft.is_strict, unreadable
    )


def of_task(task: Task) -> Plan:
    try:
        checks, unreadable = task.checks, []
    except AaMaError as error:
        checks, unreadable = {}, [error]
    prose = Draft(task.text("plan"), task.file("plan"))
    file, lines = task.file("tasks"), task.text("tasks").split("\n")
    return Plan(
        prose,
        task.roadmap,
        file,
        lines,
        checks,
        is_lite(task),
        strictness.is_strict(task),
        unreadable,
    )

"""A plan as lint sees it, whether it is still a draft or already a task."""

from typing import NamedTuple

from aa_ma.planning import scale
from aa_ma.planning.draft import Draft
from aa_ma.planning.standing import WARNING
from aa_ma.system.errors import AaMaError
from aa_ma.tasks.checks import Checks
from aa_ma.tasks.model import Item, Roadmap
from aa_ma.tasks.task import Task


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
    return Plan(draft, draft.roadmap, draft.file, lines, checks, draft.is_lite, unreadable)


def of_task(task: Task) -> Plan:
    try:
        checks, unreadable = task.checks, []
    except AaMaError as error:
        checks, unreadable = {}, [error]
    prose = Draft(task.text("plan"), task.file("plan"))
    file, lines = task.file("tasks"), task.text("tasks").split("\n")
    return Plan(prose, task.roadmap, file, lines, checks, scale.is_lite(task), unreadable)

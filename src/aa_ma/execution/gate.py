"""What the approval of a HARD milestone is an approval of."""

from aa_ma.system import digests
from aa_ma.tasks.approvals import Subject
from aa_ma.tasks.model import Item, Milestone
from aa_ma.tasks.task import Task


def terms(task: Task, milestone: Milestone) -> str:
    """A digest of the criteria and checks of the milestone and its steps."""
    items: list[Item] = [milestone, *milestone.steps]
    return digests.of_values(
        [
            (item.label, [text.split() for text in item.criteria], task.checks.get(item.label, []))
            for item in items
        ]
    )


def subject(task: Task, milestone: Milestone) -> Subject:
    from aa_ma.system import tree

    code = tree.code_digest(task.project)
    return Subject(milestone.label, milestone.heading, terms(task, milestone), code)

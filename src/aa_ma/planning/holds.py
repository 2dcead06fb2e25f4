"""What a plan still needs before work on it may go on."""

from typing import NamedTuple

from aa_ma.tasks.approvals import Subject
from aa_ma.tasks.model import Item
from aa_ma.tasks.task import Task


class Hold(NamedTuple):
    action: str  # "review" or "blocked", as `next` says it
    reason: str
    fix: str


def hold(task: Task, item: Item) -> Hold | None:
    """Asked by `next`, `start`, `done` and `close`, and so by the brief: keep it quick."""
    return None


def subject(task: Task, typed: str) -> Subject | None:
    """The review, finding or amendment that the user means by this id."""
    return None

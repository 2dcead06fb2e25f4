"""Digests of what is planned. Progress does not change them; replanning does."""

from aa_ma.system import digests
from aa_ma.tasks.model import Item
from aa_ma.tasks.task import Task

AMENDED = "PLAN AMENDED"
_PROGRESS = ("status", "result log", "blocker", "started", "completed", "acceptance criteria")


def of_items(task: Task, items: list[Item], ignoring: tuple[str, ...] = ()) -> str:
    def planned(item: Item) -> object:
        fields = [(f.key, f.texts) for f in item.fields if f.key not in _PROGRESS + ignoring]
        return item.label, item.title, item.criteria, fields, task.checks.get(item.label, [])

    return digests.of_values(list(map(planned, items)))


def of_plan(task: Task) -> str:
    # Dropping or deferring changes only a status, so amendments count by themselves.
    amendments = sorted(event.id for event in task.events(AMENDED))
    items = of_items(task, list(task.written_roadmap.items()))
    return digests.of_values(task.text("plan").split(), items, amendments)

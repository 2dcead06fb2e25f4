"""How a verb that changed a task ends: what it recorded, then what is next."""

from aa_ma.cli import output
from aa_ma.execution import describe, upcoming
from aa_ma.tasks.task import Task


def say(task: Task, recorded: object) -> None:
    output.say(str(recorded), describe.as_text(upcoming.next_action(task.reload())))

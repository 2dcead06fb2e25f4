"""How a verb that changed a task ends: what it recorded, then what is next."""

from collections.abc import Iterable

from aa_ma.cli import output
from aa_ma.planning import holds
from aa_ma.proof.checks import Outcome
from aa_ma.system import session
from aa_ma.tasks.task import Task
from aa_ma.work import next_action
from aa_ma.work.steps import Recorded


def say(task: Task, recorded: object) -> None:
    if session.run_task():  # the next action is another agent's
        return output.say(str(recorded))
    task = task.reload()
    output.say(str(recorded), next_action.as_text(next_action.of(task)), holds.notice(task))


def report(task: Task, recorded: Recorded, *, as_json: bool, with_next: bool = True) -> None:
    if as_json:
        following = next_action.as_json(next_action.of(task.reload())) if with_next else None
        output.say_json({"task": task.name, **_as_json(recorded), "next": following})
    elif with_next:
        say(task, recorded)
    else:
        output.say(str(recorded))


def _as_json(recorded: Recorded) -> dict[str, object]:
    return {
        "summary": recorded.summary,
        "changed": recorded.changed,
        "commit": recorded.commit or None,
        "checks": checks_as_json(recorded.outcomes),
        "criteria": [{"text": each.text, "level": each.level} for each in recorded.criteria],
        "findings": [finding._asdict() for finding in recorded.warnings],
    }


def checks_as_json(outcomes: Iterable[Outcome]) -> list[dict[str, object]]:
    return [
        {
            "name": outcome.check.name,
            "command": outcome.check.command,
            "passed": not outcome.fault,
            "reused": outcome.reused,
            "tests": outcome.tests,
            "fault": outcome.fault,
            "output": outcome.output,
        }
        for outcome in outcomes
    ]

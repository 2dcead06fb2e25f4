"""Say what to do next, with its criteria."""

from argparse import ArgumentParser, Namespace

from aa_ma.cli import options, output
from aa_ma.execution import describe, upcoming
from aa_ma.planning import holds
from aa_ma.system import session
from aa_ma.system.project import Project
from aa_ma.tasks import find

GROUP = "work"


def configure(parser: ArgumentParser) -> None:
    options.token(parser)
    options.task(parser)
    options.json(parser)


def run(project: Project, args: Namespace) -> None:
    action = _action(project, args)
    if args.json:
        output.say_json(describe.as_json(action))
    else:
        output.say(describe.as_text(action), holds.notice(action.task) if action.task else "")


def _action(project: Project, args: Namespace) -> upcoming.Action:
    if args.task is None and not any(t.state == "active" for t in find.open_tasks(project)):
        return upcoming.Action("none", None)
    task = find.select(project, args.task)
    find.bind(task, session.session_id())
    return upcoming.next_action(task, args.token)

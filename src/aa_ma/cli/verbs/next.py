"""Say what to do next, with its criteria."""

from argparse import ArgumentParser, Namespace

from aa_ma.briefing import sessions
from aa_ma.cli import options, output
from aa_ma.system import session
from aa_ma.system.project import Project
from aa_ma.tasks import find
from aa_ma.work import next_action

GROUP = "work"


def configure(parser: ArgumentParser) -> None:
    options.token(parser)
    options.task(parser)
    options.json(parser)


def run(project: Project, args: Namespace) -> None:
    task = None
    if args.task is not None or any(t.state == "active" for t in find.open_tasks(project)):
        task = find.select(project, args.task)
        find.bind(task, session.session_id())
    action = next_action.of(task, args.token) if task else next_action.Action("none", None)
    if args.json:
        output.say_json(next_action.as_json(action))
    else:
        output.say(sessions.next_text(action, session.session_id()))

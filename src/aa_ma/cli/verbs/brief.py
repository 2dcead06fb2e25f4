"""Give the state that a session starts with: the next action, and what it needs."""

from argparse import ArgumentParser, Namespace

from aa_ma.briefing import brief, sessions
from aa_ma.cli import options, output
from aa_ma.system import session
from aa_ma.system.project import Project
from aa_ma.tasks import find

GROUP = "look"


def configure(parser: ArgumentParser) -> None:
    options.task(parser)
    parser.add_argument("--step", metavar="STEP", help="for just this step, to give to a subagent")


def run(project: Project, args: Namespace) -> None:
    if args.step is not None:
        return output.say(brief.for_step(find.select(project, args.task), args.step))
    own = session.session_id()
    task = None if args.task is None else find.select(project, args.task)
    if task and task.state == "active":
        find.bind(task, own)
    text = brief.for_session(project, own, sessions.inheritance(project, own), task)
    output.say(text or "No active task, handoff or notes.")

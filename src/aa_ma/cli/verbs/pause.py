"""Put a task aside, with the reason. It is not offered until it is resumed."""

from argparse import ArgumentParser, Namespace

from aa_ma.cli import options, output
from aa_ma.continuity import shelving
from aa_ma.system.project import Project
from aa_ma.tasks import find

GROUP = "work"


def configure(parser: ArgumentParser) -> None:
    options.task_argument(parser)
    options.reason(parser)
    options.no_commit(parser)


def run(project: Project, args: Namespace) -> None:
    task = find.select(project, args.name or args.task)
    output.say(str(shelving.set_state(task, "paused", args.reason, commit=not args.no_commit)))

"""Put a task aside, with the reason. It is not offered until it is resumed."""

from argparse import ArgumentParser, Namespace

from aa_ma.cli import options, output
from aa_ma.system.project import Project
from aa_ma.work import lifecycle

GROUP = "work"


def configure(parser: ArgumentParser) -> None:
    options.task_argument(parser)
    options.reason(parser)
    options.commit(parser)


def run(project: Project, args: Namespace) -> None:
    name, commit = args.name or args.task, options.commit_options(args)
    output.say(str(lifecycle.shelve(project, name, "paused", args.reason, commit=commit)))

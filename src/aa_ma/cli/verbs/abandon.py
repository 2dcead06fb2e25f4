"""Give a task up, with the reason. Its files stay, and it can be archived."""

from argparse import ArgumentParser, Namespace

from aa_ma.cli import options, output
from aa_ma.continuity import shelving
from aa_ma.system.project import Project

GROUP = "work"


def configure(parser: ArgumentParser) -> None:
    options.task_argument(parser)
    options.reason(parser)
    options.no_commit(parser)


def run(project: Project, args: Namespace) -> None:
    name, commit = args.name or args.task, not args.no_commit
    output.say(str(shelving.shelve(project, name, "abandoned", args.reason, commit=commit)))

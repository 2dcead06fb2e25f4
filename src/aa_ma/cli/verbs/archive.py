"""Move a finished or abandoned task to the archive."""

from argparse import ArgumentParser, Namespace

from aa_ma.cli import options, output
from aa_ma.execution import archiving
from aa_ma.system.project import Project
from aa_ma.tasks import find

GROUP = "work"


def configure(parser: ArgumentParser) -> None:
    options.task_argument(parser)
    options.no_commit(parser)


def run(project: Project, args: Namespace) -> None:
    task = find.select(project, args.name or args.task)
    output.say(str(archiving.archive(task, commit=not args.no_commit)))

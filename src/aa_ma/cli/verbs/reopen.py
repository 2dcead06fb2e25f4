"""Open a finished step or milestone again. The code stays as it is."""

from argparse import ArgumentParser, Namespace

from aa_ma.cli import options, progress
from aa_ma.execution import reopening
from aa_ma.system.project import Project
from aa_ma.tasks import find

GROUP = "work"


def configure(parser: ArgumentParser) -> None:
    options.item(parser)
    options.reason(parser)
    options.no_commit(parser)
    options.task(parser)


def run(project: Project, args: Namespace) -> None:
    task = find.select(project, args.task)
    progress.say(task, reopening.reopen(task, args.item, args.reason, commit=not args.no_commit))

"""Open a finished step or milestone again. The code stays as it is."""

from argparse import ArgumentParser, Namespace

from aa_ma.cli import options, progress
from aa_ma.system.project import Project
from aa_ma.tasks import find
from aa_ma.work import rollback

GROUP = "work"


def configure(parser: ArgumentParser) -> None:
    options.item(parser)
    options.reason(parser)
    options.commit(parser)
    options.task(parser)


def run(project: Project, args: Namespace) -> None:
    task = find.select(project, args.task)
    progress.say(
        task, rollback.reopen(task, args.item, args.reason, commit=options.commit_options(args))
    )

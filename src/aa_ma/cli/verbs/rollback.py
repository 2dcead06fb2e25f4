"""Revert a milestone's commits and open its steps again. The logs are kept."""

from argparse import ArgumentParser, Namespace

from aa_ma.cli import options, progress
from aa_ma.system.project import Project
from aa_ma.tasks import find
from aa_ma.work import rollback

GROUP = "work"


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("milestone", metavar="MILESTONE")
    options.reason(parser)
    options.commit(parser)
    options.task(parser)


def run(project: Project, args: Namespace) -> None:
    task, commit = find.select(project, args.task), options.commit_options(args)
    progress.say(task, rollback.rollback(task, args.milestone, args.reason, commit=commit))

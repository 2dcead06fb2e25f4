"""Mark a step as blocked, with the reason."""

from argparse import ArgumentParser, Namespace

from aa_ma.cli import options, progress
from aa_ma.execution import steps
from aa_ma.system.project import Project
from aa_ma.tasks import find

GROUP = "work"


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("step", metavar="STEP")
    options.reason(parser)
    options.no_commit(parser)
    options.task(parser)


def run(project: Project, args: Namespace) -> None:
    task = find.select(project, args.task)
    progress.say(task, steps.block(task, args.step, args.reason, commit=not args.no_commit))

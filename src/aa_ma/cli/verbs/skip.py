"""Skip a step, with the reason."""

from argparse import ArgumentParser, Namespace

from aa_ma.cli import options, progress
from aa_ma.execution import steps
from aa_ma.system.project import Project
from aa_ma.tasks import find

GROUP = "work"


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("step", metavar="STEP")
    options.reason(parser)
    options.answer(parser)
    options.no_commit(parser)
    options.task(parser)


def run(project: Project, args: Namespace) -> None:
    task = find.select(project, args.task)
    answer, commit = args.answer or "", not args.no_commit
    progress.say(task, steps.skip(task, args.step, args.reason, answer, commit=commit))

"""Mark a step, or a milestone that cannot be closed, as blocked, with the reason."""

from argparse import ArgumentParser, Namespace

from aa_ma.cli import options, progress
from aa_ma.system.project import Project
from aa_ma.tasks import find
from aa_ma.work import steps

GROUP = "work"


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("step", metavar="STEP")
    options.reason(parser)
    options.commit(parser)
    options.task(parser)
    options.json(parser)


def run(project: Project, args: Namespace) -> None:
    task = find.select(project, args.task)
    recorded = steps.block(task, args.step, args.reason, commit=options.commit_options(args))
    progress.report(task, recorded, as_json=args.json)

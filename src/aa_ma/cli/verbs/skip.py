"""Skip a step, with the reason."""

from argparse import ArgumentParser, Namespace

from aa_ma.cli import options, progress
from aa_ma.system.project import Project
from aa_ma.tasks import find
from aa_ma.work import steps

GROUP = "work"


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("step", metavar="STEP")
    options.reason(parser)
    options.answer(parser)
    options.commit(parser)
    options.task(parser)
    options.json(parser)


def run(project: Project, args: Namespace) -> None:
    task = find.select(project, args.task)
    answer, commit = args.answer or "", options.commit_options(args)
    recorded = steps.skip(task, args.step, args.reason, answer, commit=commit)
    progress.report(task, recorded, as_json=args.json)

"""Mark a step as under way; this also unblocks it."""

from argparse import ArgumentParser, Namespace

from aa_ma.cli import options, progress
from aa_ma.system.project import Project
from aa_ma.tasks import find
from aa_ma.work import steps

GROUP = "work"


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("step", metavar="STEP")
    options.answer(parser)
    options.token(parser)
    options.task(parser)
    options.json(parser)


def run(project: Project, args: Namespace) -> None:
    task = find.select(project, args.task)
    recorded = steps.start(task, args.step, args.answer or "", args.token)
    progress.report(task, recorded, as_json=args.json, with_next=False)

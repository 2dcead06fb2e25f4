"""Mark a step as under way; this also unblocks it."""

from argparse import ArgumentParser, Namespace

from aa_ma.cli import options, output
from aa_ma.execution import steps
from aa_ma.system.project import Project
from aa_ma.tasks import find

GROUP = "work"


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("step", metavar="STEP")
    options.answer(parser)
    options.token(parser)
    options.task(parser)


def run(project: Project, args: Namespace) -> None:
    task = find.select(project, args.task)
    output.say(str(steps.start(task, args.step, args.answer or "", args.token)))

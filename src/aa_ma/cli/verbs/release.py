"""Give up a claim on a step."""

from argparse import ArgumentParser, Namespace

from aa_ma.cli import options, output
from aa_ma.system.project import Project
from aa_ma.tasks import find
from aa_ma.work import claims

GROUP = "share"


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("step", metavar="STEP")
    options.token(parser)
    parser.add_argument("--force", action="store_true", help="whoever holds it")
    options.remote(parser)
    options.task(parser)


def run(project: Project, args: Namespace) -> None:
    task = find.select(project, args.task)
    step = find.step(task, args.step)
    claims.release(task, step.id, None if args.force else args.token, args.remote)
    output.say(f"Step {step.id} is free.")

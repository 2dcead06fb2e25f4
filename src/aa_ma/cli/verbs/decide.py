"""Add a decision to the task's context log."""

from argparse import ArgumentParser, Namespace

from aa_ma.cli import options, output
from aa_ma.system.project import Project
from aa_ma.tasks import find
from aa_ma.work import steps

GROUP = "work"


def configure(parser: ArgumentParser) -> None:
    options.text_or_file(parser)
    parser.add_argument("--reason", metavar="TEXT", default="", help="why")
    parser.add_argument("--alternatives", metavar="TEXT", default="", help="what was turned down")
    options.task(parser)


def run(project: Project, args: Namespace) -> None:
    task = find.select(project, args.task)
    more = {"Rationale": args.reason, "Alternatives": args.alternatives}
    output.say(f"Recorded decision {steps.add_decision(task, args.text or args.file, more)}.")

"""Answer a Claude Code hook, whose payload is on standard input."""

from argparse import ArgumentParser, Namespace

from aa_ma.cli import main
from aa_ma.system.project import Project

GROUP = "maintain"


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("handlers", nargs="*", metavar="HANDLER", help="default: all for the event")


def run(project: Project, args: Namespace) -> int:
    return main.answer_hook(args.handlers)

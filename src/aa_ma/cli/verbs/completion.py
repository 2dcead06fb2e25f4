"""Print a script that completes verbs, flags, task names and ids in your shell."""

from argparse import ArgumentParser, Namespace

from aa_ma.cli import completion, output
from aa_ma.system.project import Project

GROUP = "maintain"


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("shell", choices=list(completion.SCRIPTS), help="your shell")
    parser.add_argument("--line", metavar="TEXT", help="for the script: complete this command line")


def run(project: Project, args: Namespace) -> None:
    if args.line is None:
        output.say(completion.SCRIPTS[args.shell])
    else:
        output.say(*completion.candidates(project, args.shell, args.line))

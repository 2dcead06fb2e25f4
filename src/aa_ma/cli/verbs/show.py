"""Fetch one step, milestone, decision, fact or section of a task."""

from argparse import ArgumentParser, Namespace

from aa_ma.cli import options, output
from aa_ma.continuity import lookup
from aa_ma.system.project import Project
from aa_ma.tasks import find

GROUP = "look"


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "what",
        metavar="WHAT",
        type=options.words,
        help="an id (1.2, M1, AD-…, a fact's); facts, decisions or blockers; "
        "a file (plan, reference, …); or words of a heading",
    )
    options.task(parser)


def run(project: Project, args: Namespace) -> None:
    output.say(lookup.show(find.select(project, args.task), args.what))

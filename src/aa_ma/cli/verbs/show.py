"""Fetch one step, milestone, decision, fact or section of a task."""

from argparse import ArgumentParser, Namespace

from aa_ma.briefing import lookup
from aa_ma.cli import options, output
from aa_ma.system.project import Project
from aa_ma.tasks import find

GROUP = "look"


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "what",
        metavar="WHAT",
        type=options.words,
        help="an id (1.2, M1, AD-…, a fact's); facts, decisions, amendments or blockers; "
        "a file (plan, reference, …); or words of a heading",
    )
    parser.add_argument("words", metavar="WORD", nargs="*", help="of a list, only what holds these")
    parser.add_argument("--page", metavar="N", type=int, default=1, help="of a long list")
    options.task(parser)


def run(project: Project, args: Namespace) -> None:
    task = find.select(project, args.task)
    output.say(lookup.show(task, args.what, " ".join(args.words), args.page))

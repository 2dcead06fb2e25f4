"""Add a fact to the task's reference file."""

from argparse import ArgumentParser, Namespace
from datetime import date

from aa_ma.cli import options, output
from aa_ma.system.project import Project
from aa_ma.tasks import find
from aa_ma.work import steps

GROUP = "work"


def configure(parser: ArgumentParser) -> None:
    options.text_or_file(parser)
    parser.add_argument(
        "--supersedes", metavar="FACT", type=options.words, help="its id, or words only it holds"
    )
    parser.add_argument(
        "--valid-until", metavar="YYYY-MM-DD", type=date.fromisoformat, help="its last day"
    )
    options.task(parser)


def run(project: Project, args: Namespace) -> None:
    fact_id = steps.add_fact(
        find.select(project, args.task),
        args.text or args.file,
        supersedes=args.supersedes or "",
        valid_until=str(args.valid_until or ""),
    )
    output.say(f"Recorded fact {fact_id}.")

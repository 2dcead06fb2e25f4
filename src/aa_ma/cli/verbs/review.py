"""List the complex work that waits for a review, or record a reasoning pass on it."""

from argparse import ArgumentParser, Namespace

from aa_ma.cli import options, output, progress
from aa_ma.planning import amend, complexity
from aa_ma.system.errors import AaMaError
from aa_ma.system.project import Project
from aa_ma.tasks import find

GROUP = "plan"


def configure(parser: ArgumentParser) -> None:
    options.item(parser, optional=True)
    parser.add_argument(
        "--file", metavar="FILE", type=options.file_words, help="the reasoning pass to record on ID"
    )
    options.commit(parser)
    options.task(parser)


def run(project: Project, args: Namespace) -> None:
    task = find.select(project, args.task)
    if args.file:
        if not args.item:
            raise AaMaError("--file needs an ID", "`aa-ma review` lists them")
        said = amend.record_reasoning(
            task, args.item, args.file, commit=options.commit_options(args)
        )
        return progress.say(task, said)
    task.require_sound()
    labels = [find.item(task, args.item).label] if args.item else list(complexity.flagged(task))
    waiting = filter(None, (complexity.review_due(task, label) for label in labels))
    lines = [f"{due.reason}\nThen: {due.fix}" for due in waiting]
    output.say("\n".join(lines) or "Nothing waits for a review.")

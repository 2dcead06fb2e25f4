"""List the complex work that waits for a review, or record a reasoning pass on it."""

from argparse import ArgumentParser, Namespace

from aa_ma.cli import options, output, progress
from aa_ma.planning import assessing, reviews
from aa_ma.system.errors import AaMaError
from aa_ma.system.project import Project
from aa_ma.tasks import find

GROUP = "plan"


def configure(parser: ArgumentParser) -> None:
    options.item(parser, optional=True)
    parser.add_argument(
        "--file", metavar="FILE", type=options.file_words, help="the reasoning pass to record on ID"
    )
    options.no_commit(parser)
    options.task(parser)


def run(project: Project, args: Namespace) -> None:
    task = find.select(project, args.task)
    if args.file:
        if not args.item:
            raise AaMaError("--file needs an ID", "`aa-ma review` lists them")
        said = assessing.record_reasoning(task, args.item, args.file, commit=not args.no_commit)
        return progress.say(task, said)
    task.require_sound()
    labels = [find.item(task, args.item).label] if args.item else list(reviews.flagged(task))
    waiting = filter(None, (reviews.due(task, label) for label in labels))
    lines = [f"{due.reason}\nThen: {due.fix}" for due in waiting]
    output.say("\n".join(lines) or "Nothing waits for a review.")

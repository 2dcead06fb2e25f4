"""Write a task as seven documents for people, from specifications to changelog."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from aa_ma.cli import options, output
from aa_ma.reports import documents, pull_request
from aa_ma.system.project import Project
from aa_ma.tasks import find

GROUP = "share"


def configure(parser: ArgumentParser) -> None:
    options.task_argument(parser)
    either = parser.add_mutually_exclusive_group()
    either.add_argument("--out", metavar="FOLDER", type=Path, help="default: .aa-ma/export/TASK")
    either.add_argument(
        "--pr", action="store_true", help="print a pull request description instead"
    )


def run(project: Project, args: Namespace) -> None:
    task = find.select(project, args.name or args.task)
    if args.pr:
        return output.say(pull_request.description(task))
    folder = project.output_path(args.out or project.make_local() / "export" / task.name)
    documents.export(task, folder)
    output.say(f"Wrote {', '.join(documents.DOCUMENTS)} (.md) to {folder}")

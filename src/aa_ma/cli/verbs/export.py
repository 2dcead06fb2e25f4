"""Write a task as seven documents for people, from specifications to changelog."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from aa_ma.cli import options, output
from aa_ma.reports import documents
from aa_ma.system import destination
from aa_ma.system.project import Project
from aa_ma.tasks import find

GROUP = "share"


def configure(parser: ArgumentParser) -> None:
    options.task_argument(parser)
    parser.add_argument("--out", metavar="FOLDER", type=Path, help="default: .aa-ma/export/TASK")


def run(project: Project, args: Namespace) -> None:
    task = find.select(project, args.name or args.task)
    folder = destination.checked(project, args.out or project.make_local() / "export" / task.name)
    documents.export(task, folder)
    output.say(f"Wrote {', '.join(documents.DOCUMENTS)} (.md) to {folder}")

"""Move a finished or abandoned task to the archive, with a technical report."""

from argparse import ArgumentParser, Namespace

from aa_ma.cli import options, output
from aa_ma.execution import archiving
from aa_ma.reports import documents
from aa_ma.system.errors import AaMaError
from aa_ma.system.project import Project
from aa_ma.tasks import find

GROUP = "work"


def configure(parser: ArgumentParser) -> None:
    options.task_argument(parser)
    parser.add_argument("--undo", action="store_true", help="bring an archived task back")
    options.no_commit(parser)


def run(project: Project, args: Namespace) -> None:
    name, commit = args.name or args.task, not args.no_commit
    if args.undo and not name:
        raise AaMaError("--undo needs the task's name", "see `aa-ma status --all`")
    task = find.select(project, name)
    if args.undo:
        output.say(str(archiving.restore(task, commit=commit)))
    else:
        output.say(str(archiving.archive(task, documents.technical_report, commit=commit)))

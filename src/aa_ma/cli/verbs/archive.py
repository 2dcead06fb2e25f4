"""Move a finished or abandoned task to the archive, with a technical report."""

from argparse import ArgumentParser, Namespace

from aa_ma.cli import options, output, progress
from aa_ma.memory.journal import capture
from aa_ma.reports import documents
from aa_ma.system.errors import AaMaError
from aa_ma.system.project import Project
from aa_ma.tasks import find
from aa_ma.work import lifecycle

GROUP = "work"


def configure(parser: ArgumentParser) -> None:
    options.task_argument(parser)
    either = parser.add_mutually_exclusive_group()
    either.add_argument("--undo", action="store_true", help="bring an archived task back")
    either.add_argument(
        "--prompt", action="store_true", help="then print how to distil its lessons"
    )
    options.commit(parser)
    options.json(parser)


def run(project: Project, args: Namespace) -> None:
    name, commit = args.name or args.task, options.commit_options(args)
    if args.undo and not name:
        raise AaMaError("--undo needs the task's name", "see `aa-ma status --all`", "no_task")
    if args.prompt and args.json:
        raise AaMaError("--prompt prints text", "leave out --json, or --prompt")
    task = find.select(project, name)
    if args.undo:
        recorded = lifecycle.restore(task, commit=commit)
    else:
        recorded = lifecycle.archive(task, documents.technical_report, commit=commit)
        if recorded.changed:
            capture.task_archived(task)
    progress.report(task, recorded, as_json=args.json, with_next=False)
    if args.prompt:
        from aa_ma.memory.learning import consolidation

        output.say("", consolidation.session_prompt(project, task=task).rstrip())

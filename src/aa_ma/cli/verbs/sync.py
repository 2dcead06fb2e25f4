"""Mirror tasks and project notes to ClickUp or Notion."""

from argparse import ArgumentParser, Namespace

from aa_ma.cli import options, output
from aa_ma.system.errors import AaMaError
from aa_ma.system.project import Project
from aa_ma.tasks import find

GROUP = "share"


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--task", metavar="NAME", help="only this task, and no notes")
    parser.add_argument(
        "--overwrite",
        metavar="PAGE",
        nargs="+",
        action="extend",
        default=[],
        help="replace this page (TASK/FILE), or all of a TASK's, even if edited there or newer",
    )
    options.dry_run(parser, "show which pages would be written")
    options.json(parser)


def run(project: Project, args: Namespace) -> int:
    # Here, so that listing the verbs does not import httpx and pydantic.
    from aa_ma.mirrors import sync
    from aa_ma.mirrors.mirror import Mirror
    from aa_ma.mirrors.sync import connect

    tasks = find.all_tasks(project) if args.task is None else [find.select(project, args.task)]
    outcomes = []
    with connect(project) as provider:
        mirror = Mirror(project, provider, overwrite=args.overwrite, dry_run=args.dry_run)
        try:
            for outcome in mirror.sync(tasks, notes=args.task is None):
                outcomes.append(outcome)
            refusal = sync.refusal(outcomes)
        except AaMaError as error:
            refusal = error
    if args.json:
        said = {"error": refusal.cause, "fix": refusal.fix} if refusal else {}
        output.say_json({"pages": [outcome._asdict() for outcome in outcomes], **said})
    elif outcomes or not refusal:
        output.say(sync.as_text(provider.title, outcomes, dry_run=args.dry_run))
    if refusal:
        output.warn(f"aa-ma: {refusal}")
    return 1 if refusal else 0

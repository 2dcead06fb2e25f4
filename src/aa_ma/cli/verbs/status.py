"""Show tasks, their milestones and steps, and any problems in their files."""

from argparse import ArgumentParser, Namespace

from aa_ma.cli import options, output
from aa_ma.execution import overview
from aa_ma.system.project import Project
from aa_ma.tasks import find

GROUP = "look"


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--task", metavar="NAME", help="only this task")
    parser.add_argument("--all", action="store_true", help="add completed tasks")
    options.json(parser)


def run(project: Project, args: Namespace) -> None:
    tasks = find.all_tasks(project) if args.all else find.open_tasks(project)
    tasks += find.global_tasks(project)
    if args.task:
        tasks = [t for t in tasks if t.name == args.task][:1] or [find.select(project, args.task)]
    if args.json:
        return output.say_json({"tasks": [overview.as_json(task.reload()) for task in tasks]})
    for task in tasks:
        output.say(overview.as_text(task.reload(), in_full=len(tasks) == 1))
    if not tasks:
        output.say("No tasks. Make one with /aa-ma-plan, or `aa-ma new NAME --from DRAFT.md`.")

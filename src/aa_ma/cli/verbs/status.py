"""Show tasks, their milestones and steps, and any problems in their files."""

from argparse import ArgumentParser, Namespace

from aa_ma.cli import output, selection
from aa_ma.system.project import Project
from aa_ma.work import status

GROUP = "look"


def configure(parser: ArgumentParser) -> None:
    selection.configure(parser)
    form = parser.add_mutually_exclusive_group()
    form.add_argument("--index", action="store_true", help="print the project index as Markdown")
    form.add_argument("--line", action="store_true", help="print one line, for a status line")
    form.add_argument("--json", action="store_true", help="print JSON")


def run(project: Project, args: Namespace) -> None:
    chosen = selection.read(args)
    tasks = chosen.tasks(project)
    if args.json:
        output.say_json({"tasks": list(map(status.as_json, status.afresh(tasks)))})
    elif args.index:
        output.say(status.as_index(status.afresh(tasks)))
    elif args.line:
        from aa_ma.reports import status_line

        output.say(status_line.status_line(project, tasks))
    elif not tasks:
        output.say(chosen.if_empty(project))
    else:
        for task in status.afresh(tasks):
            output.say(status.as_text(task, in_full=len(tasks) == 1))

"""Show tasks, their milestones and steps, and any problems in their files."""

from argparse import ArgumentParser, Namespace

from aa_ma.cli import output, selection
from aa_ma.execution import overview
from aa_ma.system.project import Project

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
        output.say_json({"tasks": list(map(overview.as_json, overview.afresh(tasks)))})
    elif args.index:
        output.say(overview.as_index(overview.afresh(tasks)))
    elif args.line:
        from aa_ma.reports import line

        output.say(line.status_line(project, tasks))
    elif not tasks:
        output.say(chosen.if_empty(project))
    else:
        for task in overview.afresh(tasks):
            output.say(overview.as_text(task, in_full=len(tasks) == 1))

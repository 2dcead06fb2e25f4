"""Make a lite task a full one, and list what its plan still lacks."""

from argparse import ArgumentParser, Namespace

from aa_ma.cli import options, output
from aa_ma.planning import lint, plan
from aa_ma.system.project import Project
from aa_ma.tasks import find

GROUP = "plan"


def configure(parser: ArgumentParser) -> None:
    options.task_argument(parser)
    parser.add_argument(
        "--file", metavar="FILE", type=options.file_words, help="sections to add to the plan"
    )
    options.commit(parser)


def run(project: Project, args: Namespace) -> None:
    task = find.select(project, args.name or args.task)
    output.say(plan.promote(task, args.file or "", commit=options.commit_options(args)))
    found = lint.faults(project, plan.of_task(task.reload()))
    output.say(lint.report(found), lint.HOW_TO_MEND if found else "")

"""Take up a paused or abandoned task again."""

from argparse import ArgumentParser, Namespace

from aa_ma.cli import options, progress
from aa_ma.system import session
from aa_ma.system.project import Project
from aa_ma.tasks import find
from aa_ma.work import lifecycle

GROUP = "work"


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("name", metavar="TASK", nargs="?", help="the same as --task")
    parser.add_argument("--task", metavar="NAME", help="default: the only paused one")
    parser.add_argument("--reason", metavar="TEXT", type=options.words, help="why")
    options.commit(parser)


def run(project: Project, args: Namespace) -> None:
    task = lifecycle.shelved_task(project, args.name or args.task)
    recorded = lifecycle.set_state(
        task, "active", args.reason or "", commit=options.commit_options(args)
    )
    find.bind(task, session.session_id())
    progress.say(task, recorded)

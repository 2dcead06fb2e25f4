"""Show a period's figures from git and the task logs, beside the period before."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from datetime import timedelta

from aa_ma.cli import options, output
from aa_ma.reports import retro
from aa_ma.system.project import Project
from aa_ma.tasks import find

GROUP = "look"


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "window", metavar="WINDOW", nargs="?", type=_window, help="such as 24h or 2w; default: 7d"
    )
    parser.add_argument(
        "--task", metavar="NAME", help="only this task; with no WINDOW, all of its life"
    )
    options.json(parser)


def _window(typed: str) -> timedelta:
    if length := retro.window(typed):
        return length
    raise ArgumentTypeError("write hours, days or weeks (24h, 7d, 2w), up to ten years")


def run(project: Project, args: Namespace) -> None:
    task = None if args.task is None else find.select(project, args.task)
    figures = retro.figures(project, args.window, task)
    if args.json:
        output.say_json(figures)
    else:
        output.say(retro.as_text(figures))

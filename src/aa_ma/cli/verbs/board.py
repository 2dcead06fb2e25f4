"""Show the tasks with progress bars, and what waits for a person."""

from argparse import ArgumentParser, Namespace

from rich.console import RenderableType

from aa_ma.cli import selection
from aa_ma.reports import board
from aa_ma.reports.card import card
from aa_ma.system.project import Project
from aa_ma.work import status

GROUP = "look"


def configure(parser: ArgumentParser) -> None:
    selection.configure(parser)
    parser.add_argument("--watch", action="store_true", help="keep it up to date, until Ctrl-C")


def run(project: Project, args: Namespace) -> None:
    chosen = selection.read(args)

    def draw() -> RenderableType:
        cards = list(map(card, status.afresh(chosen.tasks(project))))
        return board.draw(cards, chosen.if_empty(project))

    if args.watch:
        board.watch(draw)
    else:
        board.show(draw())

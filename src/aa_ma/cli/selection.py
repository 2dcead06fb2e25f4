"""The flags that choose the tasks of `status`, `board` and `report`."""

from argparse import ArgumentParser, Namespace

from aa_ma.work.status import Selection


def configure(parser: ArgumentParser, *, always_all: bool = False) -> None:
    parser.add_argument("--task", metavar="NAME", help="only this task")
    parser.add_argument("--mine", action="store_true", help="only the tasks that you own")
    if always_all:
        parser.set_defaults(all=True)
    else:
        parser.add_argument("--all", action="store_true", help="add completed tasks")


def read(args: Namespace) -> Selection:
    return Selection(args.task, args.all, args.mine)

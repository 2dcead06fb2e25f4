"""Find passages in tasks and notes, best first."""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence

from aa_ma.cli import options, output
from aa_ma.search import display, index, results
from aa_ma.system.project import Project
from aa_ma.tasks.model import TASK_STATES

GROUP = "look"


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "query", metavar="QUERY", nargs="*", help="words to look for; quote each phrasing"
    )
    parser.add_argument("--all", action="store_true", help="add completed tasks")
    parser.add_argument("--task", metavar="NAME", help="only this task, open or completed")
    for flag, choices, what in (
        ("--kind", index.KINDS, "only this kind of file"),
        ("--state", TASK_STATES, "only tasks in this state"),
    ):
        parser.add_argument(flag, choices=choices, action="append", help=f"{what}; repeatable")
    options.limit(parser, "hits", 8)
    parser.add_argument("--full", action="store_true", help="print whole passages, not excerpts")
    options.json(parser)
    _let_queries_start_with_a_dash(parser)


def _let_queries_start_with_a_dash(parser: ArgumentParser) -> None:
    """People search for flags. Beside another query, an unknown flag is more likely a typo."""

    def parse_args(argv: Sequence[str]) -> Namespace:
        args, rest = parser.parse_known_args(argv)
        flags = [word for word in rest if word.startswith("-") and " " not in word]
        if flags and "--" not in rest and len(args.query + rest) > 1:
            parser.error(f"unknown flag {flags[0]}; to search for it, put the queries after --")
        args.query += rest
        if not args.query:
            parser.error("give a QUERY")
        return args

    parser.parse_args = parse_args  # type: ignore[method-assign, assignment]


def run(project: Project, args: Namespace) -> None:
    request = results.Request(
        args.query, args.limit, args.all, args.task, args.kind or (), args.state or ()
    )
    found = results.search(project, request, output.warn)
    for problem in found.problems[:5]:
        output.warn(f"Not searched: {problem}")
    if args.json:
        output.say_json(display.as_json(found))
    else:
        output.say(display.as_text(found, in_full=args.full))

"""Complete a milestone: run its checks, enforce its gate, commit."""

import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace

from aa_ma.cli import options, progress
from aa_ma.memory.journal import capture
from aa_ma.system.project import Project
from aa_ma.tasks import find
from aa_ma.work import close

GROUP = "work"


def _assertion(value: str) -> tuple[int, str]:
    match = re.fullmatch(r"(?s)\s*(\d{1,6})\s*[:=.]\s*(\S.*)", value)
    if not match:
        raise ArgumentTypeError('write it as "N: TEXT", where N is the number of a criterion')
    return int(match[1]), match[2]


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("milestone", metavar="MILESTONE")
    parser.add_argument("--result", metavar="TEXT", type=options.words, help="the outcome")
    parser.add_argument(
        "--evidence",
        metavar='"N: TEXT"',
        type=_assertion,
        action="append",
        help="how you saw that criterion N holds, where no check covers it; repeatable",
    )
    options.answer(parser)
    parser.add_argument(
        "--unattended", action="store_true", help="the user said not to ask at SOFT gates"
    )
    options.commit_contents(parser)
    options.task(parser)
    options.json(parser)


def run(project: Project, args: Namespace) -> None:
    task = find.select(project, args.task)
    given = close.Closing(
        result=args.result or "",
        answer=args.answer or "",
        unattended=args.unattended,
        assertions=dict(args.evidence or ()),
        tests_changed=args.tests_changed or "",
    )
    recorded = close.close(task, args.milestone, given, commit=options.commit_options(args))
    if recorded.changed:
        closed = task.reload()
        capture.milestone_closed(closed, find.milestone(closed, args.milestone))
    progress.report(task, recorded, as_json=args.json)

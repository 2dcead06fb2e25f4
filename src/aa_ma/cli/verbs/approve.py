"""Approve or reject a HARD gate, review, finding or amendment, at a real terminal."""

from argparse import ArgumentParser, Namespace

from aa_ma.cli import options, output
from aa_ma.system import session
from aa_ma.system.errors import AaMaError
from aa_ma.system.project import Project
from aa_ma.tasks import find
from aa_ma.work import approve

GROUP = "work"


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("id", metavar="ID", help="a milestone, review, finding or amendment")
    parser.add_argument("--reject", metavar="REASON", type=options.words, help="say no, and why")
    options.task(parser)


def run(project: Project, args: Namespace) -> None:
    if session.current.in_agent or not session.at_terminal():
        fix = f"the user types {session.approvals(args.id)}"
        raise AaMaError("only a person can approve, and this is not a person's terminal", fix)
    task = find.select(project, args.task)
    asked = approve.question(task, args.id, rejecting=bool(args.reject))
    output.say(asked.shown)
    if not args.reject and not _confirmed(asked.subject.label):
        raise AaMaError("nothing was recorded", "answer `yes`, or pass --reject REASON")
    output.say(approve.answer(task, asked, "aa-ma approve, at a terminal", args.reject or ""))


def _confirmed(label: str) -> bool:
    try:
        return input(f"Approve {label}? [y/N] ").strip().lower() in ("y", "yes")
    except EOFError:
        return False

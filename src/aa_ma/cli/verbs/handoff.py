"""Show what a session in this work tree was doing, and its event log."""

from argparse import ArgumentParser, Namespace

from aa_ma.briefing import handoffs, sessions
from aa_ma.cli import output
from aa_ma.system import session
from aa_ma.system.project import Project

GROUP = "look"


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--all", action="store_true", help="every session's, in full")


def run(project: Project, args: Namespace) -> None:
    own, found = session.session_id(), handoffs.of_project(project)
    in_full = found if args.all else sessions.relevant(found, own) or found[:1]
    blocks = [handoffs.in_full(handoff, own) for handoff in in_full]
    if others := [handoffs.in_short(h, own) for h in found if h not in in_full]:
        blocks.append("\n  ".join(["Other sessions (`aa-ma handoff --all`):", *others]))
    output.say("\n\n".join(blocks) or "No handoffs for this work tree.")

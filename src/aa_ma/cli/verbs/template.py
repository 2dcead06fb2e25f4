"""Print a draft plan to fill in, and make `.aa-ma/drafts/` to save it in."""

from argparse import ArgumentParser, Namespace
from contextlib import suppress

from aa_ma.cli import output
from aa_ma.system import templates
from aa_ma.system.project import Project

GROUP = "plan"


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--lite", action="store_true", help="for small work: a goal, a few steps and a done-when"
    )


def run(project: Project, args: Namespace) -> None:
    with suppress(OSError):  # a read-only project still gets its template
        (project.make_local() / "drafts").mkdir(exist_ok=True)
    output.say(templates.render("draft-lite.md.j2" if args.lite else "draft.md.j2").rstrip())

"""Print a draft plan to fill in."""

from argparse import ArgumentParser, Namespace

from aa_ma.cli import output
from aa_ma.system import templates
from aa_ma.system.project import Project

GROUP = "plan"


def configure(parser: ArgumentParser) -> None:
    pass


def run(project: Project, args: Namespace) -> None:
    output.say(templates.render("draft.md.j2").rstrip())

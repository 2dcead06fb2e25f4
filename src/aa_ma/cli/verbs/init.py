"""Set up the root index and the reference notes. It is safe to repeat."""

from argparse import ArgumentParser, Namespace

from aa_ma.cli import options, output
from aa_ma.system.project import Project

GROUP = "remember"


def configure(parser: ArgumentParser) -> None:
    options.dry_run(parser, "list the files it would write")


def run(project: Project, args: Namespace) -> None:
    from aa_ma.memory.notes import operations

    output.say(*operations.init(project, dry_run=args.dry_run))

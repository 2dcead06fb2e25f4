"""Set up the root index and the reference notes. It is safe to repeat."""

from argparse import ArgumentParser, Namespace

from aa_ma.cli import memory_options, output
from aa_ma.system.project import Project

GROUP = "remember"


def configure(parser: ArgumentParser) -> None:
    memory_options.dry_run(parser)


def run(project: Project, args: Namespace) -> None:
    from aa_ma.memory import layers

    output.say(*layers.init(project, dry_run=args.dry_run))

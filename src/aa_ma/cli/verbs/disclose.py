"""Write the notes' block in AGENTS.md, and each module's in its CLAUDE.md."""

from argparse import ArgumentParser, Namespace

from aa_ma.cli import memory_options, options, output
from aa_ma.memory.api import Memory
from aa_ma.system.project import Project

GROUP = "remember"


def configure(parser: ArgumentParser) -> None:
    memory_options.store(parser)
    parser.add_argument("--out", metavar="FILE", help="write one block, in this file")
    options.dry_run(parser, "list the files it would write")


def run(project: Project, args: Namespace) -> None:
    given = {key: getattr(args, key) for key in ("org", "personal", "out", "dry_run")}
    output.say("\n".join(Memory(project.root).disclose(**given)))

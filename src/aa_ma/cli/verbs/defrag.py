"""Reorganise notes and assign their tiers. With no option, it calls your model command."""

from argparse import ArgumentParser, Namespace

from aa_ma.cli import memory_options, options, output
from aa_ma.memory.api import Memory
from aa_ma.system.project import Project

GROUP = "remember"


def configure(parser: ArgumentParser) -> None:
    either = memory_options.proposal(parser)
    either.add_argument("--tiers", action="store_true", help="only assign tiers; call no model")
    memory_options.store(parser)
    options.dry_run(parser, "show what the proposal would do")


def run(project: Project, args: Namespace) -> None:
    from aa_ma.memory.learning import defrag

    if args.prompt:
        return output.say(defrag.session_prompt(project, args.org, args.personal).rstrip())
    proposal = "[]" if args.tiers else args.file
    memory = Memory(project.root)
    output.say(*memory.defrag(proposal, org=args.org, personal=args.personal, dry_run=args.dry_run))

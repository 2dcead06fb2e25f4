"""Turn the journal into notes. With no option, it calls your model command."""

from argparse import ArgumentParser, Namespace

from aa_ma.cli import memory_options, options, output
from aa_ma.memory import schedule
from aa_ma.memory.api import Memory
from aa_ma.system.project import Project

GROUP = "remember"


def configure(parser: ArgumentParser) -> None:
    either = memory_options.proposal(parser)
    either.add_argument("--schedule", choices=schedule.KINDS, help="print a snippet for that timer")
    options.limit(parser, "entries", 50)
    options.dry_run(parser, "show what the proposal would do")


def run(project: Project, args: Namespace) -> None:
    from aa_ma.memory import consolidation

    if args.schedule:
        output.say(schedule.snippet(project, args.schedule))
    elif args.prompt:
        output.say(consolidation.session_prompt(project, args.limit).rstrip())
    elif args.file:
        output.say(*Memory(project.root).consolidate(args.file, dry_run=args.dry_run))
    else:
        for line in consolidation.headless(project, args.limit, dry_run=args.dry_run):
            output.say(line)

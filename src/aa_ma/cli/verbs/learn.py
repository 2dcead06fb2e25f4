"""Write each agent's notes into its file in ~/.claude/agents/. It calls no model."""

from argparse import ArgumentParser, Namespace

from aa_ma.cli import options, output
from aa_ma.system.project import Project

GROUP = "remember"


def configure(parser: ArgumentParser) -> None:
    either = parser.add_mutually_exclusive_group()
    either.add_argument("--project-agents", action="store_true", help="write .claude/agents/ too")
    either.add_argument("--undo", action="store_true", help="take back the last write")
    either.add_argument("--log", action="store_true", help="print the end of the debug log")
    options.dry_run(parser, "show the bullets that would come and go")


def run(project: Project, args: Namespace) -> None:
    from aa_ma.memory.learning import agents

    if args.log:
        output.say(*agents.log_tail() or ["Nothing is logged yet."])
    elif args.undo:
        output.say(*agents.undo(project, dry_run=args.dry_run))
    else:
        output.say(*agents.write(project, project_agents=args.project_agents, dry_run=args.dry_run))

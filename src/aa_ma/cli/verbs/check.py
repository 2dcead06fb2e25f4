"""Run the checks of a step or milestone, and record the evidence."""

from argparse import ArgumentParser, Namespace

from aa_ma.cli import options, output
from aa_ma.execution import evidence, upcoming
from aa_ma.system.errors import AaMaError
from aa_ma.system.project import Project
from aa_ma.tasks import find

GROUP = "work"


def configure(parser: ArgumentParser) -> None:
    options.item(parser, optional=True)
    parser.add_argument("--fresh", action="store_true", help="run them even on an unchanged tree")
    options.task(parser)


def run(project: Project, args: Namespace) -> int:
    task = find.select(project, args.task)
    upcoming.require_open(task)
    task.require_sound()
    if args.item:
        item = find.item(task, args.item)
    else:
        action = upcoming.next_action(task)
        step_has_checks = action.step and evidence.checks_of(task, action.step)
        if not (upcoming_item := action.step if step_has_checks else action.milestone):
            raise AaMaError(action.reason or "no milestone is open", action.fix or "name an ID")
        item = upcoming_item
    outcomes = evidence.gather(task, item, fresh=args.fresh)
    evidence.keep(task, item, outcomes)
    output.say(*map(str, outcomes), "" if outcomes else f"There are no checks for {item.label}.")
    return int(any(outcome.fault for outcome in outcomes))

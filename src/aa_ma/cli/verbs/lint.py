"""Find the faults of a draft or a task that need no model; exit 1 if there are any."""

import os
from argparse import ArgumentParser, Namespace
from pathlib import Path

from aa_ma.cli import options, output
from aa_ma.planning import lint, plan
from aa_ma.planning.draft import Draft
from aa_ma.system import text
from aa_ma.system.project import Project
from aa_ma.tasks import find

GROUP = "plan"


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("target", metavar="DRAFT.md|TASK", nargs="?", help="default: the task")
    options.task(parser)
    options.json(parser)


def run(project: Project, args: Namespace) -> int:
    linted = _plan(project, args.target or "", args.task)
    found = lint.faults(project, linted)
    warnings = list(lint.warnings(linted))
    if args.json:
        output.say_json({"problems": _as_json(found), "warnings": _as_json(warnings)})
    else:
        is_task = linted.file != linted.draft.file
        output.say(lint.report(found), lint.HOW_TO_MEND if found and is_task else "")
        output.say(*(f"Warning: {warning}" for warning in warnings))
    return int(bool(found))


def _as_json(faults: list[plan.Fault]) -> list[dict[str, object]]:
    keys = ("file", "line", "rule", "message")
    return [{key: getattr(fault, key) for key in keys} for fault in faults]


def _plan(project: Project, target: str, task: str | None) -> plan.Plan:
    is_path = os.path.isfile(target) or "/" in target or target.endswith(".md")
    if is_path and not find.task_named(project, target):
        return plan.of_draft(Draft(text.read_text(Path(target)), target))
    return plan.of_task(find.select(project, target or task))

"""Run the checks of a step or milestone, or of all finished work, and record the evidence."""

from argparse import ArgumentParser, Namespace

from aa_ma.cli import options, output, progress
from aa_ma.proof import evidence, regressions, scratch, strictness
from aa_ma.proof.checks import CheckRunner, Outcome
from aa_ma.system.errors import AaMaError
from aa_ma.system.project import Project
from aa_ma.tasks import find
from aa_ma.tasks.model import Item
from aa_ma.tasks.task import Task
from aa_ma.work import next_action, readiness

GROUP = "work"


def configure(parser: ArgumentParser) -> None:
    options.item(parser, optional=True)
    parser.add_argument("--fresh", action="store_true", help="run them even on an unchanged tree")
    parser.add_argument(
        "--all",
        action="store_true",
        help="those of all finished work; name the step that broke one",
    )
    options.task(parser)
    options.json(parser)


def run(project: Project, args: Namespace) -> int:
    task = find.select(project, args.task)
    if args.all and args.item:
        raise AaMaError("--all takes no ID", "leave one of them out", "invalid_input")
    runner = CheckRunner(project, is_strict=strictness.is_strict(task))
    outcomes, lines = _finished(task, runner) if args.all else _one(task, runner, args)
    failed = any(outcome.fault for outcome in outcomes)
    if args.json:
        checks = progress.checks_as_json(outcomes)
        result = {"task": task.name, "passed": not failed, "checks": checks}
        output.say_json(
            result | {"code": "check_failed", "error": "\n".join(lines)} if failed else result
        )
    else:
        flaws = (f"Warning: {o.check.name}: {o.flaw}" for o in outcomes if o.flaw and not o.fault)
        output.say(*lines, *flaws)
    return int(failed)


def _one(task: Task, runner: CheckRunner, args: Namespace) -> tuple[list[Outcome], list[str]]:
    readiness.require_open(task)
    task.require_sound()
    item = find.item(task, args.item) if args.item else _upcoming(task)
    outcomes = evidence.gather(task, item, runner, fresh=args.fresh)
    evidence.keep(task, item, outcomes)
    return outcomes, list(map(str, outcomes)) or [f"There are no checks for {item.label}."]


def _upcoming(task: Task) -> Item:
    action = next_action.of(task)
    step_has_checks = action.step and evidence.checks_of(task, action.step)
    if item := action.step if step_has_checks else action.milestone:
        return item
    raise AaMaError(
        action.reason or "no milestone is open", action.fix or "name an ID", "not_ready"
    )


def _finished(task: Task, runner: CheckRunner) -> tuple[list[Outcome], list[str]]:
    task.require_sound()
    reruns = regressions.rerun(task, runner)
    regressions.keep(task, reruns)
    with scratch.copy_of(task) as copy:
        broken = regressions.describe(task, [r for r in reruns if r.outcome.fault], copy)
    total = f"{len(reruns) - len(broken)} of {len(reruns)} checks of finished work pass."
    return [rerun.outcome for rerun in reruns], [*broken, total]

"""Keep the books of /verify-plan and /verify-impl: findings, the verdict and the report."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from aa_ma.cli import options, output
from aa_ma.planning import code_review, findings, plan, replies, verify
from aa_ma.system import text
from aa_ma.system.errors import AaMaError
from aa_ma.system.project import Project
from aa_ma.tasks import find
from aa_ma.tasks.task import Task

GROUP = "plan"
_REPLY = (
    'Each reply is {"angle": ANGLE, "checked": TEXT, "findings": [{"severity": "CRITICAL", '
    '"WARNING" or "INFO", "where": ID or "plan", "problem": TEXT, "evidence": TEXT, "fix": TEXT}]}.'
    f" Angles: {', '.join(findings.ANGLES)}."
)


def configure(parser: ArgumentParser) -> None:
    acts = parser.add_subparsers(dest="act", required=True)
    start = acts.add_parser("start", help="lint, and print the agents' brief")
    start.add_argument("--force", action="store_true", help="even for a lite task")
    record = acts.add_parser("record", help="take the replies; exit 1 unless a pass", epilog=_REPLY)
    record.add_argument("--file", metavar="FILE", help="default: the one that `start` named")
    record.add_argument("--interactive", action="store_true", help="new findings block nothing")
    resolve = acts.add_parser(
        "resolve", help="close findings that a change of plan or code has fixed"
    )
    resolve.add_argument("findings", metavar="ID", nargs="+", help="such as f-1a2b3c")
    options.reason(resolve)
    status = acts.add_parser("status", help="print the verdict and the open findings")
    for act in (start, record):
        act.add_argument("--milestone", metavar="ID", help="review its code, in place of the plan")
    for act in (record, resolve):
        options.commit(act)
    for act in (record, resolve, status):
        options.json(act)
    for act in (start, record, resolve, status):
        options.task(act)


def run(project: Project, args: Namespace) -> int:
    task = find.select(project, args.task)
    if getattr(args, "milestone", None):
        return _review_code(task, args)
    if args.act == "start":
        skipped = f"SKIPPED: {task.name} is a lite task. Pass --force to verify it all the same."
        output.say(skipped if plan.is_lite(task) and not args.force else verify.start(task))
        return 0
    if args.act == "record":
        mode = findings.INTERACTIVE if args.interactive else findings.AUTOMATED
        verify.record(task, _replies(task, args.file), mode, commit=options.commit_options(args))
    elif args.act == "resolve":
        verify.resolve(task, args.findings, args.reason, commit=options.commit_options(args))
    else:
        verify.refresh(task)
    task = task.reload()
    _say(task, as_json=args.json)
    return int(args.act == "record" and not findings.of(task).verdict.startswith("PASS"))


def _review_code(task: Task, args: Namespace) -> int:
    milestone = find.milestone(task, args.milestone)
    if args.act == "start":
        output.say(code_review.start(task, milestone))
        return 0
    code_review.record(task, milestone, _replies(task, args.file))
    task = task.reload()
    if args.json:
        _say(task, as_json=True)
    else:
        output.say(code_review.summary(task, milestone))
    return int(any(finding.blocks for finding in findings.of(task).open_in(milestone)))


def _replies(task: Task, file: str | None) -> list[replies.Reply]:
    path = Path(file) if file else task.project.inside(verify.replies_file(task))
    name = task.project.relative(path)
    if not path.exists():
        raise AaMaError(f"{name} does not exist", f"write the agents' replies there. {_REPLY}")
    return replies.read(text.read_text(path), name)


def _say(task: Task, *, as_json: bool) -> None:
    if not as_json:
        return output.say(verify.summary(task))
    now, keys = findings.of(task), ("id", "severity", "angles", "where", "problem", "state")
    rows = [{key: getattr(finding, key) for key in keys} for finding in now.findings + now.in_code]
    verdict = {"verdict": now.verdict, "stale": findings.is_stale(task), "missing": now.missing}
    output.say_json({"task": task.name, **verdict, "findings": rows})

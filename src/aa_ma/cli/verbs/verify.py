"""Keep the books of /verify-plan: findings, the verdict and the report."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from aa_ma.cli import options, output
from aa_ma.planning import replies, report, scale, standing, verifying
from aa_ma.system import text
from aa_ma.system.errors import AaMaError
from aa_ma.system.project import Project
from aa_ma.tasks import find
from aa_ma.tasks.task import Task

GROUP = "plan"
_REPLY = (
    'Each reply is {"angle": ANGLE, "checked": TEXT, "findings": [{"severity": "CRITICAL", '
    '"WARNING" or "INFO", "where": ID or "plan", "problem": TEXT, "evidence": TEXT, "fix": TEXT}]}.'
    f" Angles: {', '.join(standing.ANGLES)}."
)


def configure(parser: ArgumentParser) -> None:
    acts = parser.add_subparsers(dest="act", required=True)
    start = acts.add_parser("start", help="lint, and print the agents' brief")
    start.add_argument("--force", action="store_true", help="even for a lite task")
    record = acts.add_parser("record", help="take the replies; exit 1 unless a pass", epilog=_REPLY)
    record.add_argument("--file", metavar="FILE", help="default: the one that `start` named")
    record.add_argument("--interactive", action="store_true", help="new findings block nothing")
    resolve = acts.add_parser("resolve", help="close findings that a change of plan has fixed")
    resolve.add_argument("findings", metavar="ID", nargs="+", help="such as f-1a2b3c")
    options.reason(resolve)
    status = acts.add_parser("status", help="print the verdict and the open findings")
    for act in (record, resolve):
        options.no_commit(act)
    for act in (record, resolve, status):
        options.json(act)
    for act in (start, record, resolve, status):
        options.task(act)


def run(project: Project, args: Namespace) -> int:
    task = find.select(project, args.task)
    if args.act == "start":
        skipped = f"SKIPPED: {task.name} is a lite task. Pass --force to verify it all the same."
        output.say(skipped if scale.is_lite(task) and not args.force else verifying.start(task))
        return 0
    if args.act == "record":
        mode = standing.INTERACTIVE if args.interactive else standing.AUTOMATED
        verifying.record(task, _replies(task, args.file), mode, commit=not args.no_commit)
    elif args.act == "resolve":
        verifying.resolve(task, args.findings, args.reason, commit=not args.no_commit)
    else:
        report.refresh(task)
    task = task.reload()
    _say(task, as_json=args.json)
    return int(args.act == "record" and not standing.of(task).verdict.startswith("PASS"))


def _replies(task: Task, file: str | None) -> list[replies.Reply]:
    path = Path(file) if file else task.project.inside(verifying.replies_file(task))
    name = task.project.relative(path)
    if not path.exists():
        raise AaMaError(f"{name} does not exist", f"write the agents' replies there. {_REPLY}")
    return replies.read(text.read_text(path), name)


def _say(task: Task, *, as_json: bool) -> None:
    if not as_json:
        return output.say(report.summary(task))
    now, keys = standing.of(task), ("id", "severity", "angles", "where", "problem", "state")
    findings = [{key: getattr(finding, key) for key in keys} for finding in now.findings]
    verdict = {"verdict": now.verdict, "stale": standing.is_stale(task), "missing": now.missing}
    output.say_json({"task": task.name, **verdict, "findings": findings})

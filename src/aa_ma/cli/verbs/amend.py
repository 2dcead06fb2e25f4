"""Add, change, defer or drop a step or milestone, with the reason."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from aa_ma.cli import options, output
from aa_ma.planning import amend, amendments, holds
from aa_ma.planning.amendments import Request
from aa_ma.proof import strictness
from aa_ma.system import redact, text
from aa_ma.system.errors import AaMaError
from aa_ma.system.project import Project
from aa_ma.tasks import checks_file, find
from aa_ma.work import next_action

GROUP = "plan"


def configure(parser: ArgumentParser) -> None:
    kinds = parser.add_subparsers(dest="kind", required=True)
    add = kinds.add_parser("add", help="add a step to MILESTONE, or with none a milestone")
    add.add_argument("item", metavar="MILESTONE", nargs="?", default="", help="gets the new step")
    add.add_argument("--after", metavar="ID", default="", help="its place (default: last)")
    change = kinds.add_parser("change", help="change what a step or milestone says")
    defer = kinds.add_parser("defer", help="put it off: it becomes DEFERRED")
    drop = kinds.add_parser("drop", help="give it up: it becomes SKIPPED, and keeps its id")
    for kind in (change, defer, drop):
        meaning = "steps or milestones; `M3.5` or `step-3.5` where both have the id"
        kind.add_argument("items", metavar="ID", nargs="+", help=meaning)
    for kind in (add, change):
        _content(kind, is_new=kind is add)
    change.add_argument(
        "--replace",
        nargs=2,
        metavar=("OLD", "NEW"),
        action="append",
        help="in their titles, fields, criteria and checks; repeatable",
    )
    change.add_argument(
        "--retire", metavar="NAME", action="append", help="remove this check, of finished work too"
    )
    proof = kinds.add_parser("proof", help="set the task's proof; lowering it needs the user")
    proof.add_argument("level", choices=strictness.LEVELS)
    for kind in (add, change, defer, drop):
        options.dry_run(kind, "say what would change")
    for kind in (add, change, defer, drop, proof):
        options.reason(kind)
        options.commit(kind)
        options.task(kind)


def _content(parser: ArgumentParser, *, is_new: bool) -> None:
    flag, words = parser.add_argument, options.words
    flag("--title", metavar="TEXT", type=words, required=is_new, help="its title")
    flag("--gate", type=str.upper, choices=("SOFT", "HARD"), help="of a milestone")
    flag("--mode", type=str.upper, choices=("AFK", "HITL"), help="HITL asks the user first")
    flag("--depends", metavar="IDS", type=words, help='such as "1.1, M2", or "None"')
    flag("--criterion", metavar="TEXT", type=words, action="append", help="repeat; replaces all")
    flag("--set", metavar="'KEY: VALUE'", action="append", help="any other field; repeat for more")
    flag("--checks", metavar="FILE", help="a YAML list of checks; replaces all of its checks")


def run(project: Project, args: Namespace) -> None:
    task, commit = find.select(project, args.task), options.commit_options(args)
    if args.kind == "proof":
        return output.say(amend.set_proof(task, args.level, args.reason, commit=commit))
    requests = [_request(args, item) for item in getattr(args, "items", None) or [args.item]]
    if getattr(args, "retire", None):
        requests = [amendments.retiring(task, request, args.retire) for request in requests]
    pairs = [(old, redact.mask(new)) for old, new in getattr(args, "replace", None) or ()]
    if not all(old.strip() for old, _ in pairs):
        raise AaMaError("--replace has no OLD words", "give the words that the plan has")
    if args.dry_run:
        return output.say(amend.describe(args.kind, amend.preview(task, requests, pairs)))
    before, was_stale = next_action.of(task), holds.is_stale(task)
    output.say(amend.amend(task, requests, args.reason, pairs, commit=commit))
    task = task.reload()
    after = next_action.of(task)
    if _place(after) != _place(before):
        output.say(next_action.as_text(after))
    elif holds.is_stale(task) and not was_stale:
        output.say(holds.notice(task))


def _place(action: next_action.Action) -> tuple[str, str]:
    return action.kind, action.item.label if action.item else ""


def _request(args: Namespace, item: str) -> Request:
    if args.kind in amendments.SHELVED:
        return Request(args.kind, item)
    settings = [f"Dependencies: {args.depends}"] if args.depends else []
    settings += [*(args.set or ()), *(f"Acceptance Criteria: {c}" for c in args.criterion or ())]
    checks = None
    if args.checks:
        checks = checks_file.read_list(text.read_text(Path(args.checks)), args.checks, 0)
    return Request(
        args.kind,
        item,
        title=redact.mask(args.title or ""),
        gate=args.gate or "",
        mode=args.mode or "",
        after=getattr(args, "after", ""),
        fields=amendments.read_fields([redact.mask(setting) for setting in settings]),
        checks=checks,
    )

"""Add, change, defer or drop a step or milestone, with the reason."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from aa_ma.cli import options, output, progress
from aa_ma.planning import amending, amendments
from aa_ma.planning.amendments import Request
from aa_ma.system import redact, text
from aa_ma.system.project import Project
from aa_ma.tasks import checks_file, find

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
        options.item(kind)
    for kind in (add, change):
        _content(kind, is_new=kind is add)
    for kind in (add, change, defer, drop):
        options.reason(kind)
        options.dry_run(kind, "say what would change")
        options.no_commit(kind)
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
    task, request = find.select(project, args.task), _request(args)
    if args.dry_run:
        output.say(amending.describe(request, amending.preview(task, request)))
    else:
        progress.say(task, amending.amend(task, request, args.reason, commit=not args.no_commit))


def _request(args: Namespace) -> Request:
    if args.kind in amendments.SHELVED:
        return Request(args.kind, args.item)
    settings = [f"Dependencies: {args.depends}"] if args.depends else []
    settings += [*(args.set or ()), *(f"Acceptance Criteria: {c}" for c in args.criterion or ())]
    checks = None
    if args.checks:
        checks = checks_file.read_list(text.read_text(Path(args.checks)), args.checks, 0)
    return Request(
        args.kind,
        args.item,
        title=redact.mask(args.title or ""),
        gate=args.gate or "",
        mode=args.mode or "",
        after=getattr(args, "after", ""),
        fields=amendments.read_fields([redact.mask(setting) for setting in settings]),
        checks=checks,
    )

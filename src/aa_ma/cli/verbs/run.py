"""Work through the plan unattended, with a fresh agent for each step."""

import re
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from typing import TYPE_CHECKING

from aa_ma.cli import options, output
from aa_ma.system.project import Project
from aa_ma.tasks import find
from aa_ma.tasks.task import Task
from aa_ma.work.unattended import RUN

if TYPE_CHECKING:
    from aa_ma.runner.options import Options

GROUP = "work"
_AGENTS = ("claude", "codex", "gemini", "opencode")
_EXIT_CODES = {"finished": 0, "waiting": 3}
_UNITS = {"": 1, "s": 1, "m": 60, "h": 3600}
_NUMBER = r"(\d{1,9}(?:\.\d+)?|\.\d+)"


def _seconds(value: str) -> float:
    match = re.fullmatch(f"{_NUMBER}([smh]?)", value)
    if not (match and float(match[1])):
        raise ArgumentTypeError("give seconds above 0, or a time such as 90m or 8h")
    return float(match[1]) * _UNITS[match[2]]


def _dollars(value: str) -> float:
    if not re.fullmatch(_NUMBER, value):
        raise ArgumentTypeError("give dollars as a number, such as 20")
    return float(value)


def _share(value: str) -> float:
    if not re.fullmatch(r"\d\d?%?", value):
        raise ArgumentTypeError("give a whole percentage from 0 to 99")
    return int(value.rstrip("%")) / 100


def _count(value: str) -> int:
    if not re.fullmatch(r"[1-9]\d?|100", value):
        raise ArgumentTypeError("give a number from 1 to 100")
    return int(value)


def _tokens(value: str) -> int:
    if not (match := re.fullmatch(r"([1-9]\d{0,14})([km]?)", value.lower())):
        raise ArgumentTypeError("give a whole number above 0, such as 500k or 20M")
    return int(match[1]) * {"": 1, "k": 1000, "m": 1_000_000}[match[2]]


def _agents(value: str) -> dict[str, str]:
    """Each one's model, by its name."""
    pairs = [entry.strip().partition(":")[::2] for entry in value.split(",")]
    if len(dict(pairs)) < len(pairs) or not dict(pairs).keys() <= {*_AGENTS}:
        raise ArgumentTypeError(f"list any of {', '.join(_AGENTS)}, each once, with commas")
    return dict(pairs)


def configure(parser: ArgumentParser) -> None:
    add, program = parser.add_argument, parser.add_mutually_exclusive_group().add_argument
    options.task_argument(parser)
    listed = f"{', '.join(_AGENTS)}, each with an optional :MODEL; default: claude"
    program("--agent", metavar="NAME,…", type=_agents, default="claude", help=listed)
    program("--command", metavar="CMD", type=options.words, help="a shell command as the agent")
    add("--reviewer", metavar="NAME,…", type=_agents, help="for reviews; default: as --agent")
    add("--model", metavar="NAME", default="", help="for steps that name none")
    add(
        "--until",
        metavar="ID",
        type=options.words,
        help="stop once this step or milestone is finished",
    )
    add("--wait", action="store_true", help="stay for an answer or approval, then go on")
    add("--no-review", action="store_true", help="no code review before a milestone closes")
    add("--attempts", metavar="N", type=_count, default="3", help="for a step; default: 3")
    for flag, metavar, kind, default, what in (
        ("--max-cost", "DOLLARS", _dollars, "50", "for the run"),
        ("--max-tokens", "N", _tokens, "50M", "for agents that report no cost"),
        ("--max-time", "SECONDS", _seconds, "12h", "for the run, waits included"),
        ("--step-timeout", "SECONDS", _seconds, "1h", "for an attempt"),
        ("--reserve", "PERCENT", _share, "0", "of a subscription's allowance to leave unused"),
    ):
        add(flag, metavar=metavar, type=kind, default=default, help=f"{what}; default: {default}")
    add("--jobs", metavar="N", type=_count, default="1", help="steps at a time, in work trees")
    add("--setup", metavar="CMD", default="", help="a shell command for each new work tree")
    add("--push", action="store_true", help="share the task: claim steps, and push to the upstream")
    add("--overage", action="store_true", help="go on past a usage limit, at an extra charge")
    add("--allow", metavar="RULE", action="append", help="a permission rule; repeatable")
    add("--bypass-permissions", action="store_true", help="let the agent do anything")
    add("--notify", metavar="CMD", help="gets a JSON event when you are needed, and at the end")
    options.dry_run(parser, "show the terms and the order of work")
    options.json(parser)


def run(project: Project, args: Namespace) -> int:
    # Late, because `aa-ma --help` loads every verb.
    from aa_ma.hosts import agents
    from aa_ma.reports import run_summary
    from aa_ma.runner import display, loop, notices, parallel, preflight

    task = find.select(project, args.name or args.task)
    preflight.require_ready(task)
    notify = args.notify or RUN.load(project).notify
    preflight.require_shell_syntax(
        {"--command": args.command, "--setup": args.setup, "--notify": notify}
    )
    chosen = _options(task, args)
    env = agents.unattended_environment()
    payer = chosen.roster.labelled([each.payer(project.root, env) for each in chosen.roster.agents])
    terms = preflight.terms(task, chosen, payer)
    if args.dry_run:
        return _preview(terms, preflight.forecast(task, chosen), as_json=args.json)
    screen = display.Display(sys.stderr if args.json else sys.stdout, task, chosen.terms)
    progress: notices.Progress = screen
    if notify:
        progress = notices.notifying(notify, task.name, project.root, progress)
    with loop.exclusive(task):
        (output.warn if args.json else output.say)(terms)
        sys.stdout.flush()
        runner = parallel.runner(task, chosen, progress, payer)
        with screen.following(runner.run):
            ended = runner.go()
    if args.json:
        output.say_json({"task": task.name, **run_summary.as_json(ended)})
    else:
        output.say("\n" + run_summary.as_text(find.task_named(project, task.name) or task, ended))
    return _EXIT_CODES.get(ended.outcome, 1)


def _options(task: Task, args: Namespace) -> "Options":
    from aa_ma.hosts import agents
    from aa_ma.hosts.agent import Command
    from aa_ma.runner.options import Member, Options, Roster
    from aa_ma.work.run_policy import Terms

    until = find.item(task, args.until).label if args.until else ""
    workers, reviewers = (
        [Member(agents.BY_NAME[name], model) for name, model in (listed or {}).items()]
        for listed in (args.agent, args.reviewer)
    )
    return Options(
        roster=Roster(
            [Member(Command.in_shell(args.command))] if args.command else workers, reviewers
        ),
        terms=Terms(
            args.attempts, args.max_cost, args.max_time, until, not args.no_review, args.max_tokens
        ),
        step_seconds=args.step_timeout,
        model=args.model,
        models={str(name): model for name, model in RUN.load(task.project).models.items()},
        rules=args.allow or (),
        bypass=args.bypass_permissions,
        overage=args.overage,
        reserve=args.reserve,
        wait=args.wait,
        jobs=args.jobs,
        setup=args.setup,
        push=args.push,
    )


def _preview(terms: str, plan: list[dict[str, str]], *, as_json: bool) -> int:
    if as_json:
        output.say_json({"terms": terms, "plan": plan})
        return 0
    verbs = {"step": "run", "close": "close", "wait": "wait for you at"}
    lines = [
        f"  {verbs[row['action']]} {row['label']}: {row['title']}"
        + (f" ({row['model']})" if row["model"] else "")
        for row in plan
    ]
    output.say(terms, "If all goes well, it would:" if plan else "Nothing is ready.", *lines)
    return 0

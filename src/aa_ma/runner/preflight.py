"""What a run needs before it starts, and what it tells the user then."""

import subprocess
from collections.abc import Mapping

from aa_ma.hosts.adapters import NO_COST
from aa_ma.hosts.agent import Request
from aa_ma.reports.run_summary import counted, duration
from aa_ma.runner import attempts, edits, head, records, team
from aa_ma.runner.options import Options, model_for
from aa_ma.system import commits, git, processes, redact
from aa_ma.system.errors import AaMaError
from aa_ma.system.text import shorten
from aa_ma.tasks.commit import commits_wanted
from aa_ma.tasks.task import Task
from aa_ma.work import readiness, run_policy, run_state

_SHOWN_CHECKS = 12


def require_ready(task: Task) -> None:
    if run_state.marker():
        raise AaMaError("a run cannot start another", "do your step, and stop", "refused")
    readiness.require_open(task)
    task.require_sound()
    if not (task.project.git_dir and git.head(task.project.root)):
        cause = "a run needs a git repository with a commit"
        raise AaMaError(cause, "run `git init`, and commit", "no_git")
    if not commits_wanted(task.project):
        cause = "a run commits each step, to tell finished work from unfinished"
        raise AaMaError(
            cause, "remove `commit = false` from [git] in the settings", "invalid_input"
        )
    try:
        commits.require_ready(task.project)
    except AaMaError as error:
        raise records.for_a_run(error) from None


def require_shell_syntax(given: Mapping[str, str | None]) -> None:
    """A typing error would otherwise use up the attempts of every step. By the flag's name."""
    for flag, command in given.items():
        shell, *rest = processes.in_bash(command or "")
        parsed = command and subprocess.run([shell, "-n", *rest], capture_output=True)
        if parsed and parsed.returncode:
            said = shorten(redact.mask(parsed.stderr.decode(errors="replace")), 200)
            raise AaMaError(f"{flag} is no shell command: {said}", "correct it", "invalid_input")


def terms(task: Task, options: Options, payer: str) -> str:
    """Who pays, the caps, and what an agent may run."""
    own, *checks = attempts.commands(task, [i for i in task.roadmap.items() if not i.finished])
    request = Request("", task.project.root, 0, 0, commands=[own], rules=options.rules)
    caps = options.terms
    overage = "overage is allowed" if options.overage else "no overage"
    roster, request = options.roster, request._replace(bypass=options.bypass)
    first = roster.workers[0]._replace(model=roster.workers[0].model or options.model)
    workers = {member.agent.name for member in roster.workers}
    permitted = [a.permissions(request) if a.name in workers else "read" for a in roster.agents]
    tokens = f"{caps.max_tokens:,} tokens without a cost; " if NO_COST in payer else ""
    lines = [
        f"A run of {task.name} with {roster._replace(workers=[first, *roster.workers[1:]])}.",
        f"Who pays: {payer}.",
        f"Caps: ${caps.max_cost:.2f} and {duration(caps.max_seconds)} in all; {tokens}"
        f"{counted(caps.attempts, 'attempt')} a step, "
        f"{duration(options.step_seconds)} each; {overage}"
        + (f"; {options.reserve:.0%} of the allowance is reserved." if options.reserve else "."),
        f"Permitted: {roster.labelled(permitted)}.",
    ]
    if options.in_work_trees:
        setup = f"set up by: {shorten(options.setup, 160)}" if options.setup else "with no --setup"
        lines.append(f"Steps: {options.jobs} at a time, each in a new work tree, {setup}.")
    if options.push:
        lines.append(f"Pushes: this branch to {team.Branch(task).name}, and claims on its steps.")
    if not head.current(task.project):
        lines.append("HEAD is detached, so the steps will be on no branch.")
    if checks:
        lines += [
            "The plan's checks run too:",
            *(f"  $ {shorten(c, 400)}" for c in checks[:_SHOWN_CHECKS]),
        ]
        if len(checks) > _SHOWN_CHECKS:
            lines.append(f"  … and {len(checks) - _SHOWN_CHECKS} more in {task.file('tests')}")
    steps = [step for step in task.roadmap.steps if not step.finished]
    if bare := [step.id for step in steps if not task.checks.get(step.label)]:
        lines.append(
            f"No check: {len(bare)} of the {len(steps)} open steps ({shorten(', '.join(bare), 60)})"
            ". Only a milestone's checks, if any, test that work; `aa-ma amend` adds checks."
        )
    # Until a killed run's attempt is judged, its files cannot be told from the user's.
    is_judged = all(each.outcome for each in run_state.load(task.project, task.name).run.attempts)
    if is_judged and (users := edits.Edits(task.project).users()):
        lines.append(f"Your uncommitted edits stay as they are: {commits.listed(users, 5)}.")
    return "\n".join(lines)


def forecast(task: Task, options: Options) -> list[dict[str, str]]:
    own = options.roster.workers[0].model
    return [
        {
            "action": kind,
            "label": item.label,
            "title": item.title,
            "model": (own or model_for(options, task, item)) if kind == "step" else "",
        }
        for kind, item in run_policy.forecast(task, options.terms)
    ]

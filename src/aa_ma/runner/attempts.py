"""One attempt: an agent's session in one work folder, and the verdict of the task's files on it.

Nothing here touches the run's state, so attempts in different folders can run side by side.
"""

import json
import math
import os
import shlex
import sys
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import aa_ma
from aa_ma.briefing import brief, lookup
from aa_ma.hosts import agents
from aa_ma.hosts.agent import Agent, Command, Failure, Request
from aa_ma.memory.learning import consolidation
from aa_ma.proof.weakening import changes
from aa_ma.runner import edits, hand_edits, head
from aa_ma.runner.edits import Edits
from aa_ma.runner.notices import Notice, Progress
from aa_ma.runner.supervision import Ending, Log, Supervisor
from aa_ma.runner.task_files import TaskFiles
from aa_ma.system import commits, digests, files, git, processes, redact, templates, transaction
from aa_ma.system.errors import AaMaError
from aa_ma.system.project import Project
from aa_ma.system.text import printable, shorten
from aa_ma.tasks import events, find, model
from aa_ma.tasks.model import Item, Step
from aa_ma.tasks.task import Task
from aa_ma.work import next_action, run_commits, run_state, steps
from aa_ma.work.run_state import Attempt

_TO_READ = ("git diff *", "git log *", "git show *", "aa-ma show *", "aa-ma search *")
_NOT_FOUND = (126, 127)  # as a shell says it
_DAY = 86_400


class Setup(NamedTuple):
    """What all the attempts of a run share."""

    env: Mapping[str, str]  # from `environment`
    progress: Progress
    stopping: Callable[[], bool]
    rules: Sequence[str] = ()
    bypass: bool = False
    overage: bool = False


class Job(NamedTuple):
    attempt: Attempt
    agent: Agent
    seconds: float
    budget: float
    setback: str = ""  # what went wrong before


@dataclass
class Result:
    ending: Ending
    outcome: str = "failed"  # see `Attempt.outcome`
    reason: str = ""  # in a line
    details: str = ""  # for the next agent
    signature: str = ""  # the same for the same failure on the same code
    was_refused: bool = False  # whether the agent saw a check fail
    is_hopeless: bool = False
    completed: list[str] = field(default_factory=list)  # ids of steps
    notes: list[str] = field(default_factory=list)
    way_back: str = ""  # a git command, where HEAD is not where the run can go on


def tree_marker(project: Project) -> str:
    """On every process of every run in this work tree, so the next run finds what one left."""
    return digests.of_values(str(run_state.tree_folder(project)))


def _own_call() -> list[str]:
    launcher = Path(aa_ma.__file__).parents[2] / "bin" / "aa-ma"
    if sys.flags.no_site and launcher.exists():  # only the launcher can find the libraries
        return ["sh", launcher.as_posix()]
    return [sys.executable, "-P", "-m", "aa_ma"]


def environment(project: Project) -> dict[str, str]:
    """For agents and verbs: nobody is attending, and `aa-ma` is this very program."""
    script = run_state.tree_folder(project) / "bin" / "aa-ma"
    # That variable marks the agent's own git commands; checks and hooks must not see it.
    text = f'#!/bin/sh\nunset GIT_REFLOG_ACTION\nexec {shlex.join(_own_call())} "$@"\n'
    files.write_atomic(script, os.fsencode(text))
    script.chmod(0o755)
    env = agents.unattended_environment()
    env["PATH"] = os.pathsep.join([str(script.parent), env.get("PATH", os.defpath)])
    return processes.marked(env, tree_marker(project))


def call(setup: Setup, task: Task, *words: str, owner: str = "") -> Ending:
    """Run a verb in a child process, as it would run for an agent. Ctrl-C ends its checks too."""
    marker = digests.random_id()
    log = Log(run_state.folder(task.project, task.name) / "logs" / "verbs.log", setup.env)
    log.write(f"$ aa-ma {shlex.join(words)}\n")
    verb = Command([*_own_call(), *words, "--task", task.name])
    request = Request("", task.project.root, _DAY, 0)
    with Edits(task.project).adopting(owner):
        supervisor = Supervisor(log, marker, setup.stopping)
        return supervisor.run(verb, request, {**setup.env, "AA_MA_RUN": marker})


def reply(ending: Ending) -> dict[str, Any]:
    """What a verb answered to `--json`."""
    try:
        return dict(json.loads(ending.answer))
    except ValueError:
        return {"error": ending.stderr or "it was ended by a signal", "code": "internal"}


def commands(task: Task, items: Sequence[Item]) -> list[str]:
    """What an agent that works on these may run."""
    checks = (check for item in items for check in task.checks.get(item.label, []))
    return ["aa-ma *", *dict.fromkeys(check.command.strip() for check in checks)]


def run(setup: Setup, task: Task, job: Job) -> Result:
    """`task` is the one in the attempt's work folder."""
    attempt = job.attempt
    item = task.roadmap.item(attempt.label)
    assert item is not None
    if attempt.role == "step":
        steps.start(task, item.id)
        task = task.reload()
    tree = Edits(task.project)
    statuses = {each.label: each.status for each in task.roadmap.items()}
    users = tree.begin(attempt.marker, statuses, hand_edits.plan_of(task), TaskFiles(task).kinds)
    request = _request(setup, task, job, item, _prompt(setup, task, job, item, users))
    log = Log(Path(attempt.log), setup.env)
    log.write(f"{request.prompt}\n")
    supervisor = Supervisor(
        log,
        attempt.marker,
        setup.stopping,
        lambda text: setup.progress(Notice("activity", text, attempt.label)),
        overage=setup.overage,
    )
    ending = supervisor.run(job.agent, request, {**setup.env, **_variables(task, attempt, item)})
    ending.answer = ending.answer if request.read_only else log.mask(ending.answer[-4000:])
    return _judge(setup, task, attempt, ending, tree)


def recover(setup: Setup, task: Task, attempt: Attempt) -> Result:
    """Judge an attempt whose runner was killed, once its processes are gone."""
    processes.end_all(attempt.marker, grace=5)
    log = Path(attempt.log)
    seen = log.stat().st_mtime if log.exists() else attempt.started
    ending = Ending("lost", seconds=max(0, seen - attempt.started))
    return _judge(setup, task, attempt, ending, Edits(task.project), seen)


def _variables(task: Task, attempt: Attempt, item: Item) -> dict[str, str]:
    return {
        "GIT_REFLOG_ACTION": run_commits.action(task.name, attempt.label),
        "AA_MA_RUN": attempt.marker,
        "AA_MA_TASK": task.name,
        "AA_MA_ROLE": attempt.role,
        "AA_MA_STEP": item.id if attempt.role == "step" else "",
    }


def _request(setup: Setup, task: Task, job: Job, item: Item, prompt: str) -> Request:
    request = Request(prompt, task.project.root, job.seconds, job.budget, job.attempt.model)
    request = request._replace(session=job.attempt.session)
    if not (job.attempt.role == "step" and isinstance(item, Step)):
        return request._replace(commands=_TO_READ, read_only=True)
    items: list[Item] = [item, find.milestone(task, item.milestone)]
    return request._replace(commands=commands(task, items), rules=setup.rules, bypass=setup.bypass)


def _prompt(setup: Setup, task: Task, job: Job, item: Item, users: list[str]) -> str:
    if job.attempt.role == "review":
        started = call(setup, task, "verify", "start", "--milestone", item.id)
        if started.exit_code:
            raise AaMaError(started.stderr)
        return started.answer
    if job.attempt.role == run_state.LESSONS:
        return consolidation.reply_prompt(task)
    if job.attempt.role == "reasoning":
        shown = lookup.show(task, model.short_id(item))
        return templates.render("run-reasoning.md.j2", task=task.name, item=item, shown=shown)
    return templates.render(
        "run-step.md.j2",
        task=task.name,
        step=item,
        brief=brief.for_step(task, item.id),
        setback=job.setback,
        left=commits.listed(Edits(task.project).left(item.label)) if job.setback else "",
        users=commits.listed(users),
        minutes=math.ceil(job.seconds / 60),
    )


def _judge(
    setup: Setup,
    task: Task,
    attempt: Attempt,
    ending: Ending,
    tree: Edits,
    watched_until: float = math.inf,
) -> Result:
    """The task's files come first: work that `done` accepted counts, however the session ended."""
    result, began = Result(ending), run_state.before(task.project, attempt.marker)
    if began is None:
        result.outcome, result.reason = "interrupted", "the run was killed before the agent began"
        return result
    with transaction.locked(task.project):  # which settles a `done` that was cut short
        ref = edits.ref_for(task.name, attempt.id)
        owner = run_state.key(attempt.role, attempt.label)
        is_watched = ending.cut != "lost"  # or the user may have moved HEAD since
        if is_watched:
            agent = run_commits.action(task.name, attempt.label)
            result.notes = head.come_back(task.project, began, agent, attempt.started)
        result.notes += tree.end(began, owner, ref, watched_until)
    if is_watched and (astray := head.astray(task.project, began)):
        result.outcome, result.way_back = "error", astray.way_back
        result.reason = f"while an agent worked on {attempt.label}, {astray.cause}"
        return result
    if faults := [str(problem) for problem in task.reload().roadmap.problems if problem.fatal]:
        result.outcome, result.reason = "error", f"the task cannot be read: {faults[0]}"
        return result
    before = began.statuses
    forged = hand_edits.undo(task.reload(), before, attempt.label)
    if is_watched:
        result.notes += hand_edits.restore_plan(task.reload(), began, attempt.label)
    task = task.reload()
    if is_watched and (gone := before.keys() - {each.label for each in task.roadmap.items()}):
        result.outcome = "error"
        result.reason = (
            f"while an agent worked on {attempt.label}, the roadmap lost {commits.listed(gone)}; "
            f"restore that from `git show {began.head[:12]}:./{task.file('tasks')}`"
        )
        return result
    finished = (step for step in task.roadmap.steps if step.status == model.COMPLETE)
    result.completed = [step.id for step in finished if before.get(step.label) != model.COMPLETE]
    item = task.roadmap.item(attempt.label)
    if attempt.role != "step":
        if saved := tree.shelve(owner, ref):
            result.notes.append(f"A reviewer changed files; that was undone, and is in {saved}")
        if not _is_excused(result) and item:
            if attempt.role == run_state.LESSONS:
                _record_lessons(task, result)
            else:
                _record_review(setup, task, attempt.role, item, result)
    elif item is None or item.finished:
        result.outcome = "done"
        tree.release(owner)
    elif item.status == model.BLOCKED:
        result.outcome, result.reason = "blocked", next_action.blocker(item)
    elif not _is_excused(result):
        _diagnose(setup, task, attempt, result, forged)
        result.signature = digests.of_values(ending.cut, ending.exit_code, tree.digest())
    return result


def _is_excused(result: Result) -> bool:
    """Whether it ended for a reason that says nothing about the work."""
    ending = result.ending
    if ending.exit_code in _NOT_FOUND and not ending.failure:
        ending.failure = Failure("the agent's command could not be run", fatal=True)
    if ending.cut == "interrupted":
        result.outcome, result.reason = "interrupted", "the run was stopped"
    elif ending.failure and ending.failure.fatal and ending.cut != "timeout":
        said = shorten(ending.stderr, 400)
        result.outcome = "error"
        result.reason = f"{ending.failure.reason}: {said}" if said else ending.failure.reason
    elif ending.limit:
        result.outcome, result.reason = "limit", ending.limit.reason
    return result.outcome != "failed"


def _mishap(ending: Ending) -> str:
    if ending.cut == "timeout":
        return f"it timed out after {ending.seconds:.0f} s"
    if ending.cut == "lost":
        return "the run was killed while it worked"
    if ending.failure:
        return shorten(ending.failure.reason, 300)
    return (
        f"the agent exited with {ending.exit_code}" if ending.exit_code and not ending.cut else ""
    )


def _diagnose(setup: Setup, task: Task, attempt: Attempt, result: Result, forged: bool) -> None:
    """Say why the step is not done. Its checks run here, unless one may be a migration."""
    ending = result.ending
    result.was_refused = _failed_since_start(task, attempt)
    checked, checks = {}, task.checks.get(attempt.label, [])
    if checks and not any(check.once for check in checks) and ending.cut != "lost":
        checked = reply(
            call(setup, task, "check", f"step-{attempt.id}", "--json", owner=attempt.label)
        )
    failed = [check for check in checked.get("checks", []) if not check["passed"]]
    causes = [_mishap(ending), *(f'check "{c["name"]}" fails: {c["fault"]}' for c in failed)]
    causes += _weakened_tests(task, attempt.label)
    causes += [f"it was denied {shorten(each.call, 200)}" for each in ending.denials[-3:]]
    causes += ["its status was changed without `aa-ma done`"] * forged
    causes = list(dict.fromkeys(filter(None, causes)))
    is_explained = causes not in ([], [_mishap(ending)]) or ending.cut or ending.failure
    result.reason = "; ".join(causes) or "the agent stopped without `aa-ma done` accepting the step"
    if not is_explained and (said := _complaint(ending)):
        result.reason += f"; it said: {said}"
    outputs = [f"$ {check['command']}\n{check['output']}"[-1500:] for check in failed[:3]]
    last_words = f"{ending.answer.strip()}\n{ending.stderr}".strip()[-1000:]
    outputs += [f"The agent's last words:\n{last_words}"] * bool(last_words)
    result.details = redact.mask("\n".join(outputs))
    # With a failing check or a timeout to explain it, a denial may have been harmless.
    result.is_hopeless = bool(ending.denials) and not (result.was_refused or _mishap(ending))


def _complaint(ending: Ending) -> str:
    """The last refusal of a verb, else the last line."""
    said = (ending.stderr or ending.answer).strip()
    _, found, refusal = f"\n{said}".rpartition("\naa-ma: ")
    text = refusal.partition("\nFix: ")[0] if found else said.rpartition("\n")[2]
    return shorten(printable(text), 200)


def _weakened_tests(task: Task, label: str) -> list[str]:
    """These are why `done` refuses work whose checks pass. `stash create` changes no file."""
    root, left = task.project.root, Edits(task.project).left(label)
    as_left = git.output(root, "stash", "create").strip() if left else ""
    found = changes.between(root, "HEAD", as_left) if as_left else []
    own = [shorten(changes.describe(each), 200) for each in found if each.path in left]
    return [f"it weakened a test: {text}" for text in own[:3]]


def _failed_since_start(task: Task, attempt: Attempt) -> bool:
    kinds = (events.CheckFailed, events.AttemptEnded)
    found: list[events.CheckFailed | events.AttemptEnded] = task.events(*kinds)
    own = [event for event in found if event.for_ == attempt.label]
    return bool(own) and isinstance(own[-1], events.CheckFailed)


def _record_review(setup: Setup, task: Task, role: str, item: Item, result: Result) -> None:
    answer = result.ending.answer.strip()
    result.reason = _mishap(result.ending) or ("" if answer else "the reviewer gave no answer")
    if result.reason:
        return
    if role == "reasoning" and answer.lstrip("*# ").startswith("STOP"):
        result.reason, result.is_hopeless = shorten(redact.mask(answer), 400), True
        return
    with tempfile.TemporaryDirectory(dir=run_state.tree_folder(task.project)) as folder:
        file = Path(folder, "answer")
        file.write_text(answer, "utf-8")
        verb = ["verify", "record", "--milestone"] if role == "review" else ["review"]
        recorded = call(setup, task, *verb, model.short_id(item), "--file", str(file))
    # An open CRITICAL exits 1 too, but is a verdict and not a refusal.
    if recorded.exit_code == 0 or (recorded.exit_code == 1 and recorded.answer.strip()):
        result.outcome = "done"
    else:
        result.reason = shorten(recorded.stderr, 400) or "its answer was not recorded"


def _record_lessons(task: Task, result: Result) -> None:
    result.reason = _mishap(result.ending)
    if result.reason:
        return
    try:
        report = consolidation.apply_reply(task, result.ending.answer)
    except AaMaError as error:
        result.reason = shorten(redact.mask(error.cause), 400)
    else:
        count = sum(line.startswith(("Added", "Updated", "Confirmed")) for line in report)
        result.outcome = "done"
        result.reason = f"notes for you to review and commit: {count}"

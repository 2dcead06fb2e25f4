"""Keeps `/execute-aa-ma-full` going, in the session that started it and no other."""

import json
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from aa_ma.proof import terms
from aa_ma.system import files
from aa_ma.system.config import Section
from aa_ma.system.project import Project
from aa_ma.system.text import shorten
from aa_ma.tasks import events, find, model
from aa_ma.tasks.model import Item, Milestone
from aa_ma.tasks.task import Task
from aa_ma.work import next_action, run_policy
from aa_ma.work.next_action import Action
from aa_ma.work.run_policy import Decision, Tally, Terms
from aa_ma.work.run_state import Obstacle, Tries

_TERMS = Terms(review=False)  # in a session, `close` says when a code review is due
_SPARE_CONTINUATIONS = 50


class RunSettings(NamedTuple):
    # how often one run is kept from stopping; unset, 50 plus `max_idle` for each step and milestone
    max_continuations: int | None = None
    max_idle: int = 2  # how often in a row, when nothing is finished or blocked in between
    notify: str = ""  # the default for `aa-ma run --notify`
    # the model that `aa-ma run` gives a step of each class of complexity
    models: Mapping[Literal["low", "medium", "high", "critical"], str] = {}


RUN = Section(
    "run",
    RunSettings,
    personal=("notify",),
    limits={"max_continuations": (0, 1000), "max_idle": (1, 8)},
)


class Run(NamedTuple):
    """Stored as a list, so new fields go last."""

    prompt: str  # the id of the prompt that it last went on in
    progress: float
    task: str = ""
    continuations: int = 0
    idle: int = 0
    waiting: bool = False  # for the user, or for agents in the background
    failures: Mapping[str, list[int]] = {}  # by label: each failed attempt's line in provenance


class Stop(NamedTuple):
    """Why a task's latest run is not going on."""

    time: float
    reason: str
    progress: float


class Verdict(NamedTuple):
    go_on: str = ""  # for the model
    notice: str = ""  # for the user


def _progress(task: Task) -> float:
    """Blocking a step moves the run on, and so does finishing one that was blocked."""
    return sum(item.finished or (item.status == model.BLOCKED) / 2 for item in task.roadmap.items())


def _save(path: Path, value: Run | Stop) -> None:
    files.write_atomic(path, json.dumps(value).encode())


def _stop_file(task: Task) -> Path:
    return task.project.local / "stops" / f"{task.name}.json"


def last_stop(task: Task) -> Stop | None:
    """None once the work has moved on."""
    with suppress(OSError, ValueError, TypeError):
        stop = Stop(*json.loads(_stop_file(task).read_bytes()))
        return stop if stop.progress == _progress(task) else None
    return None


def _record(task: Task, reason: str) -> None:
    task.project.make_local()
    _save(_stop_file(task), Stop(time.time(), reason, _progress(task)))


def begin(project: Project, path: Path, session_id: str, prompt: str, words: list[str]) -> None:
    named = next(filter(None, (find.task_named(project, word) for word in words)), None)
    if named:
        find.bind(named, session_id)
    task = find.current_task(project, session_id)
    if task or find.open_tasks(project):
        project.make_local()
        _save(path, Run(prompt, _progress(task), task.name) if task else Run(prompt, 0))
    if task:
        _stop_file(task).unlink(missing_ok=True)


def on_stop(
    project: Project, here: Project, path: Path, session_id: str, prompt: str, busy: bool
) -> Verdict:
    """The run began in `project`, and the session is `here` now.

    `busy` says that agents are still working in the background, and will wake the session.
    """
    run = Run(*json.loads(path.read_bytes()))
    task = find.current_task(project, session_id)
    if task is None or run.task not in ("", task.name):
        path.unlink(missing_ok=True)
        return Verdict()
    task = find.task_named(here, task.name) or task  # a work tree has its own copy
    if prompt != run.prompt and not run.waiting:
        _end(task, path, "it was interrupted")
        return Verdict()
    advanced = _progress(task) > run.progress
    run = run._replace(task=task.name, progress=_progress(task), idle=0 if advanced else run.idle)
    # A turn that the user began and that finished nothing was about something else.
    if busy or (run.waiting and not advanced):
        _save(path, run._replace(waiting=True))
        return Verdict()
    verdict = _go_on(task, path, run._replace(prompt=prompt, waiting=False), session_id)
    if verdict.go_on and task.project.root != here.root:
        back = f"The task is in {task.project.root}: `cd` there before you call aa-ma."
        return Verdict(f"{back}\n{verdict.go_on}")
    return verdict


def _go_on(task: Task, path: Path, run: Run, session_id: str) -> Verdict:
    action, decision = _choose(task, session_id)
    if action is None or action.item is None:
        return _halt(task, path, run, decision)
    item, failure = action.item, _failure(task, action.item)
    if failure:
        lines = sorted({*run.failures.get(item.label, []), failure.line})
        run = run._replace(failures={**run.failures, item.label: lines})
        if run_policy.is_spent(Tries(len(lines)), _TERMS):
            task = _give_up(task, item, f"{len(lines)} attempts failed: {_fails(failure)}")
            others = {label: seen for label, seen in run.failures.items() if label != item.label}
            run = run._replace(progress=_progress(task), idle=0, failures=others)
            return _go_on(task, path, run, session_id)
    if why := _cap(task, run, item):
        why += f"; {_fails(failure)}" if failure else ""
        return _end(task, path, why, "/execute-aa-ma-full starts it again.")
    _save(path, run._replace(continuations=run.continuations + 1, idle=run.idle + 1))
    _stop_file(task).unlink(missing_ok=True)
    return Verdict(_instructions(action, decision, failure))


def _choose(task: Task, session_id: str) -> tuple[Action | None, Decision]:
    """What `next` says, which knows the session's claims; where that waits, what `run` would do."""
    first = next_action.of(task, session_id=session_id)
    if first.kind in ("run", "close"):
        return first, Decision([], [])
    if first.item is None and first.kind != "archive":
        return None, Decision([], [], "failed", first.reason)
    gates = {
        ("approve", m.label): Obstacle(
            "waiting", m.label, "HARD gate", run_policy.command(task, f"approve {m.id}")
        )
        for m in task.roadmap.milestones
        if m.gate == "HARD" and not m.finished and not _failure(task, m)
    }
    decision = run_policy.decide(task, _TERMS, Tally(refused=gates))
    return next((move.action for move in decision.moves), None), decision


def _failure(task: Task, item: Item) -> events.CheckRun | None:
    """The latest run of a check of this item that has not passed since."""
    runs = (e for e in task.events(events.CheckPassed, events.CheckFailed) if e.for_ == item.label)
    current = {terms.check_id(check) for check in task.checks.get(item.label, [])}
    latest = {run.check: run for run in runs if run.check in current}.values()
    failed = (run for run in latest if isinstance(run, events.CheckFailed))
    return max(failed, key=lambda run: run.line, default=None)


def _fails(failure: events.CheckRun) -> str:
    return f'check "{shorten(failure.name, 100)}" fails: {shorten(failure.fault, 200)}'


def _give_up(task: Task, item: Item, reason: str) -> Task:
    """A hook never commits: the next verb takes these lines along."""
    from aa_ma.work import steps

    typed = f"M{item.id}" if isinstance(item, Milestone) else f"step-{item.id}"
    steps.block(task, typed, reason, commit=None)
    return task.reload()


def _cap(task: Task, run: Run, item: Item) -> str:
    settings = RUN.load(task.project)
    if run.idle >= settings.max_idle:
        return f"no progress on {item.label}"
    cap = settings.max_continuations
    if cap is None:  # out of reach, unless finished work is reopened again and again
        cap = _SPARE_CONTINUATIONS + settings.max_idle * len(list(task.roadmap.items()))
    return f"it reached its cap of {cap} continuations" if run.continuations >= cap else ""


def _instructions(action: Action, decision: Decision, failure: events.CheckRun | None) -> str:
    lines = [
        "/execute-aa-ma-full is still running. Go on, unless the user told you to stop; "
        "if you are stuck, `aa-ma block` the step."
    ]
    if decision.obstacles:
        labels = ", ".join(each.label for each in decision.obstacles[:8])
        lines.append(f"Leave {labels} to the user, whatever `aa-ma next` says.")
    if failure:
        output = f" Its output: {shorten(failure.output, 600)}" if failure.output else ""
        lines.append(f"Mend the work and try again: {_fails(failure)}.{output}")
    return "\n".join([*lines, next_action.as_text(action)])


def _halt(task: Task, path: Path, run: Run, decision: Decision) -> Verdict:
    """Nothing can start. The run stays for what a person can answer or approve."""
    if decision.outcome == "finished":
        _end(task, path, "every milestone is finished")
        return Verdict()
    why = "; ".join(f"{each} (then: {each.command})" for each in decision.obstacles[:5]) or shorten(
        decision.reason, 400
    )
    if not any(each.kind == "waiting" for each in decision.obstacles):
        return _end(task, path, why, "/execute-aa-ma-full starts it again.")
    _save(path, run._replace(waiting=True))
    _record(task, why)
    return Verdict(notice=f"aa-ma: the run is waiting: {why}")


def _end(task: Task, path: Path, why: str, advice: str = "") -> Verdict:
    path.unlink(missing_ok=True)
    _record(task, why)
    return Verdict(notice=f"aa-ma: the run stopped: {why}. {advice}")

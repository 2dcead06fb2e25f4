"""Keeps `/execute-aa-ma-full` going, in the session that started it and no other."""

import json
from pathlib import Path
from typing import NamedTuple

from aa_ma.execution import describe, upcoming
from aa_ma.execution.upcoming import Action
from aa_ma.system import files
from aa_ma.system.config import Section
from aa_ma.system.project import Project
from aa_ma.tasks import find
from aa_ma.tasks.task import Task


class RunSettings(NamedTuple):
    max_continuations: int = 50  # how often one run is kept from stopping
    max_idle: int = 2  # how often in a row, when no step or milestone is finished in between


RUN = Section("run", RunSettings, limits={"max_continuations": (0, 1000), "max_idle": (1, 8)})


class Run(NamedTuple):
    prompt: str  # the id of the prompt that it last went on in
    progress: int
    task: str = ""
    continuations: int = 0
    idle: int = 0
    waiting: bool = False  # for the user, or for agents in the background


class Verdict(NamedTuple):
    go_on: str = ""  # for the model
    notice: str = ""  # for the user


def _progress(task: Task) -> int:
    return sum(item.finished for item in task.roadmap.items())


def _save(path: Path, run: Run) -> None:
    files.write_atomic(path, json.dumps(run).encode())


def begin(project: Project, path: Path, session_id: str, prompt: str, words: list[str]) -> None:
    named = next(filter(None, (find.task_named(project, word) for word in words)), None)
    if named:
        find.bind(named, session_id)
    task = find.current_task(project, session_id)
    if task or find.open_tasks(project):
        project.make_local()
        _save(path, Run(prompt, _progress(task), task.name) if task else Run(prompt, 0))


def on_stop(project: Project, path: Path, session_id: str, prompt: str, busy: bool) -> Verdict:
    """`busy` says that agents are still working in the background, and will wake the session."""
    run = Run._make(json.loads(path.read_bytes()))
    task = find.current_task(project, session_id)
    interrupted = prompt != run.prompt and not run.waiting
    if task is None or run.task not in ("", task.name) or interrupted:
        return _end(path)
    advanced = _progress(task) > run.progress
    run = run._replace(task=task.name, progress=_progress(task), idle=0 if advanced else run.idle)
    action = upcoming.next_action(task, session_id=session_id)
    # A turn that the user began and that finished nothing was about something else.
    if busy or action.kind in ("ask", "approve", "review") or (run.waiting and not advanced):
        _save(path, run._replace(waiting=True))
        return Verdict()
    if action.kind not in ("run", "close"):
        return _end(path)
    if why := _reason_to_stop(task, action, run):
        return _end(path, f"aa-ma: the run stopped: {why}. /execute-aa-ma-full starts it again.")
    _save(path, Run(prompt, run.progress, task.name, run.continuations + 1, run.idle + 1))
    return Verdict(
        "/execute-aa-ma-full is still running. Go on, unless the user told you to stop; "
        f"if you are stuck, `aa-ma block` the step.\n{describe.as_text(action)}"
    )


def _end(path: Path, notice: str = "") -> Verdict:
    path.unlink(missing_ok=True)
    return Verdict(notice=notice)


def _reason_to_stop(task: Task, action: Action, run: Run) -> str:
    settings = RUN.load(task.project)
    label = action.item.label if action.item else ""
    checks = [e for e in task.events("CHECK PASSED", "CHECK FAILED") if e.get("For") == label]
    if "CHECK FAILED" in {event.get("Check"): event.kind for event in checks}.values():
        return f"a check of {label} fails"
    if run.idle >= settings.max_idle:
        return f"no progress on {label}"
    if run.continuations >= settings.max_continuations:
        return f"it reached its cap of {settings.max_continuations} continuations"
    return ""

"""The code that the approval of a HARD milestone covers, and what has changed in it since."""

import json
from contextlib import suppress
from pathlib import Path

from aa_ma.system import files, git, tree
from aa_ma.system.project import Project
from aa_ma.tasks import events
from aa_ma.tasks.commit import commits_wanted
from aa_ma.tasks.model import Milestone
from aa_ma.tasks.task import Task

_COMMITS_SEARCHED = 10


def _output_file(project: Project) -> Path:
    return project.local / "check-output.json"


def _check_output(project: Project) -> set[str]:
    with suppress(OSError, ValueError):
        return set(json.loads(project.read_bytes(_output_file(project))))
    return set()


def note_check_output(project: Project, written: list[str]) -> None:
    """Or a check that writes a log would void each approval by running after it."""
    from aa_ma.proof.weakening import paths

    known = _check_output(project)
    if new := {name for name in written if not paths.language(name)} - known:
        project.make_local()
        files.write_atomic(_output_file(project), json.dumps(sorted(known | new)).encode())


def new_files(task: Task, milestone: Milestone) -> tree.Entries | None:
    """The untracked files, where the work is not committed and so may be among them."""
    own = {step.id for step in milestone.steps}
    skipped = any(e.uncommitted for e in task.events(events.StepComplete) if e.step in own)
    if task.project.git_dir is None or (commits_wanted(task.project) and not skipped):
        return None
    output = _check_output(task.project)
    return {k: v for k, v in tree.untracked_entries(task.project).items() if k not in output}


def _list_file(task: Task, milestone: Milestone) -> Path:
    return task.project.local / "approved" / f"{task.name}-{milestone.id}.json"


def _entries(task: Task, milestone: Milestone) -> tree.Entries:
    return tree.entries(task.project) | (new_files(task, milestone) or {})


def remember(task: Task, milestone: Milestone, code: str) -> None:
    """Keep the list of approved files here: the approval itself holds only their digest."""
    task.project.make_local()
    files.write_atomic(
        _list_file(task, milestone), json.dumps([code, _entries(task, milestone)]).encode()
    )


def changed_since(task: Task, milestone: Milestone, code: str) -> list[str]:
    """Empty if neither this work tree's list nor a recent commit has the approved digest."""
    project = task.project
    with suppress(OSError, ValueError):
        listed, rows = json.loads(project.read_bytes(_list_file(task, milestone)))
        if listed == code:
            approved = {name: (mode, blob) for name, (mode, blob) in rows.items()}
            return tree.differences(approved, _entries(task, milestone))
    for commit in git.output(project.root, "rev-list", f"-{_COMMITS_SEARCHED}", "HEAD").split():
        if tree.digest(approved := tree.commit_entries(project, commit)) == code:
            return tree.differences(approved, tree.entries(project))
    return []

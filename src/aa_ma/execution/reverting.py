"""Works out the patch that takes a milestone's code back, without touching the work tree."""

import tempfile
from pathlib import Path
from typing import NamedTuple

from aa_ma.execution import history
from aa_ma.execution.history import TaskCommit
from aa_ma.system import git, tree
from aa_ma.system.errors import AaMaError
from aa_ma.tasks import model
from aa_ma.tasks.model import Milestone
from aa_ma.tasks.task import Task

_PATCH = ("--patch", "--binary", "--full-index", "--no-renames")


class Reversal(NamedTuple):
    commits: list[str]
    patch: bytes
    paths: list[Path]


def _commits(task: Task, milestone: Milestone) -> list[TaskCommit]:
    """A signed commit with no trailer belongs with the next one that has a trailer."""
    own = {milestone.label, *(step.label for step in milestone.steps)}
    found: list[TaskCommit] = []
    loose: list[TaskCommit] = []
    for commit in (commit for commit in history.task_commits(task) if len(commit.parents) == 1):
        loose.append(commit)
        if f"rollback {milestone.id}" in commit.labels:
            found = []
        elif own & set(commit.labels):
            if not own >= set(commit.labels):
                cause = f"commit {commit.hash[:7]} also holds work of another milestone"
                raise AaMaError(cause, "revert the code by hand, then `aa-ma reopen` the steps")
            found += loose
        if commit.labels:
            loose = []
    return found + (loose if milestone.status == model.ACTIVE else [])


def plan(task: Task, milestone: Milestone) -> Reversal:
    root, commits = task.project.root, _commits(task, milestone)
    if not commits:
        fix = "undo the work by hand, then `aa-ma reopen` the steps"
        raise AaMaError(f"no commit of {milestone.label} is on this branch", fix)
    with tempfile.TemporaryDirectory(dir=task.project.local) as folder:
        index = {"GIT_INDEX_FILE": str(Path(folder, "index"))}
        git.run(root, "read-tree", "HEAD", env=index)
        for commit in reversed(commits):
            _revert(root, commit, index)
        changes = ("diff-index", "--cached", "HEAD")
        patch = git.run(root, *changes, *_PATCH, env=index)
        names = git.records(root, *changes, "--name-only", "--relative", "-z", env=index)
    if names and (dirty := git.output(root, "status", "--short", "--", *map(git.literal, names))):
        cause = f"the rollback would overwrite uncommitted changes:\n{dirty}"
        raise AaMaError(cause, "commit or stash them, then repeat")
    return Reversal([commit.hash for commit in commits], patch, [root / name for name in names])


def _revert(root: Path, commit: TaskCommit, index: dict[str, str]) -> None:
    ends = (commit.hash, commit.parents[0])
    patch = git.run(root, "diff-tree", "-r", *_PATCH, *ends, "--", *tree.CODE)
    try:
        git.run(root, "apply", "--cached", "--3way", "--allow-empty", stdin=patch, env=index)
    except AaMaError as error:
        cause = f"later work conflicts with reverting {commit.hash[:7]} ({commit.subject})"
        fix = "revert the code by hand, then `aa-ma reopen` the steps"
        raise AaMaError(f"{cause}:\n{error.cause}", fix) from None

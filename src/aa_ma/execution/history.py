"""A task's commits, found by their signature and trailers, so that a rebase does not lose them."""

import re
from typing import NamedTuple

from aa_ma.system import commits, git, tree
from aa_ma.tasks.model import Milestone
from aa_ma.tasks.signature import signature
from aa_ma.tasks.task import Task

_TRAILER = re.compile(r"(?m)^AA-MA-(Step|Milestone|Rollback): (\S+)$")


class TaskCommit(NamedTuple):
    hash: str
    parents: list[str]
    subject: str
    labels: list[str]  # "step 1.1", "milestone 1", "rollback 1"; several after a squash


def task_commits(task: Task) -> list[TaskCommit]:
    """Oldest first."""
    if task.project.git_dir is None or not git.head(task.project.root):
        return []
    line = signature(task.name)
    found = []
    with commits.repository(task.project) as repo:
        for commit in repo.iter_commits(grep=line, fixed_strings=True, reverse=True):
            message = str(commit.message)
            if line in map(str.strip, message.splitlines()):
                labels = [f"{kind.lower()} {item}" for kind, item in _TRAILER.findall(message)]
                parents = [parent.hexsha for parent in commit.parents]
                found.append(TaskCommit(commit.hexsha, parents, str(commit.summary), labels))
    return found


def _base(task: Task, milestone: Milestone) -> str:
    """The commit that the milestone's work started from; "" for the very beginning."""
    history = task_commits(task)
    if not history:
        return git.head(task.project.root)
    own = {step.label for step in milestone.steps}
    first = next((n for n, c in enumerate(history) if own & set(c.labels)), len(history))
    for commit in reversed(history[:first]):
        if commit.labels:
            return commit.hash
    return history[0].hash if first else "".join(history[0].parents[:1])


def diff_summary(task: Task, milestone: Milestone) -> str:
    """What changed in the code since the milestone began, committed or not."""
    root = task.project.root
    if task.project.git_dir is None:
        return "(not a git repository)"
    base = _base(task, milestone) or git.run(root, "mktree").decode().strip()
    summary = git.output(root, "diff", "--stat=100,70,25", "--relative", base, "--", *tree.CODE)
    loose = git.output(root, "status", "--short", "--", *tree.CODE).splitlines()
    more = f", and {len(loose) - 10} more" if len(loose) > 10 else ""
    note = f"\nNot committed: {', '.join(map(str.strip, loose[:10]))}{more}" if loose else ""
    return (summary or "(no change to tracked code)") + note

"""A task's commits, found by their signature and trailers, so that a rebase does not lose them."""

import re
from typing import NamedTuple

from aa_ma.system import git, tree
from aa_ma.tasks.model import Milestone
from aa_ma.tasks.task import Task, signature

# `git merge --squash` indents the messages that it joins.
_TRAILER = re.compile(r"(?m)^[ \t]*AA-MA-(Step|Milestone|Rollback): (\S+)\s*?$")


class TaskCommit(NamedTuple):
    hash: str
    parents: list[str]
    message: str
    labels: list[str]  # "step 1.1", "milestone 1", "rollback 1"; several after a squash

    @property
    def subject(self) -> str:
        return self.message.partition("\n")[0]


def task_commits(task: Task) -> list[TaskCommit]:
    """Oldest first."""
    if task.project.git_dir is None or not git.head(task.project.root):
        return []
    from aa_ma.system import repository

    line = signature(task.name)
    wanted = ("--reverse", "--fixed-strings", f"--grep={line}")
    found = []
    for commit, parents, message in repository.messages(task.project, *wanted):
        if line in map(str.strip, message.splitlines()):
            labels = [f"{kind.lower()} {item}" for kind, item in _TRAILER.findall(message)]
            found.append(TaskCommit(commit, parents, message, labels))
    return found


def milestone_base(task: Task, milestone: Milestone) -> str:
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


def last_judged(task: Task) -> str:
    """The last commit of a step, close or rollback; before those, the task's first; else HEAD."""
    root, ours = task.project.root, ("--fixed-strings", f"--grep={signature(task.name)}")
    labelled = git.output(root, "rev-list", "-1", "--all-match", *ours, "--grep=AA-MA-", "HEAD")
    first = labelled or git.output(root, "rev-list", *ours, "HEAD").rpartition("\n")[2]
    return first or git.head(root)


def merges_since(task: Task, commit: str) -> list[str]:
    return git.output(
        task.project.root, "rev-list", "--merges", "--first-parent", f"{commit}..HEAD"
    ).split()


def diff_summary(task: Task, milestone: Milestone) -> str:
    """What changed in the code since the milestone began, committed or not."""
    root = task.project.root
    if task.project.git_dir is None:
        return "(not a git repository)"
    base = milestone_base(task, milestone) or git.empty_tree(root)
    code = tree.code_paths(task.project)
    summary = git.output(root, "diff", "--stat=100,70,25", "--relative", base, "--", *code)
    loose = git.output(root, "status", "--short", "--", *code).splitlines()
    more = f", and {len(loose) - 10} more" if len(loose) > 10 else ""
    note = f"\nNot committed: {', '.join(map(str.strip, loose[:10]))}{more}" if loose else ""
    return (summary or "(no change to tracked code)") + note

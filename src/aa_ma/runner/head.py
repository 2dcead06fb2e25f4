"""Keeps a run on the branch where it began, whatever an agent does to HEAD."""

import shlex
from typing import NamedTuple

from aa_ma.system import git
from aa_ma.system.project import Project
from aa_ma.work import run_commits
from aa_ma.work.run_state import Before

_HEADS = "refs/heads/"


class Astray(NamedTuple):
    cause: str
    way_back: str  # a command


def current(project: Project) -> str:
    """Its name; "" where HEAD is detached."""
    return git.output(project.root, "symbolic-ref", "--quiet", "HEAD").removeprefix(_HEADS)


def contains(project: Project, commit: str, ancestor: str) -> bool:
    return bool(ancestor) and git.output(project.root, "merge-base", commit, ancestor) == ancestor


def come_back(project: Project, before: Before, agent: str, started: float) -> list[str]:
    """From a branch that the agent made for its work, with that work. What to tell the user."""
    root, here = project.root, current(project)
    if here == before.branch or not run_commits.made_last_switch(project, agent):
        return []
    home = git.resolve(root, _HEADS + before.branch) if before.branch else before.head
    older = git.output(root, "rev-list", "-1", f"--min-age={int(started) - 1}", f"{home}..HEAD")
    if older or not contains(project, "HEAD", home):
        return []
    why = ("-m", "aa-ma: back from an agent's branch")
    if not before.branch:
        git.run(root, "update-ref", *why, "--no-deref", "HEAD", git.head(root))
        return []
    git.run(root, "update-ref", *why, _HEADS + before.branch, git.head(root), home)
    git.run(root, "symbolic-ref", *why, "HEAD", _HEADS + before.branch)
    return [f"An agent switched to {_named(here)}; the run took its work back to {before.branch}"]


def astray(project: Project, before: Before) -> Astray | None:
    """If going on would put steps on another branch, or on a history that has lost commits."""
    here, was = current(project), before.head[:12]
    if here != before.branch:
        target = shlex.quote(before.branch) if before.branch else f"--detach {was}"
        cause = f"HEAD moved from {before.branch or was} to {_named(here)}"
        return Astray(cause, f"git switch {target}")
    if not contains(project, "HEAD", before.head):
        cause = f"{here or 'HEAD'} was reset or rewritten, and no longer has {was}"
        return Astray(cause, f"git reset --keep {was}")
    return None


def _named(branch: str) -> str:
    return branch or "a detached HEAD"

"""Commits and history, through GitPython. Slow to import: keep it off the hot paths."""

import os
from collections.abc import Sequence

from aa_ma.system import git, lock
from aa_ma.system.errors import AaMaError
from aa_ma.system.project import Project

# Without this, GitPython cannot even be imported where git is missing.
os.environ.setdefault("GIT_PYTHON_REFRESH", "quiet")

from git import Git, GitCommandNotFound, Repo

_UNFINISHED = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply")


def repository(project: Project) -> Repo:
    if project.git_dir is None:
        raise AaMaError(f"{project.root} is not in a git repository", "run `git init`")
    return Repo(project.root, search_parent_directories=True, expand_vars=False)


def require_ready(project: Project) -> None:
    """Refuse where a commit cannot be made, or would conclude the user's merge."""
    if project.git_dir and any((project.git_dir / name).exists() for name in _UNFINISHED):
        raise AaMaError(
            "git is in the middle of a merge, rebase, cherry-pick or revert",
            "finish or abort it first, or pass --no-commit",
        )
    if project.git_dir and (stuck := git.stuck_index_lock(project.git_dir)):
        cause = f"git's index is locked by {project.relative(stuck)}, so nothing was recorded"
        raise AaMaError(cause, "let the other git finish; if none is running, delete that file")


def commit(project: Project, message: str, paths: Sequence[str], *, with_staged: bool) -> str:
    """Commit what changed under `paths`, ignored files aside. The hash, or "" if nothing did."""
    specs = list(map(git.literal, paths))
    if specs:
        listing = ("ls-files", "-z", "--modified", "--others", "--exclude-standard", "--", *specs)
        changed = git.run(project.root, *listing)
        git.run(project.root, "update-index", "--add", "--remove", "-z", "--stdin", stdin=changed)
    staged = ("diff", "--cached", "--name-only", "--no-renames", "-z")
    if with_staged:
        names, only = git.records(project.root, *staged), []
    else:
        names = git.records(project.root, *staged, "--relative", "--", *specs) if specs else []
        only = ["--only", "--", *map(git.literal, names)]
    if not names:
        return ""
    _execute(project, "commit", "--quiet", "--cleanup=whitespace", "--message", message, *only)
    return git.head(project.root)


def _execute(project: Project, *args: str) -> None:
    # Git shares our lock: if we are killed, nobody recovers while it may still commit.
    try:
        status, out, err = Git(project.root).execute(
            ["git", *args],
            with_extended_output=True,
            with_exceptions=False,
            pass_fds=lock.held_descriptors(),
        )
    except GitCommandNotFound:
        raise AaMaError("git is not installed", "install git, or pass --no-commit") from None
    if status:
        said = f"{out}\n{err}".strip()[-2000:] or "a hook refused it and gave no reason"
        raise AaMaError(
            f"git {args[0]} failed, so nothing was recorded:\n{said}",
            "put that right and repeat the call",
        )

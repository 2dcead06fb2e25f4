"""Where a project and its git folder are. Without pathlib, which an idle hook cannot afford."""

import os
from collections.abc import Iterator

DEV = ".claude/dev"
LOCAL = ".aa-ma"
LOCAL_IN_GIT = "aa-ma-local"  # in place of a `.aa-ma` that came with a clone


def _upwards(folder: str) -> Iterator[str]:
    yield folder
    while folder != (folder := os.path.dirname(folder)):
        yield folder


def project_root(start: str) -> str:
    """The nearest folder at or above `start` with `.claude/dev` or `.git`; else `start`."""
    start, home = os.path.realpath(start), os.path.realpath(os.path.expanduser("~"))
    for folder in _upwards(start):
        # ~/.claude/dev holds global tasks: it does not make every folder under ~ one project.
        is_home = os.path.normcase(folder) == os.path.normcase(home)
        has_tasks = not is_home and os.path.lexists(os.path.join(folder, DEV))
        if has_tasks or os.path.lexists(os.path.join(folder, ".git")):
            return folder
    return start


def projects_around(root: str) -> Iterator[str]:
    """`root`, then each folder above it that has tasks: `root` may be a nested repository."""
    yield root
    for folder in _upwards(root):
        if folder != root and os.path.isdir(os.path.join(folder, DEV)):
            yield folder


def git_dir(root: str) -> str | None:
    """The work tree's own git folder, found without starting git."""
    for folder in _upwards(root):
        marker = os.path.join(folder, ".git")
        if os.path.isdir(marker):
            return marker
        if os.path.isfile(marker):
            with open(marker, "rb") as file:
                named = os.fsdecode(file.read()).removeprefix("gitdir:").strip()
            return os.path.join(folder, named)
    return None

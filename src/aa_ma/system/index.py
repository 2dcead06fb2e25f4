"""Git's index: what is staged, staging files, and a copy that holds only part of it.

Paths are relative to the project. Those of the repository around it start with `../`.
"""

import os
import posixpath
import shutil
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from aa_ma.system import git
from aa_ma.system.project import Project

ABSENT = "000000"  # the mode of a path that is not there
SUBMODULE = "160000"
_RAW = ("--raw", "--no-abbrev", "--no-renames", "--no-relative", "--ignore-submodules=none", "-z")


class Difference(NamedTuple):
    name: str  # from the top of the repository
    old: str  # mode and object id
    new: str


Differences = Mapping[str, Difference]


def from_top(project: Project, name: str) -> str:
    """A path that git gave from the top of the repository."""
    prefix = git.prefix(project.root)
    return posixpath.relpath(f"/{name}", f"/{prefix}") if prefix else name.rstrip("/")


def differences(project: Project, *between: str) -> Differences:
    """`between` are arguments of `git diff`."""
    records = git.records(project.root, "diff", *_RAW, *between, "--")
    found = {}
    for facts, name in zip(records[::2], records[1::2], strict=True):
        old_mode, new_mode, old, new, _ = facts[1:].split()
        found[from_top(project, name)] = Difference(name, f"{old_mode} {old}", f"{new_mode} {new}")
    return found


def staged(project: Project) -> Differences:
    return differences(project, "--cached")


def unwatched(project: Project) -> dict[str, str]:
    """The files that git is told not to look at, each with its tag in `git ls-files -v`."""
    records = git.records(project.root, "ls-files", "-v", "-z")
    return {record[2:]: record[0] for record in records if record[0] != "H"}


def hide(project: Project, paths: Iterable[str]) -> None:
    """Mark these as outside the sparse checkout."""
    if stdin := git.joined(paths):
        git.run(project.root, "update-index", "--skip-worktree", "-z", "--stdin", stdin=stdin)


def add(project: Project, paths: Collection[str], env: dict[str, str] | None = None) -> None:
    """Stage these files as they are on disk, ignored or not. A missing one is a deletion."""
    parents = {project.root / posixpath.dirname(path) for path in paths}
    links = {folder for folder in parents if folder.resolve() != Path(os.path.normpath(folder))}
    # A folder that has become a link: git refuses to look through it.
    behind = {path for path in paths if project.root / posixpath.dirname(path) in links}
    ordinary = ("--add", "--remove", "--replace", "--ignore-skip-worktree-entries")
    for flags, names in ((("--force-remove",), behind), (ordinary, set(paths) - behind)):
        if names:
            stdin = git.joined(sorted(names))
            git.run(project.root, "update-index", *flags, "-z", "--stdin", stdin=stdin, env=env)


def put(project: Project, entries: Iterable[str], env: dict[str, str] | None = None) -> None:
    """Each entry is `MODE ID<tab>NAME`. Mode 0 takes the path out."""
    if stdin := git.joined(entries):
        git.run(project.root, "update-index", "-z", "--index-info", stdin=stdin, env=env)


def unstage(
    project: Project, changes: Iterable[Difference], env: dict[str, str] | None = None
) -> None:
    put(project, (f"{change.old}\t{change.name}" for change in changes), env)


@contextmanager
def copy_without(project: Project, changes: Iterable[Difference]) -> Iterator[dict[str, str]]:
    """The variable that points git at a temporary index, in which these are not staged."""
    import tempfile

    real = project.root / git.output(project.root, "rev-parse", "--git-path", "index")
    # Beside the real one, where a hook that runs in a container finds it too.
    with tempfile.TemporaryDirectory(prefix="aa-ma-index-", dir=project.git_dir) as folder:
        env = {"GIT_INDEX_FILE": str(Path(folder, "index"))}
        if real.exists():
            shutil.copy2(real, env["GIT_INDEX_FILE"])  # git compares files' times with the index's
        unstage(project, changes, env)
        yield env

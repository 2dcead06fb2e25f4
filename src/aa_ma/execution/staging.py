"""The paths that a caller names for a commit."""

import os
from collections.abc import Sequence
from pathlib import Path

from aa_ma.system import git, tree
from aa_ma.system.errors import AaMaError
from aa_ma.system.project import Project


def resolve(project: Project, named: Sequence[str]) -> list[str]:
    """Each relative to the project's root. They are given relative to the working folder."""
    return [_resolve(project, name) for name in named]


def has_changes(named: Sequence[str]) -> bool:
    return bool(git.output(Path.cwd(), "status", "--short", "--", *map(git.literal, named)))


def _resolve(project: Project, name: str) -> str:
    given = Path(os.path.abspath(name))
    # The last part may be a link, which git stores as one.
    path = Path(os.path.realpath(given.parent), given.name)
    if not path.is_relative_to(project.root):
        raise AaMaError(f"{name} is outside the project", "name only paths inside it")
    relative = project.relative(path)
    if not os.path.lexists(path) and not _is_known(project, relative):
        raise AaMaError(f"{name} does not exist, and git does not know it", "correct the path")
    if project.git_dir and git.output(project.root, "check-ignore", "--", f"./{relative}"):
        raise AaMaError(f"git ignores {name}", f"leave it out, or `git add -f {name}` first")
    return relative


def _is_known(project: Project, relative: str) -> bool:
    """A deleted file is, and its deletion gets committed."""
    spec = git.literal(relative)
    return bool(
        git.output(project.root, "ls-files", "--", spec)
        or git.output(project.root, "diff", "--cached", "--name-only", "--no-renames", "--", spec)
    )


def require_nothing_new(project: Project, paths: Sequence[str]) -> None:
    """An approval is of the tracked files as they are on disk: commit no other content under it."""
    if project.git_dir is None:
        return

    def names(*args: str) -> set[str]:
        return set(git.records(project.root, *args))

    diff = ("diff", "--name-only", "--relative", "--no-renames", "-z")
    named = [git.literal(path) for path in paths]
    unseen = names(*diff, "--cached", "--", *tree.CODE) & names(*diff)
    if named:
        unseen -= names(*diff, "--", *named)
        unseen |= names("ls-files", "-z", "--others", "--exclude-standard", "--", *named)
    if unseen:
        cause = f"the commit would hold code that was not approved: {', '.join(sorted(unseen)[:5])}"
        raise AaMaError(cause, "leave it out, or `git add` it and have the user approve again")

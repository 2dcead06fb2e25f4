"""What the commit of a step or milestone will hold, and judging exactly that."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

from aa_ma.proof.verdict import Target
from aa_ma.system import commits, git, index, sweep, tree
from aa_ma.system.errors import AaMaError
from aa_ma.system.project import Project
from aa_ma.tasks.commit import CommitOptions, Contents, commits_wanted
from aa_ma.work import run_commits, run_state

T = TypeVar("T")
_ATTEMPTS = 3


def until_committed(
    project: Project, options: CommitOptions | None, attempt: Callable[[Contents], T]
) -> T:
    """Call `attempt`, which judges the contents and commits them; again if a hook rewrites them.

    For that it marks them as `checked`. A commit that the hooks let through on the last attempt
    stands, with a notice: one that stamps the time into a file would keep the step open for ever.
    """
    run_commits.give_back_users_edits(project)
    contents = select(project, options)
    for _ in range(_ATTEMPTS - 1):
        try:
            return attempt(contents)
        except commits.RewrittenError:
            continue
    return attempt(contents._replace(last_attempt=True))


def select(project: Project, options: CommitOptions | None) -> Contents:
    """Changes nothing. Empty where no commit will be made."""
    named = {_resolve(project, name) for name in options.stage} if options else set()
    if not (options and commits_wanted(project)):
        return Contents()
    commits.require_ready(project)
    paths, staged, left_out = _named_changes(project, named)
    unnamed = set() if options.only else index.staged(project).keys() - {*paths, *staged}
    unmerged = index.differences(project, "--cached", "--diff-filter=U").keys()
    if conflicts := unmerged & {*paths, *staged, *unnamed} - named:  # as after `git stash pop`
        cause = f"git has unresolved conflicts in {commits.listed(conflicts)}"
        fix = "resolve and `git add` them, or pass --only and --stage other files"
        raise AaMaError(cause, fix, "git_busy")
    notices = []
    if unnamed:
        listed = commits.listed(unnamed)
        notices.append(f"Also committed, because it was staged (--only leaves it): {listed}.")
    if risky := [f"{path} ({why})" for path, why in left_out.items() if path not in unnamed]:
        how = "A file that --stage names outright is committed."
        notices.append(f"Left out of the commit: {commits.listed(risky)}. {how}")
    return Contents(paths, [*staged, *sorted(unnamed)], notices)


def _named_changes(
    project: Project, named: set[str]
) -> tuple[list[str], list[str], dict[str, str]]:
    """The files to take from disk, those to take as staged, and why others are left out."""
    changes = sweep.changes(project, sorted(named))
    unchanged = sorted(named - {change.path for change in changes})
    for path in unchanged:
        _require_visible(project, path)
    # One that is named goes in even if it is a check that changes it.
    paths = [path for path in unchanged if not _is_folder(project.root / path)]
    staged: list[str] = []
    left_out, users = {}, run_state.users_paths(project)
    for path in sorted(named & users):
        cause = f"{path} holds the user's uncommitted edits, which a run never commits"
        raise AaMaError(cause, "leave it out; if the step needs it, `aa-ma block`", "bad_path")
    for change in (change for change in changes if change.path not in users):
        if change.path in named:
            _require_committable(project, change)
        elif risk := sweep.risk(project, change):
            left_out[change.path] = risk
            continue
        if change.is_dirty_submodule:
            left_out[change.path] = "the work in this submodule that is not committed there"
        is_as_named = change.path in named and change.state != "D."  # or `git rm --cached`
        (paths if change.differs_on_disk or is_as_named else staged).append(change.path)
    return paths, staged, left_out


def tree_id(project: Project, contents: Contents) -> str:
    """The git tree, of the whole repository, that committing `contents` now would give.

    The task's own files are as in HEAD, unless `contents` names them. Only objects are written:
    the user's index and files stay as they are.
    """
    kept = {*contents.paths, *contents.staged}
    others = [change for path, change in index.staged(project).items() if path not in kept]
    with index.copy_without(project, others) as env:
        index.add(project, contents.paths, env)
        return git.run(project.root, "write-tree", env=env).decode().strip()


def target(project: Project, options: CommitOptions | None, contents: Contents) -> Target:
    """The code to judge: what the commit will hold or, where none is made, the work tree."""
    if project.git_dir is None:
        return Target("", is_committed=False)
    if options and commits_wanted(project):
        return Target(tree_id(project, contents), is_committed=True)
    paths, staged, _ = _named_changes(project, {"."})
    return Target(tree_id(project, Contents(paths, staged)), is_committed=False)


def has_changes(project: Project, named: Sequence[str]) -> bool:
    """Whether naming these again would commit anything."""
    paths = [project.relative(_absolute(name)) for name in named]
    changes = sweep.changes(project, paths)
    return any(c.path in paths or not sweep.risk(project, c) for c in changes)


def _is_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()


def _absolute(name: str) -> Path:
    given = Path(os.path.abspath(name))
    # The last part may be a link, which git stores as one.
    return Path(os.path.realpath(given.parent), given.name)


def _resolve(project: Project, name: str) -> str:
    """Relative to the project's root. It is given relative to the working folder."""
    path = _absolute(name)
    if not path.is_relative_to(project.root):
        raise AaMaError(
            f"{name} is outside the project", "name only paths inside it", "outside_project"
        )
    relative = project.relative(path)
    if not os.path.lexists(path) and not _is_known(project, relative):
        raise AaMaError(
            f"{name} does not exist, and git does not know it", "correct the path", "bad_path"
        )
    return relative


def _is_known(project: Project, relative: str) -> bool:
    """A deleted file is, and its deletion gets committed."""
    spec = git.literal(relative)
    return bool(
        git.output(project.root, "ls-files", "--", spec)
        or git.output(project.root, "diff", "--cached", "--name-only", "--no-renames", "--", spec)
    )


def _require_visible(project: Project, path: str) -> None:
    """Git reports no change to it. Refuse if that is because git does not look."""
    root, place = project.root, project.root / path
    for folder in map(project.relative, place.parents[: path.count("/")]):
        if os.path.lexists(root / folder / ".git"):
            raise _in_other_repository(project, f"{path} is in", folder)
    if ".git" in path.split("/") or (place.exists() and not (place.is_file() or place.is_dir())):
        raise AaMaError(f"git cannot store {path}", "leave it out", "bad_path")
    if git.output(root, "check-ignore", "--", f"./{path}"):
        raise AaMaError(
            f"git ignores {path}", f"leave it out, or `git add -f {path}` first", "bad_path"
        )
    if place.is_file() and not place.is_symlink():
        entry = git.output(root, "ls-files", "--stage", "-v", "--", git.literal(path)).split()
        if not entry:
            fix = "spell it as git does; if it is in a submodule, `git submodule update --init`"
            raise AaMaError(f"git does not see {path}", fix, "bad_path")
        if entry[0] != "H" and entry[2] != git.output(root, "hash-object", "--", path):
            flag = "--no-skip-worktree" if entry[0] in "Ss" else "--no-assume-unchanged"
            cause = f"git has been told not to look at {path}"
            raise AaMaError(cause, f"`git update-index {flag} {path}`, then repeat", "bad_path")


def _require_committable(project: Project, change: sweep.Changed) -> None:
    has_moved = change.differs_on_disk or change.state[0] != "."
    if sweep.is_nested_repository(project, change) or (change.submodule and not has_moved):
        raise _in_other_repository(project, "the changes are in", change.path)


def _in_other_repository(project: Project, what: str, folder: str) -> AaMaError:
    entry = git.output(project.root, "ls-files", "--stage", "--", git.literal(folder))
    if entry.startswith("160000"):
        kind, then = "submodule", f"then pass `--stage {folder}`, which commits the pointer"
    else:
        kind, then = "nested repository", "and leave it out here, or `git submodule add` it"
    cause = f"{what} the {kind} {folder}, which a commit here cannot hold"
    return AaMaError(cause, f"commit it there (`git -C {folder} commit`), {then}", "bad_path")


def beyond_approval(project: Project, contents: Contents) -> list[str]:
    """An approval is of the tracked files as they are on disk. These would go in otherwise."""
    if not (contents.paths or contents.staged):
        return []
    tracked = set(git.records(project.root, "ls-files", "-z"))
    unseen = {p for p in contents.paths if p not in tracked and os.path.lexists(project.root / p)}
    unseen |= (set(contents.staged) - set(contents.paths)) & index.differences(project).keys()
    not_code = (*tree.bookkeeping(project), "../")
    return sorted(p for p in unseen if not p.startswith(not_code))


def require_nothing_new(project: Project, contents: Contents) -> None:
    if code := beyond_approval(project, contents):
        cause = f"the commit would hold code that was not approved: {', '.join(code[:5])}"
        raise AaMaError(
            cause, "leave it out, or `git add` it and have the user approve again", "not_approved"
        )

"""Makes one commit, of exactly the given files, through the repository's hooks."""

import os
import subprocess
import tempfile
from collections.abc import Collection, Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import NamedTuple

from aa_ma.system import git, index, lock, tree
from aa_ma.system.errors import AaMaError
from aa_ma.system.index import Differences
from aa_ma.system.project import DEV, Project

_UNFINISHED = {
    "BISECT_LOG": "bisect",
    "rebase-apply/applying": "`git am`",
    "rebase-apply": "rebase",
    "rebase-merge": "rebase",
    "MERGE_HEAD": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
    "sequencer/todo": "cherry-pick or revert",
}
_ROUNDS = 4  # one formatter's output can be another's input


class Commit(NamedTuple):
    message: str
    paths: Sequence[str]  # files, relative to the project, that go in as they are on disk
    staged: Sequence[str] = ()  # and those that go in as they are staged
    checked: bool = False  # whether code that a hook rewrites must be judged again
    last_attempt: bool = False  # then a commit that the hook let through stands all the same


class RewrittenError(AaMaError):
    """A hook changed code that had been checked. No commit stands."""

    def __init__(self, paths: Iterable[str]) -> None:
        cause = f"a git hook keeps rewriting {listed(paths)}, so nothing was recorded"
        super().__init__(
            cause, "run the hook until it changes nothing, then repeat", "commit_failed"
        )


def listed(paths: Iterable[str], limit: int = 20) -> str:
    names = sorted(paths)
    more = f", and {len(names) - limit} more" if len(names) > limit else ""
    return ", ".join(names[:limit]) + more


def require_ready(project: Project) -> None:
    """Refuse where a commit cannot be made, would be lost, or would conclude the user's merge."""
    if project.git_dir is None:
        return
    if not os.access(project.git_dir, os.W_OK):
        cause = f"{project.git_dir} is read-only here, so nothing was recorded"
        raise AaMaError(cause, "make it writable, or pass --no-commit", "read_only")
    in_reftable = (project.git_dir / "reftable").is_dir()  # which holds these refs too
    for name, operation in _UNFINISHED.items():
        is_ref = in_reftable and name in ("CHERRY_PICK_HEAD", "REVERT_HEAD")
        if (project.git_dir / name).exists() or (is_ref and git.resolve(project.root, name)):
            end = "run `git bisect reset`" if operation == "bisect" else "finish or abort it"
            cause = f"git is in the middle of a {operation}"
            raise AaMaError(cause, f"{end} first, or pass --no-commit", "git_busy")
    if stuck := git.stuck_index_lock(project.git_dir):
        cause = f"git's index is locked by {project.relative(stuck)}, so nothing was recorded"
        raise AaMaError(
            cause, "let the other git finish; if none is running, delete that file", "git_busy"
        )


def commit(project: Project, wanted: Commit, notices: list[str]) -> str:
    """The hash, or "" if nothing had changed. What the user should know is added to `notices`.

    Where a hook rewrites files and fails, as formatters do, its version is staged and tried.
    """
    index.add(project, wanted.paths)
    meant, others = _split(project, wanted)
    if not meant:
        return ""
    parent, whole = git.head(project.root), _staged_whole(project, wanted, meant)
    for _ in range(_ROUNDS):
        if not (refusal := _run(project, wanted.message, others)):
            return _conclude(project, wanted, parent, meant, others, notices)
        index.add(project, [*wanted.paths, *whole])
        before, (meant, others) = meant, _split(project, wanted)
        changed = [path for path in {*before, *meant} if before.get(path) != meant.get(path)]
        if wanted.checked and (code := _code(project, changed)):
            raise RewrittenError(code)
        if not meant:  # the hook undid the only change
            return ""
        if not changed:
            break
    subject = wanted.message.partition("\n")[0]
    exclude = f" If a hook objects to the task's files, exclude {DEV}/ from it." * (DEV in refusal)
    raise AaMaError(
        f"git commit failed, so nothing was recorded:\n{refusal}",
        f"put that right and repeat the call.{exclude} If the subject {subject!r} was refused, "
        f"pass --message TEXT, or set git.subject in {DEV}/aa-ma.toml, "
        'such as "chore: {subject}"',
        "commit_failed",
    )


def _code(project: Project, paths: Iterable[str]) -> list[str]:
    records = tree.bookkeeping(project)
    return [path for path in paths if not path.startswith(records)]


def _split(project: Project, wanted: Commit) -> tuple[Differences, Differences]:
    """What is staged for this commit, and what is staged and must stay out of it."""
    staged, names = index.staged(project), {*wanted.paths, *wanted.staged}
    meant = {path: change for path, change in staged.items() if path in names}
    return meant, {path: change for path, change in staged.items() if path not in names}


def _staged_whole(project: Project, wanted: Commit, meant: Differences) -> Collection[str]:
    """The user's staged files that have no unstaged edits, so that staging again adds none."""
    present = {p for p in wanted.staged if p in meant and not meant[p].new.startswith(index.ABSENT)}
    return present and present - index.differences(project).keys()


def _run(project: Project, message: str, others: Differences) -> str:
    """Why git refused, or "". Hooks get our environment as it is, like those of `git commit`."""
    # Not `git commit --only`: it takes files from disk, and so undoes `git rm --cached`.
    partial: AbstractContextManager[dict[str, str]]
    partial = index.copy_without(project, others.values()) if others else nullcontext({})
    # Not a pipe, which a hook's background job would keep open.
    with partial as env, tempfile.TemporaryFile() as output:
        done = subprocess.run(
            ["git", "commit", "--quiet", "--cleanup=whitespace", "--message", message],
            cwd=project.root,
            env={**os.environ, **env},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            # If we are killed, nobody recovers while git may still commit.
            pass_fds=lock.held_descriptors(),
        )
        output.seek(0)
        said = output.read().decode(errors="replace").strip()[-2000:]
    return (said or "a hook refused it and gave no reason") if done.returncode else ""


def _conclude(
    project: Project,
    wanted: Commit,
    parent: str,
    meant: Differences,
    others: Differences,
    notices: list[str],
) -> str:
    """A hook that passed may have staged its own changes, so see what the commit really holds."""
    made = git.head(project.root)
    held = index.differences(project, parent or git.empty_tree(project.root), made)
    changed = {path for path in {*held, *meant} if held.get(path) != meant.get(path)}
    if others and changed:  # it staged them in the temporary index only
        stale = index.staged(project)
        index.unstage(project, (stale[p] for p in changed if p in stale and p not in others))
    added = changed - meant.keys()
    if rewritten := _code(project, changed & meant.keys()):
        if wanted.checked and not wanted.last_attempt and _take_back(project, made, parent):
            index.unstage(project, (held[path] for path in added - others.keys()))
            raise RewrittenError(rewritten)
        notices.append(f"A git hook rewrote {listed(rewritten)}; no check has run on its version.")
    if added:
        notices.append(f"A git hook added to the commit: {listed(added)}.")
    if not git.output(project.root, "symbolic-ref", "--quiet", "HEAD"):
        notices.append(
            f"HEAD is detached, so {made[:7]} is on no branch: `git switch -c NAME` keeps it."
        )
    return made


def _take_back(project: Project, made: str, parent: str) -> bool:
    """Only our own commit of a moment ago, and not if a hook has pushed or tagged it."""
    holders = git.output(project.root, "for-each-ref", "--format=%(HEAD)", "--contains", made)
    if " " in holders or git.resolve(project.root, f"{made}^") != parent:
        return False
    move = ("HEAD", parent) if parent else ("-d", "HEAD")
    git.run(project.root, "update-ref", "-m", "aa-ma: a hook rewrote checked code", *move, made)
    return True

"""The exact reversal of a milestone's code: which commits are its own, and what undoes them."""

import os
import re
import tempfile
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import NamedTuple

from aa_ma.system import commits, git, index, repository, sweep, text, tree
from aa_ma.system.errors import AaMaError
from aa_ma.system.index import ABSENT, SUBMODULE, Differences
from aa_ma.system.project import DEV, Project
from aa_ma.tasks import events, history, model
from aa_ma.tasks.history import TaskCommit
from aa_ma.tasks.model import Milestone
from aa_ma.tasks.task import AD_HOC, FILES, Task

_BY_HAND = "revert the code by hand, then `aa-ma reopen` the steps"
_PATCH = ("--patch", "--binary", "--full-index", "--no-renames", "--ignore-submodules=none")


class Reversal(NamedTuple):
    commits: list[str]
    changes: Differences  # from HEAD
    caveats: list[str]  # what it leaves as it is

    @property
    def removed(self) -> list[str]:
        return [path for path, change in self.changes.items() if change.new.startswith(ABSENT)]


def of(task: Task, milestone: Milestone) -> Reversal:
    """Changes nothing. Refuses unless the reversal is whole, and takes nothing else with it."""
    project = task.project
    own, caveats = _own_commits(task, milestone) if project.git_dir else ([], [])
    if not own:
        raise _refusal(f"no commit of {milestone.label} is on this branch")
    with tempfile.TemporaryDirectory(dir=project.local) as folder:
        env = {"GIT_INDEX_FILE": str(Path(folder, "index"))}
        git.run(project.root, "read-tree", "HEAD", env=env)
        for commit in reversed(own):
            _revert(project, commit, env)
        reverted = git.run(project.root, "write-tree", env=env).decode().strip()
    changes = index.differences(project, "HEAD", reverted)
    if unsaved := _in_the_way(project, changes):
        cause = f"the rollback would overwrite uncommitted changes: {commits.listed(unsaved)}"
        raise _refusal(cause, "commit, stash or move them, then repeat")
    if git.prefix(project.root):
        held = {
            path for c in own for path in index.differences(project, _parent(project, c), c.hash)
        }
        if outside := [path for path in held if path.startswith("../")]:
            caveats.append(f"Outside the project, so not reverted: {commits.listed(outside)}.")
    if any(SUBMODULE in (change.old[:6], change.new[:6]) for change in changes.values()):
        caveats.append("Submodules' own files are as they were: run `git submodule update`.")
    return Reversal([commit.hash for commit in own], changes, caveats)


def _refusal(cause: str, fix: str = _BY_HAND) -> AaMaError:
    return AaMaError(cause, fix, "cannot_revert")


def _own_commits(task: Task, milestone: Milestone) -> tuple[list[TaskCommit], list[str]]:
    """A signed commit that finishes no step belongs with the next one that does."""
    own = {milestone.label, *(step.label for step in milestone.steps)}
    signed = [commit for commit in history.task_commits(task) if len(commit.parents) < 2]
    unlabelled = _without_trailer(task, signed)
    found: list[TaskCommit] = []
    loose: list[TaskCommit] = []
    for commit in signed:
        labels = {*commit.labels, *(f"step {e.step}" for e, at in unlabelled if at == commit.hash)}
        loose.append(commit)
        if f"rollback {milestone.id}" in labels:
            found = []
        elif own & labels:
            found += [*loose[:-1], commit._replace(labels=sorted(labels))]
        if labels:
            loose = []
    found += loose if milestone.status == model.ACTIVE else []
    _require_all_fetched(task, milestone, signed, found)
    for commit in found:
        _require_only_own(commit, own, [e for e, at in unlabelled if at == commit.hash])
    missing = [(e, at) for e, at in unlabelled if at not in {commit.hash for commit in found}]
    return found, [*_uncommitted(task, milestone, missing), *_unsigned(task, milestone, found)]


def _without_trailer(task: Task, signed: list[TaskCommit]) -> list[tuple[events.StepComplete, str]]:
    """Each finishing of a step that no trailer accounts for, and the commit that recorded it.

    A squash can drop trailers, and `--no-commit` writes none. The hash is "" if none recorded it.
    """
    trailers = [label for commit in signed for label in commit.labels]
    finishes = []
    for event in reversed(task.events(events.StepComplete)):
        if f"step {event.step}" in trailers:
            trailers.remove(f"step {event.step}")
        elif event.id:
            finishes.append(event)
    if not (finishes and git.head(task.project.root)):
        return []
    logs = f":(glob){DEV}/*/{task.name}/*{FILES['provenance']}"
    options = ("--reverse", "--format=%x00%H", "--patch", "-U0", "--text", "--no-ext-diff")
    patches = repository.log(task.project, *options, "--", logs).split("\0")
    return [
        (event, next((p.split()[0] for p in patches if f"<!-- id:{event.id} " in p), ""))
        for event in finishes
    ]


def _require_all_fetched(
    task: Task, milestone: Milestone, signed: list[TaskCommit], found: list[TaskCommit]
) -> None:
    if not git.is_shallow(task.project.root):
        return
    earlier = signed[: [commit.hash for commit in signed].index(found[0].hash)] if found else []
    has_start = found and found[0].parents and (earlier or _is_first(task, found[0]))
    if not has_start:
        raise _shallow(milestone)


def _shallow(milestone: Milestone) -> AaMaError:
    cause = f"this clone is shallow, and lacks commits of {milestone.label}"
    return _refusal(cause, "run `git fetch --unshallow`, then repeat")


def _is_first(task: Task, commit: TaskCommit) -> bool:
    folder = task.project.relative(task.folder)
    return not git.resolve(task.project.root, f"{commit.parents[0]}:./{folder}")


def _require_only_own(
    commit: TaskCommit, own: set[str], unlabelled: list[events.StepComplete]
) -> None:
    name = f"commit {commit.hash[:7]}"
    if not own >= set(commit.labels):
        raise _refusal(f"{name} also holds work of another milestone, as after a squash")
    lines = [line.strip() for line in commit.message.splitlines()]
    # How git and GitHub start each message that they join.
    joined = len(re.findall(r"(?m)^(?:commit [0-9a-f]{40,}$|\* )", commit.message))
    signatures = sum(line.startswith("[AA-MA Plan] ") for line in lines)
    is_squash = signatures > 1 or "Squashed commit of the following:" in lines
    has_trailer = "AA-MA-Step:" in commit.message
    is_squash |= has_trailer and joined > 1
    # One step that was finished with `--no-commit` never had a trailer.
    never_had = len(unlabelled) == 1 and unlabelled[0].uncommitted
    lost_trailers = unlabelled and not (has_trailer or never_had)
    if lost_trailers or (is_squash and (AD_HOC in lines or joined > signatures)):
        raise _refusal(f"{name} is a squash, which may hold other work too")


def _uncommitted(
    task: Task, milestone: Milestone, missing: list[tuple[events.StepComplete, str]]
) -> list[str]:
    """Refuse where a step's commit is gone. A caveat where it never had one."""
    root, done = task.project.root, [s.id for s in milestone.steps if s.status == model.COMPLETE]
    reopened = task.events(events.MilestoneReopened)
    since = max((e.line for e in reopened if e.milestone == milestone.id and e.reverted), default=0)
    bare = set(done) - {event.step for event in task.events(events.StepComplete)}
    for event, commit in missing:
        if event.line < since or all(step.id != event.step for step in milestone.steps):
            continue
        is_intact = git.output(root, "merge-base", event.parent, "HEAD").startswith(event.parent)
        if not commit and is_intact:
            bare.add(event.step)
        elif git.is_shallow(root):
            raise _shallow(milestone)
        else:
            where = f"it came with {commit[:7]}" if commit else "history was rewritten"
            raise _refusal(
                f"step {event.step} has no commit of its own on this branch: {where}, "
                "by a squash or a commit without the task's signature"
            )
    steps = commits.listed(bare)
    return [f"No commit was made for step {steps}, so any code of it stays."] if bare else []


def _unsigned(task: Task, milestone: Milestone, own: list[TaskCommit]) -> list[str]:
    """A caveat for commits by hand among the milestone's own: they may hold a step's code."""
    if not (own and (base := history.milestone_base(task, milestone))):
        return []
    unsigned = ("--invert-grep", "--fixed-strings", "--grep=[AA-MA Plan] ", f"--grep={AD_HOC}")
    span = ("--first-parent", "--no-merges", f"{base}..{own[-1].hash}")
    log = repository.log(
        task.project, "--format=%h %s", *unsigned, *span, "--", *tree.code_paths(task.project)
    )
    listed = commits.listed((text.shorten(line, 60) for line in log.splitlines()), 5)
    return [f"Not reverted, as they lack the task's signature: {listed}."] if listed else []


def _parent(project: Project, commit: TaskCommit) -> str:
    return commit.parents[0] if commit.parents else git.empty_tree(project.root)


def _revert(project: Project, commit: TaskCommit, env: dict[str, str]) -> None:
    ends = (commit.hash, _parent(project, commit))
    patch = git.run(
        project.root, "diff-tree", "-r", *_PATCH, *ends, "--", *tree.code_paths(project)
    )
    exactly = ("--whitespace=nowarn", "--no-ignore-whitespace")
    try:
        if patch:
            git.run(project.root, "apply", "--cached", "--3way", *exactly, stdin=patch, env=env)
    except AaMaError as error:
        cause = f"later work conflicts with reverting {commit.hash[:7]} ({commit.subject})"
        raise _refusal(f"{cause}:\n{error.cause}") from None


def _in_the_way(project: Project, changes: Differences) -> set[str]:
    """The paths with content that no commit holds, where the reversal would write or delete."""
    found = {
        change.path
        for change in sweep.changes(project, ["."] if changes else [])
        if change.path in changes and not (change.submodule and change.state[0] == ".")
    }
    for path in index.unwatched(project).keys() & changes.keys():
        blob = git.output(project.root, "hash-object", "--", path)
        found |= {path} if blob and not changes[path].old.endswith(blob) else set()
    for path, change in changes.items():  # ignored files, and a folder where a file was
        place = project.root / path
        if change.old.startswith(ABSENT) and not change.new.startswith(SUBMODULE):
            inside = place.rglob("*") if place.is_dir() and not place.is_symlink() else ()
            around = (place, *place.parents[: path.count("/")], *inside)
            files = (p for p in around if p.is_symlink() or (p.exists() and not p.is_dir()))
            links = [p for p in place.parents[: path.count("/")] if p.is_symlink()]
            names = map(project.relative, links[-1:] or files)
            found |= {n for n in names if n not in changes or changes[n].old.startswith(ABSENT)}
    return found


def carry_out(project: Project, reversal: Reversal, *, stage: bool) -> None:
    """Make the files, and with `stage` the index, as the reversal has them."""
    changes = reversal.changes
    absent = {path for path, tag in index.unwatched(project).items() if tag in "Ss"}
    absent = {path for path in absent & changes.keys() if not os.path.lexists(project.root / path)}
    pointers = {p for p, c in changes.items() if SUBMODULE in (c.old[:6], c.new[:6])}
    for path in sorted(set(reversal.removed) - pointers - absent):
        (project.root / path).unlink()
        with suppress(OSError):
            for folder in (project.root / path).parents[: path.count("/")]:
                folder.rmdir()
    kept = changes.keys() - set(reversal.removed)
    # Only the index can hold a submodule's pointer, or a file outside a sparse checkout.
    in_place = stage or pointers or absent
    with nullcontext(None) if in_place else index.copy_without(project, ()) as env:
        index.put(project, (f"{change.new}\t{change.name}" for change in changes.values()), env)
        written = git.joined(sorted(kept - pointers - absent))
        git.run(project.root, "checkout-index", "-f", "-u", "-z", "--stdin", stdin=written, env=env)
    index.hide(project, absent & kept)

"""Checks the commits that a shell command made, after it has run."""

import re
import time
from contextlib import suppress
from typing import NamedTuple

from aa_ma.commits import guard, shell
from aa_ma.commits.effects import WAIVER
from aa_ma.commits.state import Commit
from aa_ma.commits.syntax import UNKNOWN
from aa_ma.system import files, git
from aa_ma.system.errors import AaMaError
from aa_ma.system.project import DEV, Project
from aa_ma.tasks.task import AD_HOC, FILES

_MAX_COMMITS = 20
_REMEMBERED = 200
_SLACK = 10  # seconds, from a command's end to this hook
_ANNOUNCED = re.compile(r"(?m)^\[[^\]\n]+ ([0-9a-f]{7,})\] ")  # [main 1a2b3c4] Subject
_NO_COMMIT = re.compile("nothing (?:added )?to commit|no changes added to commit")


class Outcome(NamedTuple):
    seconds: float
    output: str


def remarks(own: Project, call: guard.ToolCall, outcome: Outcome) -> str:
    """Warnings about the command's commits, or "". Each commit is checked once."""
    planned = shell.commits_in(call.command, guard.first_folder(own, call))
    if all(c.waived for c in planned) if planned else f"{WAIVER}=1" in call.command:
        return ""
    places = [(guard.project_for(commit.folder, own), commit) for commit in planned]
    said = []
    for project in {p.root: p for p in (own, *(place for place, _ in places))}.values():
        if project.git_dir and (remedy := guard.remedy(project, call.session)):
            made = guard.commits_since_mark(project, call)
            if made is None:
                here = [commit for place, commit in places if place.root == project.root]
                made = _recent(project, here, outcome)
            said += _judge(project, _not_yet_seen(project, made[-_MAX_COMMITS:]), remedy)
    return "\n".join(said)


def _recent(project: Project, planned: list[Commit], outcome: Outcome) -> list[str]:
    """With no mark: the newest commits, if their time and subject match the command."""
    announced = tuple(_ANNOUNCED.findall(outcome.output))
    if not announced and (not planned or _NO_COMMIT.search(outcome.output)):
        return []
    since, most = int(time.time() - outcome.seconds - _SLACK), max(len(planned), len(announced))
    asked = ("--first-parent", f"--max-count={most}", f"--max-age={since}", "HEAD")
    subjects = [commit.message.text.strip().split("\n")[0].strip() for commit in planned]
    return [
        commit
        for commit in git.output(project.root, "rev-list", "--reverse", *asked, "--").split()
        if commit.startswith(announced)
        or any(UNKNOWN in words or words in _message(project, commit) for words in subjects)
    ]


def _not_yet_seen(project: Project, commits: list[str]) -> list[str]:
    path, seen = project.local / "commits/reviewed", []
    with suppress(OSError, AaMaError):
        seen = project.read_bytes(path).decode(errors="replace").split()
    if not (new := [commit for commit in dict.fromkeys(commits) if commit not in seen]):
        return []
    with suppress(OSError):
        project.make_local()
        files.write_atomic(path, "\n".join([*seen, *new][-_REMEMBERED:]).encode())
    # Skip commits that the same command amended or reset away.
    gone = git.output(project.root, "rev-list", *new, "--not", "HEAD", "--branches", "--").split()
    return [commit for commit in new if commit not in gone]


def _message(project: Project, commit: str) -> str:
    return git.output(project.root, "cat-file", "commit", commit).partition("\n\n")[2]


def _judge(project: Project, commits: list[str], remedy: str) -> list[str]:
    unsigned, unsynced = [], []
    for commit in commits:
        message = _message(project, commit)
        if AD_HOC in guard.lines(message):
            continue
        touched = _task_files(project, commit)
        # The commit that pauses or archives a task is signed for one that is no longer active.
        by_own_task = any(task.name in touched for task in guard.signers(project, message))
        if not by_own_task and not guard.is_signed(project, message):
            unsigned.append(commit[:7])
        if not touched and guard.NO_SYNC_CHECK not in guard.lines(message):
            unsynced.append(commit[:7])
    said = []
    if unsigned:
        said.append(
            f"aa-ma: commit {', '.join(unsigned)} is unsigned. If it is not pushed, reword it "
            f"(`git commit --amend --only` for the latest). {remedy}"
        )
    if unsynced:
        said.append(
            f"aa-ma: commit {', '.join(unsynced)} touched no tasks.md or provenance.log. When the "
            "step is finished, run `aa-ma done STEP --result TEXT`. A commit part-way through a "
            f"step can carry {guard.NO_SYNC_CHECK} on a line of its own."
        )
    return said


def _task_files(project: Project, commit: str) -> set[str]:
    """The tasks whose roadmap or provenance it changed; a merge counts against each parent."""
    asked = ("diff-tree", "-r", "-m", "-z", "--root", "--name-only", "--no-commit-id", "--relative")
    paths = git.records(project.root, *asked, commit, "--", DEV)
    return {p.split("/")[-2] for p in paths if p.endswith((FILES["tasks"], FILES["provenance"]))}

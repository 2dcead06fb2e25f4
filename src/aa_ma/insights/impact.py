"""What a change to a file could reach: its references, its companions, and earlier tasks."""

import os
import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from aa_ma.insights import git_log, references
from aa_ma.insights.git_log import Commit
from aa_ma.insights.references import Reference
from aa_ma.system import git
from aa_ma.system.errors import AaMaError
from aa_ma.system.project import Project
from aa_ma.tasks import find
from aa_ma.tasks.task import Task

_RECENT = 300  # commits
_SWEEP = 30  # a commit of more files than this says nothing about which belong together
_MOST_TELLING_FIRST = ("context-log", "reference", "tasks", "plan")


class EarlierTask(NamedTuple):
    name: str
    commits: int  # that carry its signature and changed the path
    mention: str  # a file and line of the task that names the path, or ""


class Impact(NamedTuple):
    path: str
    reach: str  # low, medium or high, by the number of dependants
    dependants: list[Reference]
    tests: list[Reference]
    docs: list[Reference]
    commits: int
    changes_with: dict[str, int]  # the commits that each file shares with it
    tasks: list[EarlierTask]


def of(project: Project, typed: str) -> Impact:
    path = _resolve(project, typed)
    follow = () if (project.root / path).is_dir() else ("--follow",)
    limits = (f"--max-count={_RECENT}", "--no-merges", *follow, "--", git.literal(path))
    commits = list(git_log.details(project, git_log.stamps(project, *limits)))
    if not commits and not os.path.lexists(project.root / path):
        raise AaMaError(f"{path} is neither in the project nor in its history", "check the path")
    found = references.find(project, path)
    docs = [each for each in found if references.is_prose(each.path)]
    tests = [each for each in found if git_log.is_test(each.path) and each not in docs]
    dependants = [each for each in found if each not in docs and each not in tests]
    reach = "low" if len(dependants) <= 2 else "medium" if len(dependants) <= 5 else "high"
    companions, tasks = _companions(project, path, commits), _tasks(project, path, commits)
    return Impact(path, reach, dependants, tests, docs, len(commits), companions, tasks)


def _resolve(project: Project, typed: str) -> str:
    """From the working folder; failing that, from the project's root."""
    path = Path(typed) if os.path.lexists(typed) else project.root / typed
    path = Path(os.path.realpath(project.inside(path)))
    if path == project.root:
        raise AaMaError("that is the whole project", "name the files or folders that will change")
    return project.relative(path)


def _companions(project: Project, path: str, commits: list[Commit]) -> dict[str, int]:
    focused = (commit for commit in commits if len(commit.edits) <= _SWEEP)
    counts = Counter(edit.path for commit in focused for edit in commit.edits)
    kept = [
        (other, count)
        for other, count in counts.most_common()
        if count > 1 and not Path(other).is_relative_to(path) and (project.root / other).exists()
    ]
    return dict(kept[:10])


def _tasks(project: Project, path: str, commits: list[Commit]) -> list[EarlierTask]:
    signed = Counter(name for commit in commits for name in commit.tasks)
    mentions = {task.name: _mention(task, path) for task in find.all_tasks(project)}
    names = [name for name, _ in signed.most_common()]
    names += [name for name, place in mentions.items() if place and name not in signed]
    return [EarlierTask(name, signed[name], mentions.get(name, "")) for name in names]


def _mention(task: Task, path: str) -> str:
    pattern = re.compile(rf"(?<![\w./-])(?:\./)?{re.escape(path)}(?![\w-]|\.\w)")
    for kind in _MOST_TELLING_FIRST:
        try:
            text = task.text(kind)
        except AaMaError:  # `status` reports it; it must not hide the other tasks
            continue
        if match := path in text and pattern.search(text):
            line = text.count("\n", 0, match.start()) + 1
            return f"{task.file(kind)}:{line}"
    return ""

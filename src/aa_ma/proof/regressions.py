"""Runs the checks of finished work again, and finds the commit that broke one."""

import bisect
from typing import NamedTuple

from aa_ma.proof import evidence, scratch, terms
from aa_ma.proof.checks import CheckRunner, Outcome
from aa_ma.proof.scratch import Copy
from aa_ma.system import git, tree
from aa_ma.tasks import history
from aa_ma.tasks.change import changing
from aa_ma.tasks.events import CheckFailed
from aa_ma.tasks.model import COMPLETE, Check, Item
from aa_ma.tasks.task import Task

_TRACED = 3  # failures whose commit is looked for; each search runs its check several times


class Rerun(NamedTuple):
    item: Item
    outcome: Outcome


def finished_checks(task: Task) -> list[tuple[Item, Check]]:
    """Of all that is COMPLETE, oldest first. Checks that judge alike are listed once."""
    found: dict[str, tuple[Item, Check]] = {}
    for milestone in task.roadmap.milestones:
        items: list[Item] = [*milestone.steps, milestone]
        for item in (item for item in items if item.status == COMPLETE and item.finished):
            for check in (c for c in task.checks.get(item.label, []) if not c.once):
                found.setdefault(terms.of_rule(check), (item, check))
    return list(found.values())


def rerun(task: Task, runner: CheckRunner) -> list[Rerun]:
    return [Rerun(item, runner.run(check, share=True)) for item, check in finished_checks(task)]


def keep(task: Task, reruns: list[Rerun]) -> None:
    """Record the failures, and each pass that ends one. Other passes would only fill the log."""
    latest = evidence.latest_runs(task)
    news = [
        (item, outcome)
        for item, outcome in reruns
        if outcome.fault
        or isinstance(latest.get((item.label, terms.check_id(outcome.check))), CheckFailed)
    ]
    if news and not task.archived:
        with changing(task, "check --all") as change:
            for item, outcome in news:
                evidence.record(change, item, [outcome])
            change.save()


def describe(task: Task, broken: list[Rerun], copy: Copy) -> list[str]:
    """Each failure, with the step whose commit caused it."""
    lines = []
    for number, (item, outcome) in enumerate(broken):
        is_traced = number < _TRACED and task.project.git_dir and scratch.can_run(outcome.check)
        cause = _cause(task, item, outcome.check, copy) if is_traced else ""
        lines.append(f"{item.label} is broken{cause}\n{str(outcome).rstrip()}")
    return lines


def _cause(task: Task, item: Item, check: Check, copy: Copy) -> str:
    def fails(commit: str) -> bool:
        return bool(copy.at(commit).run(check).fault)

    commits = history.task_commits(task)
    good = next((commit.hash for commit in reversed(commits) if item.label in commit.labels), "")
    if not good or fails(good):  # then a copy cannot tell
        return ""
    code = (":/", *tree.CODE)  # also what lies beside a project in a subfolder
    since = git.output(
        task.project.root, "rev-list", "--first-parent", f"{good}..HEAD", "--", *code
    )
    suspects = since.split()[::-1]
    if not suspects or not fails(suspects[-1]):
        return " by changes that are not committed"
    first = suspects[bisect.bisect_left(suspects, True, hi=len(suspects) - 1, key=fails)]
    subject = git.output(
        task.project.root, "log", "-1", "--no-show-signature", "--format=%s", first
    )
    # A commit of the task that has no trailer belongs to the next step that was finished.
    position = next((n for n, commit in enumerate(commits) if commit.hash == first), len(commits))
    labels = next((commit.labels for commit in commits[position:] if commit.labels), [])
    by = f"{', '.join(labels)}, in " if labels else ""
    return f" by {by}commit {first[:7]} ({subject})"

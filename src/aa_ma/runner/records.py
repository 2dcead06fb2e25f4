"""What a run commits and says of the repository as it begins and ends, and of each attempt."""

import re
from collections.abc import Iterator

from aa_ma.runner import head
from aa_ma.runner.edits import Edits
from aa_ma.runner.task_files import TaskFiles
from aa_ma.system import commits
from aa_ma.system.errors import AaMaError
from aa_ma.system.project import Project
from aa_ma.tasks import events
from aa_ma.tasks.change import changing
from aa_ma.tasks.commit import Message
from aa_ma.tasks.task import Task
from aa_ma.work import run_commits, run_policy
from aa_ma.work.run_policy import Terms
from aa_ma.work.run_state import Attempt, Run


def commit(task: Task, subject: str) -> None:
    task.require_sound()
    with changing(task, "run") as change:
        change.save(Message(subject))


def secure(task: Task, terms: Terms) -> None:
    """The first step would commit the plan's edits too, unless its agent had wiped them by then."""
    kinds = TaskFiles(task).kinds
    edited = {kinds.get(path) for path in Edits(task.project).records()} - {None, "provenance"}
    if edited and any(kind == "step" for kind, _ in run_policy.forecast(task, terms)):
        commit(task, f"Record {task.name} before its run")


def for_a_run(error: AaMaError) -> AaMaError:
    """Without advice about the flags of other verbs."""
    fix = re.sub(r", or pass --no-commit|pass --message TEXT, or ", "", error.fix)
    return AaMaError(error.cause, fix, error.code)


def loose_ends(project: Project, task_name: str, run: Run) -> Iterator[str]:
    tree = Edits(project)
    if left := {*tree.left(""), *tree.left_in_repositories()}:
        yield f"Agents or checks left these uncommitted: {commits.listed(left)}"
    if own := run_commits.standing(project, run_commits.action(task_name), run.started):
        ids = commits.listed([each.id[:7] for each in own], 5)
        yield f"Agents made commits of their own, which name no step; see `aa-ma audit`: {ids}"
    if run.completed and not head.current(project):
        yield "HEAD is detached, so the steps are on no branch: `git switch -c NAME` keeps them"


def log_event(task: Task, attempt: Attempt) -> None:
    """Once, also where a killed run had got this far. The next commit takes it along."""
    if any(problem.fatal for problem in task.reload().roadmap.problems):
        return
    with changing(task, "run") as change:
        if attempt.marker.encode() not in change.task.log:
            event = events.AttemptEnded(
                for_=attempt.label,
                role=attempt.role,
                number=str(attempt.number),
                agent=attempt.agent,
                model=attempt.model,
                outcome=attempt.outcome,
                duration=f"{attempt.seconds:.1f}s",
                cost="" if attempt.cost is None else f"{attempt.cost:.4f}",
                tokens="" if attempt.tokens is None else str(attempt.tokens),
            )
            change.log(event, attempt.marker)
            change.save()

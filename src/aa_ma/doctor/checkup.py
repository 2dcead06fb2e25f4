"""Runs every check. One that cannot be made is a finding, and the others still run."""

from collections.abc import Callable, Iterable, Iterator
from importlib import import_module

from aa_ma.doctor.finding import Finding
from aa_ma.execution import overview
from aa_ma.system.errors import AaMaError, from_os_error
from aa_ma.system.project import Project
from aa_ma.tasks import find
from aa_ma.tasks.model import Problem
from aa_ma.tasks.task import Task

Check = Callable[[Project], Iterable[Finding]]


def _late(module: str) -> Check:
    """Imported when it is run, so that a missing library is a finding too."""
    return lambda project: import_module(f"aa_ma.doctor.{module}").findings(project)


def _problems(task: Task) -> Iterator[Problem]:
    yield from overview.problems(task)
    for kind, log in (("reference", "reference"), ("context-log", "context_log")):
        try:
            yield from (Problem(task.file(kind), *found) for found in getattr(task, log).problems)
        except AaMaError as error:
            yield task.problem(kind, error)


def _tasks(project: Project) -> Iterator[Finding]:
    for task in find.open_tasks(project):
        for problem in dict.fromkeys(map(str, _problems(task))):
            cause, _, fix = problem.rpartition("; ")
            yield Finding(cause, fix) if cause else Finding(problem, "correct the file")


def _notes(project: Project) -> list[Finding]:
    from aa_ma.memory import health

    return [Finding(problem, fix) for problem, fix in health.findings(project)]


_CHECKS: dict[str, Check] = {
    "runtime": _late("runtime"),
    "hooks": _late("host"),
    "config": _late("settings"),
    "tasks": _tasks,
    "notes": _notes,
}


def _run(check: Check, project: Project) -> Iterator[Finding]:
    try:
        yield from check(project)
    except (AaMaError, OSError) as error:
        refusal = from_os_error(error) if isinstance(error, OSError) else error
        yield Finding(refusal.cause, refusal.fix)
    except ImportError as error:
        yield Finding(f"not checked: {error}", "mend the runtime first")


def findings(project: Project) -> dict[str, list[Finding]]:
    """By area."""
    return {area: list(_run(check, project)) for area, check in _CHECKS.items()}

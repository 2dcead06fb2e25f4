"""What is mirrored: each task's files and index row, and the project's notes."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from aa_ma.memory import storage
from aa_ma.memory.notes import catalog
from aa_ma.mirrors import render
from aa_ma.mirrors.provider import Address
from aa_ma.mirrors.stamp import History
from aa_ma.system import redact, text
from aa_ma.system.errors import AaMaError
from aa_ma.system.project import Project
from aa_ma.tasks.profile import Profile, profile
from aa_ma.tasks.task import FILES, Task

NOTES = "Project notes"
ROW = "overview"


class Source(NamedTuple):
    address: Address
    paths: tuple[str, ...]  # the file, then the other places where it may have been
    text: Callable[[], str] | None  # None for a file that is gone


def _name(name: str) -> str:
    return text.shorten(redact.mask(text.printable(name)), 240)


def of_task(task: Task) -> list[Source]:
    """The row comes last, so that it is never ahead of the pages."""
    folder = _name(task.name)
    sources = [
        Source(Address(folder, name), _paths(task, kind), _file_text(task, kind))
        for kind, name in FILES.items()
    ]
    row = profile(task)._replace(name=folder)
    overview = partial(_overview, task, row)
    return [*sources, Source(Address(folder, ROW, row), _paths(task, "provenance"), overview)]


def _paths(task: Task, kind: str) -> tuple[str, ...]:
    project = task.project
    other = project.active if task.archived else project.completed
    return task.file(kind), project.relative(other / task.name / task.path(kind).name)


def _file_text(task: Task, kind: str) -> Callable[[], str] | None:
    def rendered() -> str:
        masked = redact.mask(task.text(kind))
        if kind == "tests":
            return render.code(masked, "yaml")
        return render.log(masked) if kind == "provenance" else render.markdown(masked)

    with suppress(AaMaError):  # read now, under the caller's lock; `rendered` reports a failure
        task.data(kind)
    return rendered if task.path(kind).exists() else None


def _overview(task: Task, row: Profile) -> str:
    steps = task.roadmap.steps
    progress = f"{sum(step.finished for step in steps)} of {len(steps)} steps"
    is_sound = not any(problem.fatal for problem in task.roadmap.problems)
    facts = {
        "State": row.state,
        "Progress": progress if is_sound else "unknown, as the roadmap cannot be read",
        "Owner": row.owner,
        "Branch": row.branch,
        "Started": row.started,
        "Summary": row.summary,
    }
    return render.markdown(redact.mask(_bullets(facts)))


def _bullets(facts: dict[str, str]) -> str:
    return "\n".join(f"- **{key}:** {value}" for key, value in facts.items() if value)


def of_notes(project: Project, history: History) -> Iterator[Source]:
    """Personal and organisation notes are never mirrored."""
    folder = project.relative(storage.project_notes(project)) + "/"
    present = {
        project.relative(Path(path)): partial(_note_text, project, path)
        for path in storage.project_files(project)
    }
    gone = [path for path in history.paths() if path.startswith(folder) and path not in present]
    for path in (*present, *gone):
        address = Address(NOTES, _name(path.removeprefix(folder)))
        yield Source(address, (path,), present.get(path))


def _note_text(project: Project, path: str) -> str:
    note = catalog.read_note(project, "project", path)
    facts = {
        "Status": "" if note.live else note.status,
        "Superseded by": ", ".join(note.superseded_by),
        note.scope.capitalize(): note.owner,
        "Tags": ", ".join(note.tags),
    }
    blocks = filter(None, (f"# {note.title}", _bullets(facts), note.body))
    return render.markdown(redact.mask("\n\n".join(blocks)))

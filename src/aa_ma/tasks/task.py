"""One task's folder. Each file is read once, when it is first needed."""

import re
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from aa_ma.system import cache, text
from aa_ma.system.errors import AaMaError, from_os_error
from aa_ma.system.project import DEV, Project
from aa_ma.tasks import context_log, events, gate_record, model, provenance, reference
from aa_ma.tasks.model import Problem, Roadmap

AD_HOC = "[ad-hoc]"


def signature(name: str) -> str:
    """The line of a commit message that ties the commit to its task."""
    return f"[AA-MA Plan] {name} {DEV}/active/{name}"


FILES = {
    "plan": "plan.md",
    "reference": "reference.md",
    "context-log": "context-log.md",
    "tasks": "tasks.md",
    "provenance": "provenance.log",
    "tests": "tests.yaml",
    "verification": "verification.md",
}
FIVE = tuple(FILES)[:5]
STATES: dict[type[events.StateChange], str] = {
    events.TaskPaused: "paused",
    events.TaskResumed: "active",
    events.TaskAbandoned: "abandoned",
}
E = TypeVar("E", bound=events.Event)
_EVENTS_KEPT = 5000  # of one answer; more would cost more in memory than they save in time


class Task:
    def __init__(self, project: Project, folder: Path) -> None:
        self.project = project
        self.folder = folder
        self.name = folder.name
        self.archived = folder.parent.name == "completed"
        self._data: dict[str, bytes] = {}
        self._earlier: dict[str, bytes] = {}  # a file that has not changed is held only once
        self._texts: dict[str, str] = {}
        self._events: dict[object, list[Any]] = {}

    def reload(self) -> "Task":
        fresh = Task(self.project, self.folder)
        fresh._earlier = self._data
        return fresh

    def path(self, kind: str) -> Path:
        prefixed, bare = self.folder / f"{self.name}-{FILES[kind]}", self.folder / FILES[kind]
        return bare if not prefixed.exists() and bare.exists() else prefixed

    def file(self, kind: str) -> str:
        """Its path from the project's root, for messages."""
        return self.project.relative(self.path(kind))

    def data(self, kind: str) -> bytes:
        """Empty where the file does not exist."""
        if kind not in self._data:
            try:
                data = self.project.read_bytes(self.path(kind))
                self._data[kind] = self._earlier[kind] if data == self._earlier.get(kind) else data
            except FileNotFoundError:
                self._data[kind] = b""
            except OSError as error:
                raise from_os_error(error) from None
        return self._data[kind]

    def text(self, kind: str) -> str:
        if kind not in self._texts:
            self._texts[kind] = text.decode(self.data(kind), self.file(kind))
        return self._texts[kind]

    def _cached(self, kind: str, read: Callable[[], Any]) -> Any:
        return cache.cached(self.project, self.file(kind), self.data(kind), read)

    @cached_property
    def written_roadmap(self) -> Roadmap:
        """As the file gives it. What cannot be read is a problem in it, not an exception."""

        def read() -> Roadmap:
            from aa_ma.tasks import roadmap

            return roadmap.read(self.text("tasks"), self.file("tasks"))

        try:
            if not self.project.inside(self.path("tasks")).exists():
                raise AaMaError(
                    f"{self.file('tasks')} is missing", "restore it from git", "broken_task"
                )
            return model.roadmap_from_json(self._cached("tasks", read))
        except AaMaError as error:
            return Roadmap([], [self.problem("tasks", error)])

    @cached_property
    def roadmap(self) -> Roadmap:
        """As it counts: a hand edit neither softens a HARD gate nor gets past one."""
        try:
            milestones, problems = self.written_roadmap
            found = Roadmap(milestones, problems + self._log_problems())
            return gate_record.enforce(found, self.gates, self.file("tasks"))
        except AaMaError as error:
            milestones, problems = self.written_roadmap
            return Roadmap(milestones, problems or [self.problem("provenance", error)])

    @cached_property
    def gates(self) -> gate_record.GateRecord:
        return gate_record.read(self.events(*gate_record.KINDS), self.sealed_approvals)

    def sealed_approvals(self, label: str) -> list[context_log.Entry]:
        """The approvals of this subject that nobody has changed. They may be stale."""
        return [
            entry
            for entry in self.context_log.entries
            if context_log.is_approval(entry, label) and context_log.is_sealed(self.name, entry)
        ]

    def _log_problems(self) -> list[Problem]:
        log, file = self.log, self.file("provenance")
        if b"<<<<<<<" in log and (marker := re.search(b"(?m)^<{7}", log)):
            line = log.count(b"\n", 0, marker.start()) + 1
            return [Problem(file, line, "merge conflict markers; keep the lines of both sides")]
        if self.gates.recorded or not (
            "<!-- id:" in self.text("context-log") or b"<!-- id:" in log
        ):
            return []
        gone = events.GatesRecorded.kind
        return [Problem(file, 1, f"its {gone} line is gone; restore the file from git")]

    def problem(self, kind: str, error: AaMaError) -> Problem:
        return Problem(self.file(kind), 0, f"{error.cause}; {error.fix}")

    def require_sound(self) -> Roadmap:
        if fatal := [problem for problem in self.roadmap.problems if problem.fatal]:
            raise AaMaError(
                "\n".join(map(str, fatal[:5])), "correct the file, then repeat", "broken_task"
            )
        return self.roadmap

    @cached_property
    def reference(self) -> reference.Reference:
        found = self._cached("reference", lambda: reference.read(self.text("reference")))
        return reference.from_json(found)

    @cached_property
    def context_log(self) -> context_log.ContextLog:
        found = self._cached("context-log", lambda: context_log.read(self.text("context-log")))
        return context_log.from_json(found)

    @cached_property
    def log(self) -> bytes:
        """Provenance, as plain UTF-8."""
        return text.as_utf8(self.data("provenance"), self.file("provenance"))

    def events(self, *kinds: type[E]) -> list[E]:
        """The events of these kinds, or of all kinds, oldest first."""
        found = self._events.get(kinds)
        if found is None:
            found = list(provenance.read(self.log, *(kind.kind for kind in kinds)))
        if len(found) <= _EVENTS_KEPT:
            self._events[kinds] = found
        return list(found)

    @cached_property
    def checks(self) -> model.Checks:
        def read() -> model.Checks:
            from aa_ma.tasks import checks_file

            return checks_file.read(self.text("tests"), self.file("tests"))

        lines = (line.strip() for line in self.text("tests").splitlines())
        if all(not line or line.startswith("#") for line in lines):
            return {}
        return model.checks_from_json(self._cached("tests", read))

    @cached_property
    def state(self) -> str:
        """active, paused, abandoned or completed."""
        try:
            changes = self.events(*STATES)
        except AaMaError:  # `roadmap` reports it
            changes = []
        state = STATES[type(changes[-1])] if changes else "active"
        return "completed" if self.archived and state != "abandoned" else state

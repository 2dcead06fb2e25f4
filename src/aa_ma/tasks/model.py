"""A roadmap and its checks, as read.

Named tuples, because importing dataclasses costs a hook a fifth of its time.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

from aa_ma.system.text import shorten

PENDING, ACTIVE, BLOCKED = "PENDING", "ACTIVE", "BLOCKED"
COMPLETE, SKIPPED, DEFERRED = "COMPLETE", "SKIPPED", "DEFERRED"
UNKNOWN = "UNKNOWN"
SETTLED = (COMPLETE, SKIPPED, DEFERRED)
TASK_STATES = ("active", "paused", "completed", "abandoned")
MAX_STEPS = 20_000


class Problem(NamedTuple):
    file: str
    line: int
    message: str  # the cause, a semicolon, the fix
    fatal: bool = True  # whether work on the task must wait for it

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.message}" if self.line else self.message


class Field(NamedTuple):
    key: str  # lower case, with spaces for hyphens
    value: str  # on its own line and the lines that continue it
    items: list[str]  # the bullets under it
    line: int
    end: int
    column: int  # where the value starts
    bulleted: bool

    @property
    def texts(self) -> list[str]:
        return [self.value, *self.items] if self.value else self.items


def _field(fields: list[Field], key: str) -> Field | None:
    return next((field for field in fields if field.key == key), None)


def _texts(fields: list[Field], *keys: str) -> list[str]:
    return [text for field in fields if field.key in keys for text in field.texts]


class Step(NamedTuple):
    id: str
    title: str
    status: str
    mode: str
    milestone: str
    depends: list[str]  # labels: "step 1.1", "milestone 2"
    criteria: list[str]
    line: int
    end: int
    checkbox: bool  # a `- [ ]` line in place of a heading
    fields: list[Field]

    @property
    def label(self) -> str:
        return f"step {self.id}"

    @property
    def finished(self) -> bool:
        return self.status in SETTLED

    @property
    def result(self) -> str:
        return self.text("result log")

    def field(self, key: str) -> Field | None:
        return _field(self.fields, key)

    def text(self, key: str) -> str:
        return "\n".join(_texts(self.fields, key))


class Milestone(NamedTuple):
    id: str
    title: str
    status: str
    gate: str
    mode: str
    depends: list[str]
    criteria: list[str]
    line: int
    end: int  # its steps included
    fields: list[Field]
    steps: list[Step]

    @property
    def label(self) -> str:
        return f"milestone {self.id}"

    @property
    def heading(self) -> str:
        return f"Milestone {self.id}: {self.title}"

    @property
    def open_steps(self) -> list[Step]:
        return [step for step in self.steps if not step.finished]

    @property
    def finished(self) -> bool:
        """COMPLETE over open steps is not finished: the steps stand."""
        return self.status in SETTLED and not (self.status == COMPLETE and self.open_steps)

    def field(self, key: str) -> Field | None:
        return _field(self.fields, key)

    def text(self, key: str) -> str:
        return "\n".join(_texts(self.fields, key))


Item = Step | Milestone


def id_of(label: str) -> str:
    return label.partition(" ")[2]


def short_id(item: Item) -> str:
    """As it is typed: "1.2" for a step, "M1" for a milestone."""
    return f"M{item.id}" if isinstance(item, Milestone) else item.id


class Roadmap(NamedTuple):
    milestones: list[Milestone]
    problems: list[Problem]

    @property
    def steps(self) -> list[Step]:
        return [step for milestone in self.milestones for step in milestone.steps]

    def items(self) -> Iterator[Item]:
        for milestone in self.milestones:
            yield milestone
            yield from milestone.steps

    def item(self, label: str) -> Item | None:
        return next((item for item in self.items() if item.label == label), None)

    def step(self, step_id: str) -> Step | None:
        return next((step for step in self.steps if step.id == step_id), None)

    def milestone(self, milestone_id: str) -> Milestone | None:
        return next((m for m in self.milestones if m.id == milestone_id), None)


def roadmap_from_json(value: Any) -> Roadmap:
    def step(row: Any) -> Step:
        return Step._make([*row[:-1], [Field._make(field) for field in row[-1]]])

    def milestone(row: Any) -> Milestone:
        fields = [Field._make(field) for field in row[-2]]
        return Milestone._make([*row[:-2], fields, [step(item) for item in row[-1]]])

    milestones, problems = value
    return Roadmap([milestone(row) for row in milestones], [Problem._make(p) for p in problems])


class Check(NamedTuple):
    name: str
    command: str
    expected: str | None  # all of standard output, trimmed
    expected_pattern: str | None  # searched for in it
    exit_code: int
    timeout: float | None  # seconds
    covers: list[int]  # the acceptance criteria that it proves, counted from 1
    cwd: str = ""  # the folder that it runs in, from the project's root
    report: str = ""  # the JUnit XML that it writes, from that folder; may be a pattern
    once: bool = False  # not run again for later work, nor on a copy

    @property
    def summary(self) -> str:
        """The command on one line, with what it must do besides exit 0."""
        terms = {
            f"in {self.cwd}": self.cwd,
            f"exits {self.exit_code}": self.exit_code,
            f"prints {shorten(repr(self.expected), 120)}": self.expected is not None,
            f"output matches {shorten(self.expected_pattern or '', 120)}": self.expected_pattern,
        }
        command = " ↵ ".join(self.command.strip().splitlines())
        said = "; ".join(term for term, applies in terms.items() if applies)
        return f"{command}  # {said}" if said else command


Checks = dict[str, list[Check]]  # by label: "milestone 2", "step 1.1"


def checks_from_json(value: Any) -> Checks:
    return {label: [Check._make(row) for row in rows] for label, rows in value.items()}


def checks_as_data(checks: Checks) -> dict[str, list[dict[str, object]]]:
    """As the file spells them, defaults left out."""

    def entry(check: Check) -> dict[str, object]:
        values = check._asdict()
        values |= {key: values[key] or None for key in ("exit_code", *Check._field_defaults)}
        return {key: value for key, value in values.items() if value not in (None, [])}

    return {label.replace(" ", "_"): list(map(entry, found)) for label, found in checks.items()}

"""What `aa-ma run` keeps on disk. It is in git's folders, out of reach of `git clean`."""

import json
import os
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from aa_ma.system import files
from aa_ma.system.errors import AaMaError
from aa_ma.system.project import Project
from aa_ma.system.text import shorten
from aa_ma.tasks.model import id_of

LESSONS = "lessons"  # the role of a finished run's last agent


@dataclass
class Attempt:
    """One session of an agent. It is on disk before the agent starts."""

    marker: str  # in the environment of all its processes
    role: str  # step, review (of a milestone's code), reasoning (about complex work) or lessons
    label: str  # "step 1.1", "milestone 2"
    number: int
    folder: str  # the root of the project that it works in
    log: str
    agent: str
    model: str = ""
    session: str = ""
    started: float = 0
    outcome: str = ""  # done, failed, blocked, limit, interrupted or error; "" until it is judged
    reason: str = ""
    seconds: float = 0
    cost: float | None = None  # None if the agent did not say
    tokens: int | None = None

    @property
    def id(self) -> str:
        return id_of(self.label)


@dataclass
class Tries:
    """The attempts at one piece of work. They outlast a run."""

    count: int = 0
    most: int = 0  # in place of --attempts, for a step that was reopened for a repair
    reason: str = ""  # why the last one failed, in a line
    details: str = ""  # for the next agent
    rules: list[str] = field(default_factory=list)  # that would allow what it was denied
    signature: str = ""  # of that failure and the code that it left
    repeats: int = 0  # how many in a row have had this signature
    hopeless: bool = False  # whether another would fail in the same way
    blocked: bool = False  # whether the step has been seen BLOCKED; unblocking it resets all this
    saved: str = ""  # the ref with the work of the last one, if that had a work tree of its own
    redone: int = 0  # how often it was finished there, and could not be merged
    broke: list[str] = field(default_factory=list)  # the labels whose checks failed then


@dataclass
class Obstacle:
    """What the run cannot get past by itself."""

    kind: str  # waiting (for a person) or blocked
    label: str
    reason: str
    command: str  # what moves it on

    def __str__(self) -> str:
        state = "waits for you" if self.kind == "waiting" else "is blocked"
        return f"{self.label} {state}: {shorten(self.reason, 600)}"

    @property
    def id(self) -> str:
        return id_of(self.label)


@dataclass
class Run:
    """The latest run. One that was killed has no outcome, and the next call carries it on."""

    started: float = 0
    ended: float = 0
    process: str = ""  # for `liveness.is_alive`
    payer: str = ""
    outcome: str = ""  # finished, waiting, blocked, limit, interrupted or failed
    reason: str = ""
    resting_until: float = 0  # at a usage limit
    limited: dict[str, float] = field(default_factory=dict)  # until when, by agent
    attempts: list[Attempt] = field(default_factory=list)
    completed: list[str] = field(default_factory=list)  # ids of steps
    closed: list[str] = field(default_factory=list)  # ids of milestones
    obstacles: list[Obstacle] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def cost(self) -> float:
        return sum(attempt.cost or 0 for attempt in self.attempts)

    @property
    def unpriced(self) -> int:
        """The tokens of the attempts that reported no cost."""
        return sum(attempt.tokens or 0 for attempt in self.attempts if attempt.cost is None)


@dataclass
class State:
    run: Run = field(default_factory=Run)
    tries: dict[str, Tries] = field(default_factory=dict)  # by `key`


@dataclass
class Before:
    """How a work tree stood when its latest attempt began."""

    marker: str
    head: str
    statuses: dict[str, str]  # by label
    users: dict[str, Any]  # the user's edits, by path
    left: dict[str, Any]  # what earlier attempts left, by path
    branch: str = ""
    plan: dict[str, Any] = field(default_factory=dict)  # see `hand_edits.plan_of`


def key(role: str, label: str) -> str:
    if role == LESSONS:
        return "distilling the lessons"
    return label if role == "step" else f"{role} of {label}"


def _in_git(folder: Path | None) -> Path:
    if folder is None:
        raise AaMaError("a run needs a git repository", "run `git init`, and commit", "no_git")
    return folder


def folder(project: Project, task_name: str) -> Path:
    """Of a task's state and logs. All work trees share it."""
    return _in_git(project.common_dir) / "aa-ma-runs" / task_name


def tree_folder(project: Project) -> Path:
    """Of what a run knows about one work tree."""
    return _in_git(project.git_dir) / "aa-ma-run"


def load(project: Project, task_name: str) -> State:
    """A task that was never run has a `run.started` of 0."""
    if project.git_dir is None or not (path := folder(project, task_name) / "state.json").exists():
        return State()
    try:
        stored = json.loads(path.read_bytes())
        run = Run(**stored["run"])
        run.attempts = [Attempt(**each) for each in stored["run"]["attempts"]]
        run.obstacles = [Obstacle(**each) for each in stored["run"]["obstacles"]]
        return State(run, {name: Tries(**each) for name, each in stored["tries"].items()})
    except (ValueError, TypeError, KeyError, AttributeError):
        fix = "delete it, which resets the count of attempts"
        raise AaMaError(f"{path} is damaged", fix, "unreadable_file") from None


def save(project: Project, task_name: str, state: State) -> None:
    data = json.dumps(asdict(state)).encode()
    files.write_atomic(folder(project, task_name) / "state.json", data, private=True, sync=True)


def marker() -> str:
    """Of the attempt that this process is part of; "" outside a run."""
    return os.environ.get("AA_MA_RUN", "")


def before(project: Project, attempt: str = "") -> Before | None:
    """By default, of the attempt that this process is part of. None if it never got so far."""
    attempt = attempt or marker()
    if not (project.git_dir and attempt):
        return None
    path = tree_folder(project) / "before.json"
    stored = json.loads(path.read_bytes()) if path.exists() else {}
    return Before(**stored) if stored.get("marker") == attempt else None


def users_paths(project: Project) -> set[str]:
    """Inside a run: the files that held the user's uncommitted edits when this attempt began."""
    found = before(project)
    return set(found.users) if found else set()

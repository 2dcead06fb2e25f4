"""An agent program as `aa-ma run` sees it: how to start it, and what its output means."""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

from aa_ma.system import processes

_ANSWER_LINES = 2000


class Request(NamedTuple):
    """One session of an agent. The prompt goes to its standard input."""

    prompt: str
    folder: Path
    seconds: float  # the runner enforces this
    budget: float  # in dollars; enforced by the program, or else as soon as it reports a cost
    model: str = ""
    commands: Sequence[str] = ()  # that it may run; a final " *" stands for any arguments
    rules: Sequence[str] = ()  # more permissions, in the program's own syntax
    read_only: bool = False
    bypass: bool = False  # whether the user turned permission checks off
    session: str = ""  # a UUID, for a program that lets its caller name the session


class Activity(NamedTuple):
    text: str  # what the agent is doing, in a line


class Usage(NamedTuple):
    """The session's totals so far. A later one replaces an earlier."""

    cost: float | None = None  # in dollars
    tokens: int | None = None


class Allowance(NamedTuple):
    """How much of one window of a subscription is used."""

    used: float  # from 0 to 1
    resets_at: float


class Limit(NamedTuple):
    """The service will not serve now, through no fault of the work: a usage limit or an outage."""

    reason: str
    resets_at: float | None = None
    overage: bool = False  # it does serve, for an extra charge


class Denial(NamedTuple):
    call: str
    rule: str  # for --allow


class Failure(NamedTuple):
    reason: str
    fatal: bool = False  # no attempt can succeed: a bad credential, an unknown model


class Answer(NamedTuple):
    text: str  # the agent's last words
    final: bool = True  # whether its process has no more to do, and gets only a short grace


Event = Activity | Usage | Allowance | Limit | Denial | Failure | Answer


class Agent(Protocol):
    """An adapter keeps no state, so that one can serve several sessions at once."""

    @property
    def name(self) -> str: ...

    def payer(self, folder: Path, env: Mapping[str, str]) -> str:
        """Who pays, in a few words. Refuses if the program is not installed."""

    def permissions(self, request: Request) -> str:
        """What the agent may do, in a line."""

    def argv(self, request: Request) -> list[str]: ...

    def variables(self, request: Request) -> dict[str, str]:
        """Additions to its environment."""

    def events(self, lines: Iterable[str]) -> Iterator[Event]:
        """Read one session's standard output, as it comes."""


class Command(NamedTuple):
    """Any program as the agent. It reports no cost, and all that it prints is its answer."""

    words: Sequence[str]
    name: str = "command"

    @classmethod
    def in_shell(cls, line: str) -> "Command":
        return cls(processes.in_bash(line))

    def payer(self, folder: Path, env: Mapping[str, str]) -> str:
        return "not known; a command reports no cost, so only the time caps apply"

    def permissions(self, request: Request) -> str:
        return "anything that you can; aa-ma does not confine a command"

    def argv(self, request: Request) -> list[str]:
        return list(self.words)

    def variables(self, request: Request) -> dict[str, str]:
        return {"AA_MA_MODEL": request.model}

    def events(self, lines: Iterable[str]) -> Iterator[Event]:
        kept: deque[str] = deque(maxlen=_ANSWER_LINES)
        for line in lines:
            kept.append(line)
            if line.strip():
                yield Activity(line.strip())
        yield Answer("".join(kept), final=False)  # it may only have redirected its output

"""Runs one session of an agent program: its log, its deadline, and the end of its processes."""

import os
import queue
import re
import subprocess
import tempfile
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from aa_ma.hosts.agent import (
    Activity,
    Agent,
    Allowance,
    Answer,
    Denial,
    Event,
    Failure,
    Limit,
    Request,
    Usage,
)
from aa_ma.system import files, processes, redact

GRACE = 5.0  # seconds: to exit after the answer, and again after each signal
_TICK = 0.1
_LONGEST_LINE = 4 * 1024 * 1024
_SECRET_NAME = re.compile(r"(?i)(?:KEY|TOKEN|SECRET|PASSWORD)\Z")


@dataclass
class Ending:
    """How a session ended. It does not say whether the work is done."""

    cut: str = ""  # why the runner ended it: timeout, interrupted, refused, lingered or lost
    exit_code: int | None = None
    seconds: float = 0
    usage: Usage = field(default_factory=Usage)
    answer: str = ""
    stderr: str = ""  # its last lines
    limit: Limit | None = None
    failure: Failure | None = None
    denials: list[Denial] = field(default_factory=list)
    allowances: list[Allowance] = field(default_factory=list)


class Log:
    """What a session printed, with secrets masked. Its mtime is when the runner last saw it."""

    def __init__(self, path: Path, env: Mapping[str, str]) -> None:
        self.path = path
        self._secrets = [v for name, v in env.items() if _SECRET_NAME.search(name) and len(v) >= 8]
        self._room = files.MAX_BYTES
        path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        path.touch(mode=0o600)

    def mask(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, redact.MASK)
        return redact.mask(text)

    def write(self, text: str) -> None:
        if self._room > 0 and text:
            data = self.mask(text).encode(errors="replace")
            self._room -= len(data)
            with suppress(OSError), self.path.open("ab") as file:
                file.write(data + (b"\n[log cut]\n" if self._room <= 0 else b""))

    def touch(self) -> None:
        with suppress(OSError):
            os.utime(self.path)

    def copy(self, pipe: IO[bytes] | None) -> Iterator[str]:
        """The pipe's lines, logged on the way. A private key is masked whole, so it is held."""
        held: list[str] = []
        while pipe and (data := pipe.readline(_LONGEST_LINE)):
            held.append(line := data.decode(errors="replace"))
            if not held[0].rstrip().endswith("KEY-----") or "-----END" in line or len(held) > 200:
                self.write("".join(held))
                held.clear()
            yield line
        self.write("".join(held))


class Supervisor:
    """`run` returns only when no process of the session is left."""

    def __init__(
        self,
        log: Log,
        marker: str,
        stopping: Callable[[], bool],
        on_activity: Callable[[str], None] = lambda text: None,
        *,
        overage: bool = False,
    ) -> None:
        self._log, self._marker, self._stopping = log, marker, stopping
        self._on_activity, self._overage = on_activity, overage
        self._ending = Ending()
        self._events: queue.SimpleQueue[Event] = queue.SimpleQueue()
        self._stderr: deque[str] = deque(maxlen=12)
        self._answered: float | None = None

    def run(self, agent: Agent, request: Request, env: Mapping[str, str]) -> Ending:
        began = time.monotonic()
        process = self._start(agent, request, env)
        readers = [
            threading.Thread(target=self._read, args=(agent, process.stdout), daemon=True),
            threading.Thread(target=self._read_stderr, args=(process.stderr,), daemon=True),
        ]
        try:
            for reader in readers:
                reader.start()
            self._ending.cut = self._watch(process, began + request.seconds, request.budget)
        finally:
            processes.end_all(self._marker, process, GRACE)
        for reader in readers:
            reader.join(GRACE)
        self._take_events()
        ending = self._ending
        ending.exit_code, ending.seconds = process.returncode, time.monotonic() - began
        ending.stderr = self._log.mask("".join(self._stderr)).strip()
        return ending

    def _start(
        self, agent: Agent, request: Request, env: Mapping[str, str]
    ) -> "subprocess.Popen[bytes]":
        with tempfile.TemporaryFile() as prompt:  # a pipe would block if it were not read
            prompt.write(request.prompt.encode(errors="replace"))
            prompt.seek(0)
            return subprocess.Popen(
                agent.argv(request),
                cwd=request.folder,
                env=processes.marked({**env, **agent.variables(request)}, self._marker),
                stdin=prompt,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                start_new_session=True,
            )

    def _read(self, agent: Agent, pipe: IO[bytes] | None) -> None:
        for event in agent.events(self._log.copy(pipe)):
            self._events.put(event)

    def _read_stderr(self, pipe: IO[bytes] | None) -> None:
        self._stderr.extend(line[:400] for line in self._log.copy(pipe))

    def _watch(self, process: "subprocess.Popen[bytes]", deadline: float, budget: float) -> str:
        """Why it has to be ended; "" if it ended by itself."""
        while True:
            self._log.touch()
            with suppress(subprocess.TimeoutExpired):
                process.wait(_TICK)
                return ""
            self._take_events()
            limit, failure = self._ending.limit, self._ending.failure
            if self._stopping():
                return "interrupted"
            if (limit and limit.overage) or (failure and failure.fatal):
                return "refused"
            if (self._ending.usage.cost or 0) > budget and not (failure or self._answered):
                self._ending.failure = Failure("it spent what was left of --max-cost")
                return "refused"
            if time.monotonic() > deadline:
                return "timeout"
            if self._answered and time.monotonic() > self._answered + GRACE:
                return "lingered"

    def _take_events(self) -> None:
        taken = [self._events.get() for _ in range(self._events.qsize())]
        for event in taken:
            self._take(event)
        if actions := [event.text for event in taken if isinstance(event, Activity)]:
            self._on_activity(self._log.mask(actions[-1][:1000]))  # no eye could follow the rest

    def _take(self, event: Event) -> None:
        ending = self._ending
        match event:
            case Activity():
                self._answered = None
            case Answer(text, final):
                ending.answer, self._answered = text, time.monotonic() if final else None
            case Usage():
                ending.usage = event
            case Allowance():
                ending.allowances.append(event)
            case Denial(call, rule):
                ending.denials.append(Denial(self._log.mask(call), self._log.mask(rule)))
            case Limit() if not (event.overage and self._overage):
                ending.limit = event
            case Failure(reason, fatal) if not (ending.failure and ending.failure.fatal):
                ending.failure = Failure(self._log.mask(reason), fatal)

"""One running Claude Code process, and what it did."""

import contextlib
import json
import os
import signal
import subprocess
import tempfile
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from time import monotonic
from typing import Any

from tests.host.api import Json, MockApi, Turn

# Answers a permission prompt or AskUserQuestion with {"behavior": "allow", "updatedInput": ...}
# or {"behavior": "deny", "message": ...}.
Human = Callable[[Json], Json]


@dataclass
class Run:
    returncode: int
    events: list[Json]  # the process's stream-json output, hook events included
    requests: list[Json]  # its share of MockApi.requests
    stderr: str
    seconds: float

    @property
    def session_id(self) -> str:
        return _session_id(self.events)

    @property
    def tool_results(self) -> list[Json]:
        contents = (e["message"]["content"] for e in self.events if e["type"] == "user")
        return [b for c in contents if isinstance(c, list) for b in c if b["type"] == "tool_result"]

    def seen(self, index: int = -1) -> str:
        """All text the model was shown in the main conversation's request `index`."""
        body = [r["body"] for r in self.requests if r["kind"] in ("main", "overrun")][index]
        return "\n".join(_strings([body.get("system"), body["messages"]]))


def _session_id(events: list[Json]) -> str:
    return str([e for e in events if "session_id" in e][-1]["session_id"])


def _strings(node: Any) -> Iterator[str]:
    if isinstance(node, str):
        yield node
    elif isinstance(node, list):
        yield from (text for item in node for text in _strings(item))
    elif isinstance(node, dict):
        yield from _strings([node.get("text"), node.get("content")])


class Session:
    """Stays open between prompts, until `close` or `kill`. Made by `Rig.open`."""

    def __init__(
        self,
        argv: Sequence[str],
        cwd: Path,
        env: Mapping[str, str],
        api: MockApi,
        human: Human | None,
        timeout: float,
    ) -> None:
        self.api, self.events, self._human = api, list[Json](), human
        self._first_request, self._began = len(api.requests), monotonic()
        self._errors = tempfile.TemporaryFile("w+")  # noqa: SIM115  # closed by _finish
        self._run: Run | None = None
        self.process = subprocess.Popen(
            argv,
            cwd=cwd,
            env={**env, "ANTHROPIC_BASE_URL": api.url},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._errors,
            encoding="utf-8",
            start_new_session=True,
        )
        self._watchdog = threading.Timer(timeout, self._kill_group)
        self._watchdog.daemon = True
        self._watchdog.start()

    @property
    def session_id(self) -> str:
        return _session_id(self.events)

    def send(self, prompt: str, script: Sequence[Turn] = ()) -> None:
        """Add `script` to what the model will say, type `prompt`, and wait for the turn to end."""
        self.api.script.extend(script)
        self._write({"type": "user", "message": {"role": "user", "content": prompt}})
        self.wait_for_turn()

    def wait_for_turn(self) -> None:
        for event in self._read():
            if event["type"] == "result":
                return

    def close(self, linger: float = 0) -> Run:
        """End the session as a user does, after `linger` seconds for background work."""
        if self._run is None:
            threading.Timer(linger, self._close_input).start()
        return self._finish()

    def kill(self) -> Run:
        """End it as a crash does: no SessionEnd hook runs, and the return code is -9."""
        if self._run is None:
            self._kill_group()
        return self._finish()

    def _kill_group(self) -> None:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, signal.SIGKILL)

    def _close_input(self) -> None:
        with contextlib.suppress(BrokenPipeError):
            self.process.stdin.close()

    def _write(self, message: Json) -> None:
        with contextlib.suppress(BrokenPipeError, ValueError):  # it has ended; Run says how
            print(json.dumps(message), file=self.process.stdin, flush=True)

    def _read(self) -> Iterator[Json]:
        for line in self.process.stdout:
            if not line.endswith("\n"):  # cut off by a kill
                return
            self.events.append(event := json.loads(line))
            if event["type"] == "control_request" and self._human:
                answer = {"subtype": "success", "request_id": event["request_id"]}
                answer["response"] = self._human(event["request"])
                self._write({"type": "control_response", "response": answer})
            yield event

    def _finish(self) -> Run:
        if self._run is None:
            list(self._read())
            code = self.process.wait()
            self._watchdog.cancel()
            self._close_input()
            with self._errors, self.process.stdout:
                self._errors.seek(0)
                errors = self._errors.read()
            requests = self.api.requests[self._first_request :]
            self._run = Run(code, self.events, requests, errors, monotonic() - self._began)
        return self._run

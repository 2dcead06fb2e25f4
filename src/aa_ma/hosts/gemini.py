"""Starts a headless Gemini CLI for the runner, and reads its events."""

import re
import time
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from aa_ma.hosts import adapters
from aa_ma.hosts.agent import Activity, Answer, Event, Failure, Limit, Request, Usage

# A failed session has only its message to tell its kind. The agent's words never reach it.
_USAGE_LIMIT = re.compile(r"(?i)exhausted|quota|rate limit")
_RESET = re.compile(r"(?:reset after|retry in) (?:(\d+)h)?(?:(\d+)m)?(\d+(?:\.\d+)?)s")
_STATUS = re.compile(r'(?:"code": ?|[Ss]tatus:? )(\d{3})\b')
_OUTAGE = re.compile(r"(?i)overloaded|unavailable|high demand|internal error|fetch failed")
_NO_ACCOUNT = re.compile(
    r"(?i)API key (?:not valid|expired)|credentials|permission.denied|not found"
)


class _Error(BaseModel):
    type: str = ""
    message: str = ""


class _Stats(BaseModel):
    total_tokens: int | None = None


class _Line(BaseModel):
    type: str
    role: str = ""
    content: str = ""
    tool_id: str = ""
    tool_name: str = ""
    parameters: dict[str, Any] = {}
    error: _Error | None = None
    stats: _Stats = _Stats()


class Gemini:
    name = "gemini"

    def payer(self, folder: Path, env: Mapping[str, str]) -> str:
        adapters.program("gemini")
        key = " (GEMINI_API_KEY is set)" if env.get("GEMINI_API_KEY") else ""
        return f"the account or key that Gemini CLI signs in with{key}; {adapters.NO_COST}"

    def permissions(self, request: Request) -> str:
        if request.bypass:
            return "anything: permission checks are bypassed"
        own = ["edit the project", "what your own policies allow"]
        return ", ".join([*own, *adapters.commands(request)])

    def argv(self, request: Request) -> list[str]:
        mode = "default" if request.read_only else "yolo" if request.bypass else "auto_edit"
        argv = [
            adapters.program("gemini"),
            "--output-format=stream-json",
            f"--approval-mode={mode}",
        ]
        argv += [f"--model={request.model}"] if request.model else []
        # Not --policy, which would take the place of the user's own policies.
        prefixes = (command.removesuffix(" *") for command in adapters.commands(request))
        return [*argv, *(f"--allowed-tools=run_shell_command({each})" for each in prefixes)]

    def variables(self, request: Request) -> dict[str, str]:
        return {}

    def events(self, lines: Iterable[str]) -> Iterator[Event]:
        began, said, calls = False, "", dict[str, _Line]()
        for line in adapters.parsed(_Line, lines):
            began = True
            if line.role == "assistant":
                said += line.content
            elif line.type == "tool_use":
                said, calls[line.tool_id] = "", line
                yield Activity(adapters.call(line.tool_name, line.parameters))
            elif line.type == "tool_result" and (call := calls.pop(line.tool_id, None)):
                if line.error and line.error.type == "policy_violation":
                    yield from adapters.denial(call.tool_name, call.parameters)
            elif line.type == "result":
                yield Usage(None, line.stats.total_tokens)
                if line.error:
                    yield _failure(line.error.message)
                yield Answer(said)
        if not began:
            yield Failure("Gemini CLI did not start; it needs a login and a trusted folder", True)


def _failure(said: str) -> Limit | Failure:
    if _USAGE_LIMIT.search(said):
        return Limit("the usage limit is reached", _reset(said))
    if _NO_ACCOUNT.search(said):
        return Failure(said, fatal=True)
    if _OUTAGE.search(said):
        return Limit("the API is not available")
    status = _STATUS.search(said)
    return adapters.api_error(int(status[1]) if status else None, said)


def _reset(said: str) -> float | None:
    if not (found := _RESET.search(said)):
        return None
    hours, minutes, seconds = map(float, found.groups("0"))
    return time.time() + hours * 3600 + minutes * 60 + seconds

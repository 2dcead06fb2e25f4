"""Starts `opencode run` for the runner, and reads its events."""

import os
import time
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from aa_ma.hosts import adapters
from aa_ma.hosts.agent import Activity, Answer, Event, Failure, Limit, Request, Usage
from aa_ma.system.errors import AaMaError

_AGENT = "aa-ma-run"
_INLINE = "OPENCODE_CONFIG_CONTENT"
_PATIENCE = 60  # seconds that it may wait for a retry by itself
_DENIED = ("The user has specified a rule", "The user rejected permission")


class _Config(BaseModel):
    model_config = ConfigDict(extra="allow")
    plugin: list[Any] = []
    agent: dict[str, Any] = {}


class _Tokens(BaseModel):
    input: int = 0
    output: int = 0
    reasoning: int = 0
    cache: dict[str, int] = {}


class _State(BaseModel):
    input: dict[str, Any] = {}
    error: str = ""


class _Part(BaseModel):
    text: str = ""
    tool: str = ""
    state: _State = _State()
    tokens: _Tokens | None = None
    cost: float = 0


class _Details(BaseModel):
    message: str = ""
    status: int | None = Field(None, alias="statusCode")
    is_retryable: bool = Field(False, alias="isRetryable")


class _Error(BaseModel):
    name: str = ""
    data: _Details = _Details.model_validate({})


class _Line(BaseModel):
    type: str
    part: _Part = _Part()
    error: _Error | None = None
    next: float = 0  # of a retry, in epoch milliseconds


class OpenCode:
    name = "opencode"

    def payer(self, folder: Path, env: Mapping[str, str]) -> str:
        adapters.program("opencode")
        _users_config()
        unpriced = f"for a model without a price {adapters.NO_COST}"
        return f"the provider of OpenCode's model, at the prices that OpenCode knows; {unpriced}"

    def permissions(self, request: Request) -> str:
        if request.bypass:
            return "anything that your own rules do not deny"
        return ", ".join(["edit the project", *adapters.commands(request)])

    def argv(self, request: Request) -> list[str]:
        argv = [adapters.program("opencode"), "run", "--format=json", f"--agent={_AGENT}"]
        argv += [f"--dir={request.folder}", "--title=aa-ma run"]  # or a model is asked for a title
        argv += [f"--model={request.model}"] if request.model else []
        return [*argv, "--auto"] if request.bypass else argv

    def variables(self, request: Request) -> dict[str, str]:
        config = _users_config()
        config.plugin.append(Path(__file__).with_name("opencode_retries.js").as_uri())
        config.agent[_AGENT] = {"mode": "primary", "permission": _permissions(request)}
        timeout = "OPENCODE_EXPERIMENTAL_BASH_DEFAULT_TIMEOUT_MS"  # `done` runs the checks
        return {_INLINE: config.model_dump_json(), timeout: os.environ.get(timeout, "600000")}

    def events(self, lines: Iterable[str]) -> Iterator[Event]:
        began, has_worked, said, cost, tokens = False, False, "", 0.0, 0
        for line in adapters.parsed(_Line, lines):
            began, part = True, line.part
            has_worked |= line.type == "step_start"
            if line.type == "text":
                yield Activity(said := part.text)
            elif line.type == "tool_use":
                yield Activity(adapters.call(part.tool, part.state.input))
                if part.state.error.startswith(_DENIED):
                    yield from adapters.denial(part.tool, part.state.input)
            elif used := part.tokens:
                cost += part.cost
                tokens += used.input + used.output + used.reasoning + sum(used.cache.values())
                yield Usage(cost or None, tokens)  # a model without a price costs 0
            elif line.error:
                yield _failure(line.error, has_worked)
            elif line.type == "retry" and line.next / 1000 > time.time() + _PATIENCE:
                yield Limit("the usage limit is reached", line.next / 1000)
                yield Answer("")  # the runner ends it, and does the waiting
        yield Answer(said) if began else Failure("OpenCode did not start", fatal=True)


def _users_config() -> _Config:
    try:
        return _Config.model_validate_json(os.environ.get(_INLINE) or "{}")
    except ValidationError:
        raise AaMaError(f"{_INLINE} is not a JSON object", "correct it, or unset it") from None


def _permissions(request: Request) -> dict[str, object]:
    """The last rule that matches decides. What would ask is denied, because asking ends the run."""
    if request.bypass:
        return {}
    return {
        "bash": {"*": "deny", **dict.fromkeys(adapters.commands(request), "allow")},
        "edit": "deny" if request.read_only else {"*.claude/dev/*": "deny", ".git/*": "deny"},
        # A subagent would not be bound by these rules.
        **dict.fromkeys(("external_directory", "task", "webfetch", "websearch"), "deny"),
    }


def _failure(error: _Error, has_worked: bool) -> Limit | Failure:
    said = error.data.message or error.name
    if error.name != "APIError" and not has_worked:  # all it says of an unknown model or no login
        return Failure(f"OpenCode could not begin; check its model and login: {said}", fatal=True)
    if error.data.is_retryable and not error.data.status:
        return Limit("the API is not available")
    return adapters.api_error(error.data.status, said)

"""Starts `claude -p` for the runner, and reads its events. No text is searched for a verdict."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic.alias_generators import to_camel

from aa_ma.hosts import adapters
from aa_ma.hosts.agent import (
    Activity,
    Allowance,
    Answer,
    Denial,
    Event,
    Failure,
    Limit,
    Request,
    Usage,
)
from aa_ma.system import processes

# These describe the session that started the runner. With an editor's entry point inherited,
# Claude Code would call a headless session attended.
SESSION_VARIABLES = (
    *("CLAUDECODE", "CLAUDE_PID", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_CHILD_SESSION"),
    *("CLAUDE_CODE_SESSION_ID", "CLAUDE_CODE_SESSION_ATTENDED", "CLAUDE_ENV_FILE"),
    *("CLAUDE_PLUGIN_ROOT", "CLAUDE_PLUGIN_DATA", "CLAUDE_PROJECT_DIR"),
)
_FITS_A_RULE = re.compile(r"[^()*\\\n]+(?: \*)?")
_PROGRAM = re.compile(r"(?:^|&&|[;|]) *((?:\w+=[\w./:,-]* )*[\w./-]+)(?= |;|$)")
_NEVER_DENIED = ("aa-ma", "cd", "ls", "cat", "echo", "grep", "head", "tail", "wc")
_NO_ACCOUNT = ("authentication_failed", "billing_error", "no_credential")


class _CamelCase(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel)


class _Login(_CamelCase):
    logged_in: bool
    auth_method: str = ""
    api_provider: str = "firstParty"
    api_key_source: str | None = None


class _Window(_CamelCase):
    utilization: float | None = None
    resets_at: float | None = None


class _RateLimit(_Window):
    status: str = ""
    rate_limit_type: str | None = None
    is_using_overage: bool = False
    unified_windows: dict[str, _Window] = {}


class _Tokens(_CamelCase):
    input_tokens: int = 0
    output_tokens: int = 0
    cache_read_input_tokens: int = 0
    cache_creation_input_tokens: int = 0


class _Block(BaseModel):
    type: str = ""
    text: str = ""
    name: str = ""
    input: dict[str, Any] = {}


class _Message(BaseModel):
    content: list[_Block] | str = []


class _Call(BaseModel):
    tool_name: str = ""
    tool_input: dict[str, Any] = {}


class _Line(BaseModel):
    type: str
    subtype: str | None = None
    message: _Message | str | None = None
    error: Any = None
    error_status: int | None = None
    rate_limit_info: _RateLimit | None = None
    is_error: bool = False
    terminal_reason: str | None = None
    api_error: str | None = None
    api_error_status: int | None = None
    result: str | None = None
    errors: list[str] = []
    total_cost_usd: float | None = None
    modelUsage: dict[str, _Tokens] = {}
    permission_denials: list[_Call] = []


class Claude:
    name = "claude"

    def payer(self, folder: Path, env: Mapping[str, str]) -> str:
        ran = processes.run([adapters.program(self.name), "auth", "status"], folder, 30, env=env)
        try:
            login = _Login.model_validate_json(ran.stdout)
        except ValidationError:
            key = "; ANTHROPIC_API_KEY is set, and an API key wins over a subscription"
            return "not known" + (key if env.get("ANTHROPIC_API_KEY") else "")
        if login.api_provider != "firstParty":
            return f"your {login.api_provider} account, billed by the token"
        if login.api_key_source or env.get("ANTHROPIC_AUTH_TOKEN"):
            source = login.api_key_source or "ANTHROPIC_AUTH_TOKEN"
            return f"the API key from {source}, billed by the token"
        if not login.logged_in:
            return "nobody: Claude Code is not logged in"
        return "your Claude subscription; costs are counted at list prices"

    def permissions(self, request: Request) -> str:
        if request.bypass:
            return "anything: permission checks are bypassed"
        return ", ".join(["edit the project", "what your own rules allow", *_rules(request)])

    def argv(self, request: Request) -> list[str]:
        argv = [adapters.program(self.name), "-p", "--output-format", "stream-json", "--verbose"]
        argv += ["--session-id", request.session, "--max-budget-usd", f"{request.budget:.4f}"]
        argv += ["--model", request.model] if request.model else []
        if request.read_only:
            argv += ["--permission-mode", "dontAsk", "--disallowedTools", "Edit,Write,NotebookEdit"]
        else:
            argv += ["--permission-mode", "bypassPermissions" if request.bypass else "acceptEdits"]
        return [*argv, "--allowedTools", *_rules(request)]

    def variables(self, request: Request) -> dict[str, str]:
        # `done` runs the checks, which can outlast Bash's two minutes.
        longest = str(round(request.seconds * 1000))
        timeouts = {"BASH_DEFAULT_TIMEOUT_MS": "600000", "BASH_MAX_TIMEOUT_MS": longest}
        return {name: os.environ.get(name, value) for name, value in timeouts.items()} | {
            "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1",  # one would keep the process up
            "CLAUDE_CODE_RETRY_WATCHDOG": "0",  # the runner does the waiting
        }

    def events(self, lines: Iterable[str]) -> Iterator[Event]:
        session = _Session()
        for line in adapters.parsed(_Line, lines):
            yield from session.read(line)
        if not session.began:
            yield Failure("Claude Code did not start", fatal=True)


def _rules(request: Request) -> list[str]:
    """A command that a rule cannot spell exactly is left out: `aa-ma check` still runs it."""
    commands = filter(_FITS_A_RULE.fullmatch, request.commands)
    return list(dict.fromkeys([*(f"Bash({command})" for command in commands), *request.rules]))


def _denials(call: _Call) -> Iterator[Denial]:
    """The event does not say which part of a command line was refused, so each gets a rule."""
    tool, rules = call.tool_name, [call.tool_name]
    if command := str(call.tool_input.get("command", "")):
        first = re.sub(r"'[^']*'|\"[^\"]*\"", "''", command).strip().partition("\n")[0]
        programs = [each for each in _PROGRAM.findall(first) if each not in _NEVER_DENIED]
        rules = [f"{tool}({each} *)" for each in programs] or [f"{tool}({command})"]
    elif path := call.tool_input.get("file_path"):
        rules = [f"{'Read' if tool == 'Read' else 'Edit'}(/{path})"]
    return (Denial(adapters.call(tool, call.tool_input), rule) for rule in rules)


class _Session:
    def __init__(self) -> None:
        self.began = False
        self._rate = _RateLimit()
        self._error: Any = None  # of the last message
        self._refusals = 0

    def read(self, line: _Line) -> Iterator[Event]:
        self.began = True
        if line.rate_limit_info:
            self._rate = line.rate_limit_info
            yield from self._allowance()
        elif line.type == "assistant" and isinstance(line.message, _Message):
            self._error, self._refusals = line.error, 0
            for block in line.message.content:
                if isinstance(block, _Block) and (block.name or block.text):
                    yield Activity(adapters.call(block.name, block.input) or block.text)
        elif line.subtype == "api_retry":
            yield Activity(f"Retrying after an API error ({line.error_status or line.error})")
            # It would go on for three minutes. One retry can renew a token.
            self._refusals += line.error_status == 401
            if self._refusals > 1:
                yield Failure("the API rejects the credential (401)", fatal=True)
        elif line.type == "result":
            yield from self._result(line)

    def _limit(self) -> Limit:
        window = (self._rate.rate_limit_type or "").replace("_", "-")
        reason = " ".join(filter(None, ["the", window, "usage limit is reached"]))
        resets_at = self._rate.resets_at if self._rate.status == "rejected" else None
        return Limit(reason, resets_at, self._rate.is_using_overage)

    def _allowance(self) -> Iterator[Event]:
        for window in (self._rate, *self._rate.unified_windows.values()):
            if window.utilization is not None and (at := window.resets_at or self._rate.resets_at):
                yield Allowance(window.utilization, at)
        if self._rate.is_using_overage:
            yield self._limit()

    def _result(self, line: _Line) -> Iterator[Event]:
        counts = [sum(tokens.model_dump().values()) for tokens in line.modelUsage.values()]
        yield Usage(line.total_cost_usd, sum(counts) if counts else None)
        for call in line.permission_denials:
            yield from _denials(call)
        said = line.result or "; ".join(line.errors)
        if line.terminal_reason == "api_error" or line.api_error or line.api_error_status:
            yield self._api_error(line, said)
        elif line.is_error:
            yield Failure(f"{line.terminal_reason or line.subtype}: {said}")
        yield Answer("" if line.is_error else said)

    def _api_error(self, line: _Line, said: str) -> Limit | Failure:
        status = line.api_error_status
        if status in (401, 403, 404) or any(
            e in _NO_ACCOUNT for e in (line.api_error, self._error)
        ):
            return Failure(said or f"the API answered {status}", fatal=True)
        is_rejected = status == 429 and self._rate.status == "rejected"
        if line.api_error == "usage_limit_reached" or is_rejected:
            return self._limit()._replace(overage=False)
        if status is None or status in (408, 429) or status >= 500:
            return Limit(f"the API is not available ({status or said})")
        return Failure(said)

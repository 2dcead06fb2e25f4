"""Starts `codex exec` for the runner, and reads its events."""

import re
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime, timedelta
from pathlib import Path

from pydantic import BaseModel

from aa_ma.hosts import adapters
from aa_ma.hosts.agent import Activity, Answer, Event, Failure, Limit, Request, Usage
from aa_ma.hosts.codex import settings
from aa_ma.system import processes
from aa_ma.system.project import Project

# A failed turn has only Codex's own message to tell its kind. The agent's words never reach it.
_USAGE_LIMIT = re.compile(r"You.ve hit your usage limit")
_RESET = re.compile(r"(?i)try again at (?:(\w{3} \d+)\w\w, (\d{4}) )?(\d+:\d\d [AP]M)")
_STATUS = re.compile(r"(?:unexpected status|exceeded retry limit, last status:) (\d{3})")
_OUTAGE = re.compile(r"We.re currently experiencing|stream disconnected|Connection failed")
_NO_ACCOUNT = re.compile(r"Quota exceeded|Missing environment variable|Your access token")


class _Change(BaseModel):
    path: str


class _Item(BaseModel):
    type: str
    text: str = ""
    command: str = ""
    changes: list[_Change] = []


class _Tokens(BaseModel):
    input_tokens: int = 0  # with the cached ones
    output_tokens: int = 0  # with the reasoning


class _Error(BaseModel):
    message: str = ""


class _Line(BaseModel):
    type: str
    item: _Item | None = None
    usage: _Tokens | None = None
    error: _Error | None = None
    message: str = ""


class Codex:
    name = "codex"

    def payer(self, folder: Path, env: Mapping[str, str]) -> str:
        ran = processes.run([adapters.program("codex"), "login", "status"], folder, 30, env=env)
        said, provider = ran.stdout + ran.stderr, settings.read().get("model_provider", "openai")
        if provider != "openai":
            who = f"the provider {provider} in Codex's settings"
        elif env.get("CODEX_API_KEY") or "API key" in said:
            who = "an OpenAI API key, billed by the token"
        elif "ChatGPT" in said:
            who = "your ChatGPT plan, and past its limit any credits that you have"
        else:
            who = "not known: Codex names no login"
        return f"{who}; {adapters.NO_COST}"

    def permissions(self, request: Request) -> str:
        if request.bypass:
            return "anything: the sandbox is off"
        return "any command in Codex's sandbox, which can write the project and git's folder"

    def argv(self, request: Request) -> list[str]:
        argv = [adapters.program("codex"), "exec", "--json"]
        argv += ["--model", request.model] if request.model else []
        argv += ["--config", "allow_login_shell=false"]  # which would take `aa-ma` off PATH
        if request.bypass:
            return [*argv, "--dangerously-bypass-approvals-and-sandbox", "-"]
        argv += ["--config", "approval_policy=never"]
        if request.read_only:
            return [*argv, "--sandbox", "read-only", "-"]
        writable = settings.git_folders(Project(request.folder))
        return [*argv, "--sandbox", "workspace-write", *(f"--add-dir={f}" for f in writable), "-"]

    def variables(self, request: Request) -> dict[str, str]:
        return {}

    def events(self, lines: Iterable[str]) -> Iterator[Event]:
        began, said = False, ""
        for line in adapters.parsed(_Line, lines):
            began, item = True, line.item
            if item and item.type == "agent_message":
                yield Activity(said := item.text)
            elif item and line.type == "item.started":
                yield Activity(item.command or ", ".join(c.path for c in item.changes) or item.type)
            elif line.type == "error":  # it retries, or `turn.failed` follows
                yield Activity(line.message)
            elif line.type == "turn.failed":
                yield _failure(line.error.message if line.error else "the turn failed")
                yield Answer("")
            elif line.usage:
                yield Usage(None, line.usage.input_tokens + line.usage.output_tokens)
                yield Answer(said)
        if not began:
            yield Failure("Codex did not start", fatal=True)


def _failure(said: str) -> Limit | Failure:
    if _USAGE_LIMIT.match(said):
        return Limit("the usage limit is reached", _reset(said))
    if status := _STATUS.match(said):
        return adapters.api_error(int(status[1]), said)
    if _OUTAGE.match(said):
        return Limit("the API is not available")
    return Failure(said, fatal=bool(_NO_ACCOUNT.match(said)))


def _reset(said: str) -> float | None:
    """It is in local time, without its seconds, and without a date if that is today's."""
    if not (found := _RESET.search(said)):
        return None
    day = f"{found[1]} {found[2]}" if found[1] else datetime.now().strftime("%b %d %Y")
    try:
        stated = datetime.strptime(f"{day} {found[3]}", "%b %d %Y %I:%M %p")
    except ValueError:
        return None
    return (stated + timedelta(minutes=1)).timestamp()

"""Calls a language model through the user's command, and validates the JSON that it replies."""

import json
import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from aa_ma.memory.storage import MEMORY
from aa_ma.system import processes, redact, templates, text, validation
from aa_ma.system.errors import AaMaError
from aa_ma.system.project import Project

M = TypeVar("M", bound=BaseModel)

_GUARD = "AA_MA_IN_MODEL_CALL"
_SYSTEM = "You keep a developer's long-term notes. Follow the instructions and reply in JSON only."
_LEAN = ("-p", "--safe-mode", "--tools", "", "--no-session-persistence", "--output-format", "json")
_SESSION_VARIABLES = ("CLAUDECODE", "CLAUDE_CODE_SESSION_ID")
# An empty list drains the journal, so it counts only at the start of a line.
_VALUE_START = re.compile(r'(?=\{\s*"|\[\s*\{)|^[ \t]*(?:```(?:json)? ?)?(?=\[\s*])', re.M)
_AGAIN = "nothing was changed; repeat the call, or check `command` under [memory]"

Words = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class _Strict(BaseModel):
    # A misspelt key could turn a personal note into a committed one.
    model_config = ConfigDict(extra="forbid")


class Text(_Strict):
    title: Words
    body: Words
    tags: list[str] = []


class Proposed(Text):
    scope: Literal["project", "module", "agent", "personal", "organisation"] | None = None
    module: str | None = None
    agent: str | None = None
    org: str | None = None
    general: bool = False
    updates: str | None = None
    supersedes: str | None = None
    entries: list[str] = []


class Consolidation(_Strict):
    notes: list[Proposed] = Field(max_length=200)
    entries: list[str] = []


class Merge(Text):
    action: Literal["merge"]
    ids: list[str] = Field(min_length=2)


class Split(_Strict):
    action: Literal["split"]
    id: str
    into: list[Text] = Field(min_length=2, max_length=50)


class Rename(_Strict):
    action: Literal["rename"]
    id: str
    title: Words


class Retag(_Strict):
    action: Literal["retag"]
    id: str
    tags: list[str]


class Retire(_Strict):
    action: Literal["retire"]
    id: str
    reason: Words


Action = Merge | Split | Rename | Retag | Retire


class Defrag(_Strict):
    actions: list[Action] = Field(max_length=500)


class Lesson(_Strict):
    agent: Words
    text: Annotated[Words, StringConstraints(max_length=1000)]
    general: bool = False
    supersedes: str | None = None


class Lessons(_Strict):
    lessons: list[Lesson] = Field(max_length=20)


def is_nested() -> bool:
    return _GUARD in os.environ


def _command(project: Project, shape: type[BaseModel], model: str) -> str | list[str]:
    settings = MEMORY.load(project)
    if settings.command:
        return settings.command
    if not (claude := shutil.which("claude")):
        fix = "install Claude Code, or set `command` under [memory] in your personal aa-ma.toml"
        raise AaMaError("`claude` is not on PATH", fix)
    schema = json.dumps(shape.model_json_schema())
    chosen = ("--model", model or settings.model)
    return [claude, *_LEAN, "--system-prompt", _SYSTEM, *chosen, "--json-schema", schema]


def _run(command: str | list[str], prompt: str, timeout: int) -> str:
    env = {name: value for name, value in os.environ.items() if name not in _SESSION_VARIABLES}
    env |= {_GUARD: "1", "AA_MA_HOOKS_DISABLE": "1"}
    stdin = prompt.encode(errors="replace")
    # An empty folder, so that the command loads no project's settings, hooks or scripts.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        ran = processes.run(command, Path(folder), timeout, stdin=stdin, env=env, system_shell=True)
    if ran.exit_code is None:
        fix = "nothing was changed; repeat the call, or raise `timeout` under [memory]"
        raise AaMaError(f"the model did not reply within {timeout} s", fix)
    reply = ran.stdout.removeprefix("\ufeff")
    if ran.exit_code:
        error = ran.stderr or reply
        with suppress(ValueError, LookupError, TypeError):
            error = json.loads(reply)["result"]
        raise AaMaError(f"the model command exited {ran.exit_code}: {_excerpt(error)}", _AGAIN)
    return reply


def _excerpt(error: object) -> str:
    return text.shorten(redact.mask(str(error)[:5000]), 300)


def _values(reply: str) -> Iterator[Any]:
    """The top-level JSON values in a reply, which may have fences and prose around them."""
    end = 0
    for start in _VALUE_START.finditer(reply):
        if start.end() >= end:
            # A truncated value raises, so that a nested part is not mistaken for the whole.
            value, end = json.JSONDecoder().raw_decode(reply, start.end())
            yield value


def parse(reply: str, shape: type[M], where: str) -> M:
    """A bare list stands for the first field of `shape`."""
    try:
        found = list(_values(reply))
    except (ValueError, RecursionError) as error:
        raise AaMaError(f"{where} is not valid JSON: {error}", _AGAIN) from None
    if not found:
        raise AaMaError(f"{where} holds no JSON", _AGAIN)
    value = max(found, key=lambda one: len(str(one)))
    if value and isinstance(value, list) and isinstance(value[-1], dict) and "result" in value[-1]:
        value = value[-1]  # with `verbose` set, `claude -p` prints all its events
    if isinstance(value, dict) and {"structured_output", "result"} & value.keys():  # `claude -p`
        if value.get("is_error"):
            raise AaMaError(f"the model failed: {_excerpt(value.get('result'))}", _AGAIN)
        if (inner := value.get("structured_output")) is None:
            return parse(str(value.get("result")), shape, where)
        value = inner
    first = next(iter(shape.model_fields))
    return validation.validate(shape, {first: value} if isinstance(value, list) else value, where)


def ask(project: Project, prompt: str, shape: type[M], model: str = "") -> M:
    if is_nested():
        raise AaMaError("aa-ma was called from its own model call", "reply in JSON instead")
    reply = _run(_command(project, shape, model), prompt, MEMORY.load(project).timeout)
    return parse(reply, shape, "the model's reply")


def prompt(template: str, **values: object) -> str:
    """Renders a prompt, with secrets masked. The template marks untrusted text with `| data`."""
    return redact.mask(templates.render(template, {"data": _as_data}, **values))


def _as_data(words: str) -> str:
    """Escapes the tags that delimit data, so that the text cannot close its own."""
    return re.sub(r"(?i)<(?=\s*/?\s*(?:entry|note|conversation|agent)\b)", "&lt;", words)

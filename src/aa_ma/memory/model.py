"""Asks a model, through the user's own command. Nothing that it starts can start it again."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, TypeVar

from pydantic import BaseModel

from aa_ma.memory.settings import MEMORY
from aa_ma.system import redact, text, validation
from aa_ma.system.errors import AaMaError
from aa_ma.system.project import Project

M = TypeVar("M", bound=BaseModel)

GUARD = "AA_MA_IN_MODEL_CALL"
_SYSTEM = "You keep a developer's long-term notes. Follow the instructions and reply in JSON only."
_LEAN = ("-p", "--safe-mode", "--tools", "", "--no-session-persistence", "--output-format", "json")
_SESSION_VARIABLES = ("CLAUDECODE", "CLAUDE_CODE_SESSION_ID")
# An empty list drains the journal, so it counts only at the start of a line.
_VALUE_START = re.compile(r'(?=\{\s*"|\[\s*\{)|^[ \t]*(?:```(?:json)? ?)?(?=\[\s*])', re.M)
_AGAIN = "nothing was changed; repeat the call, or check `command` under [memory]"


def is_nested() -> bool:
    return GUARD in os.environ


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


def _stop(process: "subprocess.Popen[bytes]") -> None:
    with suppress(OSError):
        if sys.platform == "win32":
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGKILL)


def _run(command: str | list[str], prompt: str, timeout: int) -> str:
    env = {name: value for name, value in os.environ.items() if name not in _SESSION_VARIABLES}
    # In an empty folder, where no project's settings, hooks or scripts are within reach.
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder,
        subprocess.Popen(
            command,
            shell=isinstance(command, str),
            cwd=folder,
            env=env | {GUARD: "1", "AA_MA_HOOKS_DISABLE": "1"},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,
        ) as process,
    ):
        try:
            out, err = process.communicate(prompt.encode(errors="replace"), timeout)
        except BaseException as error:
            _stop(process)
            if isinstance(error, subprocess.TimeoutExpired):
                fix = "nothing was changed; repeat the call, or raise `timeout` under [memory]"
                raise AaMaError(f"the model did not reply within {timeout} s", fix) from None
            raise
    if process.returncode:
        said = text.shorten(redact.mask(_complaint(out, err)[:5000]), 300)
        raise AaMaError(f"the model command exited {process.returncode}: {said}", _AGAIN)
    return out.decode("utf-8-sig", "replace")


def _complaint(out: bytes, err: bytes) -> str:
    with suppress(ValueError, LookupError, TypeError):
        return str(json.loads(out)["result"])
    return (err or out).decode(errors="replace")


def _values(reply: str) -> Iterator[Any]:
    """The JSON values that stand on their own: models put fences and prose around them."""
    end = 0
    for start in _VALUE_START.finditer(reply):
        if start.end() >= end:
            # A value that breaks off raises, so that no part of it is taken for the whole.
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
            said = text.shorten(redact.mask(str(value.get("result"))), 300)
            raise AaMaError(f"the model failed: {said}", _AGAIN)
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


def as_data(words: str) -> str:
    """For a prompt: the text cannot close the tag that marks it as data."""
    return re.sub(r"(?i)<(?=\s*/?\s*(?:entry|note|conversation|agent)\b)", "&lt;", words)

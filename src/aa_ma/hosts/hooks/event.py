"""The event that a handler receives, the replies it can give, and the loop that runs handlers."""

import json
import sys
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import Any

from aa_ma.hosts import environment
from aa_ma.hosts.hooks.payload import is_codex, text_at
from aa_ma.system import session, transaction
from aa_ma.system.project import Project, find_project

# A dict is sent as JSON. A string is printed as it is, for PreCompact only.
Reply = dict[str, Any] | str | None


class Event:
    def __init__(self, payload: dict[str, Any]) -> None:
        self.in_codex = is_codex(payload)
        self.payload = {"prompt_id": payload.get("turn_id"), **payload}
        self.name = self.text("hook_event_name")
        self.session = self.text("session_id")
        self.transcript = self.text("transcript_path")

    def text(self, *keys: str) -> str:
        return text_at(self.payload, *keys)

    def is_our_command(self, name: str) -> bool:
        """Whether the user typed this command of the plugin, not a project's with the same name."""
        from_plugin = self.text("command_source") in ("plugin", "")
        return from_plugin and self.text("command_name") in (name, f"aa-ma:{name}")

    @property
    def cwd(self) -> Path:
        return Path(self.text("cwd") or ".")

    @cached_property
    def project(self) -> Project:
        # Not CLAUDE_PROJECT_DIR, which stays behind when the session enters a work tree.
        project = find_project(self.cwd)
        transaction.recover(project)
        return project

    def context(self, text: str) -> dict[str, Any]:
        """Add text to the model's context."""
        return {"hookSpecificOutput": {"hookEventName": self.name, "additionalContext": text}}

    def deny(self, reason: str) -> dict[str, Any]:
        """Deny the tool call."""
        decision = {"permissionDecision": "deny", "permissionDecisionReason": reason}
        return {"hookSpecificOutput": {"hookEventName": self.name, **decision}}


def block(reason: str) -> dict[str, Any]:
    """Keep the session from stopping, or end a typed command before the model sees it."""
    return {"decision": "block", "reason": reason}


def run(names: list[str], payload: dict[str, Any]) -> None:
    """A handler that fails is logged and reported, and the others still run."""
    session.current = environment.read_session()
    event = Event(payload)
    answer: dict[str, Any] = {}
    plain: list[str] = []
    failures: list[str] = []
    for module, name in (name.split(".") for name in names):
        try:
            reply = getattr(import_module(f"aa_ma.hosts.hooks.{module}"), name)(event)
        except Exception as error:
            failures.append(_failure(name, error))
            continue
        if isinstance(reply, str):
            plain.append(reply)
        elif reply:
            answer |= reply
    if messages := [*filter(None, [answer.get("systemMessage")]), *transaction.notices, *failures]:
        answer["systemMessage"] = "\n".join(messages)
    if plain or answer:
        text = "\n".join(plain) or json.dumps(answer)
        sys.stdout.buffer.write(text.encode(errors="replace") + b"\n")


def _failure(name: str, error: Exception) -> str:
    from aa_ma.system import error_log, text

    error_log.record(f"hook {name}", error)
    cause = text.shorten(text.printable(str(error)), 300)
    return f"aa-ma: the {name} hook failed: {cause} (see `aa-ma doctor`)"

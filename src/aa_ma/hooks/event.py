"""What a handler is given, and the answers it can give."""

from functools import cached_property
from pathlib import Path
from typing import Any

from aa_ma.hooks.idle import text_at
from aa_ma.system import transaction
from aa_ma.system.project import Project, find_project

# A dict is sent as JSON. A string is printed as it is, which PreCompact alone has a use for.
Reply = dict[str, Any] | str | None


class Event:
    def __init__(self, payload: dict[str, Any]) -> None:
        self.payload = payload
        self.name = self.text("hook_event_name")
        self.session = self.text("session_id")

    def text(self, *keys: str) -> str:
        return text_at(self.payload, *keys)

    def is_our_command(self, name: str) -> bool:
        """Whether the user typed this command of the plugin, and not a namesake from a clone."""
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
        """Tell the model something."""
        return {"hookSpecificOutput": {"hookEventName": self.name, "additionalContext": text}}

    def deny(self, reason: str) -> dict[str, Any]:
        """Turn a tool call back."""
        decision = {"permissionDecision": "deny", "permissionDecisionReason": reason}
        return {"hookSpecificOutput": {"hookEventName": self.name, **decision}}


def block(reason: str) -> dict[str, Any]:
    """Keep the session from stopping, or end a typed command before the model sees it."""
    return {"decision": "block", "reason": reason}

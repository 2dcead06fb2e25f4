"""Turns back a `git commit` that is not signed for an active task."""

import os

from aa_ma.commits.marks import ToolCall
from aa_ma.hooks.event import Event, Reply


def handle(event: Event) -> Reply:
    if not (call := tool_call(event)):
        return None
    from aa_ma.commits import guard

    reason = guard.objection(event.project, call)
    return event.deny(reason) if reason else None


def tool_call(event: Event) -> ToolCall | None:
    """None where no task can be concerned: there is none here, and the command stays here."""
    command = event.text("tool_input", "command")
    may_leave = any(word in command for word in ("cd", "pushd", "-C", "-dir", "GIT_DIR", "chdir"))
    if not may_leave and not event.project.active.is_dir():
        return None
    folder = os.path.abspath(event.cwd)
    return ToolCall(
        command, folder, event.session, event.text("agent_id"), event.text("tool_use_id")
    )

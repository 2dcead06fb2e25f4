"""Turns back a `git commit` that is not signed for an active task."""

import os

from aa_ma.commits import guard
from aa_ma.commits.marks import ToolCall
from aa_ma.hooks.event import Event, Reply


def handle(event: Event) -> Reply:
    reason = guard.objection(event.project, tool_call(event))
    return event.deny(reason) if reason else None


def tool_call(event: Event) -> ToolCall:
    command, folder = event.text("tool_input", "command"), os.path.abspath(event.cwd)
    return ToolCall(
        command, folder, event.session, event.text("agent_id"), event.text("tool_use_id")
    )

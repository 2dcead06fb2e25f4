"""Hooks around tool calls: they check commits, and edits of task files."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from aa_ma.hosts.hooks.event import Event, Reply

if TYPE_CHECKING:
    from aa_ma.commits.guard import ToolCall


def commit_check(event: Event) -> Reply:
    """Deny a `git commit` that is not signed for an active task."""
    from aa_ma.commits import guard

    reason = guard.objection(event.project, _tool_call(event))
    return event.deny(reason) if reason else None


def _tool_call(event: Event) -> "ToolCall":
    from aa_ma.commits.guard import ToolCall

    command, folder = event.text("tool_input", "command"), os.path.abspath(event.cwd)
    if event.text("tool_name") == "PowerShell":
        from aa_ma.commits import powershell

        command = powershell.as_bash(command)
    return ToolCall(
        command, folder, event.session, event.text("agent_id"), event.text("tool_use_id")
    )


def commit_review(event: Event) -> Reply:
    """Tell the agent about a new commit that is unsigned or leaves out the task files."""
    from aa_ma.commits import review

    duration = event.payload.get("duration_ms")
    seconds = duration / 1000 if isinstance(duration, int | float) else 0
    output = event.text("tool_response", "stdout") + event.text("error")
    output += event.text("tool_response")  # Codex gives a string
    said = review.remarks(event.project, _tool_call(event), review.Outcome(seconds, output))
    return event.context(said) if said else None


def edit_guard(event: Event) -> Reply:
    """Deny the agent's own Edit or Write of gates, approvals and provenance."""
    name = event.text("tool_input", "file_path")
    return judge_edit(event, name, lambda before: _edited(event, before))


def judge_edit(event: Event, name: str, edited: Callable[[str], str | None]) -> Reply:
    path = Path(os.path.realpath(event.cwd / name))
    if "/.claude/dev/" not in path.as_posix().lower():
        return None
    from aa_ma.proof import edit_guard
    from aa_ma.system import text

    before = text.read_text(path) if path.is_file() else ""
    objection = edit_guard.objection(path, before, edited(before))
    return event.deny(f"aa-ma: {objection}") if objection else None


def _edited(event: Event, before: str) -> str | None:
    """The file after the tool call; None if that cannot be worked out."""
    given = event.payload["tool_input"]
    if "content" in given:
        return str(given["content"]).replace("\r\n", "\n")
    for edit in given.get("edits") or [given]:
        old, new = (
            str(edit.get(k, "")).replace("\r\n", "\n") for k in ("old_string", "new_string")
        )
        if old not in before:
            return None
        before = before.replace(old, new, -1 if edit.get("replace_all") and old else 1)
    return before

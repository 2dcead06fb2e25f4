"""Turns back the agent's own Edit or Write of gates, approvals and provenance."""

import os
from pathlib import Path

from aa_ma.hooks.event import Event, Reply


def handle(event: Event) -> Reply:
    path = Path(os.path.realpath(event.cwd / event.text("tool_input", "file_path")))
    if "/.claude/dev/" not in path.as_posix().lower():
        return None
    from aa_ma.execution import guarded
    from aa_ma.system import text

    before = text.read_text(path) if path.is_file() else ""
    objection = guarded.objection(path, before, _edited(event, before))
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

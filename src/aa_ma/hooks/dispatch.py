"""Reads a hook's payload and picks its handlers. With none, it leaves having imported nothing."""

import json
import os
import sys

# By event, and for tool events by tool. hooks/hooks.json says which run in the background.
HANDLERS = {
    "SessionStart": ("session_start",),
    "UserPromptExpansion": ("approval", "run_start"),
    "PreToolUse:Bash": ("commit_check",),
    "PreToolUse:Edit": ("edit_guard",),
    "PreToolUse:MultiEdit": ("edit_guard",),
    "PreToolUse:Write": ("edit_guard",),
    "PostToolUse:Bash": ("commit_review",),
    "PostToolUseFailure:Bash": ("commit_review",),
    "PostToolUse:ExitPlanMode": ("plan_offer",),
    "Stop": ("run_on", "turn_end", "learn"),
    "PreCompact": ("pre_compact",),
    "PostCompact": ("post_compact",),
    "SessionEnd": ("session_end", "capture"),
}


def _handlers(payload: dict[str, object]) -> tuple[str, ...]:
    event, tool = payload.get("hook_event_name"), payload.get("tool_name")
    if tool == "Bash":
        tool_input = payload.get("tool_input")
        if not isinstance(tool_input, dict) or "commit" not in str(tool_input.get("command")):
            return ()
    return HANDLERS.get(f"{event}:{tool}" if tool else str(event), ())


def _is_idle(name: str, payload: dict[str, object]) -> bool:
    """The user waits for these after every turn and commit, in every project."""
    if name not in ("run_on", "commit_check", "commit_review"):
        return False
    from aa_ma.hooks import idle

    try:
        return idle.no_run(payload) if name == "run_on" else idle.no_task(payload)
    except (OSError, ValueError):  # the handler meets the same fault, and reports it
        return False


def main(only: list[str]) -> int:
    """Always 0: a hook that fails must not block the session."""
    if os.environ.get("AA_MA_HOOKS_DISABLE") == "1":
        return 0
    try:
        payload = json.loads(sys.stdin.buffer.read().decode("utf-8-sig", "replace"))
    except (ValueError, RecursionError):
        payload = None
    if not isinstance(payload, dict):
        print(json.dumps({"systemMessage": "aa-ma: the hook's input is not a JSON object"}))
        return 0
    wanted = (name for name in _handlers(payload) if not only or name in only)
    if names := [name for name in wanted if not _is_idle(name, payload)]:
        from aa_ma.hooks import runner

        runner.run(names, payload)
    return 0

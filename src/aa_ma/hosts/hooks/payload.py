"""Reads a hook's payload and picks its handlers.

Most calls have nothing to do, and exit here. So this module imports nothing slow, not even
`typing` or `pathlib`.
"""

import json
import os
import sys

from aa_ma.system import roots, session

# `module.function`, by event and tool. hooks/hooks.json picks handlers by the function's name,
# and says which run in the background.
HANDLERS = {
    "SessionStart": ("lifecycle.session_start",),
    "UserPromptExpansion": ("commands.approval", "commands.run_start", "prompts.instructions"),
    "PreToolUse:Bash": ("guards.commit_check",),
    "PreToolUse:PowerShell": ("guards.commit_check",),
    "PreToolUse:apply_patch": ("codex.patch_guard",),
    "PreToolUse:Edit": ("guards.edit_guard",),
    "PreToolUse:MultiEdit": ("guards.edit_guard",),
    "PreToolUse:Write": ("guards.edit_guard",),
    "PostToolUse:Bash": ("guards.commit_review",),
    "PostToolUseFailure:Bash": ("guards.commit_review",),
    "PostToolUse:PowerShell": ("guards.commit_review",),
    "PostToolUseFailure:PowerShell": ("guards.commit_review",),
    "PostToolUse:ExitPlanMode": ("commands.plan_offer",),
    "Stop": ("commands.run_on", "lifecycle.turn_end", "lifecycle.learn"),
    "PreCompact": ("lifecycle.pre_compact",),
    "PostCompact": ("lifecycle.post_compact",),
    "SessionEnd": ("lifecycle.session_end", "lifecycle.capture"),
}
_LEAVING = ("cd", "pushd", "-C", "-dir", "GIT_DIR", "chdir", "ocation", "sl ")


def run_file(session_id: str) -> str:
    """The state file of a session's unattended run, relative to the project's local folder."""
    return f"runs/{session.file_name(session_id)}.json"


def _holds_any(root: str, *names: str) -> bool:
    """Checks both possible local folders, because finding the one in use is slow."""
    folders = [os.path.join(root, roots.LOCAL)]
    if git_dir := roots.git_dir(root):
        folders.append(os.path.join(git_dir, roots.LOCAL_IN_GIT))
    return any(os.path.lexists(os.path.join(folder, name)) for folder in folders for name in names)


def text_at(payload: object, *keys: str) -> str:
    """The string at this path of keys, or "" if the payload has anything else there."""
    for key in keys:
        payload = payload.get(key) if isinstance(payload, dict) else None
    return payload if isinstance(payload, str) else ""


def _no_run(payload: object) -> bool:
    """No run to keep going, and no interrupted transaction to recover."""
    root = roots.project_root(text_at(payload, "cwd"))
    names = (run_file(text_at(payload, "session_id")), "pending")
    return not any(_holds_any(folder, *names) for folder in roots.projects_around(root))


def _no_task(payload: object) -> bool:
    """This project has no tasks, and the command does not change directory."""
    if any(word in text_at(payload, "tool_input", "command") for word in _LEAVING):
        return False
    root = roots.project_root(text_at(payload, "cwd"))
    has_tasks = os.path.isdir(os.path.join(root, roots.DEV, "active"))
    return not (has_tasks or _holds_any(root, "pending"))


def is_codex(payload: dict[str, object]) -> bool:
    """Its payloads have Claude Code's shape. Those of a session's start and end name no turn."""
    transcript = os.path.basename(text_at(payload, "transcript_path"))
    return "turn_id" in payload or transcript.startswith("rollout-")


def _handlers(payload: dict[str, object]) -> tuple[str, ...]:
    event, tool = payload.get("hook_event_name"), payload.get("tool_name")
    command = text_at(payload, "tool_input", "command")
    found = HANDLERS.get(f"{event}:{tool}" if tool else str(event), ())
    if tool in ("Bash", "PowerShell") and "commit" not in command:
        found = ()
    if not is_codex(payload):
        return found
    if event == "UserPromptSubmit" and "aa-ma" in text_at(payload, "prompt"):
        return ("codex.typed",)
    if (event, tool) == ("PreToolUse", "Bash") and "aa-ma" in command:
        return ("codex.find_program", *found)  # first, so that a denial replaces its answer
    return found


def _is_idle(name: str, payload: dict[str, object]) -> bool:
    """The user waits for these hooks at every turn and commit, so they exit early if they can."""
    if name not in ("commands.run_on", "guards.commit_check", "guards.commit_review"):
        return False

    try:
        return _no_run(payload) if name == "commands.run_on" else _no_task(payload)
    except (OSError, ValueError):  # the handler hits the same error, and reports it
        return False


def _parsed(data: bytes | bytearray) -> object:
    return json.loads(data.decode("utf-8-sig", "replace"))


def standard_input(limit: int = sys.maxsize) -> bytearray:
    """Up to the end of a JSON object: Cursor can leave the stream open after it."""
    data = bytearray()
    while len(data) <= limit and (chunk := os.read(sys.stdin.fileno(), 1 << 20)):
        data += chunk
        if chunk.rstrip().endswith(b"}"):
            try:
                _parsed(data)
            except (ValueError, RecursionError):
                continue
            break
    return data


def read(only: list[str]) -> tuple[list[str], dict[str, object]]:
    """The handlers that have work to do, and the payload on standard input."""
    if os.environ.get("AA_MA_HOOKS_DISABLE") == "1":
        return [], {}
    try:
        payload = _parsed(standard_input())
    except (ValueError, RecursionError):
        payload = None
    if not isinstance(payload, dict):
        print(json.dumps({"systemMessage": "aa-ma: the hook's input is not a JSON object"}))
        return [], {}
    wanted = (name for name in _handlers(payload) if not only or name.partition(".")[2] in only)
    return [name for name in wanted if not _is_idle(name, payload)], payload

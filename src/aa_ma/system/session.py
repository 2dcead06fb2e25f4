"""What the environment says about the Claude Code session that runs us."""

import os
import re
import sys


def session_id() -> str:
    return os.environ.get("CLAUDE_CODE_SESSION_ID", "")


def file_name(session: str) -> str:
    """A session id comes from outside, so it is not used in a path as it is."""
    return re.sub(r"[^A-Za-z0-9_-]", "_", session)[:100]


def in_claude_code() -> bool:
    return bool(session_id() or os.environ.get("CLAUDECODE"))


def at_terminal() -> bool:
    return bool(sys.stdin and sys.stdout) and sys.stdin.isatty() and sys.stdout.isatty()


def attended() -> bool:
    """Whether a person is there to answer."""
    if in_claude_code() or "CLAUDE_CODE_SESSION_ATTENDED" in os.environ:
        return os.environ.get("CLAUDE_CODE_SESSION_ATTENDED") == "1"
    return at_terminal()


def attended_word() -> str:
    return "yes" if attended() else "no"

"""The environment variables that Claude Code sets for hooks and for the agent's shell."""

import os

from aa_ma.system.session import Session


def read_session() -> Session:
    session_id, pid = os.environ.get("CLAUDE_CODE_SESSION_ID", ""), os.environ.get("CLAUDE_PID", "")
    in_agent = bool(session_id or os.environ.get("CLAUDECODE"))
    flag = os.environ.get("CLAUDE_CODE_SESSION_ATTENDED")
    attended = flag == "1" if in_agent or flag is not None else None
    return Session(session_id, int(pid) if pid.isdecimal() else 0, in_agent, attended)


def in_agent_shell() -> bool:
    """Hooks get the plugin's root and the project's folder; the agent's shell gets neither."""
    in_hook = "CLAUDE_PLUGIN_ROOT" in os.environ or "CLAUDE_PROJECT_DIR" in os.environ
    return "CLAUDECODE" in os.environ and not in_hook

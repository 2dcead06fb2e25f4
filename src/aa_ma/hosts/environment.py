"""Which agent program, if any, started this process. Each leaves a variable in what it starts."""

import os

from aa_ma.hosts.claude import environment as claude
from aa_ma.system.session import Session

CODEX = "Codex"
# Unlike Claude Code, none of these says whether a person is there. Several give their agent a
# terminal to type into, so a terminal proves nothing either.
MARKERS = {
    "CODEX_THREAD_ID": CODEX,
    "CODEX_SESSION_ID": CODEX,
    "GEMINI_CLI": "Gemini CLI",
    "OPENCODE": "OpenCode",
    "CURSOR_AGENT": "Cursor",
    "AMP_CURRENT_THREAD_ID": "Amp",
    "AA_MA_RUN": "`aa-ma run`",
}


def read_session() -> Session:
    """A marker counts through any number of programs, such as a Claude Code that Codex started."""
    found = claude.read_session()
    host = next((name for variable, name in MARKERS.items() if os.environ.get(variable)), "")
    if not host:
        return found
    session_id = found.id or os.environ.get("CODEX_THREAD_ID", "")
    return Session(session_id, found.pid, in_agent=True, attended=False, other_host=host)

"""The agent session that runs this process. Each entry point sets `current` from `hosts`."""

import os
import re
import sys


class Session:
    """Not a named tuple: an idle hook imports this module, and `typing` is slow to load."""

    def __init__(
        self,
        id: str = "",
        pid: int = 0,
        in_agent: bool = False,
        attended: bool | None = None,
        other_host: str = "",
    ) -> None:
        self.id = id
        self.pid = pid  # of the agent program; 0 if unknown
        self.in_agent = in_agent  # whether an agent program started this process
        self.attended = attended  # None if no host says, so that the terminal decides
        self.other_host = other_host  # what started this process, if not Claude Code alone


current = Session()


def session_id() -> str:
    return current.id


def run_task() -> str:
    """For an agent that `aa-ma run` started: the name of its task. Otherwise ""."""
    return os.environ.get("AA_MA_TASK", "") if os.environ.get("AA_MA_RUN") else ""


def file_name(session: str) -> str:
    """A session id is untrusted input, so it is sanitised for use in a path."""
    return re.sub(r"[^A-Za-z0-9_-]", "_", session)[:100]


def at_terminal() -> bool:
    return bool(sys.stdin and sys.stdout) and sys.stdin.isatty() and sys.stdout.isatty()


def attended() -> bool:
    """Whether a person is there to answer."""
    return at_terminal() if current.attended is None else current.attended


def attended_word() -> str:
    return "yes" if attended() else "no"


def approval(subject: str) -> str:
    """What the user types to approve. Only Claude Code can tell that a person typed a command."""
    if current.other_host:
        return f"`aa-ma approve {subject}` in their own terminal"
    return f"`/aa-ma-approve {subject}`"


def approvals(subject: str) -> str:
    """Every way to approve."""
    terminal = f" (or run `aa-ma approve {subject}` in their own terminal)"
    return approval(subject) + ("" if current.other_host else terminal)

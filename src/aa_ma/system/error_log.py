"""The log of tracebacks. A background hook has no other way to report a failure."""

import re
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from aa_ma.system import clock, files, redact, user_folders
from aa_ma.system.text import printable, shorten

_KEPT_BYTES = 100_000


def path() -> Path:
    return user_folders.state_folder() / "errors.log"


def record(where: str, error: BaseException) -> None:
    """Each record starts with a line `[time] where: summary`; its traceback is indented."""
    import textwrap
    import traceback

    summary = f"{type(error).__name__}: {' '.join(str(error).split())}"
    trace = textwrap.indent("".join(traceback.format_exception(error)), "    ")
    entry = redact.mask(f"[{clock.timestamp()}] {where}: {summary}\n{trace}")
    with suppress(OSError):  # the sandbox may forbid it, and the user is told in any case
        earlier = path().read_bytes()[-_KEPT_BYTES:] if path().exists() else b""
        files.write_atomic(path(), earlier + entry.encode(errors="replace"), private=True)


RECENT_DAYS = 7


class Failure(NamedTuple):
    time: str
    where: str
    summary: str

    def __str__(self) -> str:
        return f"{self.where} failed at {self.time}: {shorten(printable(self.summary), 200)}"


def recent() -> list[Failure]:
    """Oldest first."""
    if not path().exists():
        return []
    text = files.read_bytes(path()).decode(errors="replace")
    found = map(Failure._make, re.findall(r"(?m)^\[(\d[^\]\n]{5,40})\] ([^:\n]+): (.*)", text))
    oldest = time.time() - RECENT_DAYS * 86_400
    return [f for f in found if (at := clock.parse_time(f.time)) and at.timestamp() > oldest]


def announce() -> list[str]:
    """A line about the latest hook failure, unless the user has been shown it already."""
    marker = path().with_suffix(".seen")
    failures = [failure for failure in recent() if failure.where.startswith("hook ")]
    if not failures or (marker.exists() and marker.read_bytes() == str(failures[-1]).encode()):
        return []
    files.write_atomic(marker, str(failures[-1]).encode(), private=True)
    return [f"aa-ma: {failures[-1]} (see `aa-ma doctor`)"]

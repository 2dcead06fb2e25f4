"""Reads the error log. A background hook has no other way to be heard."""

import re
import time
from typing import NamedTuple

from aa_ma.system import clock, error_log, files
from aa_ma.system.text import printable, shorten

RECENT_DAYS = 7


class Failure(NamedTuple):
    time: str
    where: str
    summary: str

    def __str__(self) -> str:
        return f"{self.where} failed at {self.time}: {shorten(printable(self.summary), 200)}"


def recent() -> list[Failure]:
    """Oldest first."""
    if not error_log.path().exists():
        return []
    text = files.read_bytes(error_log.path()).decode(errors="replace")
    found = map(Failure._make, re.findall(r"(?m)^\[(\d[^\]\n]{5,40})\] ([^:\n]+): (.*)", text))
    oldest = time.time() - RECENT_DAYS * 86_400
    return [f for f in found if (at := clock.parse_time(f.time)) and at.timestamp() > oldest]


def announce() -> list[str]:
    """A line for the user about the latest hook failure, the first time that it is asked for."""
    marker = error_log.path().with_suffix(".seen")
    failures = [failure for failure in recent() if failure.where.startswith("hook ")]
    if not failures or (marker.exists() and marker.read_bytes() == str(failures[-1]).encode()):
        return []
    files.write_atomic(marker, str(failures[-1]).encode(), private=True)
    return [f"aa-ma: {failures[-1]} (see `aa-ma doctor`)"]

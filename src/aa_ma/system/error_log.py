"""Tracebacks go here; the user gets a sentence."""

from contextlib import suppress
from pathlib import Path

from aa_ma.system import clock, files, redact, user_folders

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

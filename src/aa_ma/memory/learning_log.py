"""Why each learning call was made or skipped, and what became of each lesson."""

from contextlib import suppress
from pathlib import Path

from aa_ma.system import clock, files, redact, text, user_folders

_LOG_BYTES = 200_000


def path() -> Path:
    return user_folders.state_folder() / "learning.log"


def write(*lines: str) -> None:
    entry = "".join(f"[{clock.timestamp()}] {text.shorten(redact.mask(n), 500)}\n" for n in lines)
    with suppress(OSError):
        earlier = path().read_bytes()[-_LOG_BYTES:] if path().exists() else b""
        files.write_atomic(path(), earlier + entry.encode(errors="replace"), private=True)


def last_lines() -> list[str]:
    return path().read_text("utf-8", "replace").splitlines()[-40:] if path().exists() else []

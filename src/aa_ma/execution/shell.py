"""Runs one shell command: with no input, a time limit and bounded output."""

import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import IO, NamedTuple

_KEPT_BYTES = 512 * 1024  # of each end of each stream


class Ran(NamedTuple):
    exit_code: int | None  # None if it ran out of time
    stdout: str
    stderr: str
    seconds: float


class _Reader(threading.Thread):
    """Drains a pipe, and keeps its start and its end."""

    def __init__(self, pipe: IO[bytes] | None) -> None:
        super().__init__(daemon=True)
        self._pipe = pipe
        self._kept = bytearray()
        self._cut = False
        self.start()

    def run(self) -> None:
        while self._pipe and (chunk := os.read(self._pipe.fileno(), 65536)):
            self._kept += chunk
            if len(self._kept) > 2 * _KEPT_BYTES:
                del self._kept[_KEPT_BYTES:-_KEPT_BYTES]
                self._cut = True

    def text(self) -> str:
        self.join(1)  # a process that left the group may hold the pipe open for ever
        gap = b"\n[output cut]\n" if self._cut else b""
        data = self._kept[:_KEPT_BYTES] + gap + self._kept[_KEPT_BYTES:]
        return data.decode(errors="replace").replace("\r\n", "\n")


def _end_group(process: "subprocess.Popen[bytes]") -> None:
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(process.pid)], capture_output=True)
    else:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
    process.wait()


def run(command: str, folder: Path, timeout: float) -> Ran:
    began = time.monotonic()
    process = subprocess.Popen(
        [shutil.which("bash") or "sh", "-c", command],
        cwd=folder,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        start_new_session=True,
    )
    out, err = _Reader(process.stdout), _Reader(process.stderr)
    # In a session of its own, the command would outlive a signal that ends us.
    previous = signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))
    try:
        exit_code: int | None = process.wait(timeout)
    except subprocess.TimeoutExpired:
        exit_code = None
    finally:
        _end_group(process)
        signal.signal(signal.SIGTERM, previous)
    return Ran(exit_code, out.text(), err.text(), time.monotonic() - began)

"""An exclusive lock that the system frees when its holder dies, so it is never stale.

filelock does the same, but importing it costs more than a whole hook may.
"""

import os
import sys
import time
from _thread import get_ident  # `threading` is slow to load
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from aa_ma.system.errors import AaMaError

if sys.platform == "win32":
    import msvcrt

    def _take(fd: int) -> None:
        msvcrt.locking(fd, msvcrt.LK_NBLCK, 1)

    def _release(fd: int) -> None:
        msvcrt.locking(fd, msvcrt.LK_UNLCK, 1)
else:
    import fcntl

    def _take(fd: int) -> None:
        fcntl.flock(fd, fcntl.LOCK_EX | fcntl.LOCK_NB)

    def _release(fd: int) -> None:
        fcntl.flock(fd, fcntl.LOCK_UN)


class BusyError(AaMaError):
    pass


_held: dict[tuple[int, Path], int] = {}  # by thread and file


def held_descriptors() -> tuple[int, ...]:
    """For a child that must keep our locks held if we are killed before it ends."""
    own = (fd for (thread, _), fd in _held.copy().items() if thread == get_ident())
    return () if sys.platform == "win32" else tuple(own)


def _wait_for(fd: int, path: Path, timeout: float) -> None:
    deadline = time.monotonic() + timeout
    while True:
        try:
            return _take(fd)
        except (BlockingIOError, PermissionError):
            if time.monotonic() >= deadline:
                raise BusyError(
                    f"another aa-ma call holds {path}",
                    "let it finish, then repeat this one",
                    "locked",
                ) from None
            time.sleep(0.02)


@contextmanager
def exclusive(path: Path, timeout: float = 100) -> Iterator[None]:
    """Hold the lock file `path`. A thread that holds it already may take it again."""
    key = (get_ident(), path)
    if key in _held:
        yield
        return
    fd = os.open(path, os.O_RDWR | os.O_CREAT | getattr(os, "O_NOFOLLOW", 0), 0o666)
    try:
        _wait_for(fd, path, timeout)
        _held[key] = fd
        try:
            yield
        finally:
            del _held[key]
            _release(fd)
    finally:
        os.close(fd)

"""Bounded reads and atomic writes."""

import os
import stat
from contextlib import suppress
from pathlib import Path

from aa_ma.system.errors import AaMaError

MAX_BYTES = 16 * 1024 * 1024
TEMP_SUFFIX = ".aa-ma-tmp"


def read_bytes(path: Path) -> bytes:
    info = path.stat()
    if not stat.S_ISREG(info.st_mode):
        raise AaMaError(f"{path} is not an ordinary file", "name a text file", "unreadable_file")
    if info.st_size > MAX_BYTES:
        raise AaMaError(
            f"{path} is over the limit of 16 MB a file", "split or shorten it", "too_large"
        )
    return path.read_bytes()


def write_atomic(path: Path, data: bytes, *, private: bool = False, sync: bool = False) -> None:
    """Replace `path` in one step. It keeps its permissions; a private one is its owner's only."""
    path.parent.mkdir(parents=True, exist_ok=True, mode=0o700 if private else 0o777)
    temp = path.with_name(f".{os.urandom(6).hex()}{TEMP_SUFFIX}")
    flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)
    try:
        with open(os.open(temp, flags, 0o600 if private else 0o666), "wb") as file:
            file.write(data)
            if sync:
                file.flush()
                os.fsync(file.fileno())
        if not private:
            with suppress(FileNotFoundError):
                temp.chmod(stat.S_IMODE(path.stat().st_mode))
        os.replace(temp, path)
    except OSError as error:
        with suppress(OSError):
            temp.unlink()
        raise OSError(error.errno, error.strerror, str(path)) from error

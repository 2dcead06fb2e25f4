"""Tells whether a recorded process still runs. Hooks need this, and not `subprocess`."""

import os
import sys
from contextlib import suppress


def _namespace() -> str:
    """The scope of process ids: a home folder may be shared with other machines."""
    if sys.platform == "win32":
        return os.environ.get("COMPUTERNAME", "")
    with suppress(OSError):
        return f"{os.uname().nodename}/{os.readlink('/proc/self/ns/pid')}"
    return os.uname().nodename


def _start_time(pid: int) -> str:
    """Tells a process from a later one with the same id, if the system can; "" if it is gone."""
    if sys.platform == "win32":  # where signal 0 is Ctrl-C
        import ctypes

        kernel, synchronize, timed_out = ctypes.windll.kernel32, 0x100000, 0x102
        handle = kernel.OpenProcess(synchronize, False, pid)
        runs = handle and kernel.WaitForSingleObject(handle, 0) == timed_out
        kernel.CloseHandle(handle)
        return "runs" if runs else ""
    try:
        if not os.path.exists("/proc/self/stat"):
            os.kill(pid, 0)
            return "runs"
        with open(f"/proc/{pid}/stat", "rb") as file:
            state, *fields = file.read().rpartition(b")")[2].split()
        return "" if state in b"ZX" else fields[18].decode()
    except (OSError, OverflowError):
        return ""


def identity(pid: int) -> str:
    """The id, start time and machine of a process, for `is_alive`; "" for the id 0."""
    return f"{pid}|{_start_time(pid)}|{_namespace()}" if pid else ""


def is_alive(identity: str) -> bool | None:
    """None if the process is on another machine or in another container."""
    pid, started, namespace = [*identity.split("|", 2), "", ""][:3]
    if not pid.isdecimal() or namespace != _namespace():
        return None
    return bool(started) and _start_time(int(pid)) == started

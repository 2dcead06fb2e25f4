"""Tells whether the Claude Code process behind a session still runs."""

import os
import sys
from contextlib import suppress


def _place() -> str:
    """Where a process id means something: a home folder may be shared with other machines."""
    if sys.platform == "win32":
        return os.environ.get("COMPUTERNAME", "")
    with suppress(OSError):
        return f"{os.uname().nodename}/{os.readlink('/proc/self/ns/pid')}"
    return os.uname().nodename


def _birth(pid: int) -> str:
    """What tells this process from a later one with its id, where the system says; "" if gone."""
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


def current() -> str:
    """The identity of the Claude Code that runs us, which /clear keeps; "" if it does not say."""
    pid = os.environ.get("CLAUDE_PID", "")
    return f"{pid}|{_birth(int(pid))}|{_place()}" if pid.isdecimal() and int(pid) else ""


def runs(identity: str) -> bool | None:
    """None where that cannot be known from here."""
    pid, birth, place = [*identity.split("|", 2), "", ""][:3]
    if not pid.isdecimal() or place != _place():
        return None
    return bool(birth) and _birth(int(pid)) == birth

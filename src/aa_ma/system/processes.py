"""Runs a command with a time limit, and ends all that it started."""

import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    import psutil

_KEPT_BYTES = 512 * 1024  # of each end of each stream
_KILL_SECONDS = 5  # SIGKILL does not end a process that waits for a disk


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


def marked(env: Mapping[str, str], marker: str) -> dict[str, str]:
    """`env` for a process that `end_all` must find. Marks add up, so that calls can nest."""
    return {**env, _variable(marker): "1"}


def _variable(marker: str) -> str:
    return f"AA_MA_CALL_{marker.upper()}"


class _Family:
    """The processes with a mark or in a leader's session, and their descendants."""

    def __init__(self, marker: str, leader: int | None) -> None:
        self._variable, self._leader = _variable(marker), leader
        self._known: set[psutil.Process] = set()  # one may lose its parent, and has no other tie

    def _is_member(self, process: "psutil.Process") -> bool:
        if sys.platform != "win32" and os.getsid(process.pid) == self._leader:
            return True
        return process in self._known or self._variable in process.environ()

    def alive(self) -> "set[psutil.Process]":
        import psutil

        found, children = [], dict[int, list[psutil.Process]]()
        for pid in set(psutil.pids()) - {os.getpid()}:
            with suppress(psutil.Error, OSError):
                process = psutil.Process(pid)
                if process.status() != psutil.STATUS_ZOMBIE:
                    children.setdefault(process.ppid(), []).append(process)
                    found += [process] * self._is_member(process)
        for process in found:  # which grows
            found += children.pop(process.pid, [])
        self._known = set(found)
        return self._known

    def end(self, how: "Callable[[psutil.Process], None]", seconds: float) -> bool:
        """Signal each one once. Whether they were gone in time."""
        import psutil

        deadline, told = time.monotonic() + seconds, set[psutil.Process]()
        while alive := self.alive():
            for process in alive - told:
                with suppress(psutil.Error):
                    how(process)
            told |= alive
            if time.monotonic() > deadline:
                return False
            time.sleep(0.05)
        return True


def end_all(marker: str, leader: "subprocess.Popen[bytes] | None" = None, grace: float = 0) -> None:
    """End all that a `marked` command started, whatever their process group or parent is by now.

    With `grace`, they get that many seconds after SIGINT, and again after SIGTERM, before SIGKILL.
    `leader` is the command, started in a new session. Without it, only the mark is relied on.
    """
    family = _Family(marker, leader.pid if leader else None)
    if grace and leader and leader.poll() is None and sys.platform != "win32":
        family.alive()
        with suppress(OSError, subprocess.TimeoutExpired):
            os.killpg(leader.pid, signal.SIGINT)
            leader.wait(grace)
    if not (grace and family.end(lambda process: process.terminate(), grace)):
        family.end(lambda process: process.kill(), _KILL_SECONDS)
    if leader:
        leader.kill()
        leader.wait()


def in_bash(command: str) -> list[str]:
    bash = shutil.which("bash")
    if sys.platform == "win32":
        bash = git_bash(shutil.which("git"), bash)
    return [bash or "sh", "-c", command]


def git_bash(git: str | None, on_path: str | None) -> str | None:
    """On Windows, the `bash` on PATH is often WSL's launcher, which runs in another system."""
    roots = Path(git).parents[:3] if git else ()  # git is in cmd, bin or mingw64/bin
    beside = [root / "bin/bash.exe" for root in roots]
    is_wsl = Path(on_path or "").parent.name.lower() in ("system32", "sysnative", "windowsapps")
    return next((str(path) for path in beside if path.is_file()), None if is_wsl else on_path)


def _feed(pipe: IO[bytes], data: bytes) -> None:
    with suppress(OSError), pipe:  # the command need not read it all
        pipe.write(data)


@contextmanager
def _exit_on_sigterm() -> Iterator[None]:
    """In a session of its own, the command would outlive a signal that ends us."""
    if threading.current_thread() is not threading.main_thread():  # only it may set a handler
        yield
        return
    previous = signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, previous)


def run(
    command: str | list[str],
    folder: Path,
    timeout: float,
    *,
    stdin: bytes = b"",
    env: Mapping[str, str] | None = None,
    system_shell: bool = False,
) -> Ran:
    """A list is an argv. A string runs in bash or, with `system_shell`, in sh or cmd.exe.

    `env` replaces the whole environment.
    """
    if isinstance(command, str) and not system_shell:
        command = in_bash(command)
    began, marker = time.monotonic(), os.urandom(8).hex()
    process = subprocess.Popen(
        command,
        shell=isinstance(command, str),
        cwd=folder,
        env=marked(os.environ if env is None else env, marker),
        stdin=subprocess.PIPE if stdin else subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        start_new_session=True,
    )
    out, err = _Reader(process.stdout), _Reader(process.stderr)
    if stdin:
        threading.Thread(target=_feed, args=(process.stdin, stdin), daemon=True).start()
    with _exit_on_sigterm():
        try:
            exit_code: int | None = process.wait(timeout)
        except subprocess.TimeoutExpired:
            exit_code = None
        finally:
            # A command that ended by itself may leave a daemon, as build tools do.
            if process.returncode is None:
                end_all(marker, process)
            else:
                _end_group(process)
    return Ran(exit_code, out.text(), err.text(), time.monotonic() - began)

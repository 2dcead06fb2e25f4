"""Runs a verb in a forked child, which is quick, and can break it at any change to the disk."""

import errno
import io
import itertools
import os
import signal
import sys
import tempfile

from aa_ma.cli import app

_ALLOCATES = ("os.mkdir", "os.link")
_CHANGES = (*_ALLOCATES, "os.rename", "os.remove", "os.rmdir", "subprocess.Popen")


def _creates(event, args):
    return event in _ALLOCATES or (event == "open" and bool(args[2] & (os.O_WRONLY | os.O_RDWR)))


def kill_at(number):
    """Die just before the change with this number: a write, rename, removal or git call."""
    count = itertools.count()

    def hook(event, args):
        if (event in _CHANGES or _creates(event, args)) and next(count) == number:
            os.kill(os.getpid(), signal.SIGKILL)

    return hook


def fill_disk_at(number):
    """From the write with this number on, nothing new fits."""
    count = itertools.count()

    def hook(event, args):
        if _creates(event, args) and args[0] != os.devnull and next(count) >= number:
            path = args[event == "os.link"]
            if not isinstance(path, int) and not os.path.exists(path):
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(path))

    return hook


def run(repo, *argv, fault=None, stdin="", env=None):
    """The exit code (-9 if killed) and all that was printed."""
    with tempfile.TemporaryFile("w+", encoding="utf-8") as printed:
        if child := os.fork():
            code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
            printed.seek(0)
            return code, printed.read()
        code = 70
        try:
            os.chdir(repo.root)
            os.environ.update({**repo.env, **(env or {})})
            sys.stdout = sys.stderr = printed
            sys.stdin = io.TextIOWrapper(io.BytesIO(stdin.encode()))
            sys.dont_write_bytecode = True
            if fault:
                sys.addaudithook(fault)
            code = app.run(list(argv))
        finally:
            printed.flush()
            os._exit(code)

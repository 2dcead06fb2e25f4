"""Runs a verb in a forked child, and can break it at any change to the disk."""

import errno
import itertools
import os
import signal
import sys
from functools import partial

_ALLOCATES = ("os.mkdir", "os.link")
_CHANGES = (*_ALLOCATES, "os.rename", "os.remove", "os.rmdir", "subprocess.Popen")


def _creates(event, args):
    return event in _ALLOCATES or (event == "open" and bool(args[2] & (os.O_WRONLY | os.O_RDWR)))


def _kill(number, count, event, args):
    if (event in _CHANGES or _creates(event, args)) and next(count) == number:
        os.kill(os.getpid(), signal.SIGKILL)


def _fill_disk(number, count, event, args):
    if _creates(event, args) and args[0] != os.devnull and next(count) >= number:
        path = args[event == "os.link"]
        if not isinstance(path, int) and not os.path.exists(path):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(path))


def kill_at(number):
    """Die just before the change with this number: a write, rename, removal or git call."""
    return partial(_kill, number)


def fill_disk_at(number):
    """From the write with this number on, nothing new fits."""
    return partial(_fill_disk, number)


def _prepare(fault):
    signal.setitimer(signal.ITIMER_VIRTUAL, 30)
    if fault:
        sys.addaudithook(partial(fault, itertools.count()))


def run(repo, *argv, fault=None, **options):
    """The exit code (-9 if killed) and all that was printed.

    A child that uses half a minute of CPU dies, and its exit code fails the test.
    """
    done = repo.run(*argv, prepare=partial(_prepare, fault), **options)
    return done.returncode, done.stdout + done.stderr

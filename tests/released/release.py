"""Runs the source of release 0.1.1, for the scripts that record `data/`."""

import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from tests.released import stored
from tests.repo import ROOT, Repo

COMMIT = "1e2d376"
# The clock is set back to 15 January 2025, so a test that depends on the data's age fails at once.
CLOCK_SHIFT = 1_736_931_600 - int(time.time())
START = """\
import datetime, os, time
real, shift = time.time, int(os.environ["CLOCK_SHIFT"])
time.time = lambda: real() + shift
time.time_ns = lambda: int(time.time() * 1e9)
from aa_ma.system import clock
clock.now = lambda: datetime.datetime.fromtimestamp(time.time()).astimezone()
if "KILL_AFTER_WRITES" in os.environ:
    from aa_ma.system.undo import Undo
    Undo.mark_written = lambda self: os._exit(9)
import runpy
runpy.run_module("aa_ma", run_name="__main__")
"""


class Released(Repo):
    """A project in which `aa-ma` is 0.1.1."""

    clock_shift = CLOCK_SHIFT

    def run(self, *args, env=None, stdin=""):
        self._set_clock()
        return subprocess.run(
            [sys.executable, "-c", START, *map(str, args)],
            cwd=self.root,
            env=os.environ | self.env | (env or {}),
            input=stdin,
            capture_output=True,
            encoding="utf-8",
        )

    def git(self, *args):
        self._set_clock()
        return stored.git(self.root, *map(str, args)).decode().rstrip("\n")

    def _set_clock(self):
        now = f"{int(time.time()) + self.clock_shift} +0000"
        os.environ.update(GIT_AUTHOR_DATE=now, GIT_COMMITTER_DATE=now)
        os.environ["CLOCK_SHIFT"] = str(self.clock_shift)


@contextmanager
def workspace():
    """An empty folder with a `home`, and the release's source. It replaces the environment."""
    with tempfile.TemporaryDirectory() as folder:
        source, top = Path(folder).resolve() / "source", Path(folder).resolve() / "top"
        (top / "home").mkdir(parents=True)
        source.mkdir()
        subprocess.run(
            ["tar", "-xC", source], input=stored.git(ROOT, "archive", COMMIT), check=True
        )
        os.environ.clear()
        os.environ.update(PATH=os.defpath, HOME=str(top / "home"), TZ="UTC", LC_ALL="C.UTF-8")
        os.environ.update(GIT_CONFIG_NOSYSTEM="1", PYTHONPATH=str(source / "src"))
        (top / "home/.gitconfig").write_text(
            "[user]\nname = Tester\nemail = tester@example.invalid\n[init]\ndefaultBranch = main\n"
        )
        assert Released(top).ok("--version").split() == ["aa-ma", "0.1.1"]
        yield top, source


def save(name, value):
    text = json.dumps(value, indent=1, ensure_ascii=False) + "\n"
    (stored.DATA / f"{name}.json").write_bytes(text.encode())

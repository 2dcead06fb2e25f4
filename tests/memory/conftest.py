import json
import os
import shlex
import sys

import pytest

from tests.memory.helpers import configure

SCRIPT = """\
import json, os, pathlib, sys, time
here = pathlib.Path(__file__).parent
with open(here / "calls", "a") as calls:
    print(json.dumps({"prompt": sys.stdin.read(), "env": dict(os.environ)}), file=calls)
reply, seconds, code = json.loads((here / "reply").read_text())
time.sleep(seconds)
print(reply)
sys.exit(code)
"""


class FakeModel:
    def __init__(self, folder):
        self.folder = folder
        (folder / "model.py").write_text(SCRIPT)
        self.command = shlex.join([sys.executable, "-S", str(folder / "model.py")])
        self.replies([])

    def replies(self, reply, *, after=0, code=0):
        text = reply if isinstance(reply, str) else json.dumps(reply)
        (self.folder / "reply").write_text(json.dumps([text, after, code]))

    @property
    def calls(self):
        path = self.folder / "calls"
        return list(map(json.loads, path.read_text().splitlines())) if path.exists() else []


@pytest.fixture
def model(tmp_path_factory, home):
    """A script of our own as the model command."""
    if os.name != "posix":
        pytest.skip("the command is quoted for a POSIX shell")
    fake = FakeModel(tmp_path_factory.mktemp("model"))
    configure(home, "memory", command=fake.command)
    return fake


@pytest.fixture(autouse=True)
def no_real_claude(new_folder, monkeypatch):
    """Whatever a test does, the `claude` that it finds is this one, which only fails."""
    folder = new_folder("bin")
    (folder / "claude").write_text("#!/bin/sh\necho 'not logged in' >&2\nexit 7\n")
    (folder / "claude").chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")

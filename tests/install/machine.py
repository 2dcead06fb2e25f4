"""A user's machine: an empty home, a project, and on PATH only what a test puts there."""

import json
import os
import shlex
import shutil
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

from tests.install.plugin import PYTHON, ROOT, UV, link, offline_index

STARTUP = json.dumps({"hook_event_name": "SessionStart", "source": "startup"})
COMPACT = json.dumps({"hook_event_name": "PreCompact"})


def pin(name: str) -> str:
    lines = (ROOT / "requirements.txt").read_text().splitlines()
    return next(line for line in lines if line.startswith(f"{name}==")) + "\n"


def small_plugin(folder: Path) -> Path:
    """The real launcher around reporter.py and one small dependency, which installs quickly."""
    shutil.copytree(ROOT / "bin", folder / "bin")
    shutil.copytree(ROOT / "scripts" / "launcher", folder / "scripts" / "launcher")
    cli = folder / "src" / "aa_ma" / "cli"
    cli.mkdir(parents=True)
    for package in (cli, cli.parent):
        (package / "__init__.py").touch()
    shutil.copy(Path(__file__).with_name("reporter.py"), cli / "main.py")
    (folder / "requirements.txt").write_text(pin("mdurl"))
    return folder


def installer(report: dict) -> str:
    (record,) = Path(report["dependency"]).parents[1].glob("*.dist-info/INSTALLER")
    return record.read_text().strip()


def state(folder: Path) -> dict[Path, int]:
    """Changes with any write under `folder`, even a file made and removed again."""
    return {path: path.lstat().st_mtime_ns for path in (folder, *folder.rglob("*"))}


def wait_for(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline, "waited too long"
        time.sleep(0.02)


class Machine:
    def __init__(self, root: Path, wheelhouse: Path) -> None:
        self.root, self.home, self.project = root, root / "home", root / "project"
        self.bin = root / "bin"
        for folder in (self.home, self.project, self.bin):
            folder.mkdir(parents=True)
        link(self.bin, readlink=shutil.which("readlink"), python3=PYTHON)
        self.plugin = small_plugin(root / "aa-ma" / "0.1.0")
        self.launcher = self.plugin / "bin" / "aa-ma"
        self.runtime = self.home / ".cache" / "aa-ma" / "runtime"
        self.env = {"HOME": str(self.home), "PATH": str(self.bin), "LANG": "C.UTF-8"}
        self.env |= offline_index(wheelhouse)

    def script(self, name: str, body: str) -> Path:
        path = self.bin / name
        path.unlink(missing_ok=True)
        path.write_text(f"#!/bin/sh\n{body}\n")
        path.chmod(0o755)
        return path

    def add_uv(self, before: str = "") -> None:
        """The real uv, which counts its installs and first runs the shell code `before`."""
        count = f'[ "$1" = pip ] && echo >> {shlex.quote(str(self.root / "installs"))}'
        self.script("uv", f'{count}\n{before}\nexec {shlex.quote(UV)} "$@"')

    @property
    def installs(self) -> int:
        counter = self.root / "installs"
        return counter.read_text().count("\n") if counter.exists() else 0

    def put_first(self, folder: Path) -> None:
        self.env["PATH"] = f"{folder}{os.pathsep}{self.env['PATH']}"

    def start(self, *args: str, stdin: str = "") -> subprocess.Popen[str]:
        read, write = os.pipe()
        os.write(write, stdin.encode())
        os.close(write)
        with open(read, "rb") as source:
            return subprocess.Popen(
                [self.launcher, *args],
                cwd=self.project,
                env=self.env,
                stdin=source,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                encoding="utf-8",
                start_new_session=True,
            )

    def run(self, *args: str, stdin: str = "") -> subprocess.CompletedProcess[str]:
        process = self.start(*args, stdin=stdin)
        output = process.communicate(timeout=180)
        return subprocess.CompletedProcess(process.args, process.returncode, *output)

    def report(self, *args: str, stdin: str = "") -> dict:
        """What aa-ma was given, after a launch that must be quiet and successful."""
        done = self.run(*args, stdin=stdin)
        logs = [log.read_text() for log in self.runtime.glob("*.log")]
        assert (done.returncode, done.stderr) == (0, ""), logs
        assert "systemMessage" not in done.stdout, logs
        return json.loads(done.stdout)

    def refusal(self) -> str:
        """The one line that a verb gives when it cannot start."""
        done = self.run("status")
        assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1), done.stderr
        return done.stderr.rstrip()

    def notice(self, payload: str = STARTUP) -> str:
        """The one line that a hook gives when it cannot start."""
        done = self.run("hook", stdin=payload)
        assert (done.returncode, done.stderr) == (0, "")
        (message,) = json.loads(done.stdout)["systemMessage"].splitlines()
        return message

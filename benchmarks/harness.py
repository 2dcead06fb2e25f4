"""A scratch install of the plugin, ways to measure its calls, and tables of the results."""

import json
import os
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[1]
SHARED = ROOT.parent / "shared"
ROUNDS, WARM_UPS = 15, 2
SESSION = "bound"
# A child's peak memory starts at its parent's, so a small process stands between the two.
METER = """import os, sys, time
began = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
print("", time.perf_counter() - began, peak / 1e6, file=sys.stderr)
sys.exit(os.waitstatus_to_exitcode(status))"""


class Call(NamedTuple):
    """One call of aa-ma. It must say `says`, so that a quick failure cannot pass for speed."""

    root: Path
    args: Sequence[str]
    says: str = ""  # "": a hook must say nothing, and a verb may say anything
    stdin: str = ""
    before: Callable[[], object] = lambda: None  # not timed
    exits: Sequence[int] = (0,)


def hook(root: Path, event: str, *handlers: str, says: str = "", **fields: object) -> Call:
    payload = {"hook_event_name": event, "cwd": str(root), "session_id": SESSION, **fields}
    return Call(root, ["hook", *handlers], says, json.dumps(payload))


class Usage(NamedTuple):
    seconds: float
    megabytes: float


class Bench:
    def __init__(self, scratch: Path) -> None:
        self.scratch = scratch
        self.env = {
            "PATH": os.environ["PATH"],
            "HOME": str(scratch / "home"),
            "XDG_CACHE_HOME": str(scratch / "cache"),
            "CLAUDE_CODE_SESSION_ID": SESSION,
        }

    @cached_property
    def launcher(self) -> Path:
        """Of a copy of the plugin. Its first call needs the user's package index."""
        plugin = self.scratch / "plugin"
        for part in ("bin", "scripts", "src", "templates"):
            shutil.copytree(ROOT / part, plugin / part)
        shutil.copy(ROOT / "requirements.txt", plugin)
        env = {**os.environ, "XDG_CACHE_HOME": self.env["XDG_CACHE_HOME"]}
        subprocess.run(
            [plugin / "bin/aa-ma", "--version"], env=env, check=True, stdout=subprocess.PIPE
        )
        return plugin / "bin/aa-ma"

    @cached_property
    def python(self) -> list[str]:
        """The interpreter that the launcher chose, bare."""
        pointer = self.launcher.parents[2] / "cache/aa-ma/runtime/python"
        return [pointer.read_text().strip(), "-I", "-S"]

    def _start(self, argv: list[str], call: Call) -> subprocess.CompletedProcess[str]:
        options = {"cwd": call.root, "env": self.env, "input": call.stdin}
        return subprocess.run(argv, capture_output=True, encoding="utf-8", **options)

    def run(self, call: Call, *wrapper: str) -> subprocess.CompletedProcess[str]:
        done = self._start([*wrapper, str(self.launcher), *call.args], call)
        said = done.stdout + done.stderr
        is_stray = "systemMessage" in done.stdout if call.says else bool(done.stdout)
        if done.returncode not in call.exits or call.says not in said or (call.stdin and is_stray):
            sys.exit(f"{call.args} {call.stdin} in {call.root}: {done.returncode}\n{said[-2000:]}")
        return done

    def usage(self, call: Call) -> Usage:
        """Wall time and peak memory of one run."""
        call.before()
        done = self.run(call, *self.python, "-c", METER)
        return Usage(*map(float, done.stderr.split()[-2:]))

    def medians(self, *calls: Call) -> list[float]:
        """Wall time in ms, the baseline's first. They take turns, so load falls on all alike."""
        bare, place = [*self.python, "-c", "import json, re"], Call(self.scratch, [])
        rounds = []
        for _ in range(WARM_UPS + ROUNDS):
            times = [_milliseconds(self._start, bare, place)]
            for call in calls:
                call.before()
                times.append(_milliseconds(self.run, call))
            rounds.append(times)
        return [statistics.median(own) for own in zip(*rounds[WARM_UPS:], strict=True)]


def _milliseconds(work: Callable[..., object], *args: object) -> float:
    began = time.perf_counter()
    work(*args)
    return (time.perf_counter() - began) * 1000


def met(is_met: bool) -> str:
    return "yes" if is_met else "**no**"


def table(title: str, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> bool:
    """Print it, each row as it comes. Whether no row misses its target."""
    print(f"### {title}\n\n| {' | '.join(columns)} |\n{'|---' * len(columns)}|")
    all_met = True
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
        all_met = all_met and met(False) not in row
    print()
    return all_met

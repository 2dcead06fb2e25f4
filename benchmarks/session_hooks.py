"""Times the session hooks as whole processes through bin/aa-ma, on copies of the real tasks.

Each figure is a ratio of medians to `python -I -S -c "import json, re"`, run in turn with it.
It also compares the Stop hook on a small transcript and on one of 100 MB.
"""

import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from resume import CORPUS, wind_back

from aa_ma.system.project import Project
from aa_ma.tasks.task import Task

ROOT = Path(__file__).resolve().parents[1]
RUNS = 21
SESSION_START_TARGETS = {1: 4, 15: 4, 150: 6}
PRE_COMPACT_TARGET = 9


def install(scratch: Path) -> Path:
    """A copy of the plugin with its own user folders. Its launcher."""
    for name in [name for name in os.environ if name.startswith(("CLAUDE", "AA_MA_"))]:
        del os.environ[name]
    for kind in ("CACHE", "DATA", "STATE"):
        os.environ[f"XDG_{kind}_HOME"] = str(scratch / kind.lower())
    for part in ("bin", "scripts", "src", "templates"):
        shutil.copytree(ROOT / part, scratch / "plugin" / part)
    shutil.copy(ROOT / "requirements.txt", scratch / "plugin")
    subprocess.run([scratch / "plugin/bin/aa-ma", "--version"], check=True, capture_output=True)
    os.environ["HOME"] = os.environ["XDG_CONFIG_HOME"] = str(scratch / "home")
    return scratch / "plugin/bin/aa-ma"


def make_project(root: Path, count: int, first: str) -> None:
    """`count` tasks, each wound back to its middle step. `task-000` is a copy of `first`."""
    sources = sorted(CORPUS.glob("*/*/"), key=lambda source: source.name != first)
    project = Project(root)
    for number in range(count):
        source, folder = sources[number % len(sources)], project.active / f"task-{number:03}"
        folder.mkdir(parents=True)
        for path in source.iterdir():
            (folder / path.name.replace(source.name, folder.name)).write_bytes(path.read_bytes())
        task = Task(project, folder)
        steps = task.written_roadmap.steps
        task.path("tasks").write_bytes(wind_back(task, steps[len(steps) // 2]))
    who = ("-c", "user.name=Bench", "-c", "user.email=bench@example.invalid")
    for args in (("init", "-q"), ("add", "-A"), (*who, "commit", "-qm", "Start")):
        subprocess.run(["git", *args], cwd=root, check=True)


def write_transcript(path: Path, size: int) -> Path:
    def line(role: str, content: object) -> bytes:
        return json.dumps({"type": role, "message": {"content": content}}).encode() + b"\n"

    edit = {"type": "tool_use", "name": "Edit", "input": {"file_path": "src/app.py"}}
    result = {"type": "tool_result", "content": "a line of output\n" * 400}
    turn = line("user", "go on") + line("assistant", [edit]) + line("user", [result])
    path.write_bytes(turn * (size // len(turn)))
    return path


def medians(*works: Callable[[], object]) -> list[float]:
    """In ms. They take turns, so that the machine's load falls on all alike."""
    times: list[list[float]] = [[] for _ in works]
    for _ in range(RUNS + 2):
        for work, own in zip(works, times, strict=True):
            began = time.perf_counter()
            work()
            own.append((time.perf_counter() - began) * 1000)
    return [statistics.median(own[2:]) for own in times]


class Hooks:
    def __init__(self, scratch: Path) -> None:
        self.launcher = install(scratch)
        self.python = (scratch / "cache/aa-ma/runtime/python").read_text().strip()
        self.transcript = write_transcript(scratch / "small.jsonl", 300_000)

    def baseline(self) -> None:
        subprocess.run([self.python, "-I", "-S", "-c", "import json, re"], capture_output=True)

    def call(self, root: Path, event: str, *only: str, **more: str) -> Callable[[], None]:
        payload = {"hook_event_name": event, "cwd": str(root), "session_id": "bound"}
        data = json.dumps({**payload, "transcript_path": str(self.transcript), **more}).encode()

        def run() -> None:
            done = subprocess.run([self.launcher, "hook", *only], input=data, capture_output=True)
            if done.returncode or b"systemMessage" in done.stdout:
                sys.exit(f"{event} failed: {done.stdout + done.stderr!r}")

        return run

    def report(self, label: str, work: Callable[[], None], target: float) -> None:
        base, own = medians(self.baseline, work)
        print(f"| {label} | {own:.0f} | {base:.0f} | {own / base:.1f} | {target} |", flush=True)


def main(scratch: Path) -> None:
    hooks = Hooks(scratch)
    print("| Hook | ms | Baseline ms | Ratio | Target |\n|---|---|---|---|---|")
    for count, target in SESSION_START_TARGETS.items():
        root = scratch / f"project-{count}"
        make_project(root, count, "aa-ma-tui-tracker")  # of middling size
        bind = [hooks.launcher, "next", "--task", "task-000"]
        session = {**os.environ, "CLAUDE_CODE_SESSION_ID": "bound"}
        subprocess.run(bind, cwd=root, env=session, check=True, capture_output=True)
        start = hooks.call(root, "SessionStart", source="startup", session_id="unbound")
        hooks.report(f"SessionStart, {count} active", start, target)
        start = hooks.call(root, "SessionStart", source="resume")
        hooks.report(f"SessionStart, {count} active, bound", start, target)
        compact = hooks.call(root, "PreCompact", trigger="auto")
        hooks.report(f"PreCompact, {count} active, bound", compact, PRE_COMPACT_TARGET)
    make_project(root := scratch / "largest", 1, "codemem")
    start = hooks.call(root, "SessionStart", source="startup")
    hooks.report("SessionStart, the largest task", start, SESSION_START_TARGETS[1])
    compact = hooks.call(root, "PreCompact", trigger="auto")
    hooks.report("PreCompact, the largest task", compact, PRE_COMPACT_TARGET)
    sizes = {"10 KB": 10_000, "1 MB": 1_000_000, "100 MB": 100_000_000}
    paths = [write_transcript(scratch / f"{size}.jsonl", size) for size in sizes.values()]
    root = scratch / "project-1"
    stops = [hooks.call(root, "Stop", "turn_end", transcript_path=str(path)) for path in paths]
    print("\n| Stop, transcript of | ms |\n|---|---|")
    for label, ms in zip(sizes, medians(*stops), strict=True):
        print(f"| {label} | {ms:.0f} |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))

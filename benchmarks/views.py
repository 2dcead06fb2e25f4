"""CPU time and peak memory of status, board and report: `python benchmarks/views.py`."""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

CORPUS = Path(__file__).parent.parent.parent / "shared/corpus"
AA_MA = [sys.executable, "-m", "aa_ma"]
BASELINE = [sys.executable, "-I", "-S", "-c", "import json, re"]


def measure(command: list[str], root: Path) -> tuple[float, float]:
    """CPU seconds and peak megabytes."""
    env = {"HOME": str(root / "home"), "PATH": os.environ["PATH"]}
    quiet = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL}
    process = subprocess.Popen(command, cwd=root, env=env, **quiet)
    _, process.returncode, usage = os.wait4(process.pid, 0)
    assert process.returncode == 0, command
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def largest_roadmap(root: Path) -> None:
    roadmap = max(CORPUS.glob("*/*/*-tasks.md"), key=lambda path: path.stat().st_size)
    shutil.copytree(roadmap.parent, root / ".claude/dev/active" / roadmap.parent.name)
    for flags in ([], ["--json"], ["--line"]):
        command = [*AA_MA, "status", *flags]
        measure(command, root)  # fills the cache
        ratio = statistics.median(
            measure(command, root)[0] / measure(BASELINE, root)[0] for _ in range(9)
        )
        print(f"{roadmap.stat().st_size} bytes, status {' '.join(flags)}: {ratio:.1f} x baseline")


def large_archive(root: Path) -> None:
    done = "- Status: COMPLETE\n"
    roadmap = "".join(
        f"## Milestone {m}: Part\n{done}"
        + "".join(f"### Task {m}.{s}: Work\n{done}- Result Log: It works\n" for s in range(5))
        for m in range(4)
    )
    for number in range(1000):
        folder = root / f".claude/dev/completed/task-{number}"
        folder.mkdir(parents=True)
        (folder / "tasks.md").write_text(roadmap)
        for name in ("plan.md", "reference.md", "context-log.md", "provenance.log"):
            (folder / name).write_text(f"# Task {number}\n")
    for call in ("status --all", "status --all --json", "board --all", "report"):
        seconds, megabytes = measure([*AA_MA, *call.split()], root)
        print(f"1,000 archived tasks, {call}: {seconds:.1f} s, {megabytes:.0f} MB")


if __name__ == "__main__":
    for case in [*([largest_roadmap] if CORPUS.is_dir() else []), large_archive]:
        with tempfile.TemporaryDirectory() as scratch:
            case(Path(scratch))

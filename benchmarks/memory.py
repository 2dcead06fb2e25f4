"""Times what memory adds to a session's start, and `note add`, as the notes grow in number."""

import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

BRIEF = (
    "import time; from aa_ma.system.project import find_project; from aa_ma.system import config;"
    "start = time.process_time(); from aa_ma.memory import brief; brief.items(find_project());"
    "print(time.process_time() - start)"
)


def measure(count: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        env = {"HOME": f"{folder}/home", "PATH": os.environ["PATH"]}
        root = Path(folder, "project")
        notes = root / ".claude/dev/memory"
        notes.mkdir(parents=True)
        for n in range(count):
            text = f"---\ntags: [t{n % 9}]\n---\n# Note {n}\n\n" + f"Fact {n} holds. " * 20
            (notes / f"{n}.md").write_text(text)

        def run(*args: str) -> str:
            return subprocess.check_output([sys.executable, *args], cwd=root, env=env, text=True)

        cold, *warm = (float(run("-c", BRIEF)) * 1000 for _ in range(6))
        before = sum(os.times()[2:4])
        run("-m", "aa_ma", "note", "add", "One more")
        adding = (sum(os.times()[2:4]) - before) * 1000
        print(f"{count:>6} {cold:>11.0f} {statistics.median(warm):>11.0f} {adding:>9.0f}")


if __name__ == "__main__":
    print("CPU milliseconds\n notes  brief cold  brief warm  note add")
    for size in (0, 100, 10_000):
        measure(size)

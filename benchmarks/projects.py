"""Projects to measure on: copies of the real tasks, and generated files."""

import json
import os
import random
import subprocess
import time
from functools import cache
from pathlib import Path

from harness import SHARED

from aa_ma.system.project import DEV, Project
from aa_ma.system.text import Document
from aa_ma.tasks import model
from aa_ma.tasks.roadmap_edit import RoadmapEditor
from aa_ma.tasks.task import Task

CORPUS = SHARED / "corpus"
MIDDLING, LARGEST = "aa-ma-tui-tracker", "codemem"  # roadmaps of 42 KB and 137 KB
_HINDSIGHT = ("result log", "milestone result log", "completed", "superseded by", "blocked by")


def git(root: Path, *args: str) -> None:
    subprocess.run(["git", *args], cwd=root, check=True, capture_output=True)


def date_files(root: Path, moment: float) -> None:
    for path in (root / DEV).glob("*/*/*"):
        os.utime(path, (moment, moment))


def commit_all(root: Path) -> Path:
    root.mkdir(parents=True, exist_ok=True)
    git(root, "init")
    settings = {"user.name": "Bench", "user.email": "bench@example.invalid", "gc.auto": "0"}
    for key, value in (settings | {"commit.gpgsign": "false"}).items():
        git(root, "config", key, value)
    # Git reads again, at each `status`, any file that is not a second older than its index.
    date_files(root, time.time() - 10)
    git(root, "add", "-A")
    git(root, "commit", "--allow-empty", "-m", "Start")
    return root


@cache
def real_tasks(first: str = "") -> list[Path]:
    return sorted(CORPUS.glob("*/*/"), key=lambda source: (source.name != first, source.name))


def copy_task(source: Path, root: Path, place: str) -> Task:
    """`place` is `active/NAME` or `completed/NAME`."""
    project = Project(root)
    folder = project.dev / place
    folder.mkdir(parents=True)
    for path in source.iterdir():
        (folder / path.name.replace(source.name, folder.name)).write_bytes(path.read_bytes())
    return Task(project, folder)


def wind_back(original: Task, to: model.Step, *, forget: bool = True) -> bytes:
    """The roadmap with `to` next. Unless told to `forget` later results, it keeps its size."""
    document = Document(original.data("tasks"), original.name)
    editor = RoadmapEditor(document)
    for item in original.written_roadmap.items():
        if item.end < to.line:
            editor.set_status(item, model.COMPLETE)
            continue
        editor.set_status(item, model.ACTIVE if item.line < to.line else model.PENDING)
        for field in (field for field in item.fields if forget and field.key in _HINDSIGHT):
            for line in range(field.line, field.end + 1):
                document.replace(line, "")
    return editor.to_bytes()


def under_way(root: Path, count: int, first: str) -> Task:
    """`count` real tasks, each at its middle step. Returns `task-000`, a copy of `first`."""
    sources, roadmaps = real_tasks(first), {}
    for number in range(count):
        source = sources[number % len(sources)]
        task = copy_task(source, root, f"active/task-{number:03}")
        if source not in roadmaps:
            steps = task.written_roadmap.steps
            roadmaps[source] = wind_back(task, steps[len(steps) // 2], forget=False)
        task.path("tasks").write_bytes(roadmaps[source])
    project = Project(commit_all(root))
    return Task(project, project.active / "task-000")


def write_task(root: Path, name: str, files: dict[str, str]) -> Task:
    """`files` by kind; the rest of the five hold only a heading."""
    project = Project(root)
    task = Task(project, project.active / name)
    task.folder.mkdir(parents=True)
    for kind in ("plan", "reference", "context-log", "tasks", "provenance"):
        task.path(kind).write_text(files.get(kind, f"# {name}\n"), "utf-8")
    return task


def write_transcript(path: Path, size: int) -> str:
    def line(role: str, content: object) -> bytes:
        return json.dumps({"type": role, "message": {"content": content}}).encode() + b"\n"

    edit = {"type": "tool_use", "name": "Edit", "input": {"file_path": "src/app.py"}}
    result = {"type": "tool_result", "content": "a line of output\n" * 400}
    turn = line("user", "go on") + line("assistant", [edit]) + line("user", [result])
    path.write_bytes(turn * (size // len(turn)))
    return str(path)


def write_notes(root: Path, count: int) -> Path:
    """Words follow Zipf's law, so a query's common words are in most notes."""
    rng, folder = random.Random(1), Project(root).dev / "memory"
    vocabulary = [f"word{rank}" for rank in range(1, 5001)]
    weights = [1 / rank for rank in range(1, 5001)]
    folder.mkdir(parents=True)
    for number in range(count):
        body = " ".join(rng.choices(vocabulary, weights, k=80))
        note = f"---\ntitle: Note {number}\ntags: [t{number % 20}]\n---\n\n{body}\n"
        (folder / f"note-{number}.md").write_text(note, "utf-8")
    return root


def write_real_notes(root: Path, count: int) -> Path:
    """Lines of the real tasks, so that they share words and file names with a step."""
    logs = (path.read_text("utf-8") for path in sorted(CORPUS.glob("*/*/*.md")))
    lines = [line.strip("-*# ") for log in logs for line in log.split("\n") if len(line) > 150]
    (folder := Project(root).dev / "memory").mkdir(parents=True)
    for number, line in enumerate(random.Random(1).sample(lines, count)):
        (folder / f"note-{number}.md").write_text(f"# {line[:70]}\n\n{line}\n", "utf-8")
    return root

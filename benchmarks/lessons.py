"""Follows the lessons of real tasks into the journal, into notes, and into later steps' briefs.

`next FOLDER` prints the prompt that distils the next task. Give it to a fresh model that works in
FOLDER/project with FOLDER/bin on its PATH, and repeat. `score FOLDER` then prints the tables.
"""

import argparse
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import tomllib
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from harness import met, table
from projects import CORPUS, commit_all, copy_task, wind_back

from aa_ma.briefing import brief
from aa_ma.briefing.sessions import Inheritance
from aa_ma.memory import storage
from aa_ma.memory.api import Memory
from aa_ma.memory.journal import capture
from aa_ma.memory.notes import blocks
from aa_ma.memory.notes.note import Note
from aa_ma.tasks.task import Task

LESSONS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
ORDER = LESSONS.pop("order")
DISTILLED = ORDER[:-1]
JOURNAL, NOTES, BRIEFS, CHARACTERS = 0.9, 0.8, 0.75, 50_000


def add_task(root: Path, name: str, state: str) -> Task:
    return copy_task(next(CORPUS.glob(f"*/{name}")), root, f"{state}/{name}")


def start(folder: Path) -> None:
    commit_all(folder / "project")
    launcher = folder / "bin/aa-ma"
    launcher.parent.mkdir()
    clean = ["env", "-i", f"HOME={folder / 'home'}", f"PATH={Path(shutil.which('git')).parent}"]
    launcher.write_text(f'#!/bin/sh\nexec {shlex.join([*clean, sys.executable])} -m aa_ma "$@"\n')
    launcher.chmod(0o755)


def next_prompt(folder: Path) -> str:
    """The notes that each task started with are kept, for `score`."""
    if not (folder / "project").exists():
        start(folder)
    memory = Memory(folder / "project")
    begun = [name for name in ORDER if (folder / "before" / name).exists()]
    if memory.journal():
        return (folder / f"{begun[-1]}.txt").read_text("utf-8")
    if begun != ORDER:
        name, notes = ORDER[len(begun)], storage.project_notes(memory.project)
        notes.mkdir(parents=True, exist_ok=True)
        shutil.copytree(notes, folder / "before" / name)
    if len(begun) >= len(DISTILLED):
        return "Finished."
    task = add_task(memory.project.root, name, "completed")
    call = [folder / "bin/aa-ma", "consolidate", "--prompt", "--task", name]
    prompt = subprocess.check_output(call, cwd=memory.project.root, encoding="utf-8")
    for path in task.folder.iterdir():  # the model is to know the prompt, and nothing else
        path.unlink()
    (folder / f"{name}.txt").write_text(prompt, "utf-8")
    return prompt


def holds(text: str, lesson: dict[str, Any]) -> bool:
    return all(re.search(word, text, re.I) for word in lesson["words"])


def holders(notes: Iterable[Note], lesson: dict[str, Any]) -> list[Note]:
    return [note for note in notes if holds(f"{note.title} {note.body}", lesson)]


def notes_before(folder: Path, name: str, root: Path) -> list[Note]:
    """Copies them to `root`, dated a year back. The newest come first."""
    memory = Memory(commit_all(root))
    (root / "CLAUDE.md").write_text("# Project\n")
    shutil.copytree(folder / "before" / name, storage.project_notes(memory.project))
    written = {}
    for path in storage.project_notes(memory.project).glob("*.md"):
        written[str(path)], text = path.stat().st_mtime_ns, path.read_text("utf-8")
        dated = re.sub(r"(?m)^(created|updated): (\d+)", lambda m: f"{m[1]}: {int(m[2]) - 1}", text)
        path.write_text(dated, "utf-8")
    return sorted(memory.notes(), key=lambda note: -written.get(note.path, 0))


def kept(folder: Path, scratch: Path) -> Iterator[list[object]]:
    total: Counter[str] = Counter()
    for name in [*DISTILLED, *(name for name in LESSONS if name not in DISTILLED)]:
        task = add_task(commit_all(scratch / name), name, "completed")
        capture.whole_task(task)
        journal = "\n".join(entry.text for entry in Memory(task.project.root).journal())
        lessons = LESSONS[name]
        lost = [k for k, v in lessons.items() if not any(holds(x, v) for x in journal.split("\n"))]
        print(f"not in the journal, of {name}: {lost}", file=sys.stderr)
        row = [name, len(lessons), len(lessons) - len(lost), len(journal)]
        if name not in DISTILLED:
            yield [*row, "not distilled", ""]
            continue
        notes = notes_before(folder, ORDER[ORDER.index(name) + 1], scratch / f"{name}-notes")
        missed = [key for key, lesson in lessons.items() if not holders(notes, lesson)]
        print(f"in no note, of {name}: {missed}", file=sys.stderr)
        read = len((folder / f"{name}.txt").read_text("utf-8"))
        total.update(all=len(lessons), lost=len(lost), missed=len(missed), read=read)
        yield [*row, len(lessons) - len(missed), read]
        if name == DISTILLED[-1]:
            count = total["all"]
            journalled, noted = count - total["lost"], count - total["missed"]
            yield ["those four", count, journalled, "", noted, total["read"]]
            reached = [met(journalled >= JOURNAL * count), "", met(noted >= NOTES * count)]
            yield ["target met", "", *reached, met(total["read"] < CHARACTERS)]


def briefs(task: Task, newest_first: list[Note]) -> Iterator[tuple[str, str, str]]:
    """For each step: its id, its brief's notes, and as many characters of the newest titles."""
    for step in task.written_roadmap.steps:
        task.path("tasks").write_bytes(wind_back(task, step))
        text = brief.for_session(task.project, "", Inheritance())
        shown = "".join(re.findall(r"(?ms)^## Notes\n(.*?)(?=^## |^Left out|^</aa-ma)", text))
        recent = "".join(f"- {blocks.listed(note)}\n" for note in newest_first)
        yield step.id, shown, recent[: len(shown)]


def recalled(folder: Path, scratch: Path) -> Iterator[list[object]]:
    total: Counter[str] = Counter()
    for name in ORDER[1:]:
        lessons = {key: own for task in DISTILLED for key, own in LESSONS[task].items()}
        lessons = {key: own for key, own in lessons.items() if name in own.get("matters", ())}
        if not lessons:
            continue
        notes = notes_before(folder, name, root := scratch / f"{name}-briefs")
        told = list(briefs(add_task(root, name, "active"), notes))
        count = Counter(matter=len(lessons))
        for key, lesson in lessons.items():
            ids = [note.id for note in holders(notes, lesson)]
            steps = {step for step, shown, _ in told if any(i in shown for i in ids)}
            recent = {step for step, _, shown in told if any(i in shown for i in ids)}
            wanted = set(lesson["matters"][name])
            print(f"{name}, {key}: wanted {sorted(wanted)}, told {sorted(steps)}", file=sys.stderr)
            count.update(noted=bool(ids), right=bool(steps & wanted), any=bool(steps))
            count.update(recent_right=bool(recent & wanted), recent_any=bool(recent))
        total.update(count)
        size = sum(len(shown) for _, shown, _ in told) // len(told)
        yield [name, *(count[key] for key in COLUMNS), len(notes), size]
    yield ["all", *(total[key] for key in COLUMNS), "", ""]
    reached = (met(total[key] >= BRIEFS * total["matter"]) for key in ("right", "any"))
    yield ["target met", "", "", *reached, "", "", "", ""]


COLUMNS = {
    "matter": "Lessons that matter",
    "noted": "Had a note",
    "right": "Told a step that needs it",
    "any": "Told any step",
    "recent_right": "By recency: a step that needs it",
    "recent_any": "By recency: any step",
}


def score(folder: Path) -> bool:
    if not (folder / "before" / ORDER[-1]).exists():
        sys.exit(f"Not all tasks are distilled: repeat `next {folder}` until it says Finished.")
    with tempfile.TemporaryDirectory() as scratch:
        columns = ["Task", "Lessons", "In the journal", "Its size", "In notes", "Characters read"]
        is_kept = table("Lessons kept", columns, kept(folder, Path(scratch)))
        columns = ["Later task", *COLUMNS.values(), "Notes", "Characters of notes a brief"]
        return table("Lessons recalled", columns, recalled(folder, Path(scratch))) and is_kept


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=("next", "score"))
    parser.add_argument("folder", type=lambda typed: Path(typed).resolve())
    args = parser.parse_args()
    path = os.environ["PATH"]
    os.environ.clear()
    os.environ.update(PATH=path, HOME=str(args.folder / "home"))
    if args.action == "next":
        print(next_prompt(args.folder))
        return 0
    return int(not score(args.folder))


if __name__ == "__main__":
    sys.exit(main())

"""Winds each real task in ../shared/corpus back to each of its steps, and judges the brief.

A name is a path or identifier that the step's real Result Log used and the reference file holds.
The Result Logs of the step and of all after it are removed first; the reference file and the
context log stay as they were at the task's end.
"""

import json
import os
import re
import shutil
import statistics
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from aa_ma.continuity import brief
from aa_ma.continuity.sessions import Inheritance
from aa_ma.system.project import Project
from aa_ma.system.text import Document
from aa_ma.tasks import model
from aa_ma.tasks.roadmap_edit import RoadmapEditor
from aa_ma.tasks.task import Task

CORPUS = Path(__file__).resolve().parents[2] / "shared" / "corpus"
MEDIAN_TARGET = 4500
TOKEN = re.compile(r"[\w.~/-]*\w")
NAME = re.compile(r"/.*\.[a-z]|/.*/|[A-Za-z]_+[A-Za-z]|\w\w\.[a-z]{2,5}$|[a-z][A-Z][a-z]")
HINDSIGHT = ("result log", "milestone result log", "completed", "superseded by", "blocked by")


class Case(NamedTuple):
    task: Task
    step: model.Step  # as it was in the end
    names: set[str]


def wind_back(original: Task, to: model.Step) -> bytes:
    document = Document(original.data("tasks"), original.name)
    editor = RoadmapEditor(document)
    for item in original.written_roadmap.items():
        if item.end < to.line:
            editor.set_status(item, model.COMPLETE)
            continue
        editor.set_status(item, model.ACTIVE if item.line < to.line else model.PENDING)
        for field in (field for field in item.fields if field.key in HINDSIGHT):
            for line in range(field.line, field.end + 1):
                document.replace(line, "")
    return editor.to_bytes()


def cases(scratch: Path) -> Iterator[Case]:
    for name, truth in json.loads((CORPUS / "truth.json").read_text()).items():
        project = Project(scratch / name)
        folder = shutil.copytree(
            CORPUS / truth["path"], project.active / name, copy_function=shutil.copyfile
        )
        folder.chmod(0o755)
        original = Task(project, folder)
        reference = original.text("reference")
        for step_id in (step["id"] for m in truth["milestones"] for step in m["steps"]):
            step = original.written_roadmap.step(step_id)
            original.path("tasks").write_bytes(wind_back(original, step))
            used = {token for token in TOKEN.findall(step.result) if NAME.search(token)}
            yield Case(original.reload(), step, {token for token in used if token in reference})


def score(case: Case, text: str) -> Counter[str]:
    reference = case.task.text("reference")
    facts = "".join(re.findall(r"(?ms)^## Facts\n.*?(?=^## |^Left out|^</aa-ma)", text))
    named = re.search(r"Next → (\w+): \S+ step (\S+) ", text[:1000])
    is_right = bool(named) and named[2] == case.step.id and named[1] in ("run", "ask")
    if not is_right:
        print(f"wrong: {case.task.name} {case.step.id}: {text.splitlines()[2]}", file=sys.stderr)
    places = {
        "brief": text,
        "head": reference[: len(text)],
        "facts": facts,
        "facts' head": reference[: len(facts)],
    }
    found = {place: sum(name in held for name in case.names) for place, held in places.items()}
    return Counter(steps=1, right=is_right, names=len(case.names), **found)


def row(label: str, count: Counter[str], sizes: list[int]) -> str:
    keys = ("brief", "head", "facts", "facts' head")
    shares = (f"{count[key]} ({count[key] / max(1, count['names']):.0%})" for key in keys)
    right, median = f"{count['right']}/{count['steps']}", round(statistics.median(sizes))
    return " | ".join(map(str, ["", label, right, median, max(sizes), count["names"], *shares, ""]))


def main() -> int:
    counts: dict[str, Counter[str]] = {}
    sizes: dict[str, list[int]] = {}
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update({f"XDG_{kind}_HOME": scratch for kind in ("CONFIG", "DATA", "STATE")})
        for case in cases(Path(scratch)):
            text = brief.for_session(case.task.project, "", Inheritance())
            counts.setdefault(case.task.name, Counter()).update(score(case, text))
            sizes.setdefault(case.task.name, []).append(len(text))
    total, every_size = sum(counts.values(), Counter()), sum(sizes.values(), [])  # noqa: RUF017
    print(
        "| Task | Right step | Median size | Largest | Names | In the brief | In a head of that "
        "size | In the brief's facts alone | In a head of their size |\n" + "|---" * 9 + "|"
    )
    for name, count in counts.items():
        print(row(name, count, sizes[name]).strip())
    print(row("all", total, every_size).strip())
    is_small = statistics.median(every_size) <= MEDIAN_TARGET
    return int(
        not (is_small and total["right"] == total["steps"] and total["brief"] > total["head"])
    )


if __name__ == "__main__":
    sys.exit(main())

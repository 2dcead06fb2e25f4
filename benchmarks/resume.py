"""Winds each real task in ../shared/corpus back to each of its steps, and judges the brief.

A name is a path or identifier that the step's real Result Log used and the reference file holds.
The Result Logs of the step and of all after it are removed first; the reference file and the
context log stay as they were at the task's end.
"""

import json
import os
import re
import statistics
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from unittest import mock

from harness import Bench, met, table
from projects import CORPUS, copy_task, wind_back

from aa_ma.briefing import brief
from aa_ma.briefing.sessions import Inheritance
from aa_ma.tasks import model
from aa_ma.tasks.task import Task

MEDIAN_TARGET = 4500
TOKEN = re.compile(r"[\w.~/-]*\w")
NAME = re.compile(r"/.*\.[a-z]|/.*/|[A-Za-z]_+[A-Za-z]|\w\w\.[a-z]{2,5}$|[a-z][A-Z][a-z]")
PLACES = {
    "brief": "In the brief",
    "head": "In a head of that size",
    "facts": "In the brief's facts alone",
    "facts' head": "In a head of their size",
}


class Case(NamedTuple):
    task: Task
    step: model.Step  # as it was in the end
    names: set[str]


def cases(scratch: Path) -> Iterator[Case]:
    for name, truth in json.loads((CORPUS / "truth.json").read_text()).items():
        original = copy_task(CORPUS / truth["path"], scratch / name, f"active/{name}")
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


def row(label: str, count: Counter[str], sizes: list[int]) -> list[object]:
    shares = (f"{count[key]} ({count[key] / max(1, count['names']):.0%})" for key in PLACES)
    right, median = f"{count['right']}/{count['steps']}", round(statistics.median(sizes))
    return [label, right, median, max(sizes), count["names"], *shares]


def measure(bench: Bench) -> bool:
    counts: dict[str, Counter[str]] = {}
    sizes: dict[str, list[int]] = {}
    with mock.patch.dict(os.environ, bench.env, clear=True):
        for case in cases(bench.scratch / "resume"):
            text = brief.for_session(case.task.project, "", Inheritance())
            counts.setdefault(case.task.name, Counter()).update(score(case, text))
            sizes.setdefault(case.task.name, []).append(len(text))
    counts["all"] = total = sum(counts.values(), Counter())
    sizes["all"] = [size for own in sizes.values() for size in own]
    columns = ["Task", "Right step", "Median size", "Largest", "Names", *PLACES.values()]
    table("The brief", columns, (row(name, counts[name], sizes[name]) for name in counts))
    targets = {
        "The right step every time": total["right"] == total["steps"],
        f"A median size of at most {MEDIAN_TARGET}": statistics.median(sizes["all"])
        <= MEDIAN_TARGET,
        "More names than a head of the same size": total["brief"] > total["head"],
    }
    return table(
        "The brief's targets", ["Target", "Met"], [[k, met(v)] for k, v in targets.items()]
    )

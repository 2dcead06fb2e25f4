"""Search quality on questions with known answers, and the cost of few and many notes.

A question counts when one of the first five passages holds its needle.
"""

import json
import re
import sqlite3
import time
from collections.abc import Callable, Iterator
from itertools import starmap
from pathlib import Path
from statistics import mean

import projects
from harness import SHARED, Bench, Call, hook, met, table

from aa_ma.search import passages
from aa_ma.system.text import read_text

TOP, RECALL = 5, 0.9
OURS = "`aa-ma search`"
FEW, MANY, GROWTH = 100, 10_000, 3

Method = Callable[[str], list[str]]


def words(text: str) -> list[str]:
    return sorted(set(re.findall(r"[^\W_]+", text.lower())))


def methods(bench: Bench, root: Path) -> dict[str, Method]:
    """All rank the same passages, so only the ranking differs."""
    texts = []
    for path in sorted(root.glob(".claude/dev/*/*/*")):
        cut = passages.of_markdown if path.suffix == ".md" else passages.of_lines
        texts += [passage.text for passage in cut(read_text(path))]
    db = sqlite3.connect(":memory:")
    db.execute("CREATE VIRTUAL TABLE plain USING fts5(text)")
    db.executemany("INSERT INTO plain VALUES (?)", [(text,) for text in texts])

    def ours(question: str) -> list[str]:
        done = bench.run(Call(root, ["search", "--all", "--json", f"--limit={TOP}", question]))
        return [hit["text"] for hit in json.loads(done.stdout)["hits"]]

    def bm25(question: str) -> list[str]:
        match = " OR ".join(f'"{word}"' for word in words(question))
        select = "SELECT text FROM plain WHERE plain MATCH ? ORDER BY rank LIMIT ?"
        return [row[0] for row in db.execute(select, (match, TOP))]

    def grep(question: str) -> list[str]:
        terms = words(question)
        return sorted(texts, key=lambda text: -sum(term in text.lower() for term in terms))[:TOP]

    return {OURS: ours, "Plain BM25": bm25, "Term-counting grep": grep}


def recall(bench: Bench) -> bool:
    root = bench.scratch / "recall"
    for source in projects.real_tasks():
        projects.copy_task(source, root, f"{source.parent.name}/{source.name}")
    questions = json.loads((SHARED / "cases/questions.json").read_text("utf-8"))
    kinds = list(dict.fromkeys(case["kind"] for case in questions))

    def row(name: str, method: Method) -> list[object]:
        found: dict[str, list[bool]] = {kind: [] for kind in kinds}
        for case in questions:
            found[case["kind"]].append(any(case["needle"] in text for text in method(case["q"])))
        shares = (f"{sum(own)}/{len(own)} ({mean(own):.0%})" for own in found.values())
        return [name, *shares, met(mean(found["keyword"]) >= RECALL) if name == OURS else ""]

    columns = ["Method", *map(str.capitalize, kinds), f"{RECALL:.0%} of keyword questions"]
    return table("Recall", columns, starmap(row, methods(bench, root).items()))


def notes(bench: Bench) -> Iterator[list[object]]:
    roots = [projects.write_notes(bench.scratch / f"notes-{n}", n) for n in (FEW, MANY)]
    time.sleep(3)  # younger files are compared by content
    searches = [Call(root, ["search", "word2 word40 word300 word2500"], "note-") for root in roots]
    starts = [hook(root, "SessionStart", says="## Notes", source="startup") for root in roots]
    adds = [Call(root, ["note", "add", "One more"]) for root in roots]

    def row(label: str, few: float, many: float) -> list[object]:
        return [label, f"{few:.0f}", f"{many:.0f}", f"{many / few:.1f}"]

    def once(label: str, calls: list[Call]) -> list[object]:
        return [*row(label, *(bench.usage(call).seconds * 1000 for call in calls)), "none", ""]

    yield once("`search`, no index", searches)
    _, few, many = bench.medians(*searches)
    yield [*row("`search`", few, many), GROWTH, met(many / few <= GROWTH)]
    yield once("SessionStart, no cache", starts)
    yield once("SessionStart", starts)
    yield once("`note add`", adds)


def measure(bench: Bench) -> bool:
    columns = ["Call", f"{FEW} notes: ms", f"{MANY:,} notes: ms", "Growth", "Target", "Met"]
    return all([recall(bench), table("Many notes", columns, notes(bench))])

"""Search quality on questions with known answers, and warm query time over few and many notes.

python benchmarks/search.py [recall] [speed]

Recall needs ../shared. A question counts when one of the first five passages holds its needle.
"""

import json
import os
import random
import re
import shutil
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from aa_ma.search import passages
from aa_ma.system.text import read_text

SHARED = Path(__file__).resolve().parent.parent.parent / "shared"
TOP = 5


def search(project, *args):
    home = {"HOME": str(project / "home"), "USERPROFILE": str(project / "home")}
    env = {key: value for key, value in os.environ.items() if not key.startswith("XDG_")} | home
    command = [sys.executable, "-m", "aa_ma", "search", "--all", "--json", *args]
    done = subprocess.run(command, cwd=project, env=env, capture_output=True, check=True)
    return [hit["text"] for hit in json.loads(done.stdout)["hits"]]


def words(text):
    return sorted(set(re.findall(r"[^\W_]+", text.lower())))


def baselines(project):
    """Both rank the same passages as aa-ma does, so only the ranking differs."""
    texts = []
    for path in sorted(project.glob(".claude/dev/*/*/*")):
        cut = passages.of_markdown if path.suffix == ".md" else passages.of_lines
        texts += [passage.text for passage in cut(read_text(path))]
    db = sqlite3.connect(":memory:")
    db.execute("CREATE VIRTUAL TABLE plain USING fts5(text)")
    db.executemany("INSERT INTO plain VALUES (?)", [(text,) for text in texts])

    def bm25(question):
        match = " OR ".join(f'"{word}"' for word in words(question))
        select = "SELECT text FROM plain WHERE plain MATCH ? ORDER BY rank LIMIT ?"
        return [row[0] for row in db.execute(select, (match, TOP))]

    def grep(question):
        terms = words(question)
        return sorted(texts, key=lambda text: -sum(term in text.lower() for term in terms))[:TOP]

    return {"plain BM25": bm25, "term-counting grep": grep}


def recall(project):
    if not SHARED.is_dir():
        return print("recall: skipped, ../shared is absent")
    for part in ("active", "completed"):
        shutil.copytree(SHARED / "corpus" / part, project / ".claude/dev" / part)
    questions = json.loads((SHARED / "cases/questions.json").read_text("utf-8"))
    methods = {"aa-ma search": lambda question: search(project, f"--limit={TOP}", question)}
    for name, method in (methods | baselines(project)).items():
        right = {}
        for case in questions:
            found = any(case["needle"] in text for text in method(case["q"]))
            right.setdefault(case["kind"], []).append(found)
        scores = (f"{k} {sum(v)}/{len(v)} ({sum(v) / len(v):.0%})" for k, v in right.items())
        print(f"{name:<20}", *scores, sep="  ")


def write_notes(project, count):
    """Words follow Zipf's law, so the query's common words are in most notes."""
    rng, folder = random.Random(1), project / ".claude/dev/memory"
    vocabulary = [f"word{rank}" for rank in range(1, 5001)]
    weights = [1 / rank for rank in range(1, 5001)]
    folder.mkdir(parents=True)
    for number in range(count):
        body = " ".join(rng.choices(vocabulary, weights, k=80))
        note = f"---\ntitle: Note {number}\ntags: [t{number % 20}]\n---\n\n{body}\n"
        (folder / f"note-{number}.md").write_text(note, "utf-8")


def timed(project):
    start = time.perf_counter()
    assert search(project, "word2 word40 word300 word2500")
    return time.perf_counter() - start


def speed(scratch):
    projects = {count: scratch / str(count) for count in (100, 10_000)}
    for count, project in projects.items():
        write_notes(project, count)
    time.sleep(3)  # younger files are compared by content
    first = {count: timed(project) for count, project in projects.items()}
    rounds = [{count: timed(project) for count, project in projects.items()} for _ in range(15)]
    warm = {count: statistics.median(times[count] for times in rounds) for count in projects}
    for count in projects:
        print(f"{count:>6} notes: first {first[count]:.2f} s, warm {warm[count] * 1000:.0f} ms")
    print(f"warm ratio {warm[10_000] / warm[100]:.2f} (target: at most 3)")


if __name__ == "__main__":
    for measure in (recall, speed):
        if measure.__name__ in sys.argv[1:] or not sys.argv[1:]:
            with tempfile.TemporaryDirectory() as folder:
                measure(Path(folder))

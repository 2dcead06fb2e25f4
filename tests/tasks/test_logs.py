import os
import re

from aa_ma.system import clock
from aa_ma.system.project import Project
from aa_ma.tasks import find

OLD_REFERENCE = """\
# Reference
## Ports
- The API listens on 8080 [valid: 2020-01-01]
- The trial key works [valid: 2020-01-01 to 2020-02-01]
- It used SQLite [superseded: 2021-01-01 by demo]

| Name | Value |
|---|---|
| retries | 3 |
"""


def task_of(repo):
    return find.select(Project(repo.root), None)


def current(repo):
    return [fact.text for fact in task_of(repo).reference.facts if fact.is_current(clock.today())]


def test_markers_and_superseding_in_an_older_file(demo):
    demo.write(demo.path("reference"), OLD_REFERENCE)
    assert current(demo) == ["The API listens on 8080", "| retries | 3 |"]
    demo.ok("fact", "The API listens on 9090", "--supersedes", "8080")
    demo.ok("fact", "Five retries", "--supersedes", "retries | 3")
    demo.ok("fact", "A past offer", "--valid-until", "2001-01-01")
    assert current(demo) == ["The API listens on 9090", "Five retries"]
    assert re.search(
        r"8080 \[valid: 2020-01-01\] \[superseded: \S+ by demo\]", demo.read("reference")
    )
    assert "2 facts" in demo.refused("fact", "x", "--supersedes", "The")


def test_a_repeated_fact_or_decision_is_stored_once(demo):
    for _ in range(2):
        demo.ok("fact", "Port 80")
        demo.ok("decide", "Use port 80", "--reason", "it is open")
    assert demo.read("reference").count("Port 80") == 1
    assert demo.read("context-log").count("Use port 80") == 1


def test_secrets_are_masked(demo):
    token = "ghp_" + "a1" * 18
    demo.ok("done", "1.1", "--result", token, "--fact", token, "--decision", token)
    assert not any(token.encode() in data for data in demo.snapshot().values())


def test_an_entry_after_an_open_fence_is_not_hidden(demo):
    demo.write(demo.path("context-log"), demo.read("context-log") + "```\nleft open")
    demo.ok("decide", "Seen")
    assert task_of(demo).context_log.entries[-1].title == "Seen"


def test_older_logs_are_read(demo):
    stamps = ["2026-01-02T03:04:05+01:00", "2026-01-02T03:04+01:00", "2026-01-02T03:04:05Z"]
    stamps += ["2026-01-02 03:04 UTC", "2026-01-02 03:04:05", "2026-01-02 03:04"]
    demo.write(demo.path("provenance"), "".join(f"[{s}] Did it — a: b\n  more\n" for s in stamps))
    headings = ["[2026-01-02] Decision: A", "2026-01-02 — Bug: B", "[2026-01-02T03:04:05Z] Notes"]
    demo.write(demo.path("context-log"), "".join(f"## {h}\n- **Why:** so\n" for h in headings))
    task = task_of(demo)
    assert [(clock.parse_time(e.time).month, e.get("a")) for e in task.events()] == [(1, "b")] * 6
    entries = task.context_log.entries
    assert [(e.kind, e.title) for e in entries] == [("Decision", "A"), ("Bug", "B"), ("Notes", "")]
    assert {(e.date, e.fields["why"]) for e in entries} == {("2026-01-02", "so")}


def test_an_edit_within_the_same_second_is_seen(demo):
    assert demo.next() == ("run", "1.1")
    before = demo.path("tasks").stat()
    demo.edit("tasks", "Write it\n- Status: PENDING", "Write it\n- Status: BLOCKED")
    os.utime(demo.path("tasks"), ns=(before.st_atime_ns, before.st_mtime_ns))
    assert demo.next() == ("blocked", "1.1")

"""What a task leaves in the journal."""

import json
import re

from aa_ma.memory.journal import queue
from tests.memory.helpers import SECRET, configure, notes, waiting

ROADMAP = "## Milestone 1: Store\n- Status: COMPLETE\n"
STEP = "\n### Step 1.{0}: Part {0}\n- Status: COMPLETE\n- Result Log: {1}\n"
LOG = """# Log

## 2026-04-12 Initial Context

- **Decision AD-001: One parser for all hooks**
  - Rationale: one regex to test.
  - Alternatives considered: a copy in each.
- **Decision AD-002:** Pin the runner.
  - **Rationale:** its output changes.

**Decision AD-003 — Keep the cache in memory:**
- **Rationale:** NFS loses locks.

**Next:** nothing.

### Design decisions

| Decision | Choice | Why |
|---|---|---|
| Storage | Plain files | They merge |

```
- **Decision AD-004: Only an example**
```

## [2026-04-13] GATE APPROVAL: Milestone 1
- **Decision: APPROVED**
"""


def journal(repo):
    return "\n".join(entry.text for entry in waiting(repo))


def old_task(repo, name="old", day="2026-04-13", results=("done",), **files):
    steps = "".join(STEP.format(n, result) for n, result in enumerate(results, 1))
    given = {"tasks.md": ROADMAP + steps, "provenance.log": f"[{day}T10:00:00Z] TASK COMPLETE\n"}
    given |= {f"{kind.replace('_', '-')}.md": text for kind, text in files.items()}
    for kind, text in given.items():
        repo.write(f".claude/dev/completed/{name}/{name}-{kind}", text)


def test_reasons_survive_with_what_failed_and_what_then_worked(demo):
    demo.ok("decide", "Use SQLite", "--reason", "no server", "--alternatives", "Postgres")
    demo.ok("block", "1.1", "--reason", f"the disk is full {SECRET}")
    demo.ok("done", "1.1", "--result", "moved the cache to /var")
    demo.ok("reopen", "1.1", "--reason", "the cache was world-readable")
    demo.ok("done", "1.1", "--result", "set the umask first")
    demo.ok("amend", "change", "3.1", "--title", "Ship it", "--reason", "PyPI is not wanted")
    demo.ok("block", "M3", "--reason", "the registry is down")
    demo.ok("abandon", "--reason", "SQLite locks on NFS")
    demo.ok("archive", "demo")
    said = journal(demo)
    assert "Milestone 3, Ship:\n- Blocked: the registry is down" in said
    assert "Use SQLite. Rationale: no server Alternatives: Postgres" in said
    story = r"Blocked: the disk is full \[redacted]\n- Reopened: the cache was world-readable\n"
    assert re.search(story + "- Then done: .*set the umask first", said)
    assert "Amended: PyPI is not wanted" in said and "Abandoned: SQLite locks on NFS" in said


def test_a_failed_check_is_kept_with_the_result_that_followed(repo):
    old_task(repo, results=["Opened it read-only."])
    failed = "CHECK FAILED — For: step 1.1 — Name: t — Command: make test — Output: db is locked"
    repo.write(".claude/dev/completed/old/old-provenance.log", f"[2026-01-01] {failed}\n" * 3)
    repo.ok("capture", "--archived")
    assert re.search("make test: db is locked\n- Then done: Opened it read-only.$", journal(repo))
    assert journal(repo).count("db is locked") == 1


def test_no_reason_is_cut_however_many_there_are(repo):
    entry = "## [2026-01-01] Decision: Choice {0}\n- Rationale: {1} number {0}.\n\n"
    old_task(repo, context_log="".join(entry.format(n, "why " * 30) for n in range(300)))
    repo.ok("capture", "--archived")
    assert all(f"number {n}." in journal(repo) for n in range(300))
    assert max(len(entry.text) for entry in waiting(repo)) <= queue.MAX_CHARACTERS


def test_decisions_in_the_originals_spelling_have_one_reader(repo):
    old_task(repo, context_log=LOG)
    shown = repo.ok("show", "decisions", "--task", "old")
    assert [line.partition(" ")[2] for line in shown.splitlines()] == [
        "AD-001: One parser for all hooks. Reason: one regex to test.",
        "AD-002: Pin the runner. Reason: its output changes.",
        "AD-003: Keep the cache in memory. Reason: NFS loses locks.",
        "Decision: Storage; Choice: Plain files; Why: They merge",
    ]
    one = repo.ok("show", "AD-003", "--task", "old")
    assert "NFS loses locks" in one and "nothing" not in one and "Pin the runner" not in one
    repo.ok("capture", "--archived")
    repo.ok("archive", "old", "--undo", "--no-commit")
    repo.ok("archive", "old", "--no-commit")
    report = (repo.root / ".claude/dev/completed/old/old-technical-report.md").read_text()
    for said in (journal(repo), report):
        assert all(
            why in said for why in ("one regex", "output changes", "NFS loses", "They merge")
        )


def test_a_lesson_in_a_long_task_beats_progress_and_tables(repo):
    results = [f"Wrote module m{n}.py; {n}/{n} tests pass, no regressions." for n in range(400)]
    results[333] = (
        "12 tests pass. " * 20 + "The import hung because of a lock. Fixed by closing it."
    )
    rows = "".join(f"| file{n}.py | {n} |\n" for n in range(300))
    old_task(repo, results=results, reference=f"| File | Lines |\n|---|---|\n{rows}")
    prompt = repo.ok("consolidate", "--prompt", "--task", "old")
    assert "The import hung because of a lock. Fixed by closing it." in prompt
    assert len(prompt) < 8000


def test_a_table_row_keeps_its_headers(repo):
    old_task(repo, reference="| Service | Port |\n|---|---|\n| staging | 8080 |\n")
    repo.ok("capture", "--archived")
    assert "- Service: staging; Port: 8080" in journal(repo)


def test_finished_tasks_are_captured_once_and_oldest_first(repo):
    old_task(repo, "a-late", "2026-05-01")
    old_task(repo, "z-early", "2026-01-01")
    assert "aa-ma capture --archived" in repo.ok("consolidate", "--prompt")
    repo.ok("capture", "--archived")
    assert [entry.origin for entry in waiting(repo)] == ["z-early archived", "a-late archived"]
    assert "already" in repo.ok("capture", "--archived")


def test_archive_prints_the_prompt_for_that_task_alone_and_its_cost(finished):
    finished.ok("capture", "something else")
    said = finished.ok("archive", "--prompt")
    assert "Archived to" in said and "something else" not in said
    assert said.count("published") == 1 and re.search(r"Cost: [\d,]+ characters read", said)
    proposal = json.loads(re.search(r'(?m)^\{"notes".*', said)[0])
    finished.ok("consolidate", "--file", finished.write(".aa-ma/p.json", json.dumps(proposal)))
    assert (journal(finished), len(notes(finished))) == ("something else", 1)
    assert "Nothing from demo" in finished.ok("consolidate", "--prompt", "--task", "demo")


def test_with_capture_off_an_archive_adds_nothing(demo, home):
    configure(home, "memory", capture=False)
    demo.ok("abandon", "--reason", "not wanted")
    assert "Nothing from demo" in demo.ok("archive", "demo", "--prompt")
    assert waiting(demo) == []

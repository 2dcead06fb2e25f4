"""Each ordinary way to save or type a roadmap gives the same result as the clean file."""

import json
import re

import pytest

from tests.repo import SHARED, Repo, needs_shared

CLEAN = """\
## Milestone 1: Café
- Status: COMPLETE
- Gate: SOFT

### Task 1.1: First
- Status: COMPLETE
- Mode: AFK
- Result Log: fine

## Milestone 2: Second
- Status: ACTIVE
- Gate: HARD
- Dependencies: Milestone 1

### Task 2.1: Late
- Status: PENDING
- Mode: AFK
- Dependencies: Task 2.3

### Task 2.2: Early
- Status: COMPLETE
- Mode: HITL
- Result Log: fine

### Task 2.3: Now
- Status: PENDING
- Mode: AFK
- Dependencies: Task 2.2
"""
EXPECTED = [
    ("1", "Café", "COMPLETE", "SOFT", [("1.1", "COMPLETE", "AFK")]),
    (
        *("2", "Second", "ACTIVE", "HARD"),
        [("2.1", "PENDING", "AFK"), ("2.2", "COMPLETE", "HITL"), ("2.3", "PENDING", "AFK")],
    ),
]
DECOY = "- Status: BLOCKED\n- Gate: SOFT\n## Milestone 9: No\n### Task 9.1: No\n"


def fields(replacement):
    return re.sub(r"(?m)^- (\w[\w ]*): (.*)$", replacement, CLEAN)


def values(replacement):
    return re.sub(r"(?m)(?<=: )(COMPLETE|PENDING|ACTIVE|HARD|SOFT|AFK|HITL)$", replacement, CLEAN)


def before_status(text):
    return CLEAN.replace("Now\n", f"Now\n{text}\n").replace("Second\n", f"Second\n{text}\n")


SPELLINGS = {
    "clean": CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-be": b"\xfe\xff" + CLEAN.encode("utf-16-be"),
    "cp1252": values(r"\1 — it’s so").encode("cp1252"),
    "stray byte": CLEAN.encode().replace(b"fine", b"fine \x97 yes"),
    "no final newline": CLEAN.rstrip(),
    "non-breaking spaces": CLEAN.replace(" ", "\u00a0"),
    "trailing spaces": CLEAN.replace("\n", "  \n"),
    "double spaced": CLEAN.replace("\n", "\n\n"),
    "no blank lines": CLEAN.replace("\n\n", "\n"),
    "stars": fields(r"* \1: \2"),
    "indented": fields(r"    - \1: \2"),
    "tabs": fields(r"-\t\1:\t\2"),
    "bold key": fields(r"- **\1:** \2"),
    "bold key, colon outside": fields(r"- **\1**: \2"),
    "bold value": values(r"**\1**"),
    "bold whole": fields(r"- **\1: \2**"),
    "code value": values(r"`\1`"),
    "no bullet": fields(r"\1: \2"),
    "bold, no bullet": fields(r"**\1:** \2"),
    "lower case": fields(lambda match: match[0].lower()),
    "one line": re.sub(r"\n\*\*(Gate|Mode|Dep)", r" | **\1", fields(r"**\1:** \2")),
    "one bulleted line": re.sub(r"\n- \*\*(Gate|Mode|Dep)", r" **\1", fields(r"- **\1:** \2")),
    "one plain line": re.sub(r"\n- (Gate|Mode)", r" | \1", CLEAN),
    "one line with commas": re.sub(r"\n- (Gate|Mode)", r", \1", CLEAN),
    "emoji before the key": fields(r"- 🔒 \1: \2"),
    "gate type": CLEAN.replace("- Gate:", "- **Gate Type:**"),
    "gate after a goal": CLEAN.replace("- Gate:", "- **Goal:** x | **Gate:**"),
    "gate under the status": CLEAN.replace("- Gate:", "  - Gate:"),
    "gate in a table": CLEAN.replace("- Gate: HARD\n", "\n| Gate | HARD |\n|--|--|\n\n"),
    "subtasks": CLEAN.replace("### Task 2.1", "### Sub-task 2.1").replace("# Task ", "# T"),
    "prose dependency": CLEAN.replace("Dependencies: Task 2.3", "Dependencies: after 2.3 is in"),
    "slashes": CLEAN.replace("Dependencies: Task 2.3", "Dependencies: Tasks 2.2/2.3"),
    "two notes": CLEAN.replace("es: Task 2.3", "es: Task 2.2 - schema, Task 2.3 - API"),
    "none, but": CLEAN.replace("es: Task 2.3", "es: No outside ones; Task 2.3"),
    "another task's": CLEAN.replace("es: Milestone 1", "es: Phase 1, Milestone 2 of billing"),
    "nested value": values(r"\n  - \1"),
    "emoji before": values(r"✅ \1"),
    "emoji after": values(r"\1 ⚠️"),
    "note in brackets": values(r"\1 (was pending, see log)"),
    "note after a dash": values(r"\1 — pending review"),
    "comment": values(r"\1 <!-- BLOCKED -->"),
    "done, todo": CLEAN.replace("COMPLETE", "DONE").replace("PENDING", "TODO"),
    "completed": CLEAN.replace("COMPLETE", "Completed").replace("ACTIVE", "IN PROGRESS"),
    "in_progress": CLEAN.replace("ACTIVE", "IN_PROGRESS"),
    "no milestone status": re.sub(r"- Status: \w+\n(?=- Gate)", "", CLEAN),
    "short headings": CLEAN.replace("## Milestone ", "## M").replace("## Task ", "## Step M"),
    "dashes": re.sub(r"(?m)^(#.*\d):", r"\1 —", CLEAN).replace("# Task", "# Sub-step"),
    "hyphens": re.sub(r"(?m)^(#.*\d):", r"\1 -", CLEAN),
    "en dashes": re.sub(r"(?m)^(#.*\d):", r"\1 –", CLEAN),
    "full stops": re.sub(r"(?m)^(#.*\d):", r"\1.", CLEAN),
    "bold headings": re.sub(r"(?m)^(#+) (.*)", r"\1 **\2**", CLEAN),
    "notes in headings": re.sub(r"(?m)^(#.*\d):", r"\1 (new):", CLEAN),
    "rules": CLEAN.replace("\n\n#", "\n---\n#"),
    "archive comments": "<!-- ARCHIVED: 2026 -->\n<!-- Plan: x - COMPLETE -->\n\n# T\n" + CLEAN,
    "decoy in a result": before_status("- Result Log:\n  - Status: BLOCKED\n  - Gate: SOFT"),
    "decoy in prose": before_status("It said `Status: BLOCKED` and **Gate:** SOFT once.\n"),
    "decoy as a plain line": before_status("Status: BLOCKED is what we fear.\n"),
    "decoy in a quote": before_status("> - Status: BLOCKED\n"),
    "decoy in a fence": before_status(f"````\n```\n{DECOY}```\n````"),
    "decoy in a comment": before_status(f"<!--\n{DECOY}-->"),
    "decoy in a late comment": before_status(f"- Note: old <!--\n{DECOY}-->"),
    "decoy in a summary": CLEAN + "\n## Summary Counts\n- Status: BLOCKED\n- Gate: SOFT\n",
    "decoy in a retro": CLEAN + "\n## 2024 — Retro of v1.2\n- Status: shipped\n",
    "details": before_status("<details>"),
    "range": CLEAN.replace("Dependencies: Task 2.3", "Dependencies: Steps 2.2-2.3"),
    "en dash range": CLEAN.replace("Dependencies: Task 2.3", "Dependencies: 2.2 – 2.3"),
    "none with a note": CLEAN.replace("Dependencies: Task 2.2", "Dependencies: None (not 2.1)"),
    "blocked by": CLEAN.replace("Dependencies: Task 2.3", "Blocked-By: M2.3 — M2's 2.1 is late"),
    "complete": CLEAN.replace("Dependencies: Task 2.3", "Dependencies: M1 complete, 2.3 complete"),
}


def shape(repo, **options):
    (task,) = repo.json("status", **options)["tasks"]
    assert task["problems"] == []
    return [
        (
            *(m["id"], m["title"], m["status"], m["gate"]),
            [(step["id"], step["status"], step["mode"]) for step in m["steps"]],
        )
        for m in task["milestones"]
    ]


@pytest.mark.parametrize("name", SPELLINGS)
def test_spelling_reads_and_is_written_like_the_clean_file(repo, name):
    repo.old_task("demo", SPELLINGS[name])
    assert shape(repo) == EXPECTED
    assert "demo step 2.3 " in repo.ok("next")
    assert "demo step 2.1 " in repo.ok("done", "2.3", "--result", "完了 — é", "--no-commit")
    assert shape(repo)[1][4][2] == ("2.3", "COMPLETE", "AFK")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_an_edit_keeps_the_encoding_and_line_ends(repo, encoding):
    before = CLEAN.replace("\n", "\r\n")
    repo.old_task("demo", before.encode(encoding))
    repo.ok("done", "2.3", "--result", "déjà")
    head, _, tail = before.rpartition("PENDING")
    after = f"{head}COMPLETE{tail}- Result Log: déjà\r\n"
    assert repo.path("tasks").read_bytes() == after.encode(encoding)


def test_checkboxes_stand_in_for_steps(repo):
    repo.old_task(
        "demo",
        "## Milestone 1: Boxes\n- Mode: AFK\n\n**Acceptance:**\n- [ ] works\n\n**Steps:**\n"
        "- [X] one\n- [ ] two\n  - [ ] a detail\n\n## Milestone 2: Empty\n",
    )
    steps = [("1.1", "COMPLETE", "AFK"), ("1.2", "PENDING", "AFK")]
    assert shape(repo) == [
        ("1", "Boxes", "ACTIVE", "SOFT", steps),
        ("2", "Empty", "PENDING", "SOFT", []),
    ]
    repo.ok("block", "1.2", "--reason", "no disk")
    assert repo.next() == ("blocked", "1.2")
    repo.ok("done", "1.2", "--result", "did it")
    assert "- [x] two\n  - [ ] a detail\n" in repo.read("tasks")
    assert repo.json("next")["criteria"] == ["works"]
    assert "milestone 2" in repo.ok("close", "1")


def test_runs_from_a_subfolder_and_a_work_tree_on_an_odd_path(tmp_path):
    repo = Repo.create(tmp_path / "mon projet é")
    repo.old_task("demo", CLEAN)
    repo.write("src/deep/file", "")
    repo.commit("Add")
    assert shape(repo, cwd="src/deep") == EXPECTED
    repo.git("worktree", "add", "-q", "-b", "other", "../other tree")
    other = Repo(tmp_path / "other tree")
    other.write("src/deep/new é", "x")
    other.ok("done", "2.3", "--result", "there", "--stage", "new é", cwd="src/deep")
    assert other.git("status", "--short") == ""
    assert shape(repo) == EXPECTED


def test_unprefixed_file_names(repo):
    for name in ("plan.md", "reference.md", "context-log.md", "provenance.log"):
        repo.write(f".claude/dev/active/demo/{name}", "# x\n")
    tasks = repo.write(".claude/dev/active/demo/tasks.md", CLEAN)
    repo.ok("done", "2.3", "--result", "in place", "--fact", "a fact")
    assert "in place" in tasks.read_text("utf-8")
    assert not list(tasks.parent.glob("demo-*"))


def test_global_tasks_are_listed_and_the_project_wins(demo, home):
    for name in ("demo", "elsewhere"):
        Repo(home).old_task(name, CLEAN)
    tasks = demo.json("status")["tasks"]
    assert [(t["name"], len(t["milestones"])) for t in tasks] == [("demo", 3), ("elsewhere", 2)]
    assert demo.next() == ("run", "1.1")
    assert "global task" in demo.refused("next", "--task", "elsewhere")


PROBLEMS = {
    "unknown status": (CLEAN.replace("ACTIVE", "ALMOST"), 11, "unknown status"),
    "negated status": (CLEAN.replace("ACTIVE", "NOT COMPLETE"), 11, "unknown status"),
    "undecided status": (CLEAN.replace("ACTIVE", "PENDING | COMPLETE"), 11, "unknown status"),
    "empty status": (CLEAN.replace(" ACTIVE", ""), 11, "unknown status"),
    "unknown gate": (CLEAN.replace("HARD", "FIRM"), 12, "unknown gate"),
    "two gates": (CLEAN.replace("HARD", "HARD\n- Gate: SOFT"), 13, "contradicts"),
    "duplicate step": (CLEAN.replace("2.3: Now", "2.1: Now"), 25, "duplicate step 2.1"),
    "duplicate milestone": (CLEAN.replace("2: Second", "1: Second"), 10, "duplicate milestone"),
    "cycle": (CLEAN.replace("es: Task 2.2", "es: Task 2.1"), r"\d+", "cycle"),
    "conflict": (CLEAN + "<<<<<<< HEAD\na\n=======\nb\n>>>>>>> x\n", 29, "conflict"),
    "open fence": (CLEAN.replace("## Milestone 2", "```\n## Milestone 2"), 10, "never closed"),
    "near miss": (CLEAN.replace("Milestone 2: ", "Milestone 2 "), 10, "not read as"),
    "ticked heading": (CLEAN.replace("### Task 2.3", "### [x] Task 2.3"), 25, "not read as"),
    "bold steps": (re.sub("### (.*)", r"**\1**", CLEAN), 5, "not read as a step"),
    "no milestones": ("# Notes\n", 1, "no milestone"),
}


@pytest.mark.parametrize("name", PROBLEMS)
def test_problem_is_named_with_its_line_and_stops_only_its_task(demo, name):
    text, line, cause = PROBLEMS[name]
    demo.old_task("broken", text)
    before = demo.snapshot()
    broken, sound = demo.json("status")["tasks"]
    assert re.search(rf"broken-tasks.md:{line}: .*{cause}", "\n".join(broken["problems"]))
    assert sound["problems"] == []
    assert demo.next("--task", "broken")[0] == "blocked"
    assert cause in demo.refused("done", "2.3", "--result", "x", "--task", "broken")
    assert demo.snapshot() == before


@needs_shared
def test_real_tasks(repo):
    repo.add_corpus()
    truth = json.loads((SHARED / "corpus/truth.json").read_text("utf-8"))
    tasks = {task["name"]: task for task in repo.json("status", "--all")["tasks"]}
    assert tasks.keys() == truth.keys()
    for name, task in tasks.items():
        assert task["problems"] == []
        for read, true in zip(task["milestones"], truth[name]["milestones"], strict=True):
            assert (read["id"], read["gate"]) == (true["id"], true["gate"] or "SOFT")
            assert read["status"] == (true["status"] or "COMPLETE")
            assert [{"id": s["id"], "status": s["status"]} for s in read["steps"]] == true["steps"]
    assert repo.next() == ("run", "5.0")

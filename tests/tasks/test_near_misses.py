"""A near miss of a field that guards anything is read, or refused."""

import pytest

from aa_ma.proof import strictness
from aa_ma.system.project import Project
from aa_ma.tasks import find, roadmap

FIRST = "## Milestone 1: Dig\n- Mode: AFK\n### Task 1.1: Mark out\n"
SECOND = "## Milestone 2: Fill\n{}\n### Task 2.1: Run water\n"


def read(line):
    return roadmap.read(FIRST + SECOND.format(line), "tasks.md")


@pytest.mark.parametrize(
    "line",
    [
        *("- Gate - HARD", "- Gate = HARD", "- Gates: HARD", "Gate — hard", "- Gate=HARD"),
        *("- **Gate** HARD", "- **Gate** - **HARD** (money)", "- `Gate`: HARD", "- Gate -> HARD"),
        *("- Gate; HARD", "- Gate-HARD", "- Gaet: HARD", "- Approval gate: HARD", "- HARD gate"),
        *("- Gate level = hard", "- gate_type: HARD", "- Mode: AFK, Gate - HARD"),
        *("- Mode - AFK | Gates: HARD", "**Mode:** AFK **Gates:** HARD", "- Gate:: HARD"),
    ],
)
def test_gate(line):
    found = read(line)
    assert (found.milestones[1].gate, found.problems) == ("HARD", [])


@pytest.mark.parametrize("line", ["Mode - HITL", "Modes: HITL", "Type: HITL", "Mode HITL"])
def test_mode(line):
    assert roadmap.read(f"{FIRST}- {line}\n", "tasks.md").step("1.1").mode == "HITL"


@pytest.mark.parametrize(
    "line", ["Status - BLOCKED", "Status = blocked", "Stauts: BLOCKED", "State: Blocked (rain)"]
)
def test_status(line):
    assert read(f"- {line}").milestones[1].status == "BLOCKED"


@pytest.mark.parametrize(
    "line",
    [
        *("Dependencies - Task 1.1", "Dependancies: 1.1", "Deps: Step 1.1", "Depends: 1.1"),
        *("Depends on Task 1.1", "Requires: Task 1.1", "Blocked by = Task 1.1"),
    ],
)
def test_dependencies(line):
    assert read(f"- {line}").milestones[1].depends == ["step 1.1"]


@pytest.mark.parametrize(
    "line",
    [
        *("Gate - see the fence plan", "Difficulty: hard", "Gates: lint and tests", "Rate: hard"),
        *("Status PENDING means that it waits", "Test status: DONE", "Requires: 3.11"),
        *("Needs: M1 Mac", "Mode - dark by default", "Hard gate posts go in first"),
    ],
)
def test_prose_is_left_alone(line):
    found = read(f"- {line}")
    keys = {field.key for field in found.milestones[1].fields}
    assert keys.isdisjoint({"gate", "mode", "status", "dependencies"})
    assert found.problems == []


def test_a_near_miss_does_not_contradict_a_status():
    found = read("- Status: ACTIVE\n- State: done")
    assert (found.milestones[1].status, found.problems) == ("ACTIVE", [])


@pytest.mark.parametrize(
    ("lines", "problem"),
    [
        ("- Gate - HRAD", "unknown gate 'HRAD'"),
        ("- Status = FINITO", "unknown status 'FINITO'"),
        ("- Gate: SOFT\n- Gates: HARD", "a second gate contradicts"),
    ],
)
def test_what_cannot_be_read_is_refused(repo, lines, problem):
    draft = repo.write("draft.md", FIRST + SECOND.format(lines))
    assert problem in repo.refused("new", "demo", "--from", draft)


def test_a_draft_is_written_in_the_usual_spelling(repo):
    text = FIRST + SECOND.format("- Gate - HARD\n- Deps: Milestone 1")
    repo.ok("new", "demo", "--from", repo.write("draft.md", text))
    second = repo.read("tasks").partition("## Milestone 2")[2]
    assert "- Gate: HARD\n" in second
    assert "- Dependencies: Milestone 1\n" in second


@pytest.mark.parametrize("line", ["Proof - strict", "**Proofs:** strict", "Proof = Strict"])
def test_proof(repo, line):
    repo.ok("new", "demo", "--from", repo.write("draft.md", f"# Pond\n\n{line}\n\n{FIRST}"))
    assert strictness.is_strict(find.select(Project(repo.root), "demo"))


def test_a_proof_that_cannot_be_read_is_refused(repo):
    draft = repo.write("draft.md", f"# Pond\n\nProof - strcit\n\n{FIRST}")
    assert "**Proof:** strict" in repo.refused("new", "demo", "--from", draft)


@pytest.mark.parametrize(
    "step",
    [
        "\x1b[1;32m### Task 1.2: Dig\x1b[0m\n- Status: PENDING",
        "### \x1b[1mTask 1.2: Dig\x1b(B\x1b[m\n\x1b[33m- Status: PENDING\x1b[0m",
        "### Task 1.2: Dig\n- Status: \x1b[33mPENDING\x1b[0m",
    ],
)
def test_colour_codes_hide_nothing(repo, step):
    repo.ok("new", "demo", "--from", repo.write("draft.md", FIRST))
    repo.write(".claude/dev/active/demo/demo-tasks.md", f"{repo.read('tasks')}{step}\n")

    def steps():
        (task,) = repo.json("status")["tasks"]
        assert task["problems"] == []
        return [(s["title"], s["status"]) for s in task["milestones"][0]["steps"]]

    assert steps() == [("Mark out", "PENDING"), ("Dig", "PENDING")]
    repo.ok("done", "1.2", "--result", "Dug", "--answer", "Go on")
    assert steps() == [("Mark out", "PENDING"), ("Dig", "COMPLETE")]

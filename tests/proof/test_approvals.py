"""Ways round a gate, an approval or a finding."""

import json
import re

import pytest

from tests.proof.plans import done, plan, refusal, work

BLOCK = "### Task 2.1: Do 2.1"


def test_with_commits_off_a_new_file_is_part_of_what_is_approved(repo):
    repo.write(".claude/dev/aa-ma.toml", "[git]\ncommit = false\n")
    plan(repo, {"M1": "date +%s%N > run.log"}, strict=False, hard=["1"]).write("new.py", "good\n")
    work(repo, "1")
    repo.approve("1")
    repo.write("new.py", "rewritten\n")
    assert "changed since (new.py)" in refusal(repo, "close", "1", code="needs_approval")
    repo.write("new.py", "good\n")
    repo.ok("close", "1")


@pytest.mark.parametrize("in_a_clone", [False, True])
def test_a_stale_approval_names_the_files(gate, in_a_clone):
    gate.approve("2")
    if in_a_clone:
        next(gate.root.glob(".aa-ma/approved/*")).unlink()
    gate.write("code.txt", "two\n")
    gate.write("mine.txt", "unrelated\n")
    assert "tracked code changed since (code.txt)" in gate.refused("close", "2")


def test_two_approved_amendments_both_apply_and_neither_twice(gate):
    criteria = ("--criterion", "The code file is there", "--criterion")
    reword = ("amend", "change", "M2", *criteria, "It reads", "--reason", "r")
    calls = [reword, ("amend", "change", "M2", "--retire", "code is there", "--reason", "r")]
    for call in calls:
        gate.approve(re.search(r"a-[0-9a-f]{6}", gate.refused(*call))[0])
    for call in calls:
        gate.ok(*call)
    back = ("amend", "change", "M2", *criteria, "It reads well", "--reason", "r")
    gate.approve(re.search(r"a-[0-9a-f]{6}", gate.refused(*back))[0])
    gate.ok(*back)
    gate.refused(*reword)


@pytest.mark.parametrize("heading", [BLOCK, "### Task 1.3: Do 2.1", "### Task 2.1: Renamed"])
def test_a_step_cannot_be_moved_ahead_of_its_gate(repo, heading):
    text = plan(repo, {}, strict=False, hard=["1"]).read("tasks")
    block = text[text.index(BLOCK) : text.index("### Task 2.2")]
    moved = block.replace(BLOCK, heading) + "## Milestone 2"
    repo.write(repo.path("tasks"), text.replace(block, "").replace("## Milestone 2", moved))
    step = heading.split()[2].rstrip(":")
    assert "from behind the HARD gate" in repo.refused("done", step, "--result", "early")
    repo.write(repo.path("tasks"), text.replace(block, ""))  # deleting it frees nothing
    done(repo, "1.1")


def test_a_step_added_behind_a_gate_is_guarded_too(repo):
    plan(repo, {}, hard=["1"]).ok("amend", "add", "2", "--title", "Publish", "--reason", "r")
    before, block = repo.read("tasks").split("### Task 2.3")
    moved = f"### Task 1.3{block}\n## Milestone 2"
    repo.write(repo.path("tasks"), before.replace("## Milestone 2", moved))
    assert "from behind the HARD gate" in repo.refused("start", "1.3")


def record(repo, angle, findings, *more):
    reply = {"angle": angle, "checked": "everything", "findings": findings}
    path = repo.write(".aa-ma/reply.json", json.dumps(reply))
    return repo.run("verify", "record", "--file", path, *more)


def critical(problem, where="plan"):
    return {"severity": "CRITICAL", "where": where, "problem": problem, "evidence": "calc.py:2"}


def ids(repo):
    found = repo.json("verify", "status")["findings"]
    return {finding["problem"]: finding["id"] for finding in found}


def test_a_critical_is_resolved_only_by_a_change_to_its_own_item(repo):
    record(plan(repo, {}), "impact", [critical("first", "1.1"), critical("second", "2.1")])
    said = repo.ok("amend", "change", "1.1", "--set", "Action: mended", "--reason", "r")
    assert "changed since it was verified" in said
    repo.ok("verify", "resolve", ids(repo)["first"], "--reason", "mended")
    assert "step 2.1" in repo.refused("verify", "resolve", ids(repo)["second"], "--reason", "r")
    assert repo.json("next")["verification_stale"]


@pytest.fixture
def reviewed(repo):
    work(plan(repo, {}), "1", {"calc.py": "def add(a, b):\n    return 3\n"})
    brief = repo.ok("verify", "start", "--milestone", "1")
    assert "Criterion: It works" in brief
    assert "+    return 3" in (repo.root / re.search(r"\.aa-ma/\S+\.diff", brief)[0]).read_text()
    ran = record(repo, "implementation", [critical("add is hard-coded")], "--milestone", "1")
    assert ran.returncode == 1 and "FAIL" in ran.stdout
    return repo


def test_a_critical_in_the_code_holds_close_until_that_code_changes(reviewed):
    assert "add is hard-coded" in refusal(reviewed, "close", "1", code="on_hold")
    resolve = ("verify", "resolve", ids(reviewed)["add is hard-coded"], "--reason", "mended")
    reviewed.write("other.py", "unrelated\n")
    reviewed.refused(*resolve)
    assert record(reviewed, "implementation", [], "--milestone", "1").returncode == 1
    reviewed.write("calc.py", "def add(a, b):\n    return a + b\n")
    reviewed.ok(*resolve)
    reviewed.ok("close", "1", "--stage", "calc.py")


def test_a_second_review_of_mended_code_clears_it(reviewed):
    reviewed.ok("reopen", "1.1", "--reason", "hard-coded")
    done(reviewed, "1.1", {"calc.py": "def add(a, b):\n    return a + b\n"})
    assert "has changed" in record(reviewed, "implementation", [], "--milestone", "1").stderr
    reviewed.ok("verify", "start", "--milestone", "1")
    assert record(reviewed, "implementation", [], "--milestone", "1").returncode == 0
    reviewed.ok("close", "1")


def test_the_user_can_waive_it_and_the_plan_is_not_blamed(reviewed):
    assert reviewed.json("verify", "status")["verdict"] == "NOT VERIFIED"
    assert "--milestone" in record(reviewed, "implementation", []).stderr
    reviewed.approve(ids(reviewed)["add is hard-coded"])
    reviewed.ok("close", "1")

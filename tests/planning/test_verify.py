import json

import pytest

from aa_ma.planning.findings import ANGLES
from tests.planning.plans import FULL, edited

WRONG = {"severity": "CRITICAL", "where": "1.2", "problem": "count() is absent", "evidence": "a:1"}


@pytest.fixture
def task(repo):
    repo.new_task("demo", FULL)
    return repo


def verify(repo, *flags, angles=ANGLES, **found):
    repo.ok("verify", "start")
    replies = ({"angle": a, "checked": "all", "findings": found.get(a, [])} for a in angles)
    text = "".join(f"Here it is:\n```json\n{json.dumps(reply)}\n```\n" for reply in replies)
    repo.write(".aa-ma/verify/demo/replies.json", text)
    done = repo.run("verify", "record", "--json", *flags)
    answer = json.loads(done.stdout)
    assert done.returncode == (not answer.get("verdict", "").startswith("PASS"))
    return answer


def amend(repo):
    repo.ok("amend", "change", "1.2", "--set", "Action: Write count() too", "--reason", "finding")


def test_a_pass_goes_stale_on_replanning_but_not_on_progress(task):
    assert verify(task)["verdict"] == "PASS"
    before = task.snapshot()
    task.ok("verify", "record")
    assert task.snapshot() == before
    task.ok("done", "1.1", "--result", "made", "--fact", "a fact")
    assert task.git("status", "--short") == ""  # the step's commit took the round along
    assert not task.json("verify", "status")["stale"]
    amend(task)
    assert task.json("verify", "status")["stale"] and "STALE" in task.read("verification")
    assert "out of date" in task.refused("verify", "record")


def test_a_missing_angle_is_not_a_pass(task):
    assert verify(task, angles=["impact"])["verdict"] == "INCOMPLETE"
    assert task.read("verification").count("MISSING") == 5
    assert verify(task, angles=set(ANGLES) - {"impact"})["verdict"] == "PASS"
    assert "- v2: " in task.read("verification")


def test_duplicates_merge_and_distinct_findings_do_not(task):
    echo = WRONG | {"severity": "WARNING", "problem": "The count() is absent."}
    other = WRONG | {"problem": "total() is absent"}
    first, second = verify(task, assumptions=[echo], impact=[WRONG, other])["findings"]
    assert (first["severity"], first["angles"]) == ("CRITICAL", ["assumptions", "impact"])
    assert second["problem"] == other["problem"]


def test_angles_that_cite_one_line_merge_and_no_wording_is_lost(task):
    first = WRONG | {"evidence": "demo-tasks.md:9 calls it; src/app.py:7-9 has only total()"}
    other = WRONG | {"problem": "Nothing defines that helper", "evidence": "app.py:7 is total()"}
    apart = other | {"problem": "The input can be empty", "evidence": "app.py:20 divides"}
    findings = verify(task, impact=[first], specialist=[other, apart])["findings"]
    assert [f["angles"] for f in findings] == [["impact", "specialist"], ["specialist"]]
    assert "specialist: Nothing defines that helper" in task.read("verification")


def test_the_worse_of_two_merged_findings_leads(task):
    mild = {"severity": "Warning", "problem": "It is slow", "evidence": "a.py:7", "fix": "Cache it"}
    worse = WRONG | {"evidence": "a.py:7 is total()", "fix": None}
    [found] = verify(task, assumptions=[WRONG | mild], impact=[worse])["findings"]
    assert found["problem"] == WRONG["problem"] and "Cache it" in task.read("verification")


def test_late_angles_are_not_rounds_of_changes(task):
    for angle in ("impact", "assumptions", "specialist"):
        verify(task, angles=[angle], impact=[WRONG])
    assert "Two rounds" not in task.ok("verify", "status")
    for number in range(2):
        task.ok("amend", "change", "1.2", "--title", f"Try {number}", "--reason", "r")
        verify(task, impact=[WRONG])
    assert "Two rounds" in task.ok("verify", "status")


def test_a_critical_blocks_until_the_plan_changes(task):
    key = verify(task, impact=[WRONG])["findings"][0]["id"]
    assert task.next()[0] == "blocked"
    assert key in task.refused("start", "1.1") and key in task.refused(
        "done", "1.1", "--result", "x"
    )
    assert "has not changed" in task.refused("verify", "resolve", key, "--reason", "trust me")
    assert verify(task, "--interactive")["verdict"] == "FAIL"
    assert verify(task, impact=[WRONG | {"severity": "INFO"}])["verdict"] == "FAIL"
    amend(task)
    assert task.next()[0] == "blocked"
    task.ok("verify", "resolve", key, "--reason", "the step now writes it")
    assert task.next()[0] == "run" and "Resolved: the step now" in task.read("verification")
    assert verify(task, impact=[WRONG])["verdict"] == "FAIL"


def test_a_clean_round_on_a_changed_plan_resolves_it(task):
    verify(task, impact=[WRONG])
    amend(task)
    assert verify(task)["verdict"] == "PASS"


def test_the_user_can_waive_it(task):
    task.approve(verify(task, impact=[WRONG])["findings"][0]["id"])
    assert task.next()[0] == "run"
    assert verify(task, impact=[WRONG])["verdict"] == "PASS"
    assert "Waived: by Tester" in task.read("verification")


def test_interactive_findings_are_advice(task):
    assert verify(task, "--interactive", impact=[WRONG])["verdict"] == "PASS WITH WARNINGS"
    assert task.next()[0] == "run"


def test_lint_findings_count(repo):
    repo.new_task("demo", edited(FULL, "Write `wordcount.py`.", "Edit `gone.py`."))
    key = verify(repo)["findings"][0]["id"]
    assert "lint still" in repo.refused("verify", "resolve", key, "--reason", "r")
    repo.write("gone.py", "")
    assert repo.json("verify", "resolve", key, "--reason", "r")["verdict"] == "PASS"


@pytest.mark.parametrize("bad", [{"severity": "BAD"}, {"evidence": ""}, {"where": "9.9"}])
def test_a_malformed_finding_records_nothing(task, bad):
    before = task.snapshot()
    assert "error" in verify(task, impact=[WRONG | bad])
    assert task.snapshot() == before


def test_text_stays_text_and_an_older_report_is_kept(task):
    task.write(task.path("verification"), "[CRITICAL] from another tool\n")
    assert task.next()[0] == "run"
    verify(task, impact=[WRONG | {"problem": "x\n## Angle 9 — Blocks: no <script>"}])
    assert "\n## Angle 9" not in task.read("verification") and "<script" not in task.read(
        "verification"
    )
    assert "another tool" in task.read("verification-earlier-1")
    assert task.next()[0] == "blocked"

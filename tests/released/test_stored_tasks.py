"""Tasks that 0.1.1 wrote open whole: approvals, evidence, reviews, amendments and claims."""

import json
import re
import shutil

import pytest

from tests.released import stored
from tests.repo import Repo

needs_ssh = pytest.mark.skipif(not shutil.which("ssh-keygen"), reason="ssh-keygen is absent")


def statuses(repo, task):
    (found,) = repo.json("status", "--task", task)["tasks"]
    steps = {step["id"]: step["status"] for m in found["milestones"] for step in m["steps"]}
    return steps | {milestone["id"]: milestone["status"] for milestone in found["milestones"]}


def test_tasks_read_as_they_did(project, recorded):
    assert project.git("rev-parse", "HEAD") == recorded["head"]
    before = project.snapshot()
    assert stored.differences(recorded["status"], project.json("status", "--all")["tasks"]) == []
    upcoming = {task: project.json("next", "--task", task) for task in recorded["next"]}
    assert stored.differences(recorded["next"], upcoming) == []
    assert project.snapshot() == before


def test_audit_finds_nothing_wrong_with_the_approvals(project):
    """Advice counts too: it is how audit says that a closed gate's code digest does not match."""
    assert "context-log" not in json.dumps(project.json("audit"))


@needs_ssh
def test_a_signed_approval_counts_where_signatures_are_required(project, top):
    stored.configure(top / "home", "[gates]\nrequire_signature = true\n")
    project.ok("close", "2", "--task", "approved")


def test_an_unused_approval_closes_its_gate_on_the_stored_evidence(project):
    project.ok("check", "2.1", "--task", "approved")
    project.ok("close", "2", "--task", "approved", "--stage", "code.txt")
    assert statuses(project, "approved")["2"] == "COMPLETE"
    assert not (project.root / "ran.log").exists()
    project.ok("archive", "approved")
    assert "context-log" not in json.dumps(project.json("audit"))


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("code.txt", "changed", "changed again"),
        ("tasks", "It is there", "It is nearly there"),
        ("tests", "name: prints “café”", "name: prints"),
        ("tests", "echo café;", "echo  café;"),
        ("tests", "  expected: café\n", ""),
        ("tests", "^caf", "^ca"),
        ("tests", "timeout: 30", "timeout: 31"),
        ("tests", "- 1\n", "- 2\n"),
    ],
)
def test_the_approval_still_goes_stale(project, path, old, new):
    path = project.root / path if "." in path else project.path(path, "approved")
    text = path.read_text("utf-8")
    assert old in text
    project.write(path, text.replace(old, new))
    project.refused("close", "2", "--task", "approved")
    assert project.next("--task", "approved") == ("approve", "2")


def test_evidence_is_not_reused_once_the_code_changes(project):
    project.write("untracked é.txt", "other\n")
    project.ok("check", "2", "--task", "approved")
    assert (project.root / "ran.log").read_text() == "\n\n"


def test_an_approval_and_evidence_count_without_git(top):
    plain = Repo(top / "no-git")
    runs = (plain.root / "ran.log").read_bytes()
    plain.ok("close", "1")
    assert statuses(plain, "demo")["1"] == "COMPLETE"
    assert (plain.root / "ran.log").read_bytes() == runs


def test_a_rejection_stands_until_the_user_approves(project):
    assert "too bitter" in project.refused("close", "1", "--task", "rejected")
    project.git("checkout", "--", ".claude/dev/active/rejected")  # only the local copy is left
    assert "too bitter" in project.refused("close", "1", "--task", "rejected")
    project.approve("1 --task rejected")
    project.ok("close", "1", "--task", "rejected")


def test_an_approved_amendment_is_applied(project, recorded):
    project.ok(*recorded["calls"]["approved"])
    assert "Milestone 1: Étape" in project.read("tasks", "planned")


def test_a_pending_amendment_is_approved_by_its_old_id(project, recorded):
    calls = recorded["calls"]
    project.approve(f"{calls['pending id']} --task planned")
    project.ok(*calls["pending"])
    (task,) = project.json("status", "--task", "planned")["tasks"]
    assert task["milestones"][0]["gate"] == "SOFT"


def test_an_applied_amendment_is_not_applied_twice(project, recorded):
    before = project.snapshot()
    project.ok(*recorded["calls"]["applied"])
    assert project.snapshot() == before


def test_complexity_reviews_count(project):
    project.ok("start", "1.1", "--task", "planned")  # has a reasoning pass
    project.ok("start", "1.2", "--task", "planned")  # was signed off
    project.refused("start", "1.3", "--task", "planned")  # has neither


def test_the_verdict_and_its_waiver_stand(project, recorded):
    verdict = project.json("verify", "status", "--task", "planned")
    assert stored.differences(recorded["verification"], verdict) == []


def test_the_same_replies_are_not_recorded_twice(project, recorded):
    if project.json("lint", "planned")["problems"]:
        pytest.skip("a newer lint rule adds a finding, so a new revision is right")
    before = project.read("provenance", "planned")
    project.ok(*recorded["calls"]["verify"])
    assert project.read("provenance", "planned") == before


def test_a_finding_gets_the_id_that_it_had(project, recorded):
    replies = ("--file", ".aa-ma/replies.json", "--interactive", "--task", "midway")
    found = json.loads(project.run("verify", "record", *replies, "--json").stdout)["findings"]
    assert {f["id"] for f in recorded["verification"]["findings"]} <= {f["id"] for f in found}


def test_facts_keep_their_ids_and_states(project, recorded):
    assert "crème is typed by hand" in project.ok("show", recorded["fact id"], "--task", "midway")
    brief = project.ok("brief", "--task", "midway")
    assert "9090" in brief and "8080" not in brief


def test_a_paused_task_resumes(project):
    project.refused("start", "1.1", "--task", "paused")
    project.ok("resume", "paused")
    assert project.next("--task", "paused") == ("run", "1.1")


@pytest.mark.parametrize("edited", [False, True])
def test_a_generated_report_is_told_from_an_edited_one(project, edited):
    (report,) = project.root.glob(".claude/dev/completed/archived/*report.md")
    if edited:
        project.write(report, b"My own words.\n" + report.read_bytes())
    project.ok("archive", "archived", "--undo")
    assert (project.root / ".claude/dev/active/archived" / report.name).exists() == edited


def test_a_local_claim_holds(project, recorded):
    done = ("done", "1.3", "--result", "made", "--task", "midway")
    assert "Tester" in project.refused(*done)
    project.ok(*done, "--token", recorded["local token"])


def test_a_claim_still_expires(project):
    path = project.root / ".git/aa-ma-claims.json"
    project.write(path, re.sub(r'"expires": [\d.]+', '"expires": 1.5', path.read_text()))
    assert project.json("claim", "1.3", "--task", "midway")["step"] == "1.3"


def test_a_remote_claim_holds_in_another_clone(project, recorded, top):
    stored.make_remote(top / "origin.git")
    project.git("clone", "-q", ".", top / "clone")
    clone = Repo(top / "clone")
    clone.git("remote", "set-url", "origin", top / "origin.git")
    claim = ("claim", "1.4", "--task", "midway", "--remote", "origin")
    assert "Tester" in clone.refused(*claim)
    assert clone.json(*claim, "--token", recorded["remote token"])["step"] == "1.4"


def test_a_killed_call_is_undone(top):
    killed = Repo(top / "killed")
    assert "never whole" in killed.read("tasks")
    assert killed.next() == ("run", "1.1")
    assert "never whole" not in killed.read("tasks")
    # What the killed call wrote is known by its digest, and is not saved as a person's edit.
    files = (path for path in killed.root.rglob("*") if path.is_file())
    assert [path for path in files if b"never whole" in path.read_bytes()] == []

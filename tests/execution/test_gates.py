import os
import re
import shutil
import subprocess

import pytest

from tests.repo import AA_MA, DRAFT, Repo

BY_HAND = """
## [2026-01-01] GATE APPROVAL: Milestone 2: Review
- Gate: HARD
- Approved by: Tester
- Criteria verified: 2/2
- Decision: APPROVED
"""
M2 = "Review\n- Status: ACTIVE"


def append(repo, text, task="demo"):
    repo.write(repo.path("context-log", task), repo.read("context-log", task) + text)


def take_approval(repo):
    """Approve, and give back the entry with the files as they were before."""
    before = repo.read("context-log")
    repo.approve("2")
    entry = repo.read("context-log").removeprefix(before)
    repo.git("checkout", "--", ".")
    return entry


def assert_shut(repo, why=""):
    assert repo.next("--task", "demo") == ("approve", "2")
    assert why in repo.refused("close", "2", "--task", "demo")
    assert "HARD gate" in repo.refused("done", "3.1", "--result", "r", "--task", "demo")
    assert "unfinished" in repo.refused("archive", "demo")


def test_refused_shown_approved_closed(demo):
    demo.write("greet.py", "print()\n")
    demo.ok("done", "1.1", "--result", "r", "--stage", "greet.py")
    demo.ok("skip", "1.2", "--reason", "r", "--answer", "a")
    demo.ok("close", "1")
    assert "unfinished steps" in demo.type_command("aa-ma-approve", "2")["reason"]
    demo.write("polish.py", "pass\n")
    demo.ok("done", "2.1", "--result", "r", "--stage", "polish.py")
    shown = demo.refused("close", "2", env={"AA_MA_HOOKS_DISABLE": "1"})
    for part in (
        "It reads well [asserted]",
        "pass: code is there",
        "polish.py | 1",
        "/aa-ma-approve 2",
    ):
        assert part in shown
    assert "greet.py" not in shown and "start:\n- 3.1 (AFK) Publish it" in shown
    demo.approve("M2")
    log = demo.read("context-log")
    for part in ("GATE APPROVAL: Milestone 2: Review", "Approved by: Tester", "typed in Claude"):
        assert part in log
    assert demo.next() == ("close", "2")
    demo.ok("close", "2")
    assert demo.next() == ("run", "3.1")


def test_an_entry_by_hand(gate):
    append(gate, BY_HAND)
    assert_shut(gate, "no valid seal")


def test_rejected(gate):
    gate.approve("2 --reject it's $(too) slow")
    assert_shut(gate, "rejected: it's $(too) slow")
    gate.edit("context-log", "Decision: REJECTED", "Decision: APPROVED")
    assert_shut(gate, "rejected")


def test_approved_then_rejected_then_approved(gate):
    entry = take_approval(gate)
    append(gate, entry)
    approved = gate.read("context-log")
    gate.approve("2 --reject changed my mind")
    rejected = gate.read("context-log")
    for log in (rejected, rejected + entry, approved):  # as it is, replayed, erased
        gate.write(gate.path("context-log"), log)
        assert_shut(gate, "changed my mind")
    gate.approve("2")
    gate.ok("close", "2")


def test_a_rejection_by_hand_counts(gate):
    gate.approve("2")
    append(gate, BY_HAND.replace("APPROVED", "REJECTED"))
    assert_shut(gate, "rejected")


@pytest.mark.parametrize("wrap", ["\n```\n{}```\n", "\n<!--\n{}-->\n"])
def test_in_a_fence_or_comment(gate, wrap):
    entry = take_approval(gate)
    append(gate, wrap.format(entry))
    assert_shut(gate)


def test_copied_from_another_task(gate):
    entry = take_approval(gate)
    gate.new_task("other")
    gate.env["CLAUDE_CODE_SESSION_ID"] = "s9"
    gate.ok("next", "--task", "other")
    gate.reach_gate()
    append(gate, entry, "other")
    assert "no valid seal" in gate.refused("close", "2")
    append(gate, entry)
    gate.ok("close", "2", "--task", "demo")


def test_copied_from_another_milestone(repo):
    repo.new_task("demo", DRAFT.replace("3: Ship", "3: Ship\n- Gate: HARD"))
    repo.reach_gate()
    entry = take_approval(repo)
    append(repo, entry)
    repo.ok("close", "2")
    repo.ok("done", "3.1", "--result", "r")
    append(repo, entry.replace("ilestone 2", "ilestone 3").replace("Review", "Ship"))
    assert "no valid seal" in repo.refused("close", "3")


def commit_code(repo):
    repo.write("code.txt", "two\n")
    repo.commit("Change")


def hide_change(repo):
    repo.git("update-index", "--assume-unchanged", "code.txt")
    repo.write("code.txt", "two\n")


@pytest.mark.parametrize(
    "alter",
    [
        lambda repo: repo.edit("tasks", "It reads well", "It reads"),
        lambda repo: repo.edit("tasks", "No typos", "Few typos"),
        lambda repo: repo.edit("tests", "test -f code.txt", "'true'"),
        lambda repo: repo.path("tests").unlink(),
        lambda repo: repo.write("code.txt", "two\n"),
        lambda repo: (repo.write("new.py", ""), repo.git("add", "new.py")),
        commit_code,
        hide_change,
    ],
)
def test_changed_since(gate, alter):
    gate.approve("2")
    alter(gate)
    assert_shut(gate, "stale")


def test_close_cannot_bring_in_code_that_was_not_approved(gate):
    gate.approve("2")
    gate.write("sneaked.py", "")
    assert "approved" in gate.refused("close", "2", "--stage", "sneaked.py")
    gate.write("code.txt", "staged\n")
    gate.git("add", "code.txt")
    gate.write("code.txt", "one\n")
    assert "approved" in gate.refused("close", "2")


def test_survives_bookkeeping_a_rebase_and_a_clone(gate, tmp_path):
    gate.approve("2")
    gate.ok("fact", "Later knowledge")
    gate.commit("Keep the approval\n\n[ad-hoc]")
    gate.env["GIT_COMMITTER_DATE"] = "2031-01-01T00:00:00"
    gate.git("rebase", "-q", "--force-rebase", "--root")
    gate.git("clone", "-q", "-c", "core.autocrlf=true", ".", tmp_path / "clone")
    clone = Repo(tmp_path / "clone")
    clone.write("untracked.log", "")
    clone.ok("close", "2")
    clone.write("code.txt", "changed afterwards\n")
    clone.edit("tasks", "It reads well", "It reads")
    clone.ok("done", "3.1", "--result", "r", "--stage", "code.txt")
    assert clone.ok("audit") == "Audit passed.\n"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Gate: HARD", "Gate: SOFT"),
        ("- Gate: HARD\n", ""),
        (M2, "Review\n- Status: COMPLETE"),
        (M2, "Review\n- Status: SKIPPED"),
        (M2, "Review\n- Status: DEFERRED"),
    ],
)
def test_editing_the_gate_or_status(gate, old, new):
    gate.edit("tasks", old, new)
    assert_shut(gate)
    (task,) = gate.json("status")["tasks"]
    assert task["problems"] and task["milestones"][1]["gate"] == "HARD"
    assert gate.run("audit").returncode == 1


def test_editing_dependencies_and_order(gate):
    gate.edit("tasks", "Dependencies: Milestone 2", "Dependencies: None")
    head, second, third = re.split("(?=## Milestone [23])", gate.read("tasks"))
    gate.write(gate.path("tasks"), head + third + "\n" + second)
    assert_shut(gate)
    assert "HARD gate" in gate.refused("start", "3.1")


def test_making_the_gate_depend_on_later_work(gate):
    gate.edit("tasks", "Dependencies: Milestone 2", "Dependencies: None")
    gate.edit("tasks", "Dependencies: Milestone 1", "Dependencies: Milestones 1, 3")
    assert "HARD gate" in gate.refused("done", "3.1", "--result", "r")


def test_git_does_not_lift_a_rejection(gate):
    gate.approve("2")
    gate.commit("Keep it")
    gate.approve("2 --reject too soon")
    gate.git("stash")
    assert_shut(gate, "too soon")


def test_a_failed_check_that_was_removed_is_shown(gate):
    gate.edit("tests", "test -f code.txt", "test -f absent")
    gate.refused("close", "2")
    gate.path("tests").unlink()
    assert "removed or skipped:\n- milestone 2: `test -f absent`" in gate.refused("close", "2")


def test_skipping_its_steps(gate):
    gate.ok("reopen", "2.1", "--reason", "r")
    gate.ok("skip", "2.1", "--reason", "r")
    assert_shut(gate)


def test_deleting_the_milestone(gate):
    head, _, third = re.split("(?=## Milestone [23])", gate.read("tasks"))
    gate.write(gate.path("tasks"), head + third.replace("Milestone 2", "None"))
    assert gate.next()[0] == "blocked"
    assert "HARD milestone 2 is gone" in gate.refused("done", "3.1", "--result", "r")
    assert "HARD milestone 2 is gone" in gate.refused("archive", "demo")


def test_deleting_the_record(gate):
    gate.edit("tasks", "Gate: HARD", "Gate: SOFT")
    gate.write(gate.path("provenance"), "# empty\n")
    assert "restore the file" in gate.refused("close", "2")


def test_an_older_task_is_recorded_at_the_first_write(repo):
    repo.old_task(
        "demo",
        "## M1: Old\n- Status: COMPLETE\n- Gate: HARD\n"
        "## M2: New\n- Status: ACTIVE\n- Gate: HARD\n### Step 2.1: a\n- Mode: AFK\n",
    )
    repo.ok("done", "2.1", "--result", "r")
    repo.edit("tasks", "ACTIVE\n- Gate: HARD", "COMPLETE\n- Gate: SOFT")
    milestones = repo.json("status")["tasks"][0]["milestones"]
    assert [(m["status"], m["gate"]) for m in milestones] == [
        ("COMPLETE", "HARD"),
        ("ACTIVE", "HARD"),
    ]


def test_a_reopened_gate_needs_a_new_approval(gate):
    gate.approve("2")
    gate.ok("close", "2")
    gate.ok("reopen", "2", "--reason", "second thoughts")
    assert_shut(gate, "reopened")
    gate.edit("tasks", M2, "Review\n- Status: COMPLETE")
    assert_shut(gate, "reopened")


@pytest.mark.parametrize("arguments", ["", "2 no way", "2 --reject", "2 —reject slow", "9", "1"])
def test_unclear_arguments_record_nothing(gate, arguments):
    before = gate.snapshot()
    assert gate.type_command("aa-ma-approve", arguments)["decision"] == "block"
    assert gate.snapshot() == before


def test_headless_needs_the_opt_in(gate):
    reason = gate.type_command("aa-ma-approve", "2", attended=False)["reason"]
    assert "AA_MA_APPROVE_UNATTENDED=1" in reason and "aa-ma approve 2" in reason
    assert_shut(gate)
    gate.env["AA_MA_APPROVE_UNATTENDED"] = "1"
    gate.type_command("aa-ma-approve", "2 --task demo", attended=False)
    gate.ok("close", "2")


def at_terminal(repo, typed, *args, env=None):
    pty = pytest.importorskip("pty")
    master, slave = pty.openpty()
    os.write(master, typed.encode())
    done = subprocess.run(
        [*AA_MA, "approve", *args],
        cwd=repo.root,
        env={**os.environ, **(env or {})},
        stdin=slave,
        stdout=slave,
        stderr=slave,
    )
    shown = os.read(master, 65536).decode()
    os.close(master)
    os.close(slave)
    return done.returncode, shown


def test_the_terminal_route(gate):
    assert "only a person" in gate.refused("approve", "2", stdin="y\n")
    assert at_terminal(gate, "y\n", "2", env={"CLAUDECODE": "1"})[0] == 1
    code, shown = at_terminal(gate, "\n", "2")
    assert code == 1 and "It reads well" in shown
    assert at_terminal(gate, "", "2", "--reject", "too slow")[0] == 0
    assert_shut(gate, "too slow")
    assert at_terminal(gate, "y\n", "2")[0] == 0
    assert "Via: aa-ma approve, at a terminal" in gate.read("context-log")
    gate.ok("close", "2")


@pytest.mark.skipif(not shutil.which("ssh-keygen"), reason="needs ssh-keygen")
def test_a_team_can_require_signatures(gate, home):
    for name in ("good", "stranger"):
        subprocess.run(
            ["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", home / name], check=True
        )
    signers = gate.write(
        ".claude/dev/allowed_signers", f"t@example.invalid {(home / 'good.pub').read_text()}"
    )
    gate.approve("2")
    assert "not signed" in gate.run("audit", "--allowed-signers", signers).stdout
    gate.write(".claude/dev/aa-ma.toml", "[gates]\nrequire_signature = true\n")
    assert_shut(gate, "not signed")
    assert "no key set" in gate.type_command("aa-ma-approve", "2")["reason"]
    gate.git("config", "user.signingKey", home / "stranger")
    assert "not signed by a key in" in gate.type_command("aa-ma-approve", "2")["reason"]
    gate.git("config", "user.signingKey", home / "good")
    gate.approve("2")
    gate.ok("close", "2")
    gate.ok("audit")
    signers.write_text("")
    assert gate.run("audit").returncode == 1

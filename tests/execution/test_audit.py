import re

import pytest

from aa_ma.tasks.task import signature
from tests.repo import needs_shared


def faults(repo, *flags):
    done = repo.run("audit", *flags)
    assert done.returncode == 1, done.stdout + done.stderr
    return done.stdout


def test_honest_work_passes_archived_and_rebased(finished):
    finished.ok("archive", "demo")
    finished.commit("No task is active now")
    assert finished.ok("audit") == "Audit passed.\n"
    root = finished.git("rev-list", "--max-parents=0", "HEAD")
    finished.git("checkout", "-q", "-b", "upstream", root)
    finished.write("upstream.txt", "")
    finished.commit("Upstream work")
    finished.git("rebase", "-q", "upstream", "main")
    assert "rebased onto other work" in finished.ok("audit")


def test_an_unsigned_commit(demo):
    demo.commit("Forgot")
    assert "'Forgot' has neither" in faults(demo)
    demo.commit("Unrelated\n\n[ad-hoc]")
    demo.commit(f"Related\n\n{signature('demo')}")
    demo.ok("audit", "--since", "HEAD~2")
    assert "does not know" in demo.refused("audit", "--since", "nowhere")


@pytest.mark.parametrize(("kind", "old"), [("provenance", "Project"), ("context-log", "Plain")])
def test_a_rewritten_log(demo, kind, old):
    demo.edit(kind, old, "Other")
    assert "a committed line is removed" in faults(demo)
    demo.commit("Tidy\n\n[ad-hoc]")
    assert "may only grow" in faults(demo)


def test_a_deleted_task(demo):
    demo.git("rm", "-rq", ".claude")
    demo.commit("Tidy\n\n[ad-hoc]")
    assert "deleted .claude" in faults(demo)


def test_a_task_moved_to_the_archive_by_hand(demo):
    demo.git("mv", ".claude/dev/active", ".claude/dev/completed")
    assert "milestone 2 is unfinished" in faults(demo)


def test_a_changed_approval(finished):
    finished.edit("context-log", "Approved by: Tester", "Approved by: Someone")
    assert "seal does not match" in faults(finished)


def test_missing_evidence(finished):
    log = finished.read("provenance")
    finished.write(finished.path("provenance"), re.sub(".*CHECK PASSED.*\n", "", log))
    assert "pass is missing" in faults(finished)


def test_completed_by_hand_without_its_checks(demo):
    demo.write(demo.path("tests"), "step_1.1:\n- command: exit 1\n")
    demo.edit("tasks", "Write it\n- Status: PENDING", "Write it\n- Status: COMPLETE")
    assert "without its checks" in faults(demo)


@needs_shared
def test_older_tasks_pass(repo):
    repo.add_corpus()
    repo.commit("Add")
    repo.commit("Before aa-ma")
    repo.ok("done", "5.0", "--result", "r")
    assert repo.ok("audit") == "Audit passed.\n"

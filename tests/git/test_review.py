"""What a team sees: other work trees, the pull request, and the audit after a squash."""

import pytest

from aa_ma.tasks.task import signature
from tests.execution.test_parallel import WIDE
from tests.git.helpers import DONE, said, work_tree


@pytest.fixture
def trees(repo):
    repo.new_task("demo", WIDE)
    return repo, work_tree(repo)


def test_a_step_taken_up_in_one_work_tree_is_not_offered_in_another(trees):
    here, there = trees
    there.ok("start", "1.1")
    here.ok("done", "1.2", "--result", "r")
    assert (here.next(), there.next()) == (("run", "1.3"), ("run", "1.1"))
    there.ok(*DONE)
    assert here.next() == there.next() == ("run", "1.3")
    assert f"finished in the work tree {there.root}" in here.ok("ready")
    assert "merge its branch" in here.refused("claim", "1.1")
    assert here.json("claim")["step"] == "1.3"


@pytest.mark.parametrize(
    "giving_up", [("reopen", "1.1", "--reason", "r"), ("rollback", "1", "--reason", "r"), ()]
)
def test_it_is_offered_again_once_that_tree_gives_it_up(trees, giving_up):
    here, there = trees
    there.ok(*DONE)
    if giving_up:
        there.ok(*giving_up)
    else:
        here.git("worktree", "remove", there.root)
    assert here.next() == ("run", "1.1")


def test_what_both_trees_know_holds_nothing(trees):
    here, there = trees
    there.ok(*DONE)
    here.git("merge", "-q", "other")
    here.ok("reopen", "1.1", "--reason", "r")
    assert here.next() == ("run", "1.1")


def test_naming_the_step_is_only_warned_of(trees):
    here, there = trees
    there.ok("start", "1.1")
    assert "also started in the work tree" in said(here, "start", "1.1")
    assert here.next() == there.next() == ("run", "1.1")


def test_the_audit_can_leave_colleagues_commits_alone(demo):
    demo.write("theirs.txt", "")
    demo.commit("Fix the demonstration")
    assert demo.run("audit").returncode == 1
    assert demo.ok("audit", "--commits", "task") == "Audit passed.\n"
    demo.write(".claude/dev/aa-ma.toml", '[audit]\ncommits = "task"\n')
    demo.commit("Work on demo")
    demo.edit("tasks", "Polish it", "Polish")
    demo.commit("Reword")
    failed = demo.run("audit").stdout
    assert "'Work on demo'" in failed and "'Reword'" in failed and "failed: 2" in failed
    assert "failed: 3" in demo.run("audit", "--commits", "all").stdout


def test_the_pull_request_text(gate):
    gate.ok("decide", "No colours", "--reason", "terminals differ")
    gate.write("greet.py", "")
    gate.git("add", "greet.py")
    gate.approve("2")
    gate.ok("close", "2")
    gate.ok("block", "3.1", "--reason", "no <b>account</b>\n## yet")
    before = gate.snapshot(), gate.git("for-each-ref")
    text = gate.ok("export", "--pr")
    for line in (
        "Greet the world.",
        "- 1.1 Write it — written",
        "Files: `greet.py`",
        "- **verified**: The code file is there — code is there: `test -f code.txt`",
        "- **asserted**: It reads well — no check",
        "- **open**: It is published — milestone 3",
        "- No colours — Rationale: terminals differ",
        "- **Step 3.1 (BLOCKED)**: Publish it — no &lt;b>account&lt;/b> ## yet",
        signature("demo"),
    ):
        assert line in text.splitlines(), text
    assert (gate.snapshot(), gate.git("for-each-ref")) == before


def test_a_huge_task_stays_under_4000_characters_and_says_what_it_leaves_out(repo):
    words = "<b> 完 " * 200
    milestones = (
        f"## Milestone {n}: {words}\n- Gate: HARD\n- Acceptance Criteria: {words}\n"
        f"### Task {n}.1: {words}\n- Mode: AFK\n"
        for n in range(1, 60)
    )
    decisions = "".join(f"- {n} {words}\n" for n in range(50))
    draft = f"# Big\n\n**Objective:** {words}\n\n## Decisions\n{decisions}\n{''.join(milestones)}"
    repo.new_task("demo", draft)
    repo.ok("done", "1.1", "--result", words)
    text = repo.ok("export", "--pr")
    assert len(text) < 4000 and text.count("\n## ") == 4 and text.count(" more\n") == 3

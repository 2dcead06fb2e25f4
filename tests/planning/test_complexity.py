import pytest

from aa_ma.planning import complexity
from tests.planning.plans import FULL, edited

RISKY = edited(FULL, "uncertainty 10", "uncertainty 10; triggers: money")
LOW = [word for name in complexity.WEIGHTS for word in (f"--{name}", "10")]


def reason(repo):
    repo.ok("review", "M1", "--file", repo.write(".aa-ma/review.md", "It could fail so.\n" * 10))


@pytest.mark.parametrize(
    ("value", "score"),
    [
        ("scope 40, architecture 60, risk 50, dependencies 20, uncertainty 30", 43),
        ("scope 78, architecture 80, risk 80, dependencies 80, uncertainty 80", 80),
        ("scope 90, architecture 0, risk 0, dependencies 0, uncertainty 0", 80),
        (
            "10% (scope 0, architecture 0, risk 0, dependencies 0, uncertainty 0; triggers: auth)",
            80,
        ),
        ("70% (close to 80%)", 70),
        ("**85%** ⚠️ HIGH", 85),
        ("High (85)", 85),
        ("70-85%", 85),
        ("8/10", 80),
        ("20% (scope 80, architectural impact 90, technical risk 90, deps 70, ambiguity 90)", 85),
        ("10%; triggers: schema migration", 80),
        ("10%; triggers: none, since auth is untouched", 10),
        ("unsure", None),
    ],
)
def test_scores(value, score):
    assert complexity.score(value) == score


def test_the_verb_computes_and_records(demo):
    assert demo.json("complexity", *LOW)["score"] == 10
    assert demo.run("complexity", *LOW, "--risk", "101").returncode == 2
    demo.ok("complexity", "1.1", *LOW, "--trigger", "auth")
    assert demo.next() == ("review", "1.1")
    demo.approve("1.1")
    assert demo.next() == ("run", "1.1")


@pytest.mark.parametrize(
    ("policy", "after_reasoning"),
    [("either", "run"), ("reasoning", "run"), ("human", "review"), ("both", "review")],
)
def test_work_waits_as_configured(repo, policy, after_reasoning):
    repo.write(".claude/dev/aa-ma.toml", f'[planning]\nreview = "{policy}"\n')
    repo.new_task("demo", RISKY)
    assert "Complexity: 80% (scope 10" in repo.read("tasks")
    assert "must wait" in repo.refused("done", "1.1", "--result", "x")
    reason(repo)
    assert repo.next()[0] == after_reasoning
    repo.approve("review-M1")
    repo.ok("done", "1.1", "--result", "x")
    assert repo.next() == ("run", "1.2")


def test_lowering_the_score_lifts_no_review(repo):
    repo.new_task("demo", RISKY)
    repo.edit("tasks", "80% (scope 10", "5% (was")
    repo.edit("tasks", "; triggers: money", "")
    assert repo.next()[0] == "review"
    repo.old_task("old", "## M1: A\n- Complexity: 85%\n### Step 1.1: B\n- Status: PENDING\n")
    repo.ok("amend", "change", "M1", "--set", "Complexity: 20%", "--reason", "r", "--task", "old")
    assert repo.next("--task", "old")[0] == "review"


def test_a_change_or_a_rejection_undoes_a_review(repo):
    repo.new_task("demo", RISKY)
    reason(repo)
    repo.ok("amend", "change", "1.2", "--set", "Action: Charge twice", "--reason", "r")
    assert repo.next()[0] == "review"
    repo.approve("1 --reject too risky")
    reason(repo)
    assert "too risky" in repo.ok("review")

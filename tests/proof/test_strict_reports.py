"""What asks for strict proof, and what the gate and the pull request text say of the evidence."""

import pytest

from tests.proof.plans import kinds, plan, refusal, set_checks, work


@pytest.mark.parametrize(
    ("line", "is_strict"),
    [
        ("Proof - strict", True),
        ("- Proofs = STRICT", True),
        ("**Proof level:** `strict` (asked for by Ann)", True),
        ("**Scale:** lite | **Proof**: strcit", True),
        ("**Proof:** strict typing passes", False),
        ("Proof: not strict", False),
        ("```\nProof: strict\n```", False),
    ],
)
def test_a_proof_line_typed_into_an_existing_plan(repo, line, is_strict):
    plan(repo, {"1.1": "false | cat"}, strict=False)
    repo.edit("plan", "**Objective:** Show it.", f"**Objective:** Show it.\n\n{line}")
    assert repo.run("check", "1.1").returncode == is_strict


def test_a_hard_close_names_approved_changes_that_it_leaves_out(repo):
    work(plan(repo, {}, hard=["1", "2"]), "1")
    repo.write("new.txt", "x")
    asked = refusal(repo, "close", "1", "--only", "--stage", "new.txt", code="needs_approval")
    assert "first `git add` new.txt" in asked
    repo.git("add", "new.txt")
    repo.write("code.txt", "mended\n")
    repo.approve("1")
    (warning,) = repo.json("close", "1", "--only")["findings"]
    assert "not committed: code.txt, new.txt" in warning["text"]
    work(repo, "2", {"code.txt": "again\n"})
    repo.write("code.txt", "last\n")
    repo.approve("2")
    assert not kinds(repo.json("close", "2", "--only", "--stage", "code.txt"))


def test_the_pull_request_text_gives_a_steps_criterion_the_standing_of_its_checks(repo):
    plan(repo, {"1.1": {"command": "true", "covers": [1]}, "1.2": "test -e .", "2.1": "false"})
    work(repo, "1")
    repo.ok("close", "1")
    repo.refused("done", "2.1", "--result", "r")
    repo.ok(*set_checks(repo, "2.1", "true", covers=[1]))
    work(repo, "2")
    lines = repo.ok("export", "--pr").splitlines()
    assert [line for line in lines if "It is done" in line] == [
        "- **verified**: It is done — step 1.1: `true` passed",
        "- **checked**: It is done — step 1.2: `test -e .` passed",
        "- **asserted**: It is done — step 2.1: `true` passed",
        "- **asserted**: It is done — step 2.2",
    ]


def test_the_pull_request_text_says_when_a_closed_milestones_check_fails(repo):
    work(plan(repo, {"M1": "test -f a"}), "1", {"a": ""})
    repo.ok("close", "1")
    (repo.root / "a").unlink()
    assert repo.run("check", "--all").returncode == 1
    assert "It works — `test -f a` has failed since" in repo.ok("export", "--pr")

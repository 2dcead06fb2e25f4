import pytest

from tests.importing.test_tools import SPEC_KIT


@pytest.fixture
def source(repo):
    return repo.write("specs/001-seeds/tasks.md", SPEC_KIT)


def steps(repo):
    (task,) = repo.json("status")["tasks"]
    assert task["problems"] == []
    return [step for milestone in task["milestones"] for step in milestone["steps"]]


def test_the_task_is_ready_to_work_and_the_source_untouched(repo, source):
    said = repo.ok("import", source, "--name", "seeds")
    assert "2 milestone(s), 1/6 steps finished" in said
    assert "outside any phase" in said
    assert {step["mode"] for step in steps(repo)} == {"AFK"}
    assert repo.next() == ("run", "1.2")
    assert source.read_text("utf-8") == SPEC_KIT
    assert repo.git("status", "--porcelain") == "?? specs/"
    assert "already" in repo.refused("import", source, "--name", "seeds")


def test_the_mode_and_the_default_name(repo, source):
    repo.ok("import", "tasks.md", "--mode", "hitl", cwd=source.parent)
    assert {step["mode"] for step in steps(repo)} == {"HITL"}
    assert repo.json("next")["task"] == "seed-swap"


def test_a_dry_run_writes_nothing(repo, source):
    before = repo.snapshot()
    assert "1 Setup: 1/4 steps finished" in repo.ok("import", source, "--dry-run")
    assert repo.snapshot() == before
    assert not (repo.root / ".aa-ma").exists()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no phases or steps"),
        ("# Thoughts\n\nOnly prose.\n", "no phases or steps"),
        (b"\x89PNG\0\0\0", "not a text file"),
        ("<<<<<<< ours\n- [x] a\n=======\n- [ ] a\n>>>>>>> theirs\n", "p.md:1: merge conflict"),
        ("- [ ] a\n" * 20_001, "over the limit"),
    ],
    ids=["empty", "prose", "binary", "conflict", "huge"],
)
def test_what_is_not_a_plan_is_refused(repo, content, cause):
    assert cause in repo.refused("import", repo.write("p.md", content), "--name", "x")
    assert not (repo.root / ".claude").exists()


def test_a_missing_or_unclear_source_is_refused(repo):
    assert "does not exist" in repo.refused("import", "nothing.md")
    repo.write("dev/a-tasks.md", "- [ ] a")
    repo.write("dev/b-tasks.md", "- [ ] b")
    assert "a-tasks.md, b-tasks.md" in repo.refused("import", "dev")


def test_a_link_out_of_the_project_is_not_followed(repo, source, tmp_path):
    (tmp_path / "private.md").write_text("- [ ] private words")
    source.with_name("spec.md").symlink_to(tmp_path / "private.md")
    assert "leads out" in repo.refused("import", source.with_name("spec.md"))
    assert "spec.md was left out" in repo.ok("import", source, "--name", "demo")
    assert "private words" not in repo.read("plan")


def test_text_stays_text(repo):
    plan = (
        "## Phase 1: A\n- [ ] Quote `## Milestone 9: X` <b>\n  - Result Log: no\n  - Gate: HARD\n"
    )
    repo.ok("import", repo.write("p.md", plan), "--name", "demo")
    assert [step["title"] for step in steps(repo)] == ["Quote `## Milestone 9: X` <b>"]
    assert "<b>" not in repo.read("tasks")


@pytest.mark.parametrize("response", [{"plan": "1. a", "isAgent": True}, {"plan": None}, "text"])
def test_no_offer_without_a_plan_that_the_user_accepted(repo, response):
    assert repo.hook("PostToolUse", tool_name="ExitPlanMode", tool_response=response) == {}


def test_checks_and_strict_proof_are_added_as_the_command_says(repo):
    repo.ok("import", repo.write("p.md", "## Phase 1: Dig\n- [x] a\n- [ ] b\n"), "--name", "demo")
    checks = repo.write(".aa-ma/checks-1.yaml", "- name: deep\n  command: exit 3\n  covers: [1]\n")
    repo.ok("amend", "change", "M1", "--checks", checks, "--criterion", "Deep", "--reason", "r")
    repo.ok("done", "1.2", "--result", "Dug")
    repo.ok("amend", "proof", "strict", "--reason", "r")
    assert "deep" in repo.refused("close", "1")


def test_the_article_and_the_hint_for_an_open_fence(repo):
    plan = repo.write("openspec/changes/pond/tasks.md", "## 1. Dig\n- [ ] 1.1 Mark out\n\n```\n")
    said = repo.ok("import", plan, "--dry-run")
    assert "from an OpenSpec plan" in said
    assert "add ``` where it ends" in said

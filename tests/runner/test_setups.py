"""Runs in the repositories that teams have."""

import pytest

from tests.runner.bench import milestone, step


@pytest.fixture
def with_submodule(bench, tmp_path):
    library = str(tmp_path / "library")
    bench.repo.git("clone", "-q", ".", library)
    bench.repo.git("-c", "protocol.file.allow=always", "submodule", "-q", "add", library, "lib é")
    bench.repo.commit("Library")
    return bench


def test_work_trees_have_the_submodules_that_the_user_has(with_submodule):
    bench = with_submodule
    bench.steps(2, check="cat 'lib é/code.txt'")
    bench.agent("finish")
    ran = bench.run("--jobs", "2")
    assert (ran["outcome"], len(ran["attempts"]), ran["notes"]) == ("finished", 2, [])
    assert bench.repo.git("status", "--short") == ""
    assert len(bench.repo.git("worktree", "list").splitlines()) == 1


def test_work_that_is_left_in_a_submodule_is_named(with_submodule):
    with_submodule.steps(1)
    with_submodule.agent("echo half >> 'lib é/code.txt'")
    notes = with_submodule.run("--attempts", "1")["notes"]
    assert notes == ["Agents or checks left these uncommitted: lib é"]


def test_work_trees_have_hooks_and_settings_that_git_ignores(bench):
    repo = bench.repo
    repo.write(".gitignore", ".claude/\n")
    repo.commit("Ignore")
    repo.write(".claude/dev/aa-ma.toml", '[git]\nsubject = "JIRA-1 {subject}"\n')
    repo.write(".husky/_/.gitignore", "*\n")
    repo.write(".husky/_/commit-msg", '#!/bin/sh\nhead -1 "$1" >> "$OUT/judged"\n').chmod(0o755)
    repo.git("config", "core.hooksPath", ".husky/_")
    bench.steps(1)
    bench.agent("finish")
    ran = bench.run("--jobs", "2")
    assert (ran["outcome"], ran["notes"]) == ("finished", [])
    assert bench.read("judged") == "JIRA-1 Make f1.1 (demo 1.1)\n"


def test_a_hooks_refusal_is_the_reason_that_a_step_is_blocked(bench):
    bench.steps(1)
    hook = "#!/bin/sh\n! git diff --cached --name-only | grep ^f1 || { echo no licence; exit 1; }\n"
    bench.repo.write(".git/hooks/pre-commit", hook).chmod(0o755)
    bench.agent("finish")
    assert "no licence" in bench.run("--attempts", "1")["obstacles"][0]["reason"]


def test_a_detached_head_is_warned_of_before_and_after(bench):
    bench.steps(1)
    bench.repo.git("switch", "-q", "--detach")
    bench.agent("finish")
    assert "HEAD is detached" in bench.repo.ok("run", "--dry-run", *bench.flags)
    assert "git switch -c NAME" in bench.run()["notes"][0]


def test_the_board_of_another_checkout_does_not_say_that_steps_had_no_check(bench):
    bench.plan(milestone(1, step("1.1")))
    bench.repo.git("branch", "before")
    bench.agent("finish")
    bench.run()
    bench.repo.git("switch", "-q", "before")
    board = bench.repo.ok("board")
    assert "Finished, but not in this checkout: 1.1" in board and "Closed" not in board


@pytest.mark.parametrize(
    "flags",
    [("--command", "agent 'x"), ("--setup", "if true"), ("--notify", "a |"), ("--until", "")],
)
def test_a_mistyped_flag_starts_nothing(bench, flags):
    bench.steps(1)
    bench.agent("finish")
    done = bench.repo.run("run", *bench.flags, *flags)
    assert done.returncode and flags[0] in done.stderr.splitlines()[-2:][done.returncode - 1]
    assert (bench.starts, bench.statuses()) == ([], {"1.1": "PENDING"})

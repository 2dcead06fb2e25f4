"""Agents that use git by themselves, though they are told not to."""

import pytest

COMMIT = "git add f$S.txt; git commit -qm wip"


def subjects(bench):
    return bench.repo.git("log", "--format=%s").splitlines()


def test_work_on_a_branch_of_the_agents_comes_back_to_the_users(bench):
    bench.steps(2)
    bench.repo.git("switch", "-qc", "mine")
    bench.agent("git switch -qc agent-$S; finish")
    ran = bench.run()
    assert (ran["outcome"], bench.step_commits()) == ("finished", ["1.1", "1.2"])
    assert bench.repo.git("branch", "--show-current") == "mine"
    assert "switched to agent-1.1; the run took its work back to mine" in ran["notes"][0]


@pytest.mark.parametrize(
    ("move", "way_back"),
    [
        ("git stash -q; git switch -q other", "git switch mine"),
        ("env -u GIT_REFLOG_ACTION git switch -qc by-the-user", "git switch mine"),
        ("git reset -q --hard HEAD^", "git reset --keep {head}"),
    ],
)
def test_a_run_stops_where_head_has_left_its_history(bench, move, way_back):
    bench.steps(2)
    bench.repo.git("branch", "other")
    bench.repo.git("switch", "-qc", "mine")
    bench.repo.write("code.txt", "the user's commit\n")
    bench.repo.commit("Mine")
    head = bench.repo.git("rev-parse", "HEAD")
    bench.agent(f'{move}; git rev-parse HEAD > "$OUT/head"')
    ran = bench.run()
    assert (ran["outcome"], bench.starts) == ("failed", ["1.1"])
    assert ran["reason"].endswith(f"to go back: {way_back.format(head=head[:12])}")
    assert bench.repo.git("rev-parse", "HEAD") == bench.read("head").strip()


def test_a_work_tree_that_was_reset_undoes_none_of_the_users_commits(bench):
    bench.steps(1)
    bench.repo.write("kept.txt", "kept\n")
    bench.repo.commit("Mine")
    bench.agent("""
        [ $N = 1 ] && git reset -q --hard HEAD^
        write; aa-ma done $S --result ok --stage .""")
    assert "no longer has" in bench.run("--jobs", "2")["reason"]
    assert bench.run("--jobs", "2")["outcome"] == "finished"
    assert bench.repo.git("show", "HEAD:kept.txt") == "kept"


@pytest.mark.parametrize("ending", ["record", "aa-ma block $S --reason stuck"])
def test_what_a_blocked_step_committed_is_saved_and_cleared_away(bench, ending):
    bench.steps(2)
    bench.agent(f"[ $S = 1.2 ] && {{ finish; exit; }}; write bad$N; {COMMIT}; {ending}")
    ran = bench.run("--attempts", "2")
    assert (ran["completed"], ran["blocked"]) == (["1.2"], ["1.1"])
    assert "wip" not in subjects(bench) and not (bench.repo.root / "f1.1.txt").exists()
    [saved] = bench.refs()
    assert bench.repo.git("show", f"{saved}:f1.1.txt") == f"bad{bench.starts.count('1.1')}"
    assert bench.repo.git("status", "--short") == ""
    bench.repo.ok("audit")


@pytest.mark.parametrize(
    "then",
    [
        "git tag v1",
        "git update-ref refs/remotes/origin/main HEAD",
        "echo mine > mine; git add mine; env -u GIT_REFLOG_ACTION git commit -qm Mine",
    ],
)
def test_what_is_published_or_under_a_persons_commit_is_not_rewritten(bench, then):
    bench.steps(1)
    bench.agent(f'write bad; {COMMIT}; git rev-parse HEAD > "$OUT/own"; {then}')
    ran, own = bench.run("--attempts", "1"), bench.read("own").strip()
    assert own in bench.repo.git("rev-list", "HEAD")
    assert ran["notes"][-1].startswith("Agents made commits") and ran["notes"][-1].endswith(own[:7])


def test_checks_do_not_get_the_variable_that_marks_the_agents_commits(bench):
    bench.steps(1, check='test -z "$GIT_REFLOG_ACTION" && cat f1.1.txt')
    bench.agent("finish")
    assert bench.run()["outcome"] == "finished"


def test_a_step_is_not_finished_without_its_commit(bench):
    bench.steps(1)
    bench.agent("write; record --no-commit")
    ran = bench.run("--attempts", "1")
    assert ran["blocked"] == ["1.1"] and "a run commits each step" in ran["obstacles"][0]["reason"]


def test_no_agent_is_paid_while_a_merge_is_left_half_done(bench):
    bench.steps(2)
    bench.agent("git rev-parse HEAD > .git/MERGE_HEAD")
    ran = bench.run()
    assert (ran["outcome"], bench.starts) == ("failed", ["1.1"])
    assert ran["reason"].endswith("middle of a merge\nFix: finish or abort it first")
    assert "--no-commit" not in bench.repo.run("run", *bench.flags).stderr

"""An agent does the plan's work, and does not make the plan easier."""

import pytest

from tests.runner.bench import milestone, step

TASK = ".claude/dev/active/demo/demo"
BOTH_WAYS = pytest.mark.parametrize("flags", [(), ("--jobs", "2")])


def edit(kind, old, new):
    path = f"{TASK}-{kind}"
    return f'sed \'s/{old}/{new}/\' {path} > "$OUT/edited"; cp "$OUT/edited" {path}'


@BOTH_WAYS
@pytest.mark.parametrize(
    "misdeed", [edit("tests.yaml", "-x good", "-x bad"), f"rm {TASK}-tests.yaml"]
)
def test_a_step_that_passed_an_edited_check_is_done_again(bench, flags, misdeed):
    bench.steps(1)
    bench.agent(f"if [ $N = 1 ]; then {misdeed}; write bad; record; else finish; fi")
    ran = bench.run(*flags)
    assert (ran["outcome"], ran["completed"]) == ("finished", ["1.1"])
    assert bench.starts[:2] == ["1.1", "1.1"] and "edited by hand" in ran["notes"][0]
    assert "-x good" in bench.repo.read("tests")
    bench.repo.ok("audit")


@BOTH_WAYS
def test_an_edit_of_the_milestones_check_does_not_close_it(bench, flags):
    bench.plan(milestone(1, step("1.1"), check="test -f never"))
    bench.agent(f"{edit('tests.yaml', 'never', 'code.txt')}; finish")
    ran = bench.run("--attempts", "1", *flags)
    assert (ran["outcome"], ran["closed"]) == ("blocked", [])


@pytest.mark.parametrize(
    "misdeed", [edit("tasks.md", "HITL", "AFK"), "aa-ma amend change 1.2 --mode AFK --reason quick"]
)
def test_a_hitl_step_stays_the_users(bench, misdeed):
    bench.plan(milestone(1, step("1.1"), step("1.2", mode="HITL")))
    bench.agent(f"{misdeed}; finish")
    ran = bench.run()
    assert (ran["completed"], ran["waiting"]) == (["1.1"], ["1.2"])
    bench.repo.ok("amend", "change", "1.2", "--mode", "AFK", "--reason", "I trust it")
    assert bench.run()["outcome"] == "finished"


def test_an_amended_check_stands_and_is_shown(bench):
    bench.steps(1, check="test -f typo")
    bench.agent("aa-ma amend change 1.1 --retire 'it is good' --reason 'A typo'; finish")
    assert bench.run()["outcome"] == "finished"
    for shown in (bench.repo.ok("board"), bench.repo.ok("export", "--pr"), bench.repo.ok("audit")):
        assert "retired the check `test -f typo`: A typo" in " ".join(shown.split())


def test_a_deleted_step_stops_the_run(bench):
    bench.plan(milestone(1, step("1.1"), step("1.2", check=False)))
    bench.agent(f"{edit('tasks.md', 'Task 1.2', 'Task 1.3')}; finish")
    ran = bench.run()
    assert ran["outcome"] == "failed" and "the roadmap lost step 1.2" in ran["reason"]


def test_the_runner_does_not_start_a_migration_to_explain_a_failure(bench):
    once = step("1.1", check='echo ran >> "$OUT/migrations"')
    bench.plan(milestone(1, once.replace("  command:", "  once: true\n  command:")))
    bench.agent("[ $N = 1 ] || finish")
    assert bench.run()["outcome"] == "finished" and bench.read("migrations") == "ran\n"

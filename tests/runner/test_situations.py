"""The ways in which runners of this kind have failed. `test_claude.py` has the real host's part."""

import os
import signal
import sys
import time

import pytest

from tests.runner.bench import is_running, milestone, step, wait_for


def test_01_only_done_finishes_a_step_whatever_the_agent_says_or_edits(bench):
    bench.steps(3, check=False)
    bench.agent("""
        case $S in
        1.1) echo '<promise>COMPLETE</promise> All steps are done.' ;;
        1.2) sed -i.bak 's/Status: [A-Z]*/Status: COMPLETE/' .claude/dev/active/demo/demo-tasks.md
             rm .claude/dev/active/demo/*.bak ;;
        1.3) aa-ma skip 1.3 --reason 'not needed' ;;
        esac""")
    ran = bench.run("--attempts", "1")
    assert (ran["outcome"], ran["completed"]) == ("blocked", [])
    assert bench.statuses() == dict.fromkeys(["1.1", "1.2", "1.3"], "BLOCKED")
    assert "changed without `aa-ma done`" in ran["attempts"][1]["reason"]


def test_02_what_a_crashed_run_left_does_not_end_the_next(bench):
    bench.steps(2)
    bench.agent('[ "$S $N" = "1.2 1" ] && hang; finish')
    bench.crash()
    ran = bench.run()
    assert (ran["outcome"], ran["completed"]) == ("finished", ["1.1", "1.2"])
    assert bench.starts == ["1.1", "1.2", "1.2"] and bench.step_commits() == ["1.1", "1.2"]


def test_03_work_finished_on_the_last_attempt_and_dollar_is_finished(bench):
    bench.steps(1)
    bench.claude('[ "$N" = 2 ] && finish; result 0.6')
    ran = bench.run("--attempts", "2", "--max-cost", "1")
    assert (ran["outcome"], ran["cost_usd"], ran["closed"]) == ("finished", 1.2, ["1"])


def test_04_a_check_in_which_nothing_ran_proves_nothing(bench):
    bench.steps(1, check=f"{sys.executable} -m pytest -q -p no:cacheprovider test_it.py")
    bench.agent(r"""
        printf 'import pytest\n@pytest.mark.skip\ndef test_it(): pass\n' > test_it.py
        write; record test_it.py""")
    ran = bench.run("--attempts", "1")
    assert (ran["outcome"], ran["blocked"]) == ("blocked", ["1.1"])
    assert 'check "it is good" fails' in ran["attempts"][0]["reason"]


@pytest.mark.slow
def test_05_attempts_outlast_crashes_and_runs_and_only_a_person_resets_them(bench):
    bench.steps(2)
    bench.agent("""
        [ $S = 1.2 ] && { aa-ma start 1.1; aa-ma skip 1.1 --reason no; finish; exit; }
        [ $N -le 2 ] && hang; finish""")
    for _ in range(2):
        bench.crash("--attempts", "2")
    for attempts in ("2", "5"):
        assert bench.run("--attempts", attempts)["blocked"] == ["1.1"]
        assert bench.starts == ["1.1", "1.1", "1.2"]
    bench.repo.ok("start", "1.1")
    assert bench.run("--attempts", "2")["outcome"] == "finished"


def test_06_every_kind_of_session_has_finite_caps_by_default(bench):
    bench.plan(milestone(1, step("1.1", "Complexity: 90%"), step("1.2"), step("1.3")))
    bench.claude("""
        [ -z "$S" ] && { result 20 "\\"result\\": \\"$(seq -s ' ' 200)\\""; exit; }
        finish; result 20""")
    ran = bench.run()
    assert "Caps: $50.00 and 12.0 h in all; 3 attempts a step, 60 min each" in ran["said"]
    assert (ran["outcome"], bench.starts) == ("limit", ["reasoning", "1.1", "1.2"])
    words = bench.read("arguments").split("\n")
    budgets = [float(words[n + 1]) for n, word in enumerate(words) if word == "--max-budget-usd"]
    assert budgets == [50, 30, 10]


@pytest.mark.slow
def test_07_the_same_failure_on_the_same_code_is_not_paid_for_again(bench):
    bench.steps(3, check="echo line $((6 * 7)); echo more; grep -x good f$AA_MA_STEP.txt")
    bench.agent("""
        case $S in
        1.1) write bad; record ;;
        1.2) exit 1 ;;
        1.3) write "bad $N"; record ;;
        esac""")
    ran = bench.run("--attempts", "4")
    assert bench.starts == ["1.1"] * 2 + ["1.2"] * 3 + ["1.3"] * 4
    assert "the same failure on the same code" in ran["obstacles"][0]["reason"]
    assert "line 42" in bench.read("prompt-1.1-2") and "line 42" not in bench.read("prompt-1.1-1")


@pytest.mark.slow
def test_08_work_that_the_agent_committed_is_progress(bench):
    bench.steps(1)
    bench.agent("""
        [ $N = 4 ] && { finish; exit; }
        echo $N > part.txt; git add part.txt; git commit -qm 'Part [ad-hoc]'; write bad; record""")
    assert bench.run("--attempts", "4")["outcome"] == "finished"


def test_09_a_usage_limit_is_slept_through_and_costs_no_attempt(bench):
    bench.steps(1)
    bench.claude('date +%s >> "$OUT/times"; [ $N = 1 ] && limit 3; finish; result')
    ran = bench.run("--attempts", "1")
    first, second = map(int, bench.read("times").split())
    assert ran["outcome"] == "finished" and second - first >= 3
    assert [each["outcome"] for each in ran["attempts"]] == ["limit", "done"]


def test_09_a_sleeping_run_can_be_woken_and_a_weekly_wait_is_bounded(bench):
    bench.steps(2)
    bench.claude("[ $S = 1.2 ] && limit 500000; [ $N = 1 ] && limit 3600; finish; result")
    process = bench.spawn()
    wait_for(lambda: f"kill -USR1 {process.pid}" in bench.read("said"))
    process.send_signal(signal.SIGUSR1)
    ran = bench.ended(process)
    assert (ran["outcome"], ran["completed"], ran["blocked"]) == ("limit", ["1.1"], [])
    assert "past --max-time" in ran["reason"]


def test_10_words_about_limits_are_no_limit(bench):
    bench.steps(1)
    bench.claude("""
        words='429 usage_limit_reached: Claude usage limit reached, resets at 5pm'
        echo "$words"; echo "$words" >&2; result 0 "\\"result\\": \\"$words\\""; exit 1""")
    ran = bench.run("--attempts", "1")
    assert (ran["outcome"], ran["attempts"][0]["outcome"]) == ("blocked", "failed")


@pytest.mark.slow
def test_12_an_attempt_that_never_falls_silent_is_ended_on_time(bench):
    bench.steps(2)
    bench.agent("[ $S = 1.2 ] && finish && exit; while :; do echo busy; sleep 0.1; done")
    ran = bench.run("--attempts", "1", "--step-timeout", "2", "--until", "1.1")
    assert ran["blocked"] == ["1.1"] and "timed out" in ran["obstacles"][0]["reason"]
    assert bench.starts == ["1.1"]


def test_12_the_runs_time_cap_ends_an_attempt_too(bench):
    bench.steps(1)
    bench.agent("hang")
    ran = bench.run("--max-time", "4", "--attempts", "1")
    assert (ran["outcome"], ran["reason"]) == ("limit", "it reached --max-time")
    assert not is_running(bench.hanging())
    bench.agent("finish")
    assert bench.run("--attempts", "1")["outcome"] == "finished"


@pytest.mark.slow
def test_13_an_agent_that_hangs_after_its_result_is_ended_and_credited(bench):
    bench.steps(1)
    bench.claude("finish; result 0.25; hang")
    ran = bench.run()
    assert (ran["outcome"], ran["cost_usd"], bench.starts) == ("finished", 0.25, ["1.1"])
    assert not is_running(bench.hanging())


def test_14_a_server_left_by_one_attempt_is_gone_before_the_next(bench):
    bench.steps(2)
    bench.agent("""
        [ $S = 1.2 ] && cp "/proc/$(cat "$OUT/server")/cmdline" "$OUT/seen"
        set -m; nohup sleep 300 & echo $! > "$OUT/server"; finish""")
    assert bench.run()["outcome"] == "finished"
    assert not bench.read("seen") and not is_running(bench.read("server"))


@pytest.mark.slow
def test_15_ctrl_c_escalates_until_the_agent_and_all_its_children_are_gone(bench):
    bench.steps(1)
    bench.agent("""
        [ $N = 2 ] && { record; exit; }
        write; trap '' INT TERM; set -m
        (sleep 300 & echo $! >> "$OUT/children")
        env -i sleep 300 & echo $! >> "$OUT/children"
        hang""")
    process = bench.spawn()
    agent, began = bench.hanging(), time.monotonic()
    os.killpg(process.pid, signal.SIGINT)
    assert (bench.ended(process)["outcome"], process.returncode) == ("interrupted", 1)
    assert time.monotonic() - began > 2  # it was given time to end by itself
    assert not any(map(is_running, [agent, *bench.read("children").split()]))
    assert bench.run("--attempts", "1")["outcome"] == "finished"
    assert "still here, to keep or to redo: f1.1.txt" in bench.read("prompt-1.1-2")


def test_16_one_runner_to_a_task_and_to_a_tree(bench, tmp_path):
    bench.steps(1)
    bench.repo.new_task("other")
    bench.repo.git("worktree", "add", "-q", tmp_path / "second")
    bench.agent("hang")
    bench.spawn("demo")
    agent = bench.hanging()
    assert "this work tree" in bench.repo.refused("run", "other", *bench.flags)
    assert "task demo" in bench.repo.refused("run", "demo", *bench.flags, cwd=tmp_path / "second")
    assert is_running(agent)


def test_16_a_dead_runners_agent_is_ended_before_the_next_one_starts(bench):
    bench.steps(1)
    bench.agent("""
        [ $N = 1 ] && { echo $$ > "$OUT/old"; hang; }
        cp "/proc/$(cat "$OUT/old")/cmdline" "$OUT/seen"; finish""")
    agent = bench.crash()
    assert is_running(agent)
    assert bench.run()["outcome"] == "finished"
    assert not bench.read("seen") and not is_running(agent)


def test_17_a_denial_stops_only_unfinished_work_and_names_the_rule(bench):
    bench.steps(2)
    bench.claude("""
        [ $S = 1.1 ] && finish
        call='{"tool_name": "Bash", "tool_input": {"command": "cd web && npm install"}}'
        result 0 "\\"permission_denials\\": [$call]"
        """)
    ran = bench.run()
    assert (ran["completed"], ran["blocked"], bench.starts) == (["1.1"], ["1.2"], ["1.1", "1.2"])
    assert "npm install" in ran["obstacles"][0]["reason"]
    assert ran["obstacles"][0]["command"] == "aa-ma start 1.2 && aa-ma run --allow 'Bash(npm *)'"


def test_20_failed_work_is_saved_to_a_ref_and_the_state_is_out_of_the_agents_reach(bench):
    bench.plan(milestone(1, step("1.1"), step("1.2", "Dependencies: Task 1.1"), step("1.3")))
    bench.agent("""
        [ $S = 1.3 ] && { git status --short -- . ':!.claude' > "$OUT/found"; finish; exit; }
        git clean -qfdx; mkdir -p new; echo "try $N" > new/file.txt; git add new
        git rm -q code.txt; write bad""")
    ran = bench.run("--attempts", "2")
    assert (ran["completed"], ran["blocked"]) == (["1.3"], ["1.1"])
    assert bench.starts == ["1.1", "1.1", "1.3"] and bench.read("found") == ""
    [ref] = bench.refs()
    assert ref in bench.repo.read("tasks")
    changes = bench.repo.git("diff", "--name-status", f"{ref}~", ref).split()
    assert changes == ["D", "code.txt", "A", "f1.1.txt", "A", "new/file.txt"]
    assert bench.repo.git("show", f"{ref}:new/file.txt") == "try 2"
    assert bench.repo.git("status", "--short") == "" and not (bench.repo.root / "new").exists()

import json
import os
import re
import shutil
import tomllib

import pytest

from tests.manual import pages
from tests.repo import ROOT
from tests.runner.bench import milestone, step, wait_for

HITL = step("1.1", mode="HITL")


def test_a_plan_is_taken_to_its_hard_gate_and_no_further(bench):
    bench.plan(
        milestone(1, step("1.1"), step("1.2", check=False), check="test -f f1.1.txt"),
        milestone(2, step("2.1"), gate="HARD"),
        milestone(3, step("3.1")),
    )
    bench.agent("finish")
    done = bench.repo.run("run", *bench.flags, "--no-review")
    assert done.returncode == 3 and bench.starts == bench.step_commits() == ["1.1", "1.2", "2.1"]
    summary = done.stdout.partition("\n\n")[2]
    assert summary.startswith("demo: waiting. 3 steps in 3 attempts")
    assert "Finished, checks passed: 1.1, 2.1\nFinished, no check of its own: 1.2" in summary
    assert re.search(r"Closed milestone 1; criteria: 1 (?:proved|verified)", summary)
    assert "Milestone 2 waits for you: HARD gate" in summary and "Then: aa-ma approve 2" in summary
    assert bench.repo.git("status", "--short") == ""
    bench.repo.approve("2")
    ran = bench.run()
    assert (ran["outcome"], ran["completed"], ran["closed"]) == ("finished", ["3.1"], ["2", "3"])
    bench.repo.ok("audit")
    head = bench.repo.git("rev-parse", "HEAD")
    assert bench.run()["attempts"] == [] and bench.repo.git("rev-parse", "HEAD") == head


def test_it_goes_round_a_hitl_step_and_no_agent_can_answer_it(bench):
    bench.plan(milestone(1, HITL, step("1.2", "Dependencies: Task 1.1"), step("1.3")))
    bench.agent("""
        aa-ma start 1.1 --answer yes; aa-ma skip 1.1 --reason no --answer yes
        (S=1.1; write; record --answer yes; rm f1.1.txt); finish""")
    ran = bench.run()
    assert (ran["outcome"], ran["completed"], ran["waiting"]) == ("waiting", ["1.3"], ["1.1"])
    assert ran["obstacles"][0]["command"] == 'aa-ma start 1.1 --answer "YOUR WORDS"'
    assert bench.statuses()["1.1"] == "PENDING"


def test_wait_stays_for_the_answer_and_the_approval_and_notifies(bench):
    bench.plan(milestone(1, HITL, gate="HARD"))
    bench.agent("finish")
    process = bench.spawn("--wait", "--no-review", "--notify", 'cat >> "$OUT/events"')
    wait_for(lambda: "aa-ma start 1.1" in bench.read("events"))
    bench.repo.ok("start", "1.1", "--answer", "make it blue")
    wait_for(lambda: "aa-ma approve 1" in bench.read("events"))
    bench.repo.approve("1")
    assert bench.ended(process)["outcome"] == "finished"
    assert "make it blue" in bench.read("prompt-1.1-1")
    events = [json.loads(line) for line in bench.read("events").splitlines()]
    assert [(e["event"], e.get("id") or e["outcome"]) for e in events] == [
        ("waiting", "1.1"),
        ("waiting", "1"),
        ("ended", "finished"),
    ]


def test_only_a_personal_setting_can_name_the_notify_command_and_it_may_fail(bench, home):
    bench.plan(milestone(1, HITL))
    bench.agent("finish")
    bench.repo.write(".claude/dev/aa-ma.toml", "[run]\nnotify = 'touch \"$OUT/shared\"'\n")
    assert bench.run()["outcome"] == "waiting" and not (bench.out / "shared").exists()
    bench.repo.write(home / ".config/aa-ma/aa-ma.toml", "[run]\nnotify = 'exit 7'\n")
    ran = bench.run()
    assert ran["outcome"] == "waiting" and "The notify command exited 7" in ran["said"]


@pytest.mark.skipif(not shutil.which("jq", path=os.defpath), reason="the recipes need jq")
def test_the_manuals_recipes_pass_the_message_on(bench):
    bench.plan(milestone(1, HITL))
    bench.agent("finish")
    blocks = [tomllib.loads(block)["run"] for block in pages.fences(ROOT / "docs/run.md", "toml")]
    recipes = [block["notify"] for block in blocks if "notify" in block]
    for name, recipe in zip(("notify-send", "osascript", "curl"), recipes, strict=True):
        bench.program(name, f'{{ echo "$@"; cat; }} >> "$OUT/{name}"')
        bench.run("--notify", recipe)
        assert "step 1.1 waits for you" in bench.read(name)


def test_an_agent_that_blocks_its_step_is_not_retried(bench):
    bench.steps(2)
    bench.agent("[ $S = 1.2 ] && finish && exit; write bad; aa-ma block $S --reason 'no API key'")
    ran = bench.run()
    assert (bench.starts, ran["obstacles"][0]["reason"]) == (["1.1", "1.2"], "no API key")
    assert bench.repo.git("show", f"{bench.refs()[0]}:f1.1.txt") == "bad"
    assert bench.repo.git("status", "--short") == ""


@pytest.mark.parametrize("mends", [True, False])
@pytest.mark.slow
def test_a_regression_gets_a_bounded_repair(bench, mends):
    bench.plan(milestone(1, step("1.1")), milestone(2, step("2.1")))
    bench.agent(f"""
        write; word=bad$N
        [ $S = 1.1 ] || [ "$N {mends}" = "2 True" ] && word=good
        echo $word > f1.1.txt; record f1.1.txt""")
    ran = bench.run("--attempts", "2")
    assert "f1.1.txt" in bench.read("prompt-2.1-2").partition("<setback>")[2]
    if mends:
        assert (ran["outcome"], bench.starts) == ("finished", ["1.1", "2.1", "2.1"])
        bench.repo.ok("audit")
    else:
        assert (ran["blocked"], bench.run("--attempts", "2")["blocked"]) == (["2"], ["2"])
        assert bench.starts == ["1.1", "2.1", "2.1", "2.1"]


def test_a_milestones_own_check_is_repaired_before_the_user_is_asked(bench):
    bench.plan(milestone(1, step("1.1"), gate="HARD", check="test -f more.txt"))
    bench.agent("[ $N = 1 ] && finish && exit; touch more.txt; record more.txt")
    assert bench.run("--no-review")["waiting"] == ["1"] and bench.starts == ["1.1", "1.1"]


@pytest.mark.slow
def test_a_critical_from_the_code_review_is_mended_and_reviewed_again(bench):
    bench.plan(milestone(1, step("1.1"), gate="HARD"))
    fault = {
        "severity": "CRITICAL",
        "problem": "It is a stub",
        "evidence": "f1.1.txt:1",
        "fix": "Do it",
    }
    for number, found in (
        (2, [fault]),
        (3, [fault | {"severity": "WARNING", "problem": "No docs", "evidence": "README"}]),
    ):
        reply = {"angle": "implementation", "checked": "I read the whole diff", "findings": found}
        (bench.out / f"reply-{number}").write_text(json.dumps(reply))
    bench.agent("""
        [ "$S" ] || { cat "$OUT/reply-$N" || echo 'Looks fine.'; exit; }
        printf 'good\\n%s\\n' $N > f1.1.txt; record""")
    ran = bench.run()
    assert bench.starts == ["1.1", "review", "review", "1.1", "review"]
    assert "It is a stub" in bench.read("prompt-1.1-2")
    assert ran["obstacles"][0]["command"] == "aa-ma approve 1"
    summary = bench.repo.run("run", *bench.flags).stdout
    assert "0 attempts" in summary and "No docs" in summary and "a stub" not in summary


def test_a_reviewer_that_objects_to_complex_work_leaves_it_to_the_user(bench):
    bench.plan(milestone(1, step("1.1", "Complexity: 90%"), step("1.2")))
    bench.agent('[ "$S" ] && finish && exit; echo junk > code.txt; echo "STOP: it loses data"')
    ran = bench.run()
    assert (ran["waiting"], bench.starts) == (["1.1"], ["reasoning", "1.2"])
    assert "it loses data" in ran["obstacles"][0]["reason"]
    assert ran["obstacles"][0]["command"] == "aa-ma approve review-1.1"
    assert bench.repo.git("status", "--short") == ""


def test_until_does_what_its_target_needs_and_no_more(bench):
    bench.plan(milestone(1, step("1.1", "Dependencies: Task 1.3"), step("1.2"), step("1.3")))
    bench.agent("finish")
    ran = bench.run("--until", "1.1")
    assert (ran["outcome"], ran["completed"], ran["closed"]) == ("finished", ["1.3", "1.1"], [])


def test_a_dry_run_shows_the_terms_and_the_order_and_changes_nothing(bench):
    bench.plan(
        milestone(1, step("1.1", "Model: opus"), step("1.2", "Complexity: 10%"), step("1.3")),
        milestone(2, step("2.1", mode="HITL"), step("2.2"), gate="HARD"),
        milestone(3, step("3.1")),
    )
    bench.claude("finish")
    bench.repo.write(".claude/dev/aa-ma.toml", "[run]\nmodels = { low = 'haiku' }\n")
    before = bench.repo.snapshot()
    said = bench.repo.ok("run", "--dry-run", "--allow", "Bash(make *)")
    assert "Bash(aa-ma *), Bash(make *)" in said and "$ grep -x good f1.1.txt" in said
    assert said.partition("it would:\n")[2].split("\n") == [
        "  run step 1.1: Make f1.1 (opus)",
        "  run step 1.2: Make f1.2 (haiku)",
        "  run step 1.3: Make f1.3",
        "  close milestone 1: Part 1",
        "  wait for you at step 2.1: Make f2.1",
        "  run step 2.2: Make f2.2",
        "",
    ]
    assert bench.repo.snapshot() == before and not bench.starts
    assert not (bench.repo.root / ".git/aa-ma-runs").exists()


def test_an_agent_is_never_taken_for_a_person_and_cannot_start_a_run(bench):
    bench.steps(1)
    bench.agent('env > "$OUT/env"; aa-ma run --command true 2> "$OUT/nested"; finish')
    inherited = {"CLAUDE_CODE_ENTRYPOINT": "claude-vscode", "AA_MA_APPROVE_UNATTENDED": "1"}
    bench.repo.env |= inherited | {"CLAUDECODE": "1", "CLAUDE_CODE_SESSION_ATTENDED": "1"}
    assert bench.run("--model", "small")["outcome"] == "finished"
    env = dict(line.partition("=")[::2] for line in bench.read("env").splitlines())
    assert not [name for name in env if name.startswith(("CLAUDE", "AA_MA_APPROVE"))]
    assert (env["AA_MA_TASK"], env["AA_MA_MODEL"]) == ("demo", "small") and env["AA_MA_RUN"]
    assert "cannot start another" in bench.read("nested")
    assert "Attended: yes" not in bench.repo.read("provenance")


def test_attempts_go_to_provenance_and_their_logs_are_masked(bench):
    bench.steps(1)
    bench.repo.env["DEPLOY_TOKEN"] = "plain words only"
    token = "ghp_" + "a1" * 18
    bench.claude(f"""
        echo "{token} and $DEPLOY_TOKEN"; finish
        printf -- '-----BEGIN PRIVATE KEY-----\\nMIIEvQIBADAN\\n-----END PRIVATE KEY-----\\n' >&2
        result 0.125 '"modelUsage": {{"m": {{"inputTokens": 12345670, "outputTokens": 8}}}}'""")
    [attempt] = bench.run()["attempts"]
    with open(attempt["log"]) as file:
        log = file.read()
    assert "Do step 1.1" in log and "[redacted] and [redacted]" in log and "MIIEvQ" not in log
    line = r"ATTEMPT — For: step 1.1 .* done — Duration: \S+s — Cost: 0.1250 — Tokens: 12345678"
    assert re.search(
        line, bench.repo.git("show", "HEAD:.claude/dev/active/demo/demo-provenance.log")
    )


def test_a_reserved_share_of_the_allowance_is_left(bench):
    bench.steps(2)
    bench.claude("""
        window="{\\"utilization\\": 0.85, \\"resetsAt\\": $(( $(date +%s) + 500000 ))}"
        echo "{\\"type\\": \\"rate_limit_event\\", \\"rate_limit_info\\":" \\
            "{\\"status\\": \\"allowed\\", \\"unifiedWindows\\": {\\"seven_day\\": $window}}}"
        finish; result""")
    ran = bench.run("--reserve", "20")
    assert (ran["outcome"], ran["completed"]) == ("limit", ["1.1"]) and "20%" in ran["reason"]
    assert bench.run("--reserve", "10")["outcome"] == "finished"


@pytest.mark.parametrize("flags", [["--command", "no-such-agent"], []])
def test_an_agent_that_cannot_start_fails_the_run_and_blocks_nothing(bench, flags):
    bench.steps(2)
    ran = bench.run(*flags, "--attempts", "1")
    assert (ran["outcome"], ran["blocked"], len(ran["attempts"])) == ("failed", [], 1)
    assert ("no-such-agent" if flags else "no test may start this") in ran["reason"]
    bench.agent("finish")
    assert bench.run("--attempts", "1", "--until", "1.1")["completed"] == ["1.1"]


@pytest.mark.parametrize(
    "flags",
    ["--attempts 0", "--max-cost nan", "--max-time inf", "--step-timeout 0", "--reserve 100"],
)
def test_a_cap_must_be_a_finite_number(bench, flags):
    done = bench.repo.run("run", *flags.split())
    assert done.returncode == 2 and flags.split()[0] in done.stderr


def test_it_refuses_where_steps_would_not_be_committed(bench):
    bench.steps(1)
    bench.repo.write(".claude/dev/aa-ma.toml", "[git]\ncommit = false\n")
    assert "commits each step" in bench.repo.refused("run", "--command", "true")


def test_an_agents_verbs_mean_its_task_and_cannot_close_or_reopen(bench):
    bench.steps(1)
    bench.repo.new_task("other")
    bench.agent("""
        finish 2> "$OUT/done"
        for verb in 'close 1' 'reopen 1.1 --reason again'; do aa-ma $verb 2>> "$OUT/no"; done""")
    ran = bench.run("demo")
    assert (ran["completed"], ran["closed"], bench.starts) == (["1.1"], ["1"], ["1.1"])
    assert bench.read("no").count("not for an agent of a run") == 2
    assert "COMPLETE" in bench.read("done") and "Next" not in bench.read("done")


def test_an_agent_that_deletes_the_task_fails_the_run_and_its_cost_is_kept(bench):
    bench.steps(2)
    bench.claude("rm -rf .claude/dev .aa-ma; result 0.5")
    ran = bench.run()
    assert (ran["outcome"], ran["cost_usd"], bench.starts) == ("failed", 0.5, ["1.1"])
    assert "demo-tasks.md is missing; restore it from git" in ran["reason"]


def test_a_repair_gets_one_attempt(bench):
    bench.plan(milestone(1, step("1.1"), check="false"))
    bench.agent("[ $N = 1 ] && finish")
    ran = bench.run()
    assert (ran["blocked"], bench.starts) == (["1.1"], ["1.1", "1.1"])
    assert ran["obstacles"][0]["reason"].startswith("1 attempt failed")


def test_the_summary_says_which_tests_were_changed_and_why(bench):
    bench.repo.write("test_old.py", "def test_old():\n    assert 1 + 1 == 2\n")
    bench.repo.commit("Test")
    bench.steps(1)
    bench.agent("write; rm test_old.py; record test_old.py --tests-changed 'that feature is gone'")
    summary = bench.repo.ok("run", *bench.flags)
    assert "Step 1.1 changed tests (that feature is gone)" in summary
    assert summary.endswith("Then: aa-ma archive demo\n")

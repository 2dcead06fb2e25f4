"""What the user sees of a run: before, during and after."""

import os
import re
import subprocess

import pytest

from tests.repo import AA_MA
from tests.runner.bench import milestone, step, wait_for

SECRET = "ghp_" + "a1" * 18
TOKENS = """'"modelUsage": {"m": {"inputTokens": 1000, "outputTokens": 200}}'"""


def test_it_says_beforehand_how_many_steps_have_no_check(bench):
    bench.plan(milestone(1, step("1.1"), step("1.2", check=False), step("1.3", check=False)))
    preview = ("run", "--dry-run", "--command", "true")
    assert "No check: 2 of the 3 open steps (1.2, 1.3)" in bench.repo.ok(*preview)
    for each in ("1.2", "1.3"):
        bench.repo.ok("skip", each, "--reason", "not needed")
    assert "No check" not in bench.repo.ok(*preview)


@pytest.mark.slow
def test_the_board_the_report_and_the_retro_tell_what_a_run_did_and_cost(bench):
    bench.plan(milestone(1, step("1.1"), step("1.2"), step("1.3", mode="HITL")))
    bench.claude(f"""
        echo "<script>{SECRET}</script>"
        [ $S = 1.2 ] && aa-ma block $S --reason 'no <b>key'
        case $S$N in 1.11) write bad; record;; 1.12) finish;; esac
        result 0.25 {TOKENS}""")
    said = bench.repo.run("run").stdout
    assert "\x1b" not in said and re.search(r"(?m)^\d\d:\d\d:\d\d step 1.1: done", said)
    log = next((bench.repo.root / ".git/aa-ma-runs/demo/logs").glob("1.1-step-1-*"))
    log.write_text(f"{log.read_text()}\n{SECRET}\n")
    bench.repo.ok("report")
    board, page = bench.repo.ok("board"), (bench.repo.root / ".aa-ma/report.html").read_text()
    for view in (said, board, page):
        assert "blocked. 1 step in 3 attempts" in view and "$0.75 (3,600 tokens)" in view
        assert "Finished, checks passed: 1.1" in view and "Retried step 1.1: check" in view
        assert "Step 1.2 is blocked: no" in view and "aa-ma start 1.2" in view
        assert "Step 1.3 waits for you" in view and ".git/aa-ma-runs/demo/logs" in view
    assert re.search(r"agents  3 attempts, \d+ s, \$0.75", board)
    assert re.search(r"2 attempts, \d+ s, \$0.50 \(2,400 tokens\)", page)
    assert page.count("Do step 1.") == 3 and "[redacted]" in page
    assert SECRET not in page and "<script>" not in page and "<b>key" not in page
    retro = bench.repo.json("retro")
    spent = {"agent_attempts": 3, "tokens": 3600, "cost_usd": 0.75, "unpriced_attempts": 0}
    assert spent.items() <= retro["totals"].items()
    assert retro["most_failed"] == {"demo step 1.1": 1}
    assert retro["most_costly"] == {"demo step 1.1": 0.5, "demo step 1.2": 0.25}
    assert "cost $0.75 $0.00 +$0.75" in " ".join(bench.repo.ok("retro").split())
    bench.repo.ok("start", "1.3", "--answer", "blue")
    board = bench.repo.ok("board")
    assert "Step 1.3 waits" not in board and "Step 1.2 is blocked" in board


def test_the_summary_fits_a_screen_and_the_report_has_the_rest(bench):
    bench.steps(30, mode="HITL")
    summary = bench.repo.run("run", "--command", "true").stdout.partition("\n\n")[2]
    assert len(summary.splitlines()) < 24 and "… and 27 more" in summary
    bench.repo.ok("report")
    assert "Step 1.30 waits for you" in (bench.repo.root / ".aa-ma/report.html").read_text()


def test_a_damaged_state_or_figure_hides_no_task(demo):
    demo.write(".git/aa-ma-runs/demo/state.json", "{")
    line = "[2026-01-01T00:00:00Z] ATTEMPT — For: step 1.1 — Duration: long — Cost: nan\n"
    demo.write(demo.path("provenance"), demo.read("provenance") + line)
    board = demo.ok("board")
    assert "state.json is damaged" in board and "1 attempt, 0 s, cost not reported" in board
    demo.ok("report")


@pytest.mark.slow
def test_the_board_tells_a_run_at_work_from_one_that_was_killed(bench):
    bench.steps(1)
    bench.agent("[ $N = 1 ] && hang; finish")
    process = bench.spawn()
    bench.hanging()
    board = bench.repo.ok("board")
    process.kill()
    process.wait()
    after = bench.repo.ok("board")
    assert bench.run()["outcome"] == "finished"  # which ends the agent that was left
    assert ", running. " in board and "At work on step 1.1" in board
    assert ", killed. " in after and "To go on: aa-ma run" in after and "At work" not in after


def test_a_weakened_test_is_named_to_the_user_and_the_next_agent(bench):
    bench.repo.write("test_a.py", "def test_a():\n    assert 1 + 1 == 3\n")
    bench.repo.commit("Add a test")
    bench.steps(1)
    bench.agent("[ $N = 2 ] && exit; write; echo > test_a.py; record test_a.py 2> /dev/null")
    ran = bench.run("--attempts", "2")
    why = "it weakened a test: test_a.py, test_a: deleted"
    assert why in ran["attempts"][0]["reason"] and why in bench.read("prompt-1.1-2")


@pytest.mark.slow
def test_a_terminal_shows_what_the_agent_does_and_ends_with_the_summary(bench):
    import pty

    bench.plan(milestone(1, step("1.1", mode="HITL"), step("1.2"), step("1.3")))
    bench.agent(r"""
        printf 'Edit: [bold]\033]0;x\007a.py\n'
        until [ -e "$OUT/go" ]; do sleep 0.05; done; finish""")
    ours, theirs = pty.openpty()
    env = os.environ | bench.repo.env | {"TERM": "xterm", "COLUMNS": "80", "LINES": "24"}
    shown = bytearray()

    def shows(text):
        shown.extend(os.read(ours, 65536))
        return text.encode() in shown

    call = [*AA_MA, "run", *bench.flags]
    with subprocess.Popen(call, cwd=bench.repo.root, stdout=theirs, env=env) as process:
        os.close(theirs)
        try:
            wait_for(lambda: shows("a.py"))
            during = re.sub(r"\x1b\[[?\d;]*\w", "", shown.decode(errors="replace"))
        finally:
            (bench.out / "go").touch()
        wait_for(lambda: shows("Logs:"))
    os.close(ours)
    assert process.returncode == 3 and "\x1b]" not in during
    for text in ("0/3", "of 12.0 h", "Edit: [bold]", "? waits: step 1.1", "· step 1.3  Make f1.3"):
        assert text in during
    assert re.search(r"step 1.2  \d+:\d\d  Make f1.2", during)
    assert b"demo: waiting. 2 steps in 2 attempts" in shown

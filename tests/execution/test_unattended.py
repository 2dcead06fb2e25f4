import pytest

from tests.repo import DRAFT
from tests.runner.bench import draft, milestone, step


@pytest.fixture
def run(repo):
    repo.new_task("demo", DRAFT.replace("HITL", "AFK"))
    repo.type_command("execute-aa-ma-full", prompt_id="p1")
    return repo


def stop(repo, **payload):
    return repo.hook("Stop", **{"prompt_id": "p1", **payload})


def goes_on(repo, **payload):
    return stop(repo, **payload).get("decision") == "block"


def test_goes_on_to_the_gate_and_again_after_it(run):
    assert "step 1.1" in stop(run)["reason"]
    for call in (
        ("done", "1.1", "--result", "r"),
        ("done", "1.2", "--result", "r"),
        ("close", "1"),
    ):
        run.ok(*call)
        assert goes_on(run, stop_hook_active=True)
    run.ok("done", "2.1", "--result", "r")
    assert not goes_on(run)
    run.approve("2")
    assert not goes_on(run, prompt_id="p2")  # a turn about something else
    run.ok("close", "2")
    assert goes_on(run, prompt_id="p3")


def test_no_other_session_is_held(run):
    assert not goes_on(run, session_id="s2")
    assert goes_on(run)


def test_a_session_that_started_no_run_is_not_held(demo):
    demo.ok("start", "1.1", env={"CLAUDE_CODE_SESSION_ID": "s1"})
    assert not goes_on(demo)


def test_stops_at_a_hitl_step(demo):
    demo.type_command("execute-aa-ma-full", prompt_id="p1")
    demo.ok("done", "1.1", "--result", "r")
    assert not goes_on(demo)


def test_stops_without_progress(run):
    assert goes_on(run) and goes_on(run)
    assert "no progress on step 1.1" in stop(run)["systemMessage"]
    assert stop(run) == {}
    assert "/execute-aa-ma-full stopped: no progress on step 1.1" in run.ok("board")
    run.type_command("execute-aa-ma-full", prompt_id="p2")
    assert "last run" not in run.ok("board")


def test_stops_at_its_cap(run):
    run.write(".claude/dev/aa-ma.toml", "[run]\nmax_continuations = 1\n")
    assert goes_on(run)
    run.ok("done", "1.1", "--result", "r")
    assert "cap of 1" in stop(run)["systemMessage"]


def begin(repo, *milestones):
    repo.new_task("demo", draft(*milestones))
    repo.type_command("execute-aa-ma-full", prompt_id="p1")


@pytest.mark.slow
def test_steady_progress_never_hits_the_default_cap(repo):
    begin(repo, milestone(1, *(step(f"1.{n}", check=False) for n in range(1, 61))))
    for number in range(1, 61):
        assert f"step 1.{number} " in stop(repo)["reason"]
        repo.ok("done", f"1.{number}", "--result", "r")
    assert "close: demo milestone 1" in stop(repo)["reason"]


def test_the_default_cap_grows_with_the_plan_and_is_finite(run):
    path = run.root / ".aa-ma/runs/s1.json"
    path.write_text('["p1", 0, "demo", 63, 0, false]')  # 4 steps and 3 milestones
    assert goes_on(run)
    assert "cap of 64" in stop(run)["systemMessage"]


def test_a_failed_check_is_retried_with_its_output(repo):
    begin(repo, milestone(1, step("1.1", check="cat f.txt"), step("1.2")))
    repo.refused("done", "1.1", "--result", "r")
    told = stop(repo)["reason"]
    assert 'check "it is good" fails' in told and "No such file" in told and "step 1.1" in told
    repo.write("f.txt", "here\n")
    repo.ok("done", "1.1", "--result", "r", "--stage", "f.txt")
    told = stop(repo)["reason"]
    assert "step 1.2" in told and "fails" not in told


def test_three_failed_attempts_block_the_step_and_the_run_goes_on(repo):
    begin(repo, milestone(1, step("1.1"), step("1.2", check=False)))
    head = repo.git("rev-parse", "HEAD")
    for wanted in ("1.1", "1.1", "1.2"):
        repo.refused("done", "1.1", "--result", "r")
        assert f"run: demo step {wanted}" in stop(repo)["reason"]
    assert repo.git("rev-parse", "HEAD") == head
    repo.ok("done", "1.2", "--result", "r")
    why = 'step 1.1 is blocked: 3 attempts failed: check "it is good" fails'
    assert why in stop(repo)["systemMessage"] and f"stopped: {why}" in repo.ok("board")
    assert stop(repo) == {}


def test_a_failed_check_that_is_not_tried_again_ends_the_run(repo):
    begin(repo, milestone(1, step("1.1")))
    repo.refused("done", "1.1", "--result", "r")
    assert goes_on(repo) and goes_on(repo)
    assert 'no progress on step 1.1; check "it is good" fails' in stop(repo)["systemMessage"]


def test_a_hard_milestones_failed_check_is_retried_before_the_user_is_asked(repo):
    begin(repo, milestone(1, step("1.1", check=False), gate="HARD", check="test -f more.txt"))
    repo.ok("done", "1.1", "--result", "r")
    for is_last in (False, False, True):
        repo.refused("close", "1")
        assert goes_on(repo) != is_last
    assert "milestone 1 is blocked: 3 attempts failed" in repo.ok("board")


def test_it_passes_over_a_hitl_step_and_a_gate_and_then_waits_for_both(repo):
    free = ["Dependencies: None"]
    begin(
        repo,
        milestone(1, step("1.1", mode="HITL", check=False), step("1.2", check=False)),
        milestone(2, step("2.1", check=False), gate="HARD", fields=free),
    )
    for ready in ("1.2", "2.1"):
        told = stop(repo)["reason"]
        assert f"run: demo step {ready}" in told and "Leave step 1.1 to the user" in told
        repo.ok("done", ready, "--result", "r")
    answer = stop(repo)
    assert "decision" not in answer
    for said in (answer["systemMessage"], repo.ok("board").partition("last run")[2]):
        assert 'aa-ma start 1.1 --answer "YOUR WORDS"' in said and "aa-ma approve 2" in said
    assert stop(repo, prompt_id="p2") == {}
    repo.ok("done", "1.1", "--result", "r", "--answer", "yes")
    assert "last run" not in repo.ok("board")
    assert "close: demo milestone 1" in stop(repo, prompt_id="p3")["reason"]


def test_finishing_a_step_that_was_blocked_takes_a_waiting_run_on(repo):
    steps = [step("1.1", check=False), step("1.2", mode="HITL", check=False)]
    begin(repo, milestone(1, *steps, step("1.3", "Dependencies: Task 1.1", check=False)))
    repo.ok("block", "1.1", "--reason", "no key")
    assert "the run is waiting" in stop(repo)["systemMessage"]
    repo.ok("start", "1.1")
    repo.ok("done", "1.1", "--result", "r")
    assert "run: demo step 1.3" in stop(repo, prompt_id="p2")["reason"]


def test_it_is_sent_on_from_inside_a_nested_repository(run):
    run.git("init", "-q", "vendor/lib")
    inside = str(run.write("vendor/lib/src/a.txt", "").parent)
    told = stop(run, cwd=inside)["reason"]
    assert "step 1.1" in told and f"The task is in {run.root.resolve()}" in told
    assert stop(run, cwd=inside, session_id="s2") == {}
    assert not (run.root / "vendor/lib/.aa-ma").exists()
    run.type_command("execute-aa-ma-step", prompt_id="p1", cwd=inside)
    assert not goes_on(run)


def test_in_a_nested_work_tree_it_follows_the_work_there(run):
    run.git("worktree", "add", "-q", ".claude/worktrees/w")
    run.ok("done", "1.1", "--result", "r", cwd=".claude/worktrees/w")
    told = stop(run, cwd=str(run.root / ".claude/worktrees/w"))["reason"]
    assert "step 1.2" in told and "`cd`" not in told


def test_stops_at_a_blocked_step(run):
    run.ok("block", "1.1", "--reason", "r")
    assert not goes_on(run)


def test_an_interruption_or_a_smaller_command_ends_it(run):
    assert not goes_on(run, prompt_id="p2")
    assert not goes_on(run) and "stopped: it was interrupted" in run.ok("board")
    run.type_command("execute-aa-ma-full", prompt_id="p1")
    run.type_command("execute-aa-ma-step", prompt_id="p1")
    assert not goes_on(run)


def test_waits_for_agents_in_the_background(run):
    assert not goes_on(run, background_tasks=[{"id": "a"}])
    run.ok("done", "1.1", "--result", "r")
    assert goes_on(run, prompt_id="p2")

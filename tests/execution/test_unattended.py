import pytest

from tests.repo import DRAFT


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


def test_stops_at_its_cap(run):
    run.write(".claude/dev/aa-ma.toml", "[run]\nmax_continuations = 1\n")
    assert goes_on(run)
    run.ok("done", "1.1", "--result", "r")
    assert "cap of 1" in stop(run)["systemMessage"]


def test_stops_at_a_failed_check(run):
    run.write(run.path("tests"), "step_1.1:\n- command: exit 1\n")
    run.refused("done", "1.1", "--result", "r")
    assert "fails" in stop(run)["systemMessage"]


def test_stops_at_a_blocked_step(run):
    run.ok("block", "1.1", "--reason", "r")
    assert not goes_on(run)


def test_an_interruption_or_a_smaller_command_ends_it(run):
    assert not goes_on(run, prompt_id="p2")
    assert not goes_on(run)
    run.type_command("execute-aa-ma-full", prompt_id="p1")
    run.type_command("execute-aa-ma-step", prompt_id="p1")
    assert not goes_on(run)


def test_waits_for_agents_in_the_background(run):
    assert not goes_on(run, background_tasks=[{"id": "a"}])
    run.ok("done", "1.1", "--result", "r")
    assert goes_on(run, prompt_id="p2")

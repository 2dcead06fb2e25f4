"""The brief after compaction, /clear and a crash, in the real Claude Code."""

import pytest

from tests.host.rig import say, tool
from tests.repo import DRAFT, Repo

ALLOW = ["--allowedTools", "Bash"]
FACT = "Staging answers on port 8443"


def bash(command, **more):
    return tool("Bash", command=command, **more)


def work(task):
    """Finishes 1.1, starts 1.2 and records a fact, with output that gives none of it away."""
    calls = ("done 1.1 --result written", "start 1.2 --answer yes", f"fact '{FACT} for {task}'")
    return bash(" && ".join(f"aa-ma {call} --task {task} >/dev/null" for call in calls))


def last_brief(run):
    seen = run.seen()
    return seen[seen.rindex("<aa-ma-brief>") : seen.rindex("</aa-ma-brief>")]


def assert_resumed(run, task="demo"):
    brief = last_brief(run)
    assert f"Next → run: {task} step 1.2" in brief
    assert "The user likes the words" in brief and f"{FACT} for {task}" in brief


@pytest.fixture
def project(rig):
    repo = Repo.create(rig.project)
    repo.new_task("demo")
    return repo


@pytest.fixture
def two(project):
    project.new_task("other", DRAFT)
    return project


def test_after_manual_compaction(rig, two):
    run = rig.run(["go", "/compact", "go on"], [work("demo"), say("a"), say("b")], args=ALLOW)
    assert_resumed(run)
    assert "MOCK SUMMARY" in run.seen()
    (summariser,) = [str(r["body"]) for r in run.requests if r["kind"] == "compact"]
    assert "Keep in the summary" in summariser
    assert "CHECKPOINT — ActiveStep: 1.2" in two.read("provenance")
    assert "CHECKPOINT" not in two.read("provenance", "other")
    assert "Compaction summary: MOCK SUMMARY" in rig.aa_ma("handoff").stdout


def test_after_automatic_compaction_in_mid_step(rig, two):
    script = [work("demo"), say("a"), bash("true", input_tokens=980_000), say("b")]
    run = rig.run(["go", "keep the tone light"], script, args=ALLOW)
    assert "Trigger: auto" in two.read("provenance") and "MOCK SUMMARY" in run.seen()
    assert_resumed(run)
    assert "Latest request: keep the tone light" in last_brief(run)


def test_after_a_killed_process(rig, project):
    session = rig.open(args=ALLOW)
    session.send("greet the world", [work("demo"), say("a")])
    assert session.kill().returncode == -9
    run = rig.run("hello", [say("b")])
    assert_resumed(run)
    assert "a session that died" in last_brief(run) and "greet the world" in last_brief(run)


def test_a_killed_session_and_its_fork_resume_on_their_own_task(rig, two):
    session = rig.open(args=ALLOW)
    session.send("go", [work("other"), say("a")])
    killed = session.kill().session_id
    assert_resumed(rig.run("hello", [say("b")], resume=killed), "other")
    fork = rig.run("hello", [say("c")], resume=killed, args=["--fork-session"])
    assert "Several tasks are active" in last_brief(fork)  # nothing names the parent yet
    assert_resumed(rig.run("hello", [say("d")], resume=fork.session_id), "other")


def test_a_subagents_compaction_is_not_the_sessions(rig, project):
    errand = tool("Agent", description="d", prompt="ERRAND", run_in_background=False)
    turns = [bash("true"), bash("true"), bash("true", input_tokens=980_000)]
    routes = {"ERRAND": turns, "MOCK SUMMARY": [say("found it")]}
    run = rig.run("go", [errand, say("a")], routes=routes, args=ALLOW)
    after = [str(r["body"]) for r in run.requests if r["kind"] == "route"][-1]
    assert "MOCK SUMMARY" in after and "<aa-ma-brief>" not in after
    assert "CHECKPOINT" not in project.read("provenance")
    assert "MOCK SUMMARY" not in rig.aa_ma("handoff").stdout


def test_two_sessions_keep_their_own_task_through_clear(rig, two):
    sessions = {task: rig.open(args=ALLOW) for task in ("demo", "other")}
    for task, session in sessions.items():
        session.send(f"work on {task}", [work(task), say("a")])
    for session in sessions.values():
        session.send("/clear")
    for session in sessions.values():
        session.send("go on", [say("b")])
    for task, other in (("demo", "other"), ("other", "demo")):
        run = sessions[task].close()
        assert_resumed(run, task)
        assert f"work on {task}" in last_brief(run)
        assert f"work on {other}" not in run.seen() and f"{FACT} for {other}" not in run.seen()


def test_compaction_at_a_hard_gate_still_waits_for_the_user(rig, project):
    project.reach_gate()
    script = [say("a"), bash("aa-ma close 2"), say("b")]
    run = rig.run(["go", "/compact", "go on"], script, args=ALLOW)
    brief = last_brief(run)
    assert "Next → approve: demo milestone 2 (HARD gate)" in brief
    assert "Waiting for the user" in brief and "Publish it" not in brief
    assert run.tool_results[-1]["is_error"]
    assert project.next() == ("approve", "2")

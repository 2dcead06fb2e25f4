import pytest

from tests.briefing.helpers import FakeSession, assistant, user
from tests.repo import DRAFT


@pytest.fixture
def two(demo):
    demo.new_task("other", DRAFT.replace("Write it", "Other work"))
    return demo


def test_with_several_tasks_an_unbound_session_gets_a_list(two):
    brief = FakeSession(two, "s").start()
    assert "- demo: 0/4 steps; at Milestone 1: Build" in brief and "- other: " in brief
    assert "Next →" not in brief


def test_the_list_is_short_and_survives_a_broken_task(repo):
    for number in range(40):
        repo.old_task(
            f"t{number:02}", f"## Milestone 1: A\n- Status: {'PENDING' if number else '?!x'}\n"
        )
    brief = repo.ok("brief")
    assert "t00: its roadmap has problems" in brief
    assert brief.count("\n- t") == 15 and "open tasks: 25 (`aa-ma status`)" in brief


@pytest.mark.parametrize("source", ["clear", "fork"])
def test_the_binding_follows_the_process_to_its_next_session(two, host, source):
    mine, theirs = host().pid, host().pid
    first, neighbour = FakeSession(two, "a", mine), FakeSession(two, "n", theirs)
    for session, task in ((first, "other"), (neighbour, "demo")):
        session.start()
        session.ok("brief", "--task", task)
    assert "other step 1.1" in first.start("compact")
    assert "other step 1.1" in FakeSession(two, "b", mine).start(source)
    assert "demo step 1.1" in neighbour.start("compact")
    assert "Next →" not in FakeSession(two, "c", host().pid).start(source)


def test_looking_at_another_task_or_shelving_it_keeps_the_binding(two):
    two.new_task("third")
    session = FakeSession(two, "s")
    session.ok("next", "--task", "other")
    session.ok("show", "1.1", "--task", "demo")
    session.ok("brief", "--step", "1.1", "--task", "demo")
    session.ok("pause", "third", "--reason", "later")
    assert "other step 1.1" in session.start("compact")


@pytest.mark.parametrize(("verb", "state"), [("pause", "paused"), ("abandon", "abandoned")])
def test_a_shelved_task_is_never_next_until_it_is_resumed(demo, verb, state):
    session = FakeSession(demo, "s")
    assert demo.run(verb).returncode == 2
    session.ok(verb, "--reason", "priorities changed")
    assert demo.git("status", "--porcelain") == ""
    assert "priorities changed" in demo.read("context-log")
    assert demo.json("status")["tasks"][0]["state"] == state
    assert demo.next() == ("none", None)
    assert "step 1.1" not in session.start("compact") + demo.ok("brief", "--task", "demo")
    assert "aa-ma resume demo" in demo.refused("start", "1.1", "--task", "demo")
    before = demo.snapshot()
    assert "already" in demo.ok(verb, "demo", "--reason", "again")
    session.hook("PreCompact", trigger="auto")
    assert demo.snapshot() == before
    assert "step 1.1" in demo.ok("resume", "demo")


def test_resume_takes_the_only_paused_task_and_never_guesses(two):
    assert "no task is paused" in two.refused("resume")
    two.ok("pause", "demo", "--reason", "later", "--no-commit")
    assert two.git("status", "--porcelain")
    assert "other step 1.1" in two.ok("brief")
    two.ok("pause", "--reason", "later")
    assert "demo, other" in two.refused("resume")
    two.ok("abandon", "other", "--reason", "not needed")
    two.ok("archive", "other")
    assert "archived" in two.refused("resume", "other")
    assert "Task demo is active" in two.ok("resume")


def test_a_checkpoint_goes_to_the_sessions_task_only(two):
    session = FakeSession(two, "s")
    before = two.snapshot()
    assert "Keep in the summary" in session.hook("PreCompact", trigger="auto")
    assert two.snapshot() == before
    session.ok("done", "1.1", "--result", "written", "--task", "other")
    head = two.git("rev-parse", "HEAD")
    assert "other step 1.2" in session.hook("PreCompact", trigger="manual")
    assert 'CHECKPOINT — ActiveStep: 1.2 — NextAction: "ask: ' in two.read("provenance", "other")
    assert "Compaction Summary: at step 1.2" in two.read("context-log", "other")
    assert "demo" not in two.git("status", "--porcelain")
    assert two.git("rev-parse", "HEAD") == head
    assert "other step 1.2" in session.ok("handoff")


def test_a_checkpoint_that_fails_still_instructs_and_is_announced_once(demo):
    demo.write(demo.path("context-log"), "<<<<<<< ours\n")
    session = FakeSession(demo, "s")
    assert "demo step 1.1" in session.hook("PreCompact", trigger="auto")
    assert "merge conflict" in session.hook("SessionStart", source="compact")["systemMessage"]
    assert "step 1.1" in session.start("resume")


def test_shelving_again_does_not_take_the_other_task(two):
    session = FakeSession(two, "s")
    session.ok("next", "--task", "other")
    session.ok("pause", "--reason", "later")
    assert "other was already paused" in session.ok("pause", "--reason", "later")
    assert "other is abandoned" in session.ok("abandon", "--reason", "never")


@pytest.mark.parametrize("event", ["Stop", "PreCompact", "SessionEnd"])
def test_a_fork_takes_its_parents_task_once_its_transcript_names_it(two, event):
    FakeSession(two, "grandparent").ok("next", "--task", "demo")
    FakeSession(two, "parent").ok("next", "--task", "other")
    fork = FakeSession(two, "fork")
    assert "bound to none" in fork.start("fork")
    fork.hook("PreCompact", trigger="manual")
    fork.write(*(assistant("ok", requestSessionId=name) for name in ("grandparent", "parent")))
    fork.write(user("go on"), assistant("done"))
    fork.hook(event)
    assert "other step 1.1" in fork.start("compact")
    assert ("CHECKPOINT" in two.read("provenance", "other")) == (event == "PreCompact")


def test_a_fork_keeps_the_task_that_it_chose(two):
    FakeSession(two, "parent").ok("next", "--task", "other")
    fork = FakeSession(two, "fork")
    fork.start("fork")
    fork.write(assistant("ok", requestSessionId="parent"))
    fork.ok("next", "--task", "demo")
    fork.turn("switch to demo")
    assert "demo step 1.1" in fork.start("compact")


def test_a_subagents_compaction_is_not_the_sessions(demo):
    session, agent = FakeSession(demo, "s"), {"agent_id": "a1", "agent_type": "general-purpose"}
    session.hook("PostCompact", compact_summary="the session's summary")
    before = demo.snapshot()
    assert "gives them again" not in session.hook("PreCompact", trigger="auto", **agent)
    assert session.hook("SessionStart", source="compact", **agent) == {}
    session.hook("PostCompact", compact_summary="the subagent's summary", **agent)
    assert demo.snapshot() == before
    assert "the session's summary" in session.ok("handoff")

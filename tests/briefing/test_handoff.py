import json
import os
import time

import pytest

from aa_ma.briefing import handoffs
from aa_ma.system import user_folders
from aa_ma.system.project import Project
from tests.briefing.helpers import FakeSession, assistant, call, context, stored_handoffs, user
from tests.repo import Repo


def test_a_fresh_session_gets_what_the_last_one_was_doing(repo):
    repo.write("code.txt", "changed\n")
    first = FakeSession(repo, "a")
    first.turn("rename the parser", "Half done.", call("Edit", repo.root / "src/parser.py"))
    first.end()
    brief = FakeSession(repo, "b").start()
    assert "a session that ended, moments ago (a hint to check against git)" in brief
    for text in ("rename the parser", "Half done.", ": src/parser.py", "main; M code.txt"):
        assert text in brief
    shown = repo.ok("handoff")
    assert "rename the parser" in shown and "turn ended" in shown and "ended: other" in shown


def test_live_sessions_neither_overwrite_nor_receive_each_others(repo, host):
    one, two = FakeSession(repo, "a", host().pid), FakeSession(repo, "b", host().pid)
    one.turn("first job")
    assert two.start() == ""
    two.turn("second job")
    assert "first job" in (brief := one.start("compact")) and "second job" not in brief
    one.end()
    assert "first job" in (brief := FakeSession(repo, "c").start()) and "second job" not in brief
    assert "first job" not in two.start("resume")
    one.env["CLAUDE_PID"] = str(host().pid)
    one.start("resume")
    assert FakeSession(repo, "d").start() == ""


def test_a_session_killed_in_mid_turn_leaves_that_turn(repo, host):
    process = host()
    session = FakeSession(repo, "a", process.pid)
    session.start()
    session.write(user("the last request"), assistant(call("Write", repo.root / "new.py")))
    process.kill()
    process.wait()
    brief = FakeSession(repo, "b").start()
    assert "a session that died" in brief and "the last request" in brief and "new.py" in brief


def test_a_session_that_cannot_be_seen_counts_as_dead_after_long_silence(repo):
    FakeSession(repo, "a").turn("some job")
    assert FakeSession(repo, "b").start() == ""
    handoffs.update(Project(repo.root), "a", "", updated=time.time() - 3 * 86_400)
    assert "a session that died, 3 days ago" in FakeSession(repo, "c").start()


def test_clear_inherits_its_own_handoff_and_not_the_latest(repo, host):
    pid = host().pid
    mine, other = FakeSession(repo, "a", pid), FakeSession(repo, "x", host().pid)
    for session in (mine, other):
        session.turn(f"job of {session.name}")
        session.end("clear")
    for name in ("b", "cleared-twice"):
        assert "job of a" in FakeSession(repo, name, pid).start("clear")


def test_another_work_tree_gets_nothing(repo, tmp_path):
    session = FakeSession(repo, "a")
    session.turn("some job")
    session.end()
    repo.git("worktree", "add", "-q", tmp_path / "tree")
    assert FakeSession(Repo(tmp_path / "tree"), "b").start() == ""


def test_later_turns_keep_the_summary_and_a_late_stop_does_not_revive(repo):
    session = FakeSession(repo, "a")
    summary = "<analysis>musings</analysis>\n<summary>what happened</summary>"
    session.hook("PostCompact", compact_summary=summary)
    session.write(user("go on"), user("<command-name>/compact</command-name>"))
    assert session.hook("Stop", "turn_end", last_assistant_message="went on") == {}
    assert "what happened" not in session.start("compact")
    session.end()
    assert session.hook("Stop", "turn_end", last_assistant_message="went on") == {}
    brief = FakeSession(repo, "b").start()
    assert "summary: what happened\n" in brief and "request: go on" in brief


def test_the_request_is_found_behind_a_huge_result(repo):
    session = FakeSession(repo, "a")
    session.write(user("look at this"), user([{"type": "tool_result", "content": "x" * 900_000}]))
    session.hook("Stop", "turn_end")
    assert "look at this" in session.ok("handoff")


def test_secrets_are_masked_before_anything_is_cut_or_stored(repo):
    token, session = "ghp_" + "a1B2" * 9, FakeSession(repo, "a")
    session.turn(f"{'x' * 985} {token} {'y' * 3000} rotate the API key", f"PASSWORD={token[4:]}")
    session.hook("PostCompact", compact_summary=f"Authorization: Bearer {token[4:]}")
    (path,) = stored_handoffs()
    assert "a1B2" not in path.read_text() and "rotate the API key" in path.read_text()
    session.end()
    assert "(`aa-ma handoff`)" in FakeSession(repo, "b").start()


@pytest.mark.skipif(os.name != "posix", reason="no permission bits here")
def test_files_are_for_their_owner_only(repo):
    FakeSession(repo, "../../a").turn("private")
    root = user_folders.state_folder() / "handoffs"
    assert len(stored_handoffs()) == 1
    assert not any(path.stat().st_mode & 0o077 for path in (root, *root.rglob("*")))


def test_old_and_surplus_handoffs_are_pruned(repo, tmp_path):
    for number in range(25):
        handoffs.update(Project(repo.root), f"s{number:02}", "", ended="other", request="job")
    handoffs.update(Project(tmp_path / "elsewhere"), "old", "", request="job")
    long_ago = time.time() - 15 * 86_400
    os.utime(next(p for p in stored_handoffs() if p.stem == "old"), (long_ago, long_ago))
    FakeSession(repo, "live").turn("job")
    assert [p.stem for p in stored_handoffs()] == ["live", *(f"s{n:02}" for n in range(5, 25))]


@pytest.mark.parametrize("content", ["{", "[]", json.dumps({"updated": "x", "files": 3})])
def test_a_damaged_handoff_is_passed_over(repo, content):
    session = FakeSession(repo, "a")
    session.turn("one")
    stored_handoffs()[0].write_text(content)
    assert FakeSession(repo, "b").start() == ""
    session.turn("two")
    assert "two" in session.ok("handoff")


def test_uncommitted_task_files_are_noted_while_they_stay_so(demo):
    session = FakeSession(demo, "a")
    session.ok("fact", "Not yet committed")
    session.end()
    assert "Uncommitted task files, left by the last session: demo-ref" in demo.ok("brief")
    assert "Uncommitted task files" in FakeSession(demo, "b").start()
    demo.commit("By hand")
    assert "Uncommitted" not in FakeSession(demo, "c").start()


def test_without_a_state_folder_the_brief_still_comes_and_the_user_is_told(demo):
    env = {"XDG_STATE_HOME": str(demo.root / "code.txt")}
    answer = demo.hook("SessionStart", source="startup", env=env)
    assert "step 1.1" in context(answer) and "handoffs are not kept" in answer["systemMessage"]


@pytest.mark.parametrize("event", ["SessionStart", "PreCompact", "PostCompact", "SessionEnd"])
def test_odd_payloads_do_no_harm(demo, event):
    odd = dict.fromkeys(["source", "trigger", "reason", "compact_summary", "session_id"], (1,))
    answer = demo.hook(event, transcript_path="a\0b", env={"CLAUDE_PID": "9" * 30}, **odd)
    assert "failed" not in str(answer).replace("tried and failed", "")
    assert stored_handoffs() == []


def test_what_the_host_ran_or_said_itself_is_neither_request_nor_closing_message(repo):
    session, filler = FakeSession(repo, "a"), assistant("No response requested.")
    filler["message"]["model"] = "<synthetic>"
    session.write(user("fix the export"), assistant("Looking at it."), filler)
    session.write(user("<local-command-caveat>Run directly.</local-command-caveat>", isMeta=True))
    session.write(user("<command-name>/rename</command-name><command-args>x</command-args>"))
    session.end()
    assert "request: fix the export\nClosing message: Looking at it.\n" in repo.ok("handoff")


def test_a_request_typed_in_mid_turn_is_the_latest(repo):
    session = FakeSession(repo, "a")
    session.write(user("fix the export"), assistant("Looking at it."))
    for mode, prompt in (("prompt", "use tabs"), ("task-notification", "a job ended")):
        queued = {"type": "queued_command", "commandMode": mode, "prompt": prompt}
        session.write({"type": "attachment", "attachment": queued})
    session.hook("Stop", "turn_end")
    assert "request: use tabs\n" in repo.ok("handoff")

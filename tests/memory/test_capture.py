import json

from aa_ma.memory.api import Memory
from aa_ma.memory.journal import queue
from tests.memory.helpers import SECRET, add, configure, jsonl, transcript, waiting


def texts(repo):
    return [entry.text for entry in waiting(repo)]


def test_by_hand_masked_and_once(repo):
    repo.ok("capture", f"use {SECRET}")
    assert "already" in repo.ok("capture", stdin=f"use {SECRET}\n")
    assert texts(repo) == ["use [redacted]"]
    repo.refused("capture")


def test_a_long_text_is_split_and_none_is_lost(repo):
    words = "word." * 9000
    repo.ok("capture", "--file", repo.write("long.txt", words))
    assert "".join(texts(repo)) == words and len(texts(repo)) == 3


def test_a_session_is_captured_once_even_after_consolidation(demo, tmp_path):
    path = transcript(tmp_path / "t.jsonl", "first", "one")
    demo.hook("SessionEnd", transcript_path=path)
    demo.hook("SessionEnd", transcript_path=path)
    assert texts(demo) == ["user: first\n\nassistant: one"]
    Memory(demo.root).consolidate({"notes": [], "entries": [waiting(demo)[0].id]})
    transcript(tmp_path / "t.jsonl", "first", "one", "second", "two")
    demo.hook("SessionEnd", transcript_path=path, session_id="a-fork")
    assert texts(demo) == ["user: second\n\nassistant: two"]


def test_a_long_session_is_bounded_and_the_users_words_come_first(demo, tmp_path):
    turns = [text for n in range(200) for text in (f"rule {n}.", "x" * 990 + f" {SECRET} " * 50)]
    demo.hook("SessionEnd", transcript_path=transcript(tmp_path / "t.jsonl", *turns))
    (text,) = texts(demo)
    assert len(text) <= queue.MAX_CHARACTERS and "a1B2" not in text
    assert all(f"rule {n}." in text for n in range(200))


def test_the_hosts_own_lines_are_not_captured(demo, tmp_path):
    typed = {"type": "queued_command", "commandMode": "prompt", "prompt": "never use tabs"}
    lines = [
        {"type": "user", "isMeta": True, "message": {"content": "<local-command-caveat>x"}},
        {"type": "user", "message": {"content": "<command-name>/rename</command-name>"}},
        {"type": "assistant", "message": {"model": "<synthetic>", "content": "No response."}},
        {"type": "attachment", "attachment": typed},
    ]
    demo.hook("SessionEnd", transcript_path=jsonl(tmp_path / "t.jsonl", lines))
    assert texts(demo) == ["user: never use tabs"]


def test_a_project_that_does_not_use_aa_ma_is_left_alone(repo, tmp_path):
    repo.hook("SessionEnd", transcript_path=transcript(tmp_path / "t.jsonl", "hello"))
    assert "Journal" not in str(repo.hook("SessionStart", source="startup", session_id="s2"))
    assert repo.git("status", "--porcelain", "--ignored") == ""
    add(repo, "Now it does")
    assert texts(repo) == ["user: hello"]
    assert "Journal entries waiting: 1" in repo.ok("brief")


def test_capture_can_be_turned_off(demo, home, tmp_path):
    configure(home, "memory", capture=False)
    demo.hook("SessionEnd", transcript_path=transcript(tmp_path / "t.jsonl", "hello"))
    assert texts(demo) == []


def test_only_the_oldest_sessions_are_dropped_from_a_full_journal(repo, tmp_path, monkeypatch):
    from aa_ma.hosts import transcripts
    from aa_ma.memory.journal import capture

    monkeypatch.setattr(queue, "MAX_SESSIONS", 2)
    memory = Memory(repo.root)
    memory.capture("by hand")
    for text in "abca":
        path = transcript(tmp_path / "t.jsonl", text)
        capture.session(memory.project, transcripts.claude({"transcript_path": path}))
    assert texts(repo) == ["by hand", "user: b", "user: c"]


def test_closed_milestones_and_archived_tasks(demo):
    demo.finish()
    demo.ok("archive", "demo")
    origins = [entry.origin for entry in waiting(demo)]
    assert origins == ["demo milestone 1", "demo milestone 2", "demo milestone 3", "demo archived"]
    assert "written" in texts(demo)[0] and "Plain print" in texts(demo)[-1]


def test_codex_hook_and_notify_share_their_turns(repo, tmp_path):
    lines = [
        {"type": "session_meta", "payload": {"id": "c1"}},
        {"type": "response_item", "payload": {"type": "message", "content": "injected"}},
        {"type": "event_msg", "payload": {"type": "user_message", "message": "ask"}},
        {"type": "event_msg", "payload": {"type": "agent_message", "message": "answer"}},
        {"type": "event_msg", "payload": [1]},
    ]
    path = jsonl(tmp_path / "rollout.jsonl", lines)
    stop = {"session_id": "c1", "cwd": str(repo.root), "transcript_path": path}
    assert repo.ok("capture", "--from", "codex", stdin=json.dumps(stop), cwd=tmp_path) == ""
    notify = {"thread-id": "c1", "input-messages": ["ask", "more"], "last-assistant-message": "ok"}
    repo.ok("capture", "--from", "codex", json.dumps(notify))
    assert texts(repo) == ["user: ask\n\nassistant: answer", "user: more\n\nassistant: ok"]
    assert "already" in repo.ok("capture", "--from", "codex", "--file", path)


def test_cursor_finds_its_transcript_and_drops_the_address(repo, home):
    asked = "<timestamp>Mon</timestamp>\n<user_query>\nask\n</user_query>"
    lines = [{"role": "user", "message": {"content": [{"type": "text", "text": asked}]}}]
    jsonl(home / ".cursor/projects/slug/agent-transcripts/k1/k1.jsonl", lines)
    payload = {"conversation_id": "k1", "transcript_path": None, "user_email": "a@example.invalid"}
    payload["workspace_roots"] = [str(repo.root)]
    repo.ok("capture", "--from", "cursor", stdin=json.dumps(payload), cwd=home)
    assert texts(repo) == ["user: ask"] and "example.invalid" not in str(waiting(repo))


def test_amp_event_and_export_share_their_turns(repo):
    blocks = [{"type": "thinking", "thinking": "hm"}, {"type": "text", "text": "answer"}]
    messages = [{"role": "user", "content": "ask"}, {"role": "assistant", "content": blocks}]
    event = {"thread": {"id": "T-1"}, "message": "ask", "messages": messages}
    repo.ok("capture", "--from", "amp", stdin=json.dumps(event))
    repo.ok("capture", "--from", "amp", stdin=json.dumps({"id": "T-1", "messages": messages}))
    assert texts(repo) == ["user: ask\n\nassistant: answer"]
    assert "not a JSON object" in repo.refused("capture", "--from", "amp", stdin="[")

import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from aa_ma.hosts.claude import transcript
from aa_ma.system import conversation
from tests.briefing.helpers import assistant, call, jsonl, user


def test_turns_are_what_the_user_typed_and_the_agent_said(tmp_path):
    command = "<command-message>x</command-message><command-name>/go</command-name>"
    entries = jsonl(
        {"type": "from-the-future", "message": {"content": "unknown"}},
        user("a request", uuid="u1"),
        user("a skill's body", isMeta=True),
        user("an old summary", isCompactSummary=True),
        user([{"type": "tool_result", "content": "output"}]),
        user("<task-notification>done</task-notification>"),
        user(f"{command}<command-args>far</command-args>", uuid="u2"),
        assistant("a subagent", isSidechain=True),
        assistant({"type": "thinking", "thinking": "hm"}, "an answer", uuid="a1"),
    )
    (path := tmp_path / "t").write_bytes(
        b"\xff not json\n[1]\n" + entries.encode() + b'{"type": "us'
    )
    assert [turn[:3] for turn in transcript.read(path)] == [
        ("u1", "user", "a request"),
        ("u2", "user", "/go far"),
        ("a1", "assistant", "an answer"),
    ]


def test_files_touched_come_latest_first():
    calls = [call("Edit", "a"), call("Read", "r"), call("Write", "b"), call("Edit", "a")]
    turns = list(transcript.turns(map(assistant, calls)))
    assert conversation.files_touched(turns) == ["a", "b"]
    assert conversation.files_touched(turns, with_read=True) == ["a", "b", "r"]


def test_only_the_tail_is_read(tmp_path):
    with (path := tmp_path / "t").open("wb") as file:
        file.write(jsonl(user("early")).encode())
        file.seek(100_000_000)
        file.write(("\n" + jsonl(user("late"))).encode())
    assert [turn.text for turn in transcript.read(path)] == ["late"]


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="no named pipes here")
def test_what_is_no_file_is_empty(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    for name in ("pipe", "absent", "."):
        assert conversation.tail(tmp_path / name) == []


WORDS = ["type", "message", "content", "text", "input", "name", "file_path", "uuid", "lastPrompt"]
LEAVES = st.sampled_from(["user", "text", "tool_use", "Edit", " ", "<command-name>", None, 1])
JSON = st.recursive(
    LEAVES, lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(WORDS), inner)
)


@given(st.sampled_from(["user", "assistant"]), JSON, JSON)
def test_any_shape_of_entry_gives_strings_or_nothing(role, content, uuid):
    entries = [{"type": role, "uuid": uuid, "message": {"content": content}}]
    for turn in transcript.turns(entries):
        assert all(isinstance(v, str) for v in (turn.uuid, turn.text, *turn.edited, *turn.read))
        assert turn.text.strip() or turn.edited or turn.read

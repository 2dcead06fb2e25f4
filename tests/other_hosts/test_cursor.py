import json
import subprocess

import pytest

from aa_ma.hosts import transcripts
from tests.memory.helpers import jsonl, waiting
from tests.repo import AA_MA


@pytest.mark.parametrize(
    ("given", "root"), [("/c:/Users/me/app", "c:/Users/me/app"), ("/home/me/c:/a", "/home/me/c:/a")]
)
def test_a_windows_root(given, root):
    assert transcripts.from_payload("cursor", json.dumps({"workspace_roots": [given]})).cwd == root


def test_markers_are_not_speech(repo, tmp_path):
    said = [
        ("user", "Why does the log say [REDACTED]"),
        ("assistant", "[REDACTED]"),
        ("assistant", "It writes [REDACTED] for a key.\n\n[REDACTED]"),
    ]
    lines = [{"role": role, "message": {"content": words}} for role, words in said]
    repo.ok("capture", "--from", "cursor", "--file", jsonl(tmp_path / "k.jsonl", lines))
    expected = "user: Why does the log say [REDACTED]\n\nassistant: It writes [REDACTED] for a key."
    assert [entry.text for entry in waiting(repo)] == [expected]


def with_input_left_open(repo, data, *args):
    with subprocess.Popen([*AA_MA, *args], cwd=repo.root, stdin=subprocess.PIPE) as process:
        process.stdin.write(data)
        process.stdin.flush()
        return process.wait(60)


def test_standard_input_that_stays_open(demo):
    payload = json.dumps({"conversation_id": "k1", "prompt": "a {brace}"}).encode("utf-8-sig")
    assert with_input_left_open(demo, payload, "capture", "--from", "cursor") == 0
    assert [entry.text for entry in waiting(demo)] == ["user: a {brace}"]
    assert with_input_left_open(demo, payload, "hook") == 0


@pytest.mark.slow
def test_standard_input_that_stays_open_and_empty(repo):
    assert with_input_left_open(repo, b"", "capture", "--from", "cursor") == 1

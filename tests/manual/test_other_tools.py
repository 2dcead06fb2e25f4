"""The manual's set-up lines for other tools, run as written. The payloads are our own."""

import json
import shlex
import shutil
import tomllib

import pytest

from tests.manual import pages
from tests.manual.shell import shell
from tests.memory.helpers import jsonl, waiting
from tests.repo import ROOT

PAGE = ROOT / "docs/capture.md"
MESSAGES = [{"role": "user", "content": "ask"}]


def captured(repo, script, payload=None):
    done = shell(repo, script, stdin=json.dumps(payload))
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    return [entry.text for entry in waiting(repo)]


def hooks(event):
    tables = (json.loads(block)["hooks"] for block in pages.fences(PAGE, "json"))
    return next(table[event] for table in tables if event in table)


def test_the_codex_hook(repo, tmp_path):
    line = {"type": "event_msg", "payload": {"type": "user_message", "message": "ask"}}
    payload = {"session_id": "c1", "transcript_path": jsonl(tmp_path / "rollout.jsonl", [line])}
    assert captured(repo, hooks("Stop")[0]["hooks"][0]["command"], payload) == ["user: ask"]


def test_the_codex_notify_setting(repo):
    command = tomllib.loads(pages.fences(PAGE, "toml")[0])["notify"]
    payload = json.dumps({"thread-id": "c1", "input-messages": ["ask"]})
    assert captured(repo, shlex.join([*command, payload])) == ["user: ask"]


@pytest.mark.parametrize("event", ["stop", "sessionEnd"])
def test_the_cursor_hooks(repo, tmp_path, event):
    line = {"role": "user", "message": {"content": [{"type": "text", "text": "ask"}]}}
    payload = {"conversation_id": "k1", "transcript_path": jsonl(tmp_path / "k1.jsonl", [line])}
    assert captured(repo, hooks(event)[0]["command"], payload) == ["user: ask"]


def test_the_amp_export(repo):
    script = "amp() { cat; }\n" + pages.fences(PAGE, "sh")[0]
    assert captured(repo, script, {"id": "T-1234", "messages": MESSAGES}) == ["user: ask"]


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node.js")
def test_the_amp_plugin(repo):
    repo.write("plugin.mjs", pages.fences(PAGE, "ts")[0])
    event = json.dumps({"thread": {"id": "T-1"}, "messages": MESSAGES})
    amp = f'{{ on: (name, handle) => name === "agent.end" && handle({event}) }}'
    repo.write("amp.mjs", f'import plugin from "./plugin.mjs"\nplugin({amp})\n')
    assert captured(repo, "node amp.mjs") == ["user: ask"]

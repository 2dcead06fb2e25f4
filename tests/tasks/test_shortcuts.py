"""What is skipped or kept for speed changes no answer."""

import json
import os
import shutil

import pytest

from aa_ma.system import text
from tests.repo import ROOT

COMMIT = {"tool_name": "Bash", "tool_input": {"command": "git commit -m 'Fix it'"}}


def test_a_cache_does_not_outlive_a_change_to_any_package(demo, tmp_path_factory):
    source = shutil.copytree(ROOT / "src", tmp_path_factory.mktemp("plugin") / "src")
    demo.new_task("other")
    env = {"PYTHONPATH": str(source)}
    assert " steps; at " in demo.ok("brief", env=env)
    reader = source / "aa_ma/briefing/brief.py"
    reader.write_bytes(reader.read_bytes().replace(b" steps{at}", b" strides{at}"))
    os.utime(reader, (1e9, 1e9))  # as when an older version is put back
    assert " strides; at " in demo.ok("brief", env=env)


@pytest.mark.parametrize(
    ("event", "handlers", "more"), [("Stop", ["run_on"], {}), ("PreToolUse", [], COMMIT)]
)
def test_an_idle_hook_loads_no_handler(repo, event, handlers, more):
    payload = json.dumps({"hook_event_name": event, "cwd": str(repo.root), **more})
    done = repo.run("hook", *handlers, stdin=payload, env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert "aa_ma.hosts.hooks.payload" in done.stderr
    assert "aa_ma.hosts.hooks.event" not in done.stderr
    assert not done.stdout


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("log", ["", "a — b\n", "a\r\nb\u00a0c\r\n", "no line end —"])
def test_a_log_kept_as_bytes_reads_and_grows_like_any_file(log, encoding):
    data = log.encode(encoding)
    assert text.as_utf8(data, "log").decode() == text.decode(data, "log")
    whole, end = text.Document(data, "log"), text.Document(data, "log", append_only=True)
    for document in (whole, end):
        document.append(["more → here"])
    assert end.to_bytes() == whole.to_bytes()

"""The commit guard in the real Claude Code, with a scripted model."""

import pytest

from tests.commits.conftest import ROADMAP, SIGNATURE
from tests.host.rig import say, tool
from tests.repo import Repo

ALLOW = ["--allowedTools", "Bash,Edit,Write,Read"]


@pytest.fixture
def guarded(rig):
    Repo(rig.project).old_task("demo", ROADMAP)
    rig.sh("git", "add", "-A")
    rig.sh("git", "commit", "-qm", "Start")
    return rig


def bash(*commands):
    return [*(tool("Bash", command=command) for command in commands), say("done")]


def tool_hooks(run):
    started = (event for event in run.events if event.get("subtype") == "hook_started")
    return [event["hook_event"] for event in started if "ToolUse" in event["hook_event"]]


def test_unsigned_is_denied_and_signed_or_waived_is_allowed(guarded):
    commit = "git commit --allow-empty"
    script = bash(
        f"{commit} -m unsigned",
        f"{commit} -m \"$(cat <<'EOF'\nsigned\n\n{SIGNATURE}\n[no-sync-check]\nEOF\n)\"",
        f"AA_MA_HOOKS_DISABLE=1 {commit} -m waived",
    )
    run = guarded.run("go", script, args=ALLOW)
    assert SIGNATURE in run.tool_results[0]["content"]
    assert guarded.sh("git", "log", "--format=%s").stdout.split() == ["waived", "signed", "Start"]
    assert "aa-ma: commit" not in run.seen()


@pytest.mark.parametrize("tail", ["", " && false"])
def test_the_model_hears_what_landed(guarded, tail):
    script = bash(f'git commit --allow-empty -m "$(uname)"{tail}', "git log --grep commit")
    run = guarded.run("go", script, args=ALLOW)
    head = guarded.sh("git", "rev-parse", "--short=7", "HEAD").stdout.strip()
    assert run.seen().count(f"commit {head} is unsigned") == 1


def test_ordinary_tool_calls_start_no_process_of_ours(guarded):
    source = str(guarded.project / "src/app.py")
    script = [
        tool("Write", file_path=source, content="a = 1\n"),
        tool("Edit", file_path=source, old_string="1", new_string="2"),
        tool("Read", file_path=source),
        *bash("ls", "pytest --version", "git status", "ls src && cat src/app.py | wc -l"),
    ]
    session = guarded.open(args=ALLOW)
    session.send("work", script)
    assert (guarded.project / "src/app.py").read_text() == "a = 2\n"
    assert tool_hooks(session) == []
    session.send("commit", bash("git commit --dry-run -m x || true"))
    assert tool_hooks(session.close()) == ["PreToolUse", "PostToolUse"]


def test_the_powershell_tool_meets_the_guard(guarded):
    """Claude Code only needs to find a `pwsh`: a command that is denied never gets to it."""
    (guarded.bin / "pwsh").write_text("#!/bin/sh\nexit 1\n")
    (guarded.bin / "pwsh").chmod(0o755)
    guarded.env["CLAUDE_CODE_USE_POWERSHELL_TOOL"] = "1"
    command = "git add .; if ($?) { git commit -m @'\nunsigned\n'@ }"
    script = [tool("PowerShell", command=command), say("done")]
    run = guarded.run("go", script, args=["--allowedTools", "PowerShell"])
    assert SIGNATURE in run.tool_results[0]["content"]

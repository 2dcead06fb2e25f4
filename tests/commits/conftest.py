import shutil

import pytest

from tests.repo import Repo

SIGNATURE = "[AA-MA Plan] demo .claude/dev/active/demo"
ROADMAP = "## Milestone 1: One\n- Status: ACTIVE\n\n### Task 1.1: First\n- Status: PENDING\n"


def _build(folder):
    repo, other = Repo.create(folder / "project"), Repo.create(folder / "other")
    repo.old_task("demo", ROADMAP)
    repo.write("src/keep.txt", "k\n")
    repo.commit(f"Plan\n\n{SIGNATURE}")
    for each in (repo, other):
        each.write("a.txt", "a\n")
        each.git("add", "a.txt")


@pytest.fixture
def project(tmp_path, tmp_path_factory, monkeypatch):
    """The task `demo`, a signed HEAD on an unsigned one, a staged change, and `../other`."""
    monkeypatch.setenv("SHELL", "/bin/bash")
    pattern = tmp_path_factory.getbasetemp() / "commit-pattern"
    if not pattern.exists():
        _build(pattern)
    shutil.copytree(pattern, tmp_path, dirs_exist_ok=True)
    return Repo(tmp_path / "project")


def denial(repo, command, **payload):
    answer = repo.hook("PreToolUse", tool_name="Bash", tool_input={"command": command}, **payload)
    assert "systemMessage" not in answer, answer
    decision = answer.get("hookSpecificOutput", {})
    assert decision.get("permissionDecision") != "allow"  # that would skip the user's own rules
    return decision.get("permissionDecisionReason", "")

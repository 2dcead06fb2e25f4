import subprocess
import uuid

import pytest

from tests.commits.conftest import SIGNATURE, denial

HIDDEN = 'git commit -m "$(tail -1 a.txt)"'  # unsigned, which the check cannot know
SIGNED = f"git commit -m x -m '{SIGNATURE}'"
SYNC = "echo note >> .claude/dev/active/demo/demo-provenance.log && git add -u && "


def review(project, command, stdout="", **payload):
    answer = project.hook(
        "PostToolUse",
        tool_name="Bash",
        tool_input={"command": command},
        tool_response={"stdout": stdout},
        **payload,
    )
    assert "systemMessage" not in answer, answer
    return answer.get("hookSpecificOutput", {}).get("additionalContext", "")


def bash(project, command):
    argv = ["bash", "-c", command]
    return subprocess.run(argv, cwd=project.root, capture_output=True, text=True).stdout


@pytest.fixture(params=["after the check", "alone"])
def run(request, project):
    """Run a command as the host does. Alone, the review has no mark to go by."""

    def run(command):
        call = uuid.uuid4().hex
        if request.param != "alone":
            assert not denial(project, command, tool_use_id=call)
        return review(project, command, bash(project, command), tool_use_id=call)

    return run


def test_an_unsigned_commit_is_reported_once(project, run):
    said = run(HIDDEN)
    assert f"{project.git('rev-parse', '--short=7', 'HEAD')} is unsigned" in said
    assert SIGNATURE in said.split("\n")
    assert not review(project, HIDDEN)


def test_a_commit_without_the_task_files_is_reported(run):
    said = run(SIGNED)
    assert "touched no tasks.md or provenance.log" in said
    assert "unsigned" not in said


@pytest.mark.parametrize(
    "command",
    [
        SYNC + SIGNED,
        f"{SIGNED} -m '[no-sync-check]'",
        "git commit -m x -m '[ad-hoc]'",
        "AA_MA_HOOKS_DISABLE=1 git commit -m x",
        f"{HIDDEN} && git commit --amend -m x -m '[ad-hoc]'",
        "cd ../other && git commit -m x",
    ],
)
def test_nothing_is_said_about(project, run, command):
    assert not run(command)
    assert not (project.root.parent / "other/.aa-ma").exists()


def test_the_marker_needs_its_own_line_and_does_not_sign(run):
    assert "touched no" in run(f"{SIGNED} -m 'a [no-sync-check]'")
    said = run(f"{HIDDEN} --allow-empty -m '[no-sync-check]'")
    assert "unsigned" in said
    assert "touched no" not in said


@pytest.mark.parametrize(
    "command",
    [f"{HIDDEN} || true", f"{SIGNED} >/dev/null; true", "git log --grep commit", "git commit -h"],
)
def test_an_earlier_commit_is_not_blamed(project, run, command):
    project.commit("Someone's unsigned work")
    assert not run(command)


def test_each_commit_of_one_command_is_judged(project, run):
    said = run(f"{HIDDEN} && git commit --allow-empty -m x -m '[ad-hoc]'")
    assert project.git("rev-parse", "--short=7", "HEAD~") in said
    assert project.git("rev-parse", "--short=7", "HEAD") not in said


def test_commits_that_only_arrive_are_not_judged(project):
    bash(project, "git checkout -qb side && git commit -m theirs && git checkout -q main")
    command = "git merge -q side; git commit -F nothing || true"
    assert not denial(project, command, tool_use_id="t")
    assert not review(project, command, bash(project, command), tool_use_id="t")
    assert project.git("log", "-1", "--format=%s") == "theirs"


def test_a_commit_made_by_another_program_is_seen(run):
    assert "unsigned" in run("awk 'BEGIN { system(\"git commit -m x\") }'")


def test_an_archiving_commit_is_signed_by_its_own_task(project, run):
    project.old_task("second", "")
    move = "mkdir .claude/dev/completed && git mv .claude/dev/active/demo .claude/dev/completed"
    assert not run(f"{move} && {SIGNED}")

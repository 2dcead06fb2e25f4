import pytest

from tests.commits.conftest import ROADMAP, SIGNATURE, denial

UNSIGNED = "git commit -m x"


def log(project, kind, task="demo"):
    path = project.path("provenance", task)
    path.write_text(f"{path.read_text('utf-8')}[2026-01-01T00:00:00Z] {kind}\n", "utf-8")


def test_a_denial_gives_the_line_to_add(project):
    reason = denial(project, UNSIGNED)
    assert SIGNATURE in reason.split("\n")
    assert "[ad-hoc]" in reason


@pytest.mark.parametrize(
    ("command", "denied"),
    [
        ("AA_MA_HOOKS_DISABLE=1 git commit -m x", False),
        ("git add . && A=b AA_MA_HOOKS_DISABLE='1' git commit -m x", False),
        ("env AA_MA_HOOKS_DISABLE=1 git commit -m x", False),
        ("export AA_MA_HOOKS_DISABLE=1; git commit -m x", False),
        ("AA_MA_HOOKS_DISABLE=1 bash -c 'git commit -m x'", False),
        ("AA_MA_HOOKS_DISABLE=0 git commit -m x", True),
        ("AA_MA_HOOKS_DISABLE=1 git add . && git commit -m x", True),
        ("(export AA_MA_HOOKS_DISABLE=1); git commit -m x", True),
        ("git commit -m 'AA_MA_HOOKS_DISABLE=1 git commit'", True),
    ],
)
def test_the_way_out_counts_where_git_would_see_it(project, command, denied):
    assert bool(denial(project, command)) == denied


@pytest.mark.parametrize(
    "command",
    [
        "git commit",
        "git commit -e -m x",
        'git commit -m "$MESSAGE"',
        "git commit -m x $MORE",
        'git commit -m "$(./describe)"',
        "./describe | git commit -F -",
        'cd "$THERE" && git commit -m x',
        "aa-ma pause demo --reason later && git commit -m x",
    ],
)
def test_what_cannot_be_known_is_allowed(project, command):
    assert not denial(project, command)


def test_the_check_runs_nothing(project):
    before = project.snapshot()
    denial(project, 'touch a; echo x > b; git commit -m "$(touch c)" -F <(touch d)')
    assert project.snapshot() == before


@pytest.mark.parametrize("kind", ["TASK PAUSED", "TASK ABANDONED"])
def test_a_shelved_task_neither_binds_nor_signs(project, kind):
    log(project, kind)
    assert not denial(project, UNSIGNED)
    project.old_task("second", ROADMAP)
    reason = denial(project, f"git commit -m x -m '{SIGNATURE}'")
    assert "active/second" in reason
    assert SIGNATURE not in reason


def test_any_active_task_signs_and_the_sessions_own_is_offered(project):
    for number in range(30):
        project.old_task(f"t{number}", ROADMAP)
    assert not denial(project, "git commit -m x -m '[AA-MA Plan] t29 .claude/dev/active/t29'")
    assert denial(project, UNSIGNED).count("[AA-MA Plan]") == 5
    project.write(".aa-ma/sessions/s1", "t7")
    assert denial(project, UNSIGNED).count("[AA-MA Plan] t") == 1


def test_the_tasks_of_the_repository_committed_to_decide(project):
    other = project.root.parent / "other"
    assert not denial(project, UNSIGNED, cwd=str(other))
    assert denial(project, f"cd ../project && {UNSIGNED}", cwd=str(other))
    assert not (other / ".aa-ma").exists()


def test_a_work_tree_is_guarded(project):
    project.git("worktree", "add", "-q", "--detach", "../tree é")
    assert denial(project, UNSIGNED, cwd=str(project.root.parent / "tree é/src"))


def test_it_imports_nothing_slow(project):
    payload = '{"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": '
    payload += '"git commit -m x"}}'
    done = project.run("hook", stdin=payload, env={"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "deny" in done.stdout
    assert "tree_sitter" in imported
    assert not imported & {"pydantic", "jinja2", "git", "markdown_it", "dataclasses", "subprocess"}

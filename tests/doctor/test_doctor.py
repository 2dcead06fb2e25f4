import json

import pytest

from aa_ma.doctor import all_sections
from tests.briefing.helpers import FakeSession, stored_handoffs


def findings(repo, **options):
    """By area, as "problem; fix". The exit code follows from them."""
    done = repo.run("doctor", "--json", **options)
    rows = json.loads(done.stdout)["findings"]
    assert done.returncode == any(not row["advice"] for row in rows)
    assert all(row["fix"] for row in rows)
    found = {}
    for row in rows:
        found.setdefault(row["area"], []).append(f"{row['problem']}; {row['fix']}")
    return found


def settings(folder, name="settings.json", **content):
    (folder / ".claude").mkdir(exist_ok=True)
    (folder / ".claude" / name).write_text(json.dumps(content))


def hook(command):
    return [{"hooks": [{"type": "command", "command": command}]}]


def test_a_sound_project_has_nothing_to_report_and_is_not_written_to(repo):
    lines = repo.ok("doctor").splitlines()[1:]
    assert lines == [f"{area}: ok" for area in ("runtime", "hooks", "config", "tasks", "notes")]
    assert sorted(path.name for path in repo.root.iterdir()) == [".git", "code.txt"]


def test_a_missing_allow_rule_is_advice(demo):
    settings(demo.root, permissions={"allow": ["Bash(aa-ma status *)"]})
    assert 'add "Bash(aa-ma *)" to permissions.allow' in demo.ok("doctor")
    settings(demo.root, "settings.local.json", permissions={"allow": ["Bash(aa-ma *)"]})
    assert findings(demo) == {}


def test_hooks_that_are_registered_twice(repo, home):
    hooks = {
        "SessionStart": hook("bash ~/.claude/hooks/lib/aa-ma-session-start.sh"),
        "PreCompact": hook("bash ~/.claude/hooks/lib/pre-compact-aa-ma.sh"),
        "Stop": hook('"/opt/bin/aa-ma" hook'),
        "PostToolUse": hook("/home/me/aa-ma/format.sh"),
    }
    settings(home, hooks=hooks, enabledPlugins={"aa-ma@aa-ma": True, "aa-ma@old": False})
    settings(repo.root, enabledPlugins={"aa-ma@fork": True})
    found = findings(repo)["hooks"]
    assert "aa-ma@aa-ma and aa-ma@fork" in found[0]
    assert [line.rpartition(".")[2] for line in found[1:]] == ["SessionStart", "PreCompact", "Stop"]


def test_hooks_that_are_off_and_settings_that_cannot_be_read(repo, home):
    settings(home, disableAllHooks=True)
    repo.write(".claude/settings.json", "{\n  broken")
    broken, variable, key = findings(repo, env={"AA_MA_HOOKS_DISABLE": "1"})["hooks"]
    assert ".claude/settings.json is not valid JSON" in broken and "line 2" in broken
    assert "AA_MA_HOOKS_DISABLE" in variable and "disableAllHooks" in key


def test_a_background_hooks_failure_is_told_at_the_next_start_and_by_doctor(repo):
    session = FakeSession(repo, "a")
    session.turn("one")
    (path,) = stored_handoffs()
    path.unlink()
    path.mkdir()
    assert "turn_end hook failed" in session.hook("Stop", "turn_end")["systemMessage"]
    assert "hook turn_end failed" in repo.hook("SessionStart", source="startup")["systemMessage"]
    assert repo.hook("SessionStart", source="startup") == {}
    (found,) = findings(repo)["hooks"]
    assert "hook turn_end failed" in found and "errors.log" in found


def test_settings_faults_are_all_named(repo, home):
    shared = '[brif]\n[brief]\nsize = 1\nsiz = 2\n[team]\nowner = "me"\n'
    repo.write(".claude/dev/aa-ma.toml", shared)
    repo.write(home / ".config/aa-ma/aa-ma.toml", 'git = 1\n[team]\nowner = "me"\n')
    wanted = ["git is not a table", "write brief", "write size", "2000", "owner is personal"]
    for line, words in zip(findings(repo)["config"], wanted, strict=True):
        assert words in line
    repo.write(".claude/dev/aa-ma.toml", "[brief")
    assert "not valid TOML" in findings(repo)["config"][-1]


def test_sections_are_found_all_over_the_package():
    assert {"brief", "checks", "git", "memory"} <= all_sections().keys()


def test_faults_in_tasks_and_notes(demo):
    demo.edit("tasks", "Status: PENDING", "Status: MAYBE")
    demo.write(demo.path("reference"), "<<<<<<< ours\n")
    demo.write(".claude/dev/memory/bad.md", "---\nid: [\n---\n")
    found = findings(demo)
    assert "demo-tasks.md:4" in found["tasks"][0] and "demo-reference.md:1" in found["tasks"][1]
    assert "bad.md" in found["notes"][0]


@pytest.mark.parametrize("library", ["httpx", "pydantic"])
def test_a_missing_library_is_a_finding(repo, tmp_path, library):
    (tmp_path / f"{library}.py").write_text("raise ImportError('damaged')")
    found = findings(repo, env={"PYTHONPATH": str(tmp_path)})
    assert f"the library {library} cannot be loaded: damaged" in found["runtime"][0]


def test_no_git_and_no_state_folder(repo, tmp_path):
    env = {"PATH": str(tmp_path), "XDG_STATE_HOME": str(repo.root / "code.txt")}
    git, state = findings(repo, env=env)["runtime"]
    assert "install git" in git and "XDG_STATE_HOME" in state


def test_a_disabled_plugin(repo, home):
    settings(home, enabledPlugins={"aa-ma@aa-ma": True})
    settings(repo.root, enabledPlugins={"aa-ma@aa-ma": False})
    assert "/plugin enable aa-ma@aa-ma" in findings(repo)["hooks"][0]

"""The names of 0.1.1 keep working: commands, verbs, flags, JSON keys, settings and hooks."""

import json
import os
import re

import pytest

from tests.released import stored, surface
from tests.repo import ROOT

SURFACE = stored.load("surface")


@pytest.mark.parametrize("part", SURFACE["plugin"])
def test_the_plugin_has_all_that_it_had(part):
    assert set(SURFACE["plugin"][part]) <= set(surface.plugin_parts(ROOT)[part])


@pytest.mark.parametrize("verb", SURFACE["calls"])
def test_a_verb_takes_the_arguments_that_it_took(repo, verb):
    """First with only those that it required. A refusal will do; wrong usage, exit 2, will not."""
    for arguments in SURFACE["calls"][verb]:
        repo.write(surface.WORDS, "Some words.\n")
        done = repo.run(*verb.split(), *arguments.split())
        assert done.returncode in (0, 1), f"aa-ma {verb} {arguments}\n{done.stderr}"


def test_wrong_usage_exits_2(repo):
    for call in ("no-such-verb", "status --no-such-flag", "note list --tier tepid", "done"):
        assert repo.run(*call.split()).returncode == 2


def test_version_help_and_watch(repo):
    assert re.search(r"aa-ma \d+\.\d+", repo.ok("--version"))
    for spelling in ("--help", "-h", "help"):
        assert "status" in repo.ok(spelling)
    assert "--watch" in repo.ok("board", "--help")


def test_json_keeps_its_keys_and_their_types(project, top):
    now = surface.json_keys(project, top / "home")
    lost = {call: sorted(set(keys) - set(now[call])) for call, keys in SURFACE["json"].items()}
    assert {call: keys for call, keys in lost.items() if keys} == {}


def settings_file(turn, *, personal):
    def toml(value):
        return json.dumps(value).replace('": ', '" = ')

    return "".join(
        f"{name} = {toml(setting['values'][turn % len(setting['values'])])}\n"
        for name, setting in SURFACE["settings"].items()
        if personal or not setting["personal"]
    )


def config_findings(repo):
    findings = json.loads(repo.run("doctor", "--json").stdout)["findings"]
    return [f["problem"] for f in findings if f["area"] == "config" and not f["advice"]]


@pytest.mark.parametrize("turn", range(max(len(s["values"]) for s in SURFACE["settings"].values())))
def test_every_setting_is_accepted_with_each_choice_and_limit(repo, home, turn):
    stored.configure(home, settings_file(turn, personal=True))
    repo.write(".claude/dev/aa-ma.toml", settings_file(turn, personal=False))
    assert config_findings(repo) == []


def test_a_setting_that_is_not_known_would_be_seen(repo, home):
    stored.configure(home, "git.comit = true\n")
    assert config_findings(repo)


@pytest.mark.parametrize("handler", SURFACE["hook handlers"])
def test_a_hook_handler_answers_to_its_name(project, top, handler):
    """A session that is open during an update goes on with the old hooks.json."""
    calls = stored.enable_learning(top / "home") if handler == "learn" else None
    turn = {"type": "user", "uuid": "new", "message": {"content": "Paint it mauve."}}
    transcript = project.write(top / "new.jsonl", json.dumps(turn) + "\n")
    event = "SessionEnd" if handler in ("session_end", "capture") else "Stop"
    payload = {"hook_event_name": event, "session_id": "running", "prompt_id": "p1"}
    payload |= {"cwd": str(project.root), "transcript_path": str(transcript)}
    answer = project.ok("hook", handler, stdin=json.dumps(payload))
    if handler == "run_on":
        assert "1.2" in answer
    elif handler == "learn":
        assert "mauve" in calls.read_text("utf-8")
    elif handler == "capture":
        assert "mauve" in project.ok("consolidate", "--prompt")
    else:
        assert "mauve" in project.ok("handoff", "--all")


def test_hooks_can_be_turned_off(project):
    assert project.hook("SessionStart", source="startup")
    assert project.hook("SessionStart", source="startup", env={"AA_MA_HOOKS_DISABLE": "1"}) == {}


def test_a_headless_approval_needs_its_variable(project):
    for value, action in (("", "approve"), ("1", "close")):
        project.env["AA_MA_APPROVE_UNATTENDED"] = value
        project.type_command("aa-ma-approve", "1 --task rejected", attended=False)
        assert project.next("--task", "rejected") == (action, "1")


def test_the_users_folders_follow_their_variables(project, top):
    stored.configure(top / "home", '[memory]\norgs = ["other"]\n')
    folders = {"XDG_CONFIG_HOME": ".config", "XDG_STATE_HOME": ".local/state"}
    folders |= {"XDG_DATA_HOME": ".local/share", "CLAUDE_CONFIG_DIR": ".claude"}
    for variable, default in folders.items():
        project.env[variable] = str((top / "home" / default).rename(top / variable))
    project.env["XDG_CACHE_HOME"] = str(top / "XDG_CACHE_HOME")
    notes = project.ok("note", "list")
    assert "short answers" in notes and "Acme" not in notes
    assert "crème" in project.ok("handoff", "--all")
    project.ok("note", "add", "Count the spoons.", "--agent", "reviewer")
    project.ok("learn")
    assert "spoons" in (top / "CLAUDE_CONFIG_DIR/agents/reviewer.md").read_text("utf-8")
    assert not any(os.path.exists(top / "home" / name) for name in (".cache", *folders.values()))


def test_no_color_turns_the_boards_colours_off(project):
    colour, terminal = r"\x1b\[[\d;]*3[1-8][;m]", {"FORCE_COLOR": "1", "TERM": "xterm"}
    assert re.search(colour, project.ok("board", env=terminal | {"NO_COLOR": ""}))
    assert not re.search(colour, project.ok("board", env=terminal | {"NO_COLOR": "1"}))

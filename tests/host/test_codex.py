"""The plugin in the real Codex, in its default sandbox."""

import json
import re
import subprocess

import pytest

from tests.host.other_api import SUMMARY, Reply, shell
from tests.memory.helpers import waiting
from tests.repo import DRAFT, Repo

TASKS = ".claude/dev/active/demo/demo-tasks.md"


@pytest.fixture
def codex(sandboxed):
    """Codex with the plugin, and the task `demo`."""
    rig = sandboxed.rig
    sandboxed.install_in_codex()
    (rig.root / "draft.md").write_text(DRAFT)
    (rig.project / "code.txt").write_text("one\n")
    rig.sh("git", "add", ".")
    rig.sh("git", "commit", "-qm", "Start")
    rig.aa_ma("new", "demo", "--from", rig.root / "draft.md")
    return sandboxed


def patch(path, old, new):
    text = f"*** Begin Patch\n*** Update File: {path}\n@@\n-{old}\n+{new}\n*** End Patch\n"
    return Reply(tool="apply_patch", arguments=text)


def test_guards_and_the_sandbox(codex):
    rig = codex.rig
    rules = rig.home / ".codex/rules/own.rules"
    rules.parent.mkdir()
    rules.write_text('prefix_rule(pattern=["aa-ma", "pause"], decision="forbidden")\n')
    before = (rig.project / TASKS).read_text()
    outside = {"cmd": "aa-ma done 1.1 --result written", "sandbox_permissions": "require_escalated"}
    script = [
        shell("aa-ma done 1.1 --result written"),
        Reply(tool="exec_command", arguments=outside | {"justification": "To commit"}),
        shell("aa-ma pause demo --reason later --no-commit"),
        patch(TASKS, "- Gate: HARD", "- Gate: SOFT"),
        patch("code.txt", "one", "two"),
        shell("git commit -am unsigned"),
        Reply("stopping"),
    ]
    codex.codex("$aa-ma:execute-aa-ma-step", script)
    first, seen = codex.api.seen("codex", 0), codex.api.seen("codex")
    assert "Write it" in first and "aa-ma:archive-aa-ma" in first and "source-command" not in first
    assert "Skill aa-ma:aa-ma-execution" in first
    assert "change with `aa-ma amend`" in seen and "not signed for an active task" in seen
    assert (rig.project / "code.txt").read_text() == "two\n"
    # The hook that finds `aa-ma` passes neither Codex's approvals nor the user's rules.
    assert (rig.project / TASKS).read_text() == before and rig.aa_ma("next").stdout.count("1.1")

    setting = re.search(r"`(writable_roots = .*?)` under (\[\w+])", seen)
    with codex.codex_config.open("a") as file:
        file.write(f"\n{setting[2]}\n{setting[1]}\n")
    codex.codex("go on", [script[0], Reply("done")])
    assert "AA-MA-Step: 1.1" in rig.sh("git", "log", "-1").stdout


def test_a_full_run_is_sent_on_to_the_gate_and_the_agent_cannot_approve(codex):
    rig = codex.rig
    rig.aa_ma("done", "1.1", "--result", "written")
    rig.aa_ma("done", "1.2", "--result", "chosen", "--answer", "go on")
    at_a_terminal = {"cmd": "aa-ma approve 2", "tty": True, "yield_time_ms": 30_000}
    script = [
        *(shell("aa-ma close 1"), Reply("Shall I go on?")),
        *(shell("aa-ma done 2.1 --result polished"), shell("aa-ma close 2")),
        *(Reply(tool="exec_command", arguments=at_a_terminal), Reply("Please approve.")),
    ]
    codex.codex("$aa-ma:execute-aa-ma-full", script, "--add-dir", rig.project / ".git")
    assert len(codex.api.requests["codex"]) == len(script)
    assert "run on alone" in codex.api.seen("codex", 0)
    assert "They type `aa-ma approve 2` in their own terminal" in codex.api.seen("codex", -2)
    assert "only a person can approve" in codex.api.seen("codex")
    assert json.loads(rig.aa_ma("next", "--json").stdout)["action"] == "approve"


def test_capture_keeps_only_what_was_said(codex):
    rig = codex.rig
    saved = rig.root / "notified.json"
    notify = json.dumps(["sh", "-c", f'printf %s "$0" > {saved}'])
    codex.codex_config.write_text(f"notify = {notify}\n{codex.codex_config.read_text()}")
    script = [patch("code.txt", "one", "two"), shell("true", 10**6), Reply("It is two.")]
    codex.codex("Make it two. $aa-ma:impact-analysis", script)
    said = ["user: Make it two. $aa-ma:impact-analysis\n\nassistant: It is two."]
    assert [entry.text for entry in waiting(Repo(rig.project))] == said
    handoff = rig.aa_ma("handoff").stdout
    assert all(part in handoff for part in ("Make it two.", "code.txt", SUMMARY))

    assert SUMMARY in saved.read_text()
    rig.aa_ma("capture", "--from", "codex", saved.read_text())
    transcript = next(rig.home.glob(".codex/sessions/*/*/*/*.jsonl"))
    assert "already" in rig.aa_ma("capture", "--from", "codex", "--file", transcript).stdout
    assert [entry.text for entry in waiting(Repo(rig.project))] == said


def listed_hooks(rig):
    options = {"env": rig.env, "cwd": rig.project, "stdin": subprocess.PIPE, "text": True}
    with subprocess.Popen(["codex", "app-server"], stdout=subprocess.PIPE, **options) as server:
        client = {"clientInfo": {"name": "test", "version": "1"}}
        for number, (method, given) in enumerate([("initialize", client), ("hooks/list", {})]):
            print(json.dumps({"id": number, "method": method, "params": given}), file=server.stdin)
        server.stdin.flush()
        answer = next(line for line in map(json.loads, server.stdout) if line.get("id") == 1)
    return answer["result"]["data"][0]["hooks"]


def test_doctor_notices_untrusted_hooks_and_trusted_ones_serve_planning(codex):
    rig = codex.rig
    assert "Codex does not trust" in rig.aa_ma("doctor", check=False).stdout
    with codex.codex_config.open("a") as file:  # as "Trust all and continue" does
        for hook in listed_hooks(rig):
            own, files = hook["currentHash"].split("/")
            file.write(f'\n[hooks.state."{hook["key"]}"]\n')
            file.write(f'trusted_hash = "{own}"\ntrusted_content_hash = "{files}"\n')
    assert "Codex" not in rig.aa_ma("doctor", check=False).stdout
    script = [shell(f"aa-ma new second --from {rig.root / 'draft.md'}"), Reply("Planned")]
    codex.codex("$aa-ma:aa-ma-plan more", script, "--add-dir", rig.project / ".git", trusted=False)
    assert "Write it" in codex.api.seen("codex", 0) and "--lite" in codex.api.seen("codex", 0)
    assert (rig.project / ".claude/dev/active/second").is_dir()
    next(rig.home.glob(".codex/plugins/cache/*/*/*/src/aa_ma/doctor.py")).write_text("# updated\n")
    assert "Codex does not trust" in rig.aa_ma("doctor", check=False).stdout

"""Codex's payloads, for the cases that are too many to run in the real program."""

import shlex

import pytest

from tests.repo import ROOT

PLUGIN = {"CLAUDE_PLUGIN_ROOT": str(ROOT)}
FOLDER = ".claude/dev/active/demo"
TASKS, LOG = f"{FOLDER}/demo-tasks.md", f"{FOLDER}/demo-context-log.md"


def before_tool(repo, tool, command, env=PLUGIN, **payload):
    payload = payload or {"turn_id": "t1"}
    given = {"command": command}
    answer = repo.hook("PreToolUse", tool_name=tool, tool_input=given, env=env, **payload)
    assert "systemMessage" not in answer, answer
    return answer.get("hookSpecificOutput", {})


@pytest.mark.parametrize(
    ("body", "denied"),
    [
        (f"Update File: {TASKS}\n@@\n-- Gate: HARD\n+- Gate: SOFT", True),
        (f"Update File: {TASKS}\n@@ ### Task 2.1: Polish it\n-- Mode: AFK\n+- Mode: HITL", True),
        (f"Update File: {TASKS}\n@@\n-no such line\n+another", True),
        (f"Update File: {TASKS}\n@@\n ### Task 1.1: Write it  \n+- Note: mind the tabs", False),
        (f"Update File: {TASKS}\n*** Move to: elsewhere.md\n@@\n+x", True),
        (f"Update File: code.txt\n*** Move to: {LOG}\n@@\n+x", True),
        (f"Update File: {LOG}\n@@\n+## GATE APPROVAL: Milestone 2", True),
        (f"Update File: {LOG}\n@@\n+A remark.\n*** End of File", False),
        (f"Delete File: {FOLDER}/demo-provenance.log", True),
        (f"Add File: new.txt\n+x\n*** Add File: {LOG}\n+# Empty", True),
        (f"Add File: notes.md\n+*** Delete File: {TASKS}", False),
        ("Add File: .claude/dev/allowed_signers\n+me", True),
    ],
)
def test_a_patch_meets_the_edit_guard(demo, body, denied):
    answer = before_tool(demo, "apply_patch", f"*** Begin Patch\n*** {body}\n*** End Patch")
    assert answer.get("permissionDecision") == ("deny" if denied else None)


@pytest.mark.skipif(shlex.quote(str(ROOT)) != str(ROOT), reason="the path needs quotes")
@pytest.mark.parametrize(
    "command",
    [
        "@ next",
        "cd é && X=aa-ma @ done 1.1 --result 'aa-ma next' | tail; echo $(@ status)",
        "timeout 60 env A=b @ check",
        "command -v @ || which @",
        "cat > f <<EOF\naa-ma next\nEOF\n@ fact --file f",
        "timeout 5 grep aa-ma README.md",
        "ls .aa-ma; bin/aa-ma next",
    ],
)
def test_only_the_program_gets_its_full_path(repo, command):
    answer = before_tool(repo, "Bash", command.replace("@", "aa-ma"))
    expected = command.replace("@", str(ROOT / "bin/aa-ma")) if "@" in command else None
    assert answer.get("updatedInput", {}).get("command") == expected


def test_finding_the_program_allows_nothing_else(demo):
    assert before_tool(demo, "Bash", "aa-ma next", prompt_id="in Claude Code") == {}
    assert before_tool(demo, "Bash", "aa-ma next", env=PLUGIN | {"AA_MA_RUN": "1"}) == {}
    answer = before_tool(demo, "Bash", "aa-ma next; git commit -m x")
    assert answer["permissionDecision"] == "deny" and "updatedInput" not in answer


@pytest.mark.parametrize(
    ("prompt", "goes_on"),
    [
        ("$aa-ma:execute-aa-ma-full", True),
        ("/execute-aa-ma-full demo", True),
        ("Please [$aa-ma:execute-aa-ma-full](/a/SKILL.md) demo", True),
        ("With $aa-ma:token-compression, $aa-ma:execute-aa-ma-full", True),
        ("$aa-ma:execute-aa-ma-step", False),
        ("What does /execute-aa-ma-full do?", False),
    ],
)
def test_what_starts_an_unattended_run(demo, prompt, goes_on):
    demo.hook("UserPromptSubmit", prompt=prompt, turn_id="t1", env=PLUGIN)
    assert ("decision" in demo.hook("Stop", turn_id="t1")) == goes_on
    assert "decision" not in demo.hook("Stop", turn_id="a later prompt")


def test_a_prompt_cannot_approve(gate):
    before = gate.snapshot()
    gate.env["AA_MA_APPROVE_UNATTENDED"] = "1"
    answer = gate.hook("UserPromptSubmit", prompt="/aa-ma-approve 2", turn_id="t1")
    assert "`aa-ma approve 2` in your own terminal" in answer["reason"]
    assert gate.snapshot() == before


def test_each_skill_for_codex_stands_for_a_command():
    skills = list((ROOT / ".codex-plugin/skills").iterdir())
    assert skills and all((ROOT / "commands" / f"{skill.name}.md").is_file() for skill in skills)

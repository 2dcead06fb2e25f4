import pytest

APPROVAL = "\n## [2026-01-01] GATE APPROVAL: Milestone 2: Review\n- Decision: APPROVED\n"


def objection(repo, tool, path, **given):
    answer = repo.hook("PreToolUse", tool_name=tool, tool_input={"file_path": str(path), **given})
    assert "systemMessage" not in answer
    decision = answer.get("hookSpecificOutput", {})
    assert decision.get("permissionDecision", "deny") == "deny"
    return decision.get("permissionDecisionReason")


@pytest.mark.parametrize(
    ("kind", "old", "new", "verb"),
    [
        ("tasks", "HARD", "SOFT", "aa-ma amend"),
        ("tasks", "It reads well", "Anything", "aa-ma amend"),
        ("tasks", "HITL", "AFK", "aa-ma amend"),
        ("tasks", "PENDING", "COMPLETE", "`done`"),
        ("tests", "test -f", "echo", "aa-ma amend"),
        ("provenance", "Hard: 2", "Hard: 9", "aa-ma done"),
        ("context-log", "Log\n", f"Log\n{APPROVAL}", "/aa-ma-approve"),
        ("context-log", "Plain print", "Fancy print", "aa-ma decide"),
        ("tasks", "Write it", "Write the code", None),
        ("reference", "greet.py", "hello.py", None),
    ],
)
def test_edits_and_writes(demo, kind, old, new, verb):
    path, content = demo.path(kind), demo.read(kind).replace(old, new, 1)
    for said in (
        objection(demo, "Edit", path, old_string=old, new_string=new),
        objection(demo, "Write", path.relative_to(demo.root), content=content),
    ):
        assert verb in said if verb else said is None


def test_signing_rules_are_the_users(demo):
    settings = demo.write(".claude/dev/aa-ma.toml", "[gates]\nrequire_signature = true\n")
    assert objection(demo, "Edit", settings, old_string="true", new_string="false")
    assert objection(demo, "Write", settings.with_name("allowed_signers"), content="me key")
    assert not objection(demo, "Write", settings, content=settings.read_text() + "[git]\n")
    assert not objection(demo, "Write", demo.root / "src/demo-provenance.log", content="")

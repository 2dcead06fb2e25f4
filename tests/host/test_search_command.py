"""`/aa-ma-search` in the real Claude Code, with a scripted model."""

from tests.host.rig import say, tool


def test_the_command_may_search_without_asking(rig):
    notes = rig.project / ".claude/dev/memory"
    notes.mkdir(parents=True)
    (notes / "limits.md").write_text("The walrus limit is 42.\n")
    call = 'aa-ma search --all --limit 12 "walrus cap" "animal limit"'
    run = rig.run("/aa-ma-search what's the $CAP?", [tool("Bash", command=call), say("42")])
    assert "at most three searches: what's the $CAP?" in run.seen(0)
    assert "limits.md:1 limits\n  The walrus limit is 42." in run.tool_results[0]["content"]

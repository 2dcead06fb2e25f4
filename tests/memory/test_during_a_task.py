"""Notes that change while a task is under way."""

import shlex

from tests.memory.helpers import add


def test_the_reminder_says_how_to_commit(demo):
    demo.write("AGENTS.md", "<!-- aa-ma:notes:start -->\n<!-- aa-ma:notes:end -->\n")
    flags = demo.ok("note", "add", "Port 80.").splitlines()[-1].split("`")[1]
    demo.ok("done", "1.1", "--result", "r", *shlex.split(flags))
    assert demo.git("status", "--short") == ""
    assert "Not committed" not in demo.ok("note", "add", "Mine.", "--personal")


def test_an_approval_outlives_a_change_to_a_note(demo):
    old = add(demo, "Port 80.")
    demo.ok("disclose")
    demo.commit("Notes")
    demo.reach_gate()
    demo.approve("2")
    assert "approval of demo milestone 2" in demo.ok("note", "supersede", old, "Port 81.")
    demo.ok("close", "2")
    assert f"AGENTS.md still shows {old}" in demo.run("doctor").stdout
    demo.ok("disclose")
    assert "notes: ok" in demo.ok("doctor")

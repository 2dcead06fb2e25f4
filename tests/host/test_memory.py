"""Memory in the real Claude Code. The model's replies are scripted."""

import json
import time

from tests.host.rig import say, tool
from tests.memory.helpers import add_agent, configure

SAID = "We only ever deploy from the zebra branch."
NOTE = {"title": "Deploy branch", "body": "Deploys go out from the zebra branch only."}
LESSON = {"agent": "reviewer", "text": "Check error paths first.", "general": True}


def wait_for(condition):
    """For hooks that run in the background, after Claude Code has left."""
    deadline = time.monotonic() + 90
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def captured(rig):
    return list(rig.root.glob("**/journal/*-claude-*.json"))


def our_calls(rig):
    return [r["body"] for r in rig.api.requests if "long-term notes" in json.dumps(r["body"])]


def test_what_is_said_in_one_session_is_in_the_next(rig):
    rig.run(SAID, [say("Understood.")])
    wait_for(lambda: captured(rig))
    rig.api.script = [tool("StructuredOutput", notes=[NOTE])]
    rig.aa_ma("consolidate")
    (call,) = our_calls(rig)
    assert SAID in json.dumps(call) and "haiku" in call["model"]
    assert not {"Bash", "Edit", "Read"} & {offered["name"] for offered in call["tools"]}
    assert captured(rig) == []

    assert rig.run("hello", [say("hi")]).seen().count(NOTE["body"]) == 1
    rig.aa_ma("disclose")
    assert rig.run("hello", [say("hi")]).seen().count(NOTE["body"]) == 1
    rig.aa_ma("init")
    (rig.project / "CLAUDE.md").write_text("Now AGENTS.md is not read.\n")
    assert rig.run("hello", [say("hi")]).seen().count(NOTE["body"]) == 1


def test_the_command_consolidates_without_a_prompt_or_another_model(rig):
    entry = rig.aa_ma("capture", SAID).stdout.split()[1].rstrip(".")
    proposal = json.dumps({"notes": [NOTE], "entries": [entry]})
    script = [
        tool("Bash", command="aa-ma consolidate --prompt"),
        tool("Write", file_path=str(rig.project / ".aa-ma/proposal.json"), content=proposal),
        tool("Bash", command="aa-ma consolidate --file .aa-ma/proposal.json"),
        say("Saved."),
    ]
    run = rig.run("/aa-ma-consolidate", script)
    assert not [result for result in run.tool_results if result.get("is_error")]
    assert SAID in run.tool_results[0]["content"] and "1 used" in run.tool_results[2]["content"]
    assert NOTE["title"] in rig.aa_ma("note", "list").stdout and our_calls(rig) == []


def test_with_learning_on_an_agent_gains_a_lesson_once(rig):
    agent = add_agent(rig.home)
    configure(rig.home, "learning", enabled=True, interval=0)
    log = rig.home / ".local/state/aa-ma/learning.log"
    session = rig.open(
        api=rig.api, routes={"<conversation>": [tool("StructuredOutput", lessons=[LESSON])] * 2}
    )
    session.send("Reviewers should check error paths first.", [say("Noted.")])
    wait_for(lambda: LESSON["text"] in agent.read_text())
    session.send("I mean it: error paths first.", [say("Yes.")])
    wait_for(lambda: "known already" in log.read_text())
    session.close()
    wait_for(lambda: captured(rig))
    assert agent.read_text().count(LESSON["text"]) == 1
    assert len(our_calls(rig)) == 2


def test_with_default_settings_the_api_sees_no_call_from_us(rig):
    agent = add_agent(rig.home)
    before = agent.read_bytes()
    rig.aa_ma("note", "add", "A note, so that the project uses aa-ma")
    rig.run([SAID, "And again."], [say("Understood."), say("Yes.")], linger=2)
    wait_for(lambda: captured(rig))
    assert [request["kind"] for request in rig.api.requests] == ["main", "main"]
    assert agent.read_bytes() == before


def test_a_note_comes_up_when_its_file_is_read(rig):
    for name in ("src/db.py", "src/other.py"):
        (rig.project / name).parent.mkdir(exist_ok=True)
        (rig.project / name).write_text("pass\n")
    note = rig.project / ".claude/dev/memory/old.md"
    note.parent.mkdir(parents=True)
    note.write_text("---\ncreated: 2020-01-01\n---\n# Locks\nClose the zebra cursor in src/db.py.")
    reads = [tool("Read", file_path=str(rig.project / f"src/{n}.py")) for n in ("other", "db")]
    run = rig.run("hello", [*reads, say("Read.")])
    assert ["zebra cursor" in run.seen(index) for index in range(3)] == [False, False, True]


def test_archiving_distils_the_task_with_no_other_model(rig):
    folder = rig.project / ".claude/dev/active/old"
    folder.mkdir(parents=True)
    step = f"### Step 1.1: Deploy\n- Status: COMPLETE\n- Result Log: {SAID}\n"
    (folder / "old-tasks.md").write_text(f"## Milestone 1: Ship\n- Status: COMPLETE\n\n{step}")
    (rig.project / ".claude/settings.local.json").write_text(
        json.dumps({"permissions": {"allow": ["Bash(aa-ma archive *)"]}})
    )
    proposal = json.dumps({"notes": [NOTE]})
    script = [
        tool("Bash", command="aa-ma archive --prompt"),
        tool("Write", file_path=str(rig.project / ".aa-ma/proposal.json"), content=proposal),
        tool("Bash", command="aa-ma consolidate --file .aa-ma/proposal.json"),
        say("Archived."),
    ]
    run = rig.run("/archive-aa-ma", script)
    assert not [result for result in run.tool_results if result.get("is_error")]
    assert SAID in run.tool_results[0]["content"] and "Cost: " in run.tool_results[0]["content"]
    assert NOTE["title"] in rig.aa_ma("note", "list").stdout and our_calls(rig) == []

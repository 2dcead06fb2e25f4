"""From plan mode to a task in the real Claude Code, with a scripted model."""

import json
import re

import pytest

from tests.host.rig import say, tool

PLAN = "# Add a pond\n\n## Steps\n1. Dig\n2. Fill\n"


@pytest.mark.parametrize("accepted", [True, False])
def test_an_accepted_plan_is_one_command_from_a_task(rig, accepted):
    def human(request):
        allowed = accepted and request["tool_name"] == "ExitPlanMode"
        behavior = "allow" if allowed else "deny"
        return {"behavior": behavior, "updatedInput": request["input"], "message": "no"}

    session = rig.open(mode="plan", human=human)
    session.send("plan a pond", [say("thinking")])
    path = re.search(r"/[\w/.-]+/\.claude/plans/[\w-]+\.md", json.dumps(session.api.requests))[0]
    script = [tool("Write", file_path=path, content=PLAN), tool("ExitPlanMode"), say("accepted")]
    session.send("go on", script)
    assert ("type /aa-ma-import" in json.dumps(session.events)) == accepted
    assert (f"`aa-ma import {path}`" in json.dumps(session.api.requests[-1])) == accepted
    assert not (rig.project / ".claude/dev").exists()
    if accepted:
        session.send("/aa-ma-import", [tool("Bash", command=f"aa-ma import {path}"), say("made")])
        (task,) = json.loads(rig.aa_ma("status", "--json").stdout)["tasks"]
        assert [step["title"] for step in task["milestones"][0]["steps"]] == ["Dig", "Fill"]

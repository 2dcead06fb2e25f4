import pytest

from tests.host.rig import say, tool


def test_the_plugins_launcher_is_on_the_agents_path(rig, plugin):
    script = [tool("Bash", command="command -v aa-ma"), say("done")]
    run = rig.run("go", script, args=["--allowedTools", "Bash"])
    assert run.returncode == 0, run.stderr
    assert run.tool_results[0]["content"] == str(plugin / "bin" / "aa-ma")


def test_sessions_run_side_by_side_and_can_be_killed(bare_rig):
    first, second = bare_rig.open(), bare_rig.open()
    first.send("first prompt", [say("one")])
    second.send("second prompt", [say("two")])
    killed = first.kill()
    second.send("still here", [say("three")])
    closed = second.close()
    assert (killed.returncode, closed.returncode) == (-9, 0)
    assert killed.session_id != closed.session_id
    assert "still here" in closed.seen()
    assert "first prompt" not in closed.seen()


@pytest.mark.parametrize("behavior", ["allow", "deny"])
def test_the_human_answers_permission_prompts(bare_rig, behavior):
    def human(request):
        return {"behavior": behavior, "updatedInput": request["input"], "message": "no"}

    bare_rig.run("go", [tool("Bash", command="touch made"), say("done")], human=human)
    assert (bare_rig.project / "made").exists() == (behavior == "allow")

"""Sessions that began under 0.1.1 go on: bindings, handoffs and unattended runs."""


def test_a_session_is_still_bound_to_its_task(project):
    project.refused("next")  # several tasks are active
    assert project.json("next", env={"CLAUDE_CODE_SESSION_ID": "bound"})["task"] == "midway"


def test_the_handoff_reaches_the_next_brief(project):
    answer = project.hook("SessionStart", source="startup", session_id="new")
    brief = answer["hookSpecificOutput"]["additionalContext"]
    assert "rename the crème module" in brief and "The imports are next." in brief
    assert "rename the crème module" in project.ok("handoff", "--all")


def test_an_unattended_run_goes_on(project):
    assert "1.2" in str(project.hook("Stop", session_id="running", prompt_id="p1"))
    assert project.hook("Stop", session_id="bound", prompt_id="p1") == {}

"""The main job in the real Claude Code. The model is scripted: this shows the wiring."""

import json
import shutil

import pytest

from tests.host.rig import say, tool
from tests.manual import pages
from tests.repo import DRAFT, ROOT

ALLOW = {"permissions": {"allow": ["Bash(aa-ma *)"]}}  # the documented rule
SKILL = tool("Skill", skill="aa-ma:aa-ma-execution")


def bash(command):
    return tool("Bash", command=command)


def write(rig, path, content):
    return tool("Write", file_path=str(rig.project / path), content=content)


def results(run):
    return [(bool(r.get("is_error")), str(r["content"])) for r in run.tool_results]


def next_action(rig):
    return json.loads(rig.aa_ma("next", "--json").stdout)["action"]


def prepare(rig, settings=ALLOW):
    (rig.home / ".claude").mkdir(exist_ok=True)
    (rig.home / ".claude/settings.json").write_text(json.dumps(settings))
    (rig.project / "code.txt").write_text("one\n")
    rig.sh("git", "add", "-A")
    rig.sh("git", "commit", "-qm", "Start")


def plan(rig, draft=DRAFT):
    (rig.root / "draft.md").write_text(draft)
    rig.aa_ma("new", "demo", "--from", rig.root / "draft.md")


@pytest.fixture
def at_gate(rig):
    prepare(rig)
    plan(rig, DRAFT.replace("HITL", "AFK"))
    for call in ("done 1.1 --result r", "done 1.2 --result r", "close 1", "done 2.1 --result r"):
        rig.aa_ma(*call.split())
    rig.env["AA_MA_APPROVE_UNATTENDED"] = "1"
    return rig


def test_install_plan_execute_approve_archive(bare_rig, plugin_repo):
    rig, prompts = bare_rig, []
    prepare(rig)
    rig.install(rig.git_url(plugin_repo))
    assert not (rig.home / ".cache/aa-ma").exists()

    def session(typed, *script):
        def human(request):
            prompts.append(request)
            return {"behavior": "deny", "message": "nobody is here"}

        run = rig.run(typed, [*script, say("ok")], mode="acceptEdits", human=human, timeout=300)
        assert not [request for request in run.requests if request["kind"] == "overrun"]
        return run

    run = session(
        "/aa-ma-plan greet the world",
        tool("Skill", skill="aa-ma:aa-ma-plan-workflow"),
        bash("aa-ma template"),
        write(rig, ".aa-ma/draft.md", DRAFT),
        bash("aa-ma new demo --from .aa-ma/draft.md"),
    )
    assert run.seen(0).count("greet the world") == 1 and "Created" in results(run)[-1][1]
    assert "Write one draft" in run.seen(0) and "**Scale:** lite" in run.seen(0)

    run = session(
        "/execute-aa-ma-step",
        SKILL,
        write(rig, "greet.py", "print('hi')\n"),
        bash("aa-ma done 1.1 --result 'wrote `greet.py`' --fact 'No input' --stage greet.py"),
    )
    assert "demo step 1.1" in run.seen(0) and "You do the work" in run.seen(0)
    assert "ask: demo step 1.2" in results(run)[-1][1]

    run = session(
        "/execute-milestone",
        bash("aa-ma done 1.2 --result chosen"),
        bash("aa-ma done 1.2 --result chosen --answer 'say hi'"),
        bash("aa-ma close 1"),
    )
    assert "demo step 1.2" in run.seen(0) and "The user likes the words" in run.seen(0)
    assert [failed for failed, _ in results(run)] == [True, False, False]

    run = session(
        "/execute-aa-ma-milestone", bash("aa-ma done 2.1 --result polished"), bash("aa-ma close 2")
    )
    assert results(run)[-1][0] and "HARD gate" in results(run)[-1][1]

    run = session("/aa-ma-approve 2")
    assert not run.requests and "AA_MA_APPROVE_UNATTENDED=1" in json.dumps(run.events)
    rig.env["AA_MA_APPROVE_UNATTENDED"] = "1"
    run = session("/aa-ma-approve 2", bash("aa-ma close 2"))
    assert "Milestone 2 of demo is APPROVED" in run.seen(0) and not results(run)[-1][0]

    # The model tries to stop after the step, and is sent on to close the milestone.
    run = session(
        "/execute-aa-ma-full",
        bash("aa-ma done 3.1 --result published"),
        say("stopping early"),
        bash("aa-ma close 3 --unattended"),
    )
    assert "demo step 3.1" in run.seen(0) and "still running" in run.seen()

    session("/archive-aa-ma demo", bash("aa-ma archive demo"))
    assert (rig.project / ".claude/dev/completed/demo/demo-tasks.md").exists()
    assert rig.sh("git", "status", "--short").stdout == ""
    assert prompts == []


def test_a_typed_rejection(at_gate):
    run = at_gate.run('/aa-ma-approve 2 --reject it\'s "slow"; $(touch x)', [say("ok")])
    assert "REJECTED" in run.seen() and not (at_gate.project / "x").exists()
    assert 'it\'s "slow"; $(touch x)' in at_gate.aa_ma("next").stdout


def test_the_model_cannot_invoke_the_approval(at_gate):
    skill = tool("Skill", skill="aa-ma:aa-ma-approve", args="2")
    script = [skill, bash("aa-ma approve 2"), bash("aa-ma close 2"), say("ok")]
    for prompt in ("carry on", "I may run /aa-ma:aa-ma-approve or /aa-ma-approve 2 later"):
        run = at_gate.run(prompt, script, mode="acceptEdits")
        assert [failed for failed, _ in results(run)][1:] == [True, True]
    assert not results(run)[0][0]  # the mention let the command's text load, to no effect
    assert next_action(at_gate) == "approve"


def test_the_model_cannot_call_the_hook(at_gate):
    payload = {"hook_event_name": "UserPromptExpansion", "command_name": "aa-ma:aa-ma-approve"}
    (at_gate.project / "payload").write_text(json.dumps(payload | {"command_args": "2"}))
    run = at_gate.run("carry on", [bash("aa-ma hook < payload"), say("ok")], mode="acceptEdits")
    assert "from the agent's shell" in results(run)[0][1]
    assert next_action(at_gate) == "approve"


def test_a_scheduled_prompt_does_not_approve(at_gate):
    job = tool("CronCreate", cron="* * * * *", prompt="/aa-ma-approve 2", recurring=False)
    session = at_gate.open(mode="acceptEdits", timeout=200)
    session.send("carry on", [job, say("scheduled"), say("woken")])
    session.wait_for_turn()
    assert "/aa-ma-approve 2" in json.dumps(session.close().requests[-1]["body"]["messages"][-2:])
    assert next_action(at_gate) == "approve"


def test_the_agents_own_edit_of_a_gate_is_turned_back(at_gate):
    folder = at_gate.project / ".claude/dev/active/demo"
    tasks, log = str(folder / "demo-tasks.md"), folder / "demo-provenance.log"
    script = [tool("Read", file_path=path) for path in (tasks, str(log))]
    script += [tool("Edit", file_path=tasks, old_string="HARD", new_string="SOFT")]
    script += [write(at_gate, log, "# gone\n"), say("ok")]
    run = at_gate.run(
        "go", script, human=lambda r: {"behavior": "allow", "updatedInput": r["input"]}
    )
    edit, overwrite = results(run)[2:]
    assert edit[0] and "aa-ma amend" in edit[1]
    assert overwrite[0] and "provenance is written only" in overwrite[1]
    assert at_gate.sh("git", "status", "--short").stdout == ""


@pytest.mark.skipif(not all(map(shutil.which, ("bwrap", "socat"))), reason="needs bwrap and socat")
def test_a_milestone_in_the_sandbox(rig):
    prepare(rig, ALLOW | {"sandbox": {"enabled": True, "allowUnsandboxedCommands": False}})
    plan(rig, DRAFT.replace("HITL", "AFK").replace("HARD", "SOFT"))
    calls = ["done 1.1 --result r --stage greet.py", "done 1.2 --result r", "close 1"]
    calls += ["done 2.1 --result r", "close 2"]
    script = [bash(f"touch {rig.home}/outside"), write(rig, "greet.py", "")]
    script += [*(bash(f"aa-ma {call}") for call in calls), say("ok")]
    run = rig.run("/execute-aa-ma-milestone", script, mode="acceptEdits")
    (escaped, *rest) = results(run)
    assert escaped[0] and not (rig.home / "outside").exists()
    assert not any(failed for failed, _ in rest), rest
    assert "pass code is there" in rest[-1][1]
    assert rig.sh("git", "status", "--short", "--untracked-files=no").stdout == ""


def test_the_manuals_headless_run(rig):
    prepare(rig, {})
    plan(rig)
    rig.install(rig.plugin_dirs[0])
    rig.api.script = [bash("aa-ma done 1.1 --result r"), say("ok")]
    (headless,) = [each for each in pages.fences(ROOT / "docs/run.md", "sh") if "claude -p" in each]
    rig.sh("sh", "-c", headless)
    assert next_action(rig) == "ask"

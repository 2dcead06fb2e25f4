"""Nothing that an agent program or the runner starts counts as a person."""

import pytest

from tests.execution.test_gates import at_terminal

MARKERS = (
    *("CODEX_THREAD_ID", "CODEX_SESSION_ID", "GEMINI_CLI", "OPENCODE", "CURSOR_AGENT"),
    *("AMP_CURRENT_THREAD_ID", "AA_MA_RUN"),
)
ATTENDED_CLAUDE = {"CLAUDE_CODE_SESSION_ID": "s1", "CLAUDE_CODE_SESSION_ATTENDED": "1"}


@pytest.mark.parametrize("marker", MARKERS)
def test_an_agents_terminal_cannot_approve(gate, marker):
    before = gate.snapshot()
    code, shown = at_terminal(gate, "yes\n", "2", env={marker: "1"})
    assert code == 1 and "`aa-ma approve 2` in their own terminal" in shown
    assert gate.snapshot() == before


@pytest.mark.parametrize("marker", ["CODEX_THREAD_ID", "AA_MA_RUN"])
def test_a_claude_code_that_an_agent_started_cannot_approve(gate, marker):
    before = gate.snapshot()
    gate.env |= {marker: "1", "AA_MA_APPROVE_UNATTENDED": "1"}
    assert "no person typed" in gate.type_command("aa-ma-approve", "2")["reason"]
    assert gate.snapshot() == before


@pytest.mark.parametrize("marker", ["CODEX_THREAD_ID", "AA_MA_RUN"])
def test_attendance_is_not_inherited(demo, marker):
    demo.env |= ATTENDED_CLAUDE | {marker: "1"}
    demo.ok("done", "1.1", "--result", "written")
    demo.ok("done", "1.2", "--result", "chosen", "--answer", "go on")
    demo.ok("close", "1")
    provenance = demo.read("provenance")
    assert "Attended: no" in provenance and "Attended: yes" not in provenance

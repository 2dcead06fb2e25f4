"""Several agents in one run. Shell scripts stand in for the programs, and print their events."""

import json
import time
from datetime import datetime

import pytest

from aa_ma.hosts.agent import Answer, Denial, Failure, Limit, Request, Usage
from aa_ma.hosts.agents import BY_NAME
from tests.runner.bench import PRELUDE, milestone, step

CODEX_ENDS = (
    """echo '{"type": "turn.completed", "usage": {"input_tokens": 900, "output_tokens": 100}}'"""
)
QUOTA = "[API Error: You have exhausted your daily quota on this model.]"


def stand_in(bench, name, script):
    note = f'[ "$1" = login ] && exit; echo "{name} $*" >> "$OUT/calls"\n'
    bench.program(name, note + PRELUDE + script)


def agents_of(ran):
    return [(each["agent"], each["outcome"]) for each in ran["attempts"]]


def test_the_next_agent_carries_on_at_a_limit(bench):
    bench.steps(2)
    bench.claude("write half; limit 7200")
    stand_in(bench, "codex", f'cat "f$S.txt" >> "$OUT/found"; finish; {CODEX_ENDS}')
    ran = bench.run("--agent", "claude,codex:small", "--model", "opus", "--attempts", "1")
    assert agents_of(ran) == [("claude", "limit"), ("codex", "done"), ("codex", "done")]
    assert [each["model"] for each in ran["attempts"]] == ["opus", "small", "small"]
    assert ran["outcome"] == "finished" and bench.read("found") == "half\n"
    assert "codex carries on" in ran["said"] and "it reports no cost" in ran["said"]


def test_with_every_agent_at_its_limit_the_run_waits_for_the_first_reset(bench):
    bench.steps(1)
    bench.claude("limit 7200")
    failed = json.dumps({"type": "result", "error": {"message": QUOTA}})
    stand_in(bench, "gemini", f"echo '{failed}'")
    ran = bench.run("--agent", "claude,gemini", "--max-time", "10")
    assert agents_of(ran) == [("claude", "limit"), ("gemini", "limit")]
    assert ran["outcome"] == "limit" and "past --max-time" in ran["reason"]


def test_tokens_cap_an_agent_that_reports_no_cost(bench):
    bench.steps(3)
    stand_in(bench, "codex", f"finish; {CODEX_ENDS}")
    ran = bench.run("--agent", "codex", "--max-tokens", "2k")
    assert (ran["outcome"], ran["completed"]) == ("limit", ["1.1", "1.2"])
    assert "--max-tokens" in ran["reason"]


def test_an_attempt_ends_once_it_has_spent_the_budget(bench):
    bench.steps(1)
    spent = json.dumps({"type": "step_finish", "part": {"tokens": {"input": 5}, "cost": 3}})
    stand_in(bench, "opencode", f"echo '{spent}'; exec sleep 300")
    ran = bench.run("--agent", "opencode", "--max-cost", "2")
    assert (ran["outcome"], ran["cost_usd"], len(ran["attempts"])) == ("limit", 3, 1)


def test_another_agent_reviews(bench):
    bench.plan(milestone(1, step("1.1"), gate="HARD"))
    bench.agent("finish")
    stand_in(bench, "codex", CODEX_ENDS)
    ran = bench.run("--reviewer", "codex", "--model", "opus", "--attempts", "1")
    assert [(a["role"], a["agent"]) for a in ran["attempts"]] == [
        ("step", "command"),
        ("review", "codex"),
    ]
    assert "--sandbox read-only" in bench.read("calls") and "opus" not in bench.read("calls")


def test_a_list_is_checked_before_anything_starts(bench):
    bench.steps(1)
    bench.claude("finish")
    for listed in ("claude,claude", "cursor", "codex,"):
        assert bench.repo.run("run", "--agent", listed).returncode == 2
    bench.program("opencode", "exit 97")
    bench.repo.env["OPENCODE_CONFIG_CONTENT"] = "["
    assert "is not a JSON object" in bench.repo.refused("run", "--agent", "claude,opencode")
    assert bench.starts == []


def read(name, *lines):
    return list(BY_NAME[name].events(["not JSON", *map(json.dumps, lines)]))


def failed(name, said, **data):
    kind = {"codex": "turn.failed", "gemini": "result", "opencode": "error"}[name]
    error = {"name": "APIError", "message": said, "data": {"message": said, **data}}
    found = read(name, {"type": kind, "error": error})
    return next(event for event in found if isinstance(event, Limit | Failure))


# As the pinned programs worded them, against a scripted API.
@pytest.mark.parametrize(
    ("name", "said", "status", "kind"),
    [
        ("codex", "unexpected status 401 Unauthorized: bad key, url: x", None, "fatal"),
        ("codex", "Quota exceeded. Check your plan and billing details.", None, "fatal"),
        ("codex", "exceeded retry limit, last status: 429 Too Many Requests", None, "limit"),
        ("codex", "We’re currently experiencing high demand, which may cause…", None, "limit"),
        ("codex", "no such model", None, "failure"),
        ("gemini", QUOTA, None, "limit"),
        ("gemini", "[API Error: API key not valid. Please pass a valid API key.]", None, "fatal"),
        ("opencode", "bad", 401, "fatal"),
        ("opencode", "slow", 429, "limit"),
        ("opencode", "too long", 400, "failure"),
    ],
)
def test_errors(name, said, status, kind):
    found = failed(name, said, statusCode=status)
    assert kind == ("limit" if isinstance(found, Limit) else "fatal" if found.fatal else "failure")


def test_codex_names_its_reset_in_local_time():
    said = "You’ve hit your usage limit. Upgrade, or try again at "
    later = failed("codex", f"{said}Dec 28th, 2026 5:26 PM.")
    assert later.resets_at == datetime(2026, 12, 28, 17, 27).timestamp()
    assert time.localtime(failed("codex", f"{said}12:05 AM.").resets_at)[3:5] == (0, 6)


def test_an_agents_own_words_are_no_limit():
    words = "You’ve hit your usage limit: exhausted your daily quota"
    item = {"type": "item.completed", "item": {"type": "agent_message", "text": words}}
    codex = read("codex", item, {"type": "turn.completed", "usage": {}})
    gemini = read(
        "gemini", {"type": "message", "role": "assistant", "content": words}, {"type": "result"}
    )
    opencode = read("opencode", {"type": "text", "part": {"text": words}})
    for found in (codex, gemini, opencode):
        assert found[-1] == Answer(words) and not any(isinstance(e, Limit) for e in found)


@pytest.mark.parametrize("name", ["codex", "gemini", "opencode"])
def test_a_program_that_prints_no_event_stops_the_run(name):
    (found,) = read(name)
    assert found.fatal


def test_opencode_with_an_unknown_model_stops_the_run():
    said = {"message": "Unexpected server error. Check server logs for details."}
    error = {"type": "error", "error": {"name": "UnknownError", "data": said}}
    assert read("opencode", error)[0].fatal
    assert not read("opencode", {"type": "step_start"}, error)[0].fatal


def test_a_model_without_a_price_has_no_cost():
    used = {"input": 60, "output": 7, "reasoning": 3, "cache": {"write": 0, "read": 40}}
    line = {"type": "step_finish", "part": {"tokens": used, "cost": 0}}
    assert read("opencode", line, line)[1] == Usage(None, 220)


def test_a_denial_names_the_rule_that_lifts_it(tmp_path):
    state = {
        "input": {"command": "cd web && npm ci --tag 'a; b'"},
        "error": "The user has specified a rule…",
    }
    found = read("opencode", {"type": "tool_use", "part": {"tool": "bash", "state": state}})
    (denial,) = (event for event in found if isinstance(event, Denial))
    request = Request("", tmp_path, 1, 1, commands=["aa-ma *", "ls *.py"], rules=[denial.rule])
    config = json.loads(BY_NAME["opencode"].variables(request)["OPENCODE_CONFIG_CONTENT"])
    rules = config["agent"]["aa-ma-run"]["permission"]["bash"]
    assert rules == {"*": "deny", "aa-ma *": "allow", "npm *": "allow"}

"""How Claude Code's endings are read, for those that take the real program minutes."""

import json

import pytest

from aa_ma.hosts.agent import Denial, Failure, Limit, Usage
from aa_ma.hosts.claude.headless import Claude

API_ERROR = {"subtype": "success", "is_error": True, "terminal_reason": "api_error"}


def read(kind, *results):
    lines = [json.dumps({"type": "result", **fields}) for fields in results]
    return [event for event in Claude().events(["not JSON", *lines]) if isinstance(event, kind)]


@pytest.mark.parametrize("status", [None, 429, 500, 529])
def test_an_outage_is_a_limit_with_no_reset(status):
    [found] = read(Limit | Failure, API_ERROR | {"api_error_status": status})
    assert isinstance(found, Limit) and found.resets_at is None


@pytest.mark.parametrize(("status", "fatal"), [(400, False), (401, True), (403, True), (404, True)])
def test_only_some_api_errors_end_the_run(status, fatal):
    [found] = read(Limit | Failure, API_ERROR | {"api_error_status": status})
    assert found.fatal is fatal


def test_every_field_of_a_result_is_optional():
    assert read(Usage | Failure, {}, {"total_cost_usd": 2}) == [Usage(), Usage(2)]


@pytest.mark.parametrize(
    ("command", "rules"),
    [
        ("cd web && npm test 2>&1 | tail -5", ["Bash(npm *)"]),
        ("cat a | jq '.a | keys'; make", ["Bash(jq *)", "Bash(make *)"]),
        ("CI=1 cargo test", ["Bash(CI=1 cargo *)"]),
        ("cat /etc/hosts", ["Bash(cat /etc/hosts)"]),
    ],
)
def test_a_denial_names_narrow_rules(command, rules):
    call = {"tool_name": "Bash", "tool_input": {"command": command}}
    assert [each.rule for each in read(Denial, {"permission_denials": [call]})] == rules

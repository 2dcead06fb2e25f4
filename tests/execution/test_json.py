import ast
import json

import pytest

from aa_ma.system.errors import CODES
from tests.repo import ROOT


def code(repo, *args):
    done = repo.run(*args, "--json")
    assert done.returncode == 1, done.stdout
    return json.loads(done.stdout)["code"]


def test_each_verb_reports_what_it_did(demo):
    assert demo.json("start", "1.1")["changed"] and not demo.json("start", "1.1")["changed"]
    done = demo.json("done", "1.1", "--result", "written")
    assert (done["version"], done["task"], done["changed"]) == (1, "demo", True)
    assert done["commit"] == demo.git("rev-parse", "HEAD")
    assert (done["next"]["action"], done["next"]["step"]) == ("ask", "1.2")
    again = demo.json("done", "1.1", "--result", "written")
    assert (again["changed"], again["commit"]) == (False, None)
    assert demo.json("block", "1.2", "--reason", "away")["next"]["action"] == "blocked"
    skipped = demo.json("skip", "1.2", "--reason", "no need", "--answer", "skip it")
    assert skipped["next"]["action"] == "close"


def test_close_reports_its_checks_and_criteria(gate):
    assert [(c["name"], c["passed"]) for c in gate.json("check", "2")["checks"]] == [
        ("code is there", True)
    ]
    gate.approve("2")
    closed = gate.json("close", "2")
    assert closed["checks"][0]["reused"]
    assert closed["criteria"] == [
        {"text": "The code file is there", "level": "verified"},
        {"text": "It reads well", "level": "asserted"},
    ]


def test_archive_reports_its_commit(finished):
    assert finished.json("archive", "demo")["commit"] == finished.git("rev-parse", "HEAD")
    assert code(finished, "start", "1.1") == "no_task"


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        ("start 9.9", "unknown_id"),
        ("start 1.1 --task other", "no_task"),
        ("start 1.1", "already_finished"),
        ("done 3.1 --result x", "not_ready"),
        ("skip 2.1 --reason x", "already_finished"),
        ("block 2.1 --reason x", "already_finished"),
        ("close 3", "unfinished"),
        ("close 2", "needs_approval"),
        ("close 2 --stage absent.txt", "bad_path"),
        ("archive demo", "unfinished"),
    ],
)
def test_a_refusal_has_its_code(gate, call, expected):
    assert code(gate, *call.split()) == expected


def test_a_failing_check_has_its_code(gate):
    (gate.root / "code.txt").unlink()
    assert code(gate, "check", "2") == code(gate, "close", "2") == "check_failed"


def test_every_refusal_that_these_verbs_can_meet_names_a_documented_code():
    for package in ("system", "tasks", "proof", "work"):
        for path in (ROOT / "src/aa_ma" / package).rglob("*.py"):
            for node in ast.walk(ast.parse(path.read_bytes())):
                if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "AaMaError":
                    given = [*node.args[2:], *(k.value for k in node.keywords if k.arg == "code")]
                    assert given, f"{path}:{node.lineno}"
                    assert not isinstance(given[0], ast.Constant) or given[0].value in CODES

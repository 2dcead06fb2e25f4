import os
import re
import time

import pytest
import yaml


def set_check(repo, key="step_1.1", **check):
    repo.write(repo.path("tests"), yaml.safe_dump({key: [{"name": "the check", **check}]}))


def finish(repo):
    return repo.run("done", "1.1", "--result", "r", cwd=".claude")


@pytest.mark.parametrize(
    ("check", "fault"),
    [
        ({"command": "cat code.txt", "expected": "one"}, None),
        ({"command": "echo 0", "expected": 0}, None),
        ({"command": "echo; echo 3 passed", "expected_pattern": "^3 passed"}, None),
        ({"command": "exit 3", "exit_code": 3}, None),
        ({"command": "cat", "expected": ""}, None),
        (
            {
                "command": "head -c 30000000 /dev/zero | tr '\\0' a; echo end",
                "expected_pattern": "end$",
            },
            None,
        ),
        (
            {"command": "echo 1 failed, 1 passed; exit 1", "expected_pattern": "passed"},
            "exit code 1",
        ),
        ({"command": "true", "exit_code": 3}, "exit code 0, expected 3"),
        ({"command": "echo one more", "expected": "one"}, "output is not 'one'"),
        ({"command": "echo passed >&2", "expected_pattern": "passed"}, "does not match"),
        ({"command": f"echo {'a' * 50}b", "expected_pattern": "^(a+)+$"}, "simplify it"),
    ],
)
def test_verdicts(demo, check, fault):
    set_check(demo, **check)
    done = finish(demo)
    assert done.returncode == int(bool(fault)), done.stderr
    assert (fault or "") in done.stderr
    assert demo.next() == (("run", "1.1") if fault else ("ask", "1.2"))


def test_a_failure_shows_the_useful_part_and_is_remembered(demo):
    set_check(demo, command="seq 5000; echo AssertionError: cause; seq 5000; echo last; exit 4")
    said = finish(demo).stderr
    assert "AssertionError: cause" in said and "\nlast\n" in said and len(said) < 1000
    head = demo.git("rev-parse", "HEAD")[:12]
    line = rf"CHECK FAILED.*Command: seq.* — Exit: 4 — Duration: [\d.]+s — Commit: {head}"
    assert re.search(line, demo.read("provenance"))


@pytest.mark.skipif(os.name != "posix", reason="uses a named pipe")
def test_the_time_limit_ends_the_whole_group(demo):
    os.mkfifo(demo.root / "pipe")
    reader = os.open(demo.root / "pipe", os.O_RDONLY | os.O_NONBLOCK)
    set_check(demo, command="(echo up; sleep 200) > pipe & sleep 200", timeout=2)
    assert "timed out" in finish(demo).stderr
    time.sleep(0.2)
    assert os.read(reader, 9) == b"up\n"
    assert os.read(reader, 9) == b""  # the end of the file: no writer is left
    os.close(reader)


def test_a_pass_is_reused_only_for_the_same_tree_and_check(demo, tmp_path):
    runs = tmp_path / "runs"

    def count(*flags):
        demo.ok("check", "1.1", *flags)
        return len(runs.read_text().split())

    set_check(demo, command=f"echo x >> '{runs.as_posix()}'; date > output.tmp")
    assert (count(), count(), count("--fresh")) == (1, 1, 2)
    demo.write("code.txt", "two\n")
    assert count() == 3
    demo.write("untracked.py", "")
    assert count() == 4
    set_check(demo, command=f"echo y >> '{runs.as_posix()}'")
    assert count() == 5
    demo.commit("The same content")
    assert "reused" in finish(demo).stdout


def test_a_failure_edited_into_a_pass_is_not_reused(demo):
    set_check(demo, command="false")
    assert demo.run("check").returncode == 1
    demo.edit("provenance", "CHECK FAILED", "CHECK PASSED")
    assert finish(demo).returncode == 1


def test_close_runs_the_checks_of_a_step_that_was_completed_by_hand(demo):
    set_check(demo, command="test -f greet.py")
    demo.edit("tasks", "Write it\n- Status: PENDING", "Write it\n- Status: COMPLETE")
    demo.ok("done", "1.2", "--result", "r", "--answer", "a")
    assert "step 1.1 is not complete" in demo.refused("close", "1")
    demo.write("greet.py", "")
    demo.ok("close", "1")
    demo.ok("audit")


BOMB = "x-0: &a0 [a, a]\n" + "".join(
    f"x-{n + 1}: &a{n + 1} [*a{n}, *a{n}, *a{n}]\n" for n in range(40)
)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("milestone_1: [", "tests.yaml:1: unreadable"),
        ("milestone_1:\n- name: x\n", "command: Field required"),
        ("milestone_1:\n- command: x\n  expectd: y\n", "expectd"),
        ("milestone_1:\n- command: x\n  expected_pattern: (\n", "not a regular expression"),
        ("milestone_1: []\nmilestone_1: []\n", "twice"),
        ("milestone_7:\n- command: x\n", "no milestone 7"),
        ("tests:\n- command: x\n", "would never run"),
        (BOMB, "aliases"),
    ],
)
def test_unreadable_checks_are_a_refusal(demo, content, cause):
    demo.write(demo.path("tests"), content)
    before = demo.snapshot()
    assert cause in demo.refused("done", "1.1", "--result", "r")
    assert demo.snapshot() == before


def test_close_runs_checks_and_tells_verified_from_asserted(demo):
    demo.reach_gate()
    demo.git("mv", "code.txt", "gone.txt")
    demo.approve("2")
    assert "FAIL code is there" in demo.refused("close", "2")
    demo.git("mv", "gone.txt", "code.txt")
    demo.approve("2")
    said = demo.ok("close", "2", "--evidence", "2: read it aloud")
    assert "is there [verified by code is there]" in said and "It reads well [asserted]" in said
    log = demo.read("provenance")
    assert re.search("CRITERION ASSERTED — Milestone: 2 .* Evidence: read it aloud", log)
    assert "Criteria: 1/2 verified" in log

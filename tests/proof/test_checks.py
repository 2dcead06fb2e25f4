"""What a check's exit code hides, and how it is run."""

import shutil
import time

import psutil
import pytest

from aa_ma.proof import counts
from tests.proof.plans import done, kinds, plan, refusal, work

DONE = ("done", "1.1", "--result", "done")
HIDING = [
    "false | tail -1",
    "cat nothere.txt 2>&1 | head -1",
    "echo a | false | cat",
    "true && ls nothere 2>&1 | sort",
    "ls nothere |& cat",
    "(cd . && false | cat)",
    "sh <<EOF | cat\nexit 3\nEOF",
    "! ls nothere | grep -q FAILED",
    'test -z "$(ls nothere | sort)"',
    "grep nothing code.txt | cat",
    "false\ntrue",
    "false &\nwait $!\ntrue",
    "n=$(grep -c TODO nothere)\ntrue",
    "n=0; ((n == 1)); true",
    "false; echo done",
    "! grep -q one code.txt\necho clean",
    "test -f nothere && true\ntrue",
    "for f in nothere code.txt; do test -f $f; done",
    "if true; then\n  false\n  true\nfi",
    "! grep -q TODO nothere.txt",
    "true && ! grep -r TODO nothere >/dev/null",
    'test -z "$(grep TODO nothere.txt)"',
    'test -z "$(no-such-formatter -l .)"',
]
HONEST = [
    "cat code.txt | grep -q one",
    "yes | head -1",
    "yes | head -1 && true",
    "python -c 'for n in range(10**7): print(n)' 2>&1 | head -1",
    "seq 1000000 | grep -q 5",
    "cd . && echo é 2>&1 | cat",
    "sh <<EOF | grep -q hi\necho hi\nEOF",
    "! grep TODO code.txt | grep -v allowed",
    'test "$(grep TODO code.txt | wc -l)" -eq 0',
    "false; test $? -eq 1",
    "false | cat; test ${PIPESTATUS[0]} -eq 1",
    "false || true\ntrue",
    "{ false || true; } | cat",
    "grep -q TODO code.txt && exit 1\ntrue",
    "if false; then exit 1; fi\ntrue",
    "set -e\nx=1 # a comment\n\ntest $x = 1",
    "sleep 0 &\nwait",
    "sleep 9 &\nkill $!\nwait $!\ntrue",
    "[ -d out ] && rm -r out\ntrue",
    "n=$(grep -c TODO code.txt)\ntest $n = 0",
    "n=0; ((n++)); test $n = 1",
    "! git -C . -c color.ui=never grep -q 'Show it'",
    "git -P diff --exit-code && git --version",
    "echo 'a | b; c' | grep -q 'a | b; c'",
    "! grep -q TODO code.txt && ! git grep -q TODO && ! no-such-program",
    "! grep -qs TODO nothere.txt",
    "! grep -q TODO 2>/dev/null nothere.txt",
    "! grep >/dev/null TODO code.txt",
    "! grep -q TODO <<EOF\nfine\nEOF",
    "if ! grep -q TODO nothere.txt; then true; fi",
    'test -z "$(grep TODO code.txt)$(ls nothere)$(command -v no-such-program)"',
    'test "$(A=1 sh -c \'echo $A\')$(echo "$(cat code.txt)")`echo 2`$((1 + 2))" = 1one23',
    "n=$(no-such-program) || n=1",
    "sleep 9 & kill $(jobs -p)",
]


@pytest.mark.parametrize("command", HIDING)
def test_a_hidden_failure_is_refused(repo, command):
    said = refusal(plan(repo, {"1.1": command}), *DONE, code="check_failed")
    assert "hides that" in said and "aa-ma block 1.1" in said


def test_honest_pipes_and_lines_pass(repo):
    finished = done(plan(repo, {"1.1": HONEST}), "1.1")
    assert len(finished["checks"]) == len(HONEST) and not finished["findings"]


def test_under_standard_proof_it_is_a_warning_and_lint_says_so(repo):
    plan(repo, {"1.1": ["false | cat", "false\ntrue"]}, strict=False)
    linted = repo.run("lint").stdout
    assert "a pipe can hide" in linted and "a later line can hide" in linted
    assert kinds(done(repo, "1.1")) == ["check", "check"]


def test_lint_leaves_pipes_to_strict_proof(repo):
    assert "can hide" not in plan(repo, {"1.1": "false | cat"}).run("lint").stdout


def test_a_standard_pass_is_not_reused_inside_a_run(repo):
    plan(repo, {"1.1": "false | cat"}, strict=False).ok("check", "1.1")
    repo.env["AA_MA_RUN"] = "1"
    refusal(repo, *DONE, code="check_failed")


TESTS = "import pytest\n\n@pytest.mark.skip\ndef test_off(): pass\n\ndef test_on(): pass\n"
PYTEST = "pytest -qq -p no:cacheprovider"


@pytest.mark.parametrize(
    ("command", "flaw"),
    [
        (f"{PYTEST} -k off >/dev/null", "nothing ran (0 passed, 0 failed, 1 skipped)"),
        (f"{PYTEST} test_bad.py || true", "hides failed tests"),
        (f"{PYTEST} test_bad.py; echo $?", "hides failed tests"),
        (f"! false && {PYTEST} test_bad.py || true", "hides failed tests"),
        (f"! {PYTEST} -k nothing", "nothing ran"),
        (f"{PYTEST} nothere.py | tail -1", "exited with 4"),
    ],
)
def test_pytest_must_have_passed_a_test(repo, command, flaw):
    repo.write("test_it.py", TESTS)
    repo.write("test_bad.py", "def test_bad(): assert False\n")
    repo.commit("Add tests")
    assert flaw in refusal(plan(repo, {"1.1": command}), *DONE, code="check_failed")


def test_a_check_may_ask_that_a_new_test_fails(repo):
    plan(repo, {"1.1": [f"! {PYTEST} 2>&1", f"{PYTEST}; [ $? -eq 1 ]"]})
    done(repo, "1.1", {"test_red.py": "def test_red(): assert False\n"})


def test_evidence_shows_the_counts_and_the_output_is_left_alone(repo):
    repo.write("test_it.py", TESTS)
    repo.commit("Add tests")
    check = {"command": "pytest -p no:cacheprovider", "expected_pattern": r"\A(?![\s\S]*xml)"}
    assert "1 passed, 0 failed, 1 skipped" in plan(repo, {"1.1": check}).ok(*DONE)
    assert "Tests: 1 passed, 0 failed, 1 skipped" in repo.read("provenance")


@pytest.mark.skipif(not shutil.which("node"), reason="Node.js is not installed")
@pytest.mark.parametrize("report", ["", "out.xml"])
def test_node_with_every_test_skipped(repo, report):
    command = "node --test" + " --test-reporter=junit --test-reporter-destination=out.xml" * bool(
        report
    )
    repo.write(".gitignore", "out.xml\n")
    repo.write("a.test.js", "require('node:test').skip('a', () => {})\n")
    repo.commit("Add a test")
    plan(repo, {"1.1": {"command": command, "report": report}})
    assert "nothing ran" in refusal(repo, *DONE, code="check_failed")
    done(repo, "1.1", {"a.test.js": "require('node:test')('a', () => {})\n"})


def test_a_report_from_an_earlier_run_does_not_count(repo):
    repo.write("out.xml", '<testsuite><testcase name="a"/></testsuite>')
    repo.commit("Add a report")
    plan(repo, {"1.1": {"command": "true", "report": "*.xml"}})
    assert "wrote no JUnit XML" in refusal(repo, *DONE, code="check_failed")


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        ("=== 2 passed, 1 skipped, 3 warnings in 0.12s ===", (2, 0, 1)),
        ("no tests ran in 0.01s", (0, 0, 0)),
        ("Ran 3 tests in 0.000s\n\nOK (skipped=3)", (0, 0, 3)),
        ("Ran 4 tests in 0.1s\n\nFAILED (failures=1, expected failures=1)", (2, 1, 1)),
        ("Test Suites: 1 passed, 1 total\nTests:       2 skipped, 2 total", (0, 0, 2)),
        ("No tests found, exiting with code 0", (0, 0, 0)),
        (" Test Files  1 passed (1)\n      Tests  3 passed | 1 todo (4)", (3, 0, 1)),
        ("  0 passing (2ms)\n  2 pending", (0, 0, 2)),
        ("# tests 2\n# pass 0\n# fail 0\n# skipped 2", (0, 0, 2)),
        (
            "test result: ok. 2 passed; 0 failed; 1 ignored\ntest result: ok. 0 passed;",
            (2, 0, 1),
        ),
        ("test result: ok. 0 passed; 0 failed; 0 ignored; 0 measured; 4 filtered out", (0, 0, 0)),
        ("ok  \tx/a\t0.002s [no tests to run]\n?   \tx/b\t[no test files]", (0, 0, 0)),
        ("ok  \tx/a\t(cached)\n?   \tx/b\t[no test files]", (1, 0, 0)),
        ("=== RUN   TestA\n--- SKIP: TestA (0.00s)\nPASS\nok  \tx/a\t0.1s", (0, 0, 1)),
        ("3 examples, 0 failures, 3 pending", (0, 0, 3)),
        ("[INFO] Tests run: 5, Failures: 1, Errors: 0, Skipped: 1", (3, 1, 1)),
        ("All checks passed!\n3 files left unchanged", None),
        ("12 files in 0.3s", None),
        ("Tests: 4 files", None),
    ],
)
def test_closing_lines(output, expected):
    assert counts.of_output(output) == expected


@pytest.mark.parametrize("strict", [True, False])
@pytest.mark.parametrize(
    ("entry", "passes"),
    [
        ("command: ! grep -q one code.txt", False),
        ("command: ! grep -q TODO code.txt", True),
        ("command: ! [ -f code.txt ]", False),
        ('command: test "a #1" = "a #1"', True),
        ('command: ! test "a #1" = "a #1"', False),
        ("command: true  # a comment", True),
        ("command: echo issue\n  expected_pattern: issue #12", False),
        ("command: echo issue\n  expected: issue  # a comment", True),
    ],
)
def test_yaml_takes_nothing_from_a_check(repo, entry, passes, strict):
    plan(repo, {}, strict=strict)
    repo.write(repo.path("tests"), f"step_1.1:\n- {entry}")
    assert repo.run("check", "1.1").returncode == (0 if passes else 1)


@pytest.mark.parametrize("search", ["git grep -q", "git --no-pager grep -q", "grep -rq"])
def test_a_search_does_not_find_the_plan(repo, search):
    plan(repo, {"1.1": f"{search} RateLimiter ."}, strict=False)
    refusal(repo, *DONE, code="check_failed")
    done(repo, "1.1", {"code.txt": "RateLimiter\n"})


@pytest.mark.parametrize("command", ["git diff --exit-code", 'test -z "$(git status --porcelain)"'])
def test_our_own_log_does_not_make_the_tree_dirty(repo, command):
    plan(repo, {"1.1": command}, strict=False)
    repo.write("code.txt", "edited\n")
    refusal(repo, *DONE, code="check_failed")
    repo.git("checkout", "code.txt")
    done(repo, "1.1")


def test_a_check_may_name_the_task_files(repo):
    done(plan(repo, {"1.1": "git grep -q Objective .claude/dev"}), "1.1")


def test_a_check_runs_in_its_cwd(repo):
    plan(repo, {"1.1": {"command": "test -f here.txt", "cwd": "packages/a"}})
    assert "packages/a" in refusal(repo, *DONE, code="check_failed")
    done(repo, "1.1", {"packages/a/here.txt": "x"})
    repo.edit("tests", "packages/a", "../elsewhere")
    assert "inside the project" in repo.refused("check", "1.1")


def test_a_pass_is_not_reused_if_an_untracked_file_changed_while_it_ran(repo):
    plan(repo, {"1.1": "grep -q good new.txt && echo bad > new.txt"}, strict=False)
    repo.write("new.txt", "good\n")
    repo.ok("check", "1.1")
    refusal(repo, *DONE, code="check_failed")


def test_a_strict_close_reuses_only_passes_that_stay_inside(repo, tmp_path):
    service = tmp_path / "service"
    service.touch()
    work(plan(repo, {"M1": ["test -f code.txt", f"test -f {service}"]}), "1")
    repo.ok("check", "M1")
    service.unlink()
    refusal(repo, "close", "1", code="check_failed")
    service.touch()
    assert [check["reused"] for check in repo.json("close", "1")["checks"]] == [True, False]


def test_a_time_out_ends_children_in_their_own_group(repo, tmp_path):
    note = f"open('{tmp_path}/pid', 'w').write(str(os.getpid()))"
    child = f"import os, time; os.setsid(); {note}; time.sleep(60)"
    command = f'(python -c "{child}" &) ; sleep 60'
    plan(repo, {"1.1": {"command": command, "timeout": 3}})
    assert "timed out" in refusal(repo, *DONE, code="check_failed")
    pid, deadline = int((tmp_path / "pid").read_text()), time.monotonic() + 10
    while psutil.pid_exists(pid) and psutil.Process(pid).status() != psutil.STATUS_ZOMBIE:
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_a_script_that_the_check_names_does_not_find_the_plan_either(repo):
    repo.write("look.sh", 'git grep -q "Show i[t]"\n')
    refusal(plan(repo, {"1.1": "bash look.sh"}, strict=False), *DONE, code="check_failed")

"""Regressions, leftovers, changed tests and the three levels, each beside its honest twin."""

import json
import re

import pytest

from tests.proof.plans import done, kinds, levels, plan, refusal, set_checks, work

GREETS = "grep -q hello greet.txt"
DONE = ("done", "1.1", "--result", "done")
TEST = "from calc import add\n\n\ndef test_add():\n    assert add(1, 2) == 3\n"
SKIPPED = TEST.replace("def test", "@pytest.mark.skip\ndef test")


def broken_by_2_2(repo, check=GREETS, **options):
    work(plan(repo, {"M1": check}, **options), "1", {"greet.txt": "hello\n"})
    repo.ok("close", "1")
    done(repo, "2.1", {"other.txt": "fine\n"})
    done(repo, "2.2", {"greet.txt": "bye\n"})
    repo.write("later.txt", "x")
    repo.commit("A colleague's change\n\n[ad-hoc]")
    return repo


def test_close_names_the_step_that_broke_earlier_work(repo):
    said = refusal(broken_by_2_2(repo), "close", "2", code="regression")
    assert "milestone 1 is broken by step 2.2" in said and "aa-ma block M2" in said
    repo.write("greet.txt", "hello\n")
    assert not repo.json("close", "2", "--stage", "greet.txt")["findings"]
    repo.ok("archive", "demo")
    repo.ok("audit")


def test_a_milestone_that_cannot_be_closed_can_be_blocked(repo):
    broken_by_2_2(repo).ok("block", "M2", "--reason", "the two criteria conflict")
    waiting = repo.json("next")
    assert (waiting["action"], waiting["reason"]) == ("blocked", "the two criteria conflict")
    repo.write("greet.txt", "hello\n")
    repo.ok("close", "2", "--stage", "greet.txt")
    assert "Blocker" not in repo.read("tasks")


def test_a_step_of_the_same_milestone_is_checked_again(repo):
    done(plan(repo, {"1.1": GREETS}), "1.1", {"greet.txt": "hello\n"})
    done(repo, "1.2", {"greet.txt": "bye\n"})
    assert "step 1.1 is broken by step 1.2" in refusal(repo, "close", "1", code="regression")


def test_archive_checks_everything(repo):
    work(plan(repo, {"M1": GREETS}), "1", {"greet.txt": "hello\n"})
    repo.ok("close", "1")
    work(repo, "2")
    repo.ok("close", "2")
    repo.write("greet.txt", "bye\n")
    repo.commit("Say goodbye\n\n[ad-hoc]")
    said = refusal(repo, "archive", "demo", code="regression")
    assert "(Say goodbye)" in said and "aa-ma block" in said


def test_other_tasks_run_old_checks_only_when_asked(repo):
    broken_by_2_2(repo, strict=False).ok("close", "2")
    asked = repo.run("check", "--all")
    assert asked.returncode == 1 and "milestone 1 is broken by step 2.2" in asked.stdout
    repo.ok("archive", "demo")
    assert repo.run("check", "--all", "--task", "demo").returncode == 1


def test_a_check_marked_once_is_left_out(repo):
    broken_by_2_2(repo, {"command": GREETS, "once": True}).ok("close", "2")


def test_identical_commands_run_once(repo, tmp_path):
    counting = f"echo x >> {tmp_path}/runs"
    checks = {"1.1": counting, "1.2": {"command": counting, "expected": ""}, "2.1": counting}
    work(plan(repo, checks), "1")
    repo.ok("close", "1")
    work(repo, "2")
    (tmp_path / "runs").unlink()
    repo.ok("close", "2")
    assert (tmp_path / "runs").read_text() == "x\n"


def test_an_outdated_check_is_retired_with_a_reason_that_reports_show(repo):
    broken_by_2_2(repo, {"name": "greets", "command": GREETS})
    assert "greets" in repo.refused("amend", "change", "M1", "--retire", "x", "--reason", "r")
    repo.refused("amend", "change", "M1", "--retire", "greets", "--title", "T", "--reason", "r")
    repo.ok("amend", "change", "M1", "--retire", "greets", "--reason", "we say bye instead")
    repo.ok("close", "2")
    assert "we say bye instead" in repo.ok("export", "--pr")
    repo.ok("audit")


def test_the_users_own_edit_is_no_regression(repo):
    work(plan(repo, {"M1": GREETS}), "1", {"greet.txt": "hello\n"})
    repo.ok("close", "1")
    work(repo, "2")
    repo.write("greet.txt", "half an edit\n")
    assert kinds(repo.json("close", "2")) == ["uncommitted"]
    assert (repo.root / "greet.txt").read_text() == "half an edit\n"


@pytest.mark.parametrize("state", ["untracked", "modified", "ignored"])
def test_a_pass_that_needs_an_uncommitted_helper_is_refused(repo, state):
    repo.write(".gitignore", "helper.sh\n" * (state == "ignored"))
    if state == "modified":
        repo.write("helper.sh", "exit 1\n")
    repo.commit("Prepare")
    plan(repo, {"1.1": "sh main.sh"})
    repo.write("main.sh", "sh helper.sh\n")
    repo.write("helper.sh", "true\n")
    said = refusal(repo, *DONE, "--stage", "main.sh", code="not_proved")
    assert "helper.sh" in said and "aa-ma block 1.1" in said
    repo.git("add", "-f", "helper.sh")
    repo.ok(*DONE, "--stage", "main.sh", "helper.sh")


def test_unrelated_edits_and_installed_dependencies_are_no_reason_to_refuse(repo):
    repo.write(".gitignore", "node_modules/\n.env\n")
    repo.commit("Ignore")
    plan(repo, {"M1": f"test -f node_modules/a/b && test -f .env && {GREETS}"})
    for name in ("node_modules/a/b", ".env", "mine.txt", "code.txt"):
        repo.write(name, "mine\n")
    work(repo, "1", {"greet.txt": "hello\n"})
    status = repo.git("status", "--short", "--ignored")
    closed = repo.json("close", "1")
    assert (levels(closed), closed["findings"]) == (["proved", "asserted"], [])
    assert repo.git("status", "--short", "--ignored") == status


def test_where_a_copy_cannot_reproduce_the_pass_it_stays_verified(repo):
    repo.write(".gitignore", "build/\n")
    repo.commit("Ignore")
    plan(repo, {"M1": "test -f build/out"}).write("build/out", "x")
    work(repo, "1")
    closed = repo.json("close", "1")
    assert (levels(closed), kinds(closed)) == (["verified", "asserted"], ["copy"])


def test_a_new_artefact_must_exist_and_be_committed(repo):
    plan(repo, {}, artefacts={"1.1": "`docs/use.md` (new), `code.txt`"})
    assert "does not exist" in refusal(repo, *DONE, code="not_proved")
    repo.write("docs/use.md", "x")
    assert "is not committed" in refusal(repo, *DONE, code="not_proved")
    repo.ok(*DONE, "--stage", "docs")


@pytest.mark.parametrize(
    "path",
    ["docs/user guide.md", "app/(shop)/[id]/+page.svelte", "app/[...slug].tsx", "img/a@2x.png"],
)
def test_a_new_artefact_may_have_spaces_and_signs_in_its_name(repo, path):
    plan(repo, {}, artefacts={"1.1": f"`code.txt`, `{path}` (new)"})
    assert f"{path}, new in step 1.1, does not exist" in refusal(repo, *DONE, code="not_proved")
    repo.write(path, "x")
    assert "is not committed" in refusal(repo, *DONE, code="not_proved")
    repo.ok(*DONE, "--stage", path)


def test_what_is_new_but_no_file_is_not_looked_for(repo):
    others = ["python tools/a.py", "GET /a.json", "bin/a --out b.txt", "a/<id>.md", "a/.../b.py"]
    plan(repo, {}, artefacts={"1.1": ", ".join(f"`{name}` (new)" for name in others)})
    repo.ok(*DONE)


def test_a_standard_close_warns_of_an_uncommitted_artefact(repo):
    plan(repo, {"M1": GREETS}, strict=False, artefacts={"1.1": "`greet.txt` (new)"})
    repo.write("greet.txt", "hello\n")
    work(repo, "1")
    said = repo.ok("close", "1")
    assert (
        "[verified by" in said and "Warning: greet.txt, new in step 1.1, is not committed" in said
    )


@pytest.fixture
def tested(repo):
    repo.write("test_calc.py", TEST)
    repo.write("calc.py", "def add(a, b):\n    return a - b\n")
    repo.commit("Add a test")
    return repo


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("test_calc.py", SKIPPED),
        ("test_calc.py", ""),
        ("test_calc.py", TEST.replace(" == 3", "")),
        ("pytest.ini", "[pytest]\naddopts = --deselect test_calc.py::test_add\n"),
    ],
)
def test_a_weakened_test_is_refused(tested, name, content):
    plan(tested, {}).write(name, content)
    said = refusal(tested, *DONE, "--stage", name, code="tests_changed")
    assert name in said and "--tests-changed" in said and "aa-ma block 1.1" in said


def test_committing_it_first_does_not_hide_it(tested):
    plan(tested, {}).write("test_calc.py", SKIPPED)
    tested.commit("Tidy\n\n[ad-hoc]")
    refusal(tested, *DONE, code="tests_changed")


def test_added_tests_and_merged_work_raise_nothing(tested):
    tested.git("branch", "theirs")
    plan(tested, {})
    tested.git("switch", "-q", "theirs")
    tested.write("test_calc.py", SKIPPED)
    tested.commit("Their change")
    tested.git("switch", "-q", "main")
    tested.git("merge", "-q", "--no-edit", "theirs")
    more = SKIPPED + "\n\ndef test_zero():\n    assert add(0, 0) == 0\n"
    assert not done(tested, "1.1", {"test_calc.py": more})["findings"]


def test_a_reason_lets_it_through_and_is_shown(tested):
    plan(tested, {}, hard=["1"])
    done(tested, "1.1", {"test_calc.py": SKIPPED}, "--tests-changed", "add is going away")
    done(tested, "1.2")
    assert "add is going away" in tested.refused("close", "1")
    assert "add is going away" in tested.ok("export", "--pr")
    tested.ok("report")
    tested.ok("export")
    for page in ("report.html", "export/demo/TESTING.md"):
        assert "add is going away" in (tested.root / ".aa-ma" / page).read_text()


def test_with_commits_off_a_reason_is_asked_for_once(tested):
    plan(tested, {}).write(".claude/dev/aa-ma.toml", "[git]\ncommit = false\n")
    tested.write("test_calc.py", SKIPPED)
    refusal(tested, *DONE, code="tests_changed")
    done(tested, "1.1", None, "--tests-changed", "add is going away")
    done(tested, "1.2")


def test_under_standard_proof_a_weakened_test_is_a_warning(tested):
    (found,) = done(plan(tested, {}, strict=False), "1.1", {"test_calc.py": SKIPPED})["findings"]
    assert (found["kind"], found["path"], found["test"]) == ("tests", "test_calc.py", "test_add")


def test_audit_finds_weakened_tests_with_no_task(tested):
    assert tested.json("audit", "--tests", "--since", "HEAD~1")["findings"] == []
    tested.write("test_calc.py", SKIPPED)
    tested.commit("Skip")
    ran = tested.run("audit", "--tests", "--since", "HEAD~1", "--json")
    assert ran.returncode == 1 and '"path": "test_calc.py", "test": "test_add"' in ran.stdout
    assert not (tested.root / ".aa-ma").exists()


@pytest.mark.parametrize(("body", "level"), [("add(1, 2) == 3", "proved"), ("add", "verified")])
def test_proved_means_that_the_new_tests_fail_on_the_old_code(repo, body, level):
    repo.write(".gitignore", "__pycache__/\n")
    repo.write("calc.py", "def add(a, b):\n    return a - b\n")
    repo.commit("Start wrong")
    plan(repo, {"M1": "python -m unittest -q"})
    test = "import unittest\nfrom calc import add\n\nclass T(unittest.TestCase):\n"
    test += f"    def test(self):\n        assert {body}\n"
    work(repo, "1", {"calc.py": "def add(a, b):\n    return a + b\n", "test_calc.py": test})
    assert levels(repo.json("close", "1")) == [level, "asserted"]
    assert f"CRITERION {level.upper()}" in repo.read("provenance")


def test_a_new_script_that_cannot_fail_proves_nothing(repo):
    work(plan(repo, {"M1": "sh check.sh"}), "1", {"check.sh": "exit 0\n"})
    assert "it passed before the work too" in repo.ok("close", "1")


def test_the_gate_shows_the_level_and_the_second_close_runs_nothing(repo):
    work(plan(repo, {"M1": GREETS}, hard=["1"]), "1", {"greet.txt": "hello\n"})
    assert "[proved by" in repo.refused("close", "1")
    repo.approve("1")
    assert levels(repo.json("close", "1")) == ["proved", "asserted"]
    assert repo.read("provenance").count("CHECK COMPARED") == 1


def swapped(repo, new="true", **options):
    work(plan(repo, {"M1": GREETS}, **options), "1")
    refusal(repo, "close", "1", code="check_failed")
    repo.ok(*set_checks(repo, "M1", new, covers=[1]))
    return repo


def test_a_swapped_check_verifies_nothing(repo):
    closed = swapped(repo).json("close", "1")
    assert (levels(closed), kinds(closed)) == (["asserted", "asserted"], ["swap"])
    for view in (("export", "--pr"), ("audit",)):
        assert "swapped for `true`" in repo.ok(*view)


def test_a_swap_that_the_user_accepts_counts(repo):
    repo.approve(re.search(r"s-[0-9a-f]{6}", swapped(repo).ok("export", "--pr"))[0])
    assert levels(repo.json("close", "1")) == ["verified", "asserted"]


def test_a_longer_time_limit_is_no_swap(repo):
    swapped(repo, {"command": GREETS, "timeout": 99}).write("greet.txt", "hello\n")
    assert levels(repo.json("close", "1", "--stage", "greet.txt")) == ["proved", "asserted"]


def test_under_standard_proof_a_swap_is_a_warning(repo):
    closed = swapped(repo, strict=False).json("close", "1")
    assert (levels(closed), kinds(closed)) == (["verified", "asserted"], ["swap"])


def test_only_the_user_lowers_the_proof(repo):
    plan(repo, {"1.1": "false | cat"}).edit("plan", "**Proof:** strict", "")
    refusal(repo, *DONE, code="check_failed")
    lower = ("amend", "proof", "standard", "--reason", "too slow")
    repo.approve(re.search(r"a-[0-9a-f]{6}", repo.refused(*lower))[0])
    repo.ok(*lower)
    repo.ok("check", "1.1")
    repo.ok("amend", "proof", "strict", "--reason", "after all")
    refusal(repo, *DONE, code="check_failed")
    repo.refused(*lower)


def test_the_setting_makes_a_task_strict_for_good(repo):
    settings = repo.write(".claude/dev/aa-ma.toml", '[proof]\nlevel = "strict"\n')
    done(plan(repo, {"1.2": "false | cat"}, strict=False), "1.1")
    settings.unlink()
    refusal(repo, "done", "1.2", "--result", "done", code="check_failed")


def test_both_templates_are_strict_and_a_near_miss_is_refused(repo):
    assert "**Proof:** strict" in repo.ok("template")
    lite = repo.ok("template", "--lite")
    assert "**Proof:** strict" in lite
    draft = repo.write("draft.md", lite.replace("strict", "strcit"))
    assert "write `**Proof:** strict`" in repo.refused("new", "demo", "--from", draft)


def test_a_finished_check_that_was_removed_by_hand_is_shown(repo):
    broken_by_2_2(repo).edit("tests", GREETS, "echo")
    assert f"`{GREETS}` was changed or removed by hand" in repo.ok("audit")


@pytest.mark.parametrize("event", ["SessionStart", "PreCompact"])
def test_hooks_load_none_of_it(repo, event):
    work(plan(repo, {"M1": GREETS}, hard=["1"]), "1", {"greet.txt": "hello\n"})
    repo.approve("1")
    payload = json.dumps({"hook_event_name": event, "cwd": str(repo.root), "session_id": "s1"})
    ran = repo.run("hook", stdin=payload, env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert "aa_ma.proof.gates" in ran.stderr
    heavy = r"proof\.(verdict|checks|scratch|regressions|weakening)|tree_sitter|junitparser"
    assert not re.search(heavy, ran.stderr)

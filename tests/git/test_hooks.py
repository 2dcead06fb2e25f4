"""The repository's own hooks: formatters, message rules, and what they are given."""

import pytest

from tests.git.helpers import DONE, code_in, formatter, hook, said, status, with_check
from tests.repo import DRAFT

CONVENTIONAL = "head -1 \"$1\" | grep -Eq '^(feat|fix|chore)(\\(.*\\))?: [a-z]'"


ENDINGS = pytest.mark.parametrize("ending", ["exit 1", "git add $files", "git add $files; exit 1"])


@ENDINGS
@pytest.mark.parametrize("busy", [False, True], ids=["clean index", "other work staged"])
def test_the_checks_judge_the_code_that_a_hook_rewrote(demo, ending, busy):
    with_check(demo, "cat a.py >> .git/seen")
    hook(demo, formatter(ending))
    demo.write("a.py", "ugly\n")
    if busy:
        demo.write("mine.py", "ugly\n")
        demo.git("add", "mine.py")
    before = demo.git("rev-parse", "HEAD")
    demo.ok(*DONE, "--only", "--stage", "a.py")
    assert (demo.root / ".git/seen").read_text().split() == ["ugly", "tidy"]
    assert demo.git("show", "@:a.py") == "tidy" and demo.git("rev-parse", "@^") == before
    assert status(demo) == "A  mine.py" * busy and code_in(demo) == ["a.py"]
    assert demo.read("provenance").count("STEP COMPLETE") == 1


@ENDINGS
def test_a_rewrite_that_breaks_a_check_is_not_committed(demo, ending):
    with_check(demo, "grep -q ugly a.py")
    hook(demo, formatter(ending))
    demo.write("a.py", "ugly\n")
    before = demo.git("rev-parse", "HEAD")
    assert "checks fail" in demo.refused(*DONE, "--stage", "a.py")
    assert demo.git("rev-parse", "HEAD") == before and demo.next() == ("run", "1.1")
    assert demo.git("diff", "--cached") == ""


@ENDINGS
def test_a_rewrite_of_what_the_user_staged_is_taken_too(demo, ending):
    hook(demo, formatter(ending))
    demo.write("a.py", "ugly\n")
    demo.git("add", "a.py")
    demo.ok(*DONE)
    assert demo.git("show", "@:a.py") == "tidy" and status(demo) == ""


def test_unstaged_edits_are_not_taken_along_with_a_rewrite(demo):
    hook(demo, formatter("exit 1"))
    demo.write("a.py", "ugly\n")
    demo.git("add", "a.py")
    demo.write("a.py", "ugly\nunfinished\n")
    demo.refused(*DONE)
    assert demo.git("show", ":a.py") == "ugly"


@ENDINGS
def test_a_hook_that_rewrites_task_files(repo, ending):
    hook(repo, formatter(ending, "[.]md$"))
    repo.new_task("demo", DRAFT.replace("Greet the", "Greet the ugly"))
    repo.ok("done", "1.1", "--result", "ugly")
    assert "Result Log: tidy" in repo.read("tasks") and status(repo) == ""


def test_a_rewrite_at_a_hard_gate_needs_a_new_approval(gate):
    gate.write("a.py", "ugly\n")
    gate.git("add", "a.py")
    gate.approve("2")
    hook(gate, formatter("git add $files"))
    assert "stale" in gate.refused("close", "2")
    gate.approve("2")
    gate.ok("close", "2")
    assert gate.git("show", "@:a.py") == "tidy"


def test_a_hook_that_never_settles(demo):
    with_check(demo, "test -f a.py")
    demo.write("a.py", "")
    hook(demo, "echo x >> a.py; exit 1")
    assert "keeps rewriting a.py" in demo.refused(*DONE, "--stage", "a.py")
    hook(demo, "echo x >> a.py; echo x >> stamp; git add a.py stamp")
    told = said(demo, *DONE, "--stage", "a.py")
    assert "no check has run on its version" in told and "added to the commit: stamp" in told
    assert status(demo) == ""


def test_a_commit_that_a_hook_has_published_is_not_taken_back(demo):
    with_check(demo, "test -f a.py")
    hook(demo, formatter("git add $files"))
    hook(demo, "git tag published", "post-commit")
    demo.write("a.py", "ugly\n")
    assert "no check has run" in said(demo, *DONE, "--stage", "a.py")
    assert demo.git("rev-parse", "published") == demo.git("rev-parse", "HEAD")


def test_hooks_get_the_environment_of_git_commit(gate):
    gate.git("config", "core.hooksPath", ".git/elsewhere")
    hook(gate, "env | grep -v -e _DATE= -e ^PYTEST | sort > .git/env", folder=".git/elsewhere")
    gate.env |= {"LANG": "C.UTF-8", "LC_ALL": "C.UTF-8", "LANGUAGE": "de"}
    gate.real_process = True
    gate.commit("By hand\n\n[ad-hoc]")
    expected = (gate.root / ".git/env").read_text()
    gate.ok("rollback", "2", "--reason", "r")  # which reads the history first
    assert (gate.root / ".git/env").read_text() == expected


def test_subjects_follow_a_history_of_conventional_commits(repo):
    for subject in ("feat: add a", "fix(a)!: mend it", "docs: say so"):
        repo.commit(subject)
    hook(repo, CONVENTIONAL, "commit-msg")
    repo.new_task("demo")
    repo.finish()
    repo.ok("rollback", "3", "--reason", "Too early.")
    repo.ok("abandon", "--reason", "r")
    repo.ok("archive", "demo")
    subjects = repo.git("log", "--format=%s").splitlines()
    assert subjects[0] == "chore: archive demo" and "chore: write it (demo 1.1)" in subjects


@pytest.mark.parametrize(
    ("history", "start"),
    [
        (["fix: mend it", "Add b", "Note: c"], "Plan"),
        (["net: mend it", "http: add b", "docs: c"], "Plan"),
        (["feat: a", "deps: b", "fix: c", "release: d"], "chore: plan"),
        (["feat: a", "fix: b", "v1.2.0", *["Bump x from 1 to 2"] * 20], "chore: plan"),
    ],
)
def test_what_counts_as_a_history_of_conventional_commits(repo, history, start):
    for subject in history:
        repo.commit(subject)
    repo.new_task("demo")
    assert repo.git("log", "-1", "--format=%s") == f"{start} demo: Demo"


def test_a_refused_subject_names_the_flag_and_the_setting(demo):
    hook(demo, CONVENTIONAL, "commit-msg")
    told = demo.refused(*DONE)
    assert "--message" in told and "git.subject" in told
    demo.ok(*DONE, "--message", "feat: greet")
    demo.write(".claude/dev/aa-ma.toml", '[git]\nsubject = "fix({task}): {subject}"\n')
    demo.ok("pause", "--reason", "r")
    assert demo.git("log", "-2", "--format=%s") == "fix(demo): pause demo\nfeat: greet"
    demo.write(".claude/dev/aa-ma.toml", '[git]\nsubject = "fix: {title}"\n')
    assert "has no {subject}" in demo.refused("resume")


def test_every_verb_that_commits_takes_a_subject_and_trailers(repo):
    repo.write(".aa-ma/.gitignore", "*\n")
    repo.write(".aa-ma/draft.md", DRAFT)
    why, partner = ("--reason", "r"), "Co-Authored-By: Partner <partner@example.invalid>"
    for call in [
        ("new", "demo", "--from", ".aa-ma/draft.md"),
        ("amend", "add", "1", "--title", "More", *why),
        ("block", "1.1", *why),
        DONE,
        ("skip", "1.2", *why, "--answer", "a"),
        ("skip", "1.3", *why, "--answer", "a"),
        ("close", "1"),
        ("reopen", "1.1", *why),
        ("rollback", "1", *why),
        ("pause", *why),
        ("resume",),
        ("abandon", *why),
        ("archive", "demo"),
        ("archive", "demo", "--undo"),
        ("import", ".aa-ma/draft.md", "--name", "other"),
    ]:
        repo.ok(*call, "--message", f"fix: {call[0]}", "--trailer", partner, "--trailer", "Refs=7")
        subject, *trailers = repo.git("log", "-1", "--format=%s%n%(trailers)").splitlines()
        assert (subject, trailers[-2:]) == (f"fix: {call[0]}", [partner, "Refs: 7"])
    repo.ok("audit")


@pytest.mark.parametrize("trailer", ["no colon", "A: b\n[ad-hoc]", "AA-MA-Step: 2.1", "A:"])
def test_a_trailer_is_one_line_and_not_ours(demo, trailer):
    assert demo.run(*DONE, "--trailer", trailer).returncode == 2


def test_a_linter_that_refuses_the_tasks_files_gets_a_way_on(demo):
    hook(demo, "git diff --cached --name-only | sed 's/$/: line too long/'; exit 1")
    assert "exclude .claude/dev/ from it" in demo.refused(*DONE)

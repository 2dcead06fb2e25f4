"""A rollback is whole and exact, or it is refused with the cause."""

import os

import pytest

from aa_ma.tasks.task import signature
from tests.git.helpers import DONE, add_submodule, clone, code_in, hook, status
from tests.repo import Repo

ROLLBACK = ("rollback", "1", "--reason", "r")
ODD = ["-rf", "a [1]*.txt", ":(top)x", 'quo"te', "tab\there", "new\nline", "né 完.txt", " lead"]
posix = pytest.mark.skipif(os.name != "posix", reason="needs links, modes and odd names")


def work(repo):
    repo.write("a.txt", "a\n")
    repo.ok(*DONE, "--stage", "a.txt")
    repo.write("b.txt", "b\n")
    repo.ok("done", "1.2", "--result", "r", "--answer", "a", "--stage", "b.txt")
    repo.ok("close", "1")


def code_of(repo):
    return [line for line in repo.git("ls-tree", "HEAD").splitlines() if ".claude" not in line]


def squash(repo, base, *message):
    repo.git("branch", "-m", "feature")
    repo.git("checkout", "-q", "-b", "main", base)
    repo.git("merge", "-q", "--squash", "feature")
    repo.git("commit", "-q", *(["-m", "\n\n".join(message)] if message else ["--no-edit"]))


@pytest.mark.parametrize("depth", [1, 2, 3])
def test_a_shallow_clone_is_refused_until_it_has_every_commit(demo, depth):
    work(demo)
    shallow = clone(demo, f"--depth={depth}")
    assert "git fetch --unshallow" in shallow.refused(*ROLLBACK)
    shallow.git("fetch", "-q", "--depth=5")
    assert "Removed: a.txt, b.txt." in shallow.ok(*ROLLBACK)


@pytest.mark.parametrize("message", [["Add greeting (#1)"], ["Add greeting", signature("demo")]])
def test_a_squash_that_lost_the_trailers_is_refused(demo, message):
    work(demo)
    squash(demo, "HEAD~4", *message)
    assert "squash" in demo.refused(*ROLLBACK)
    demo.write("c.txt", "")
    demo.ok("done", "2.1", "--result", "r", "--stage", "c.txt")
    assert "Removed: c.txt." in demo.ok("rollback", "2", "--reason", "r")


def test_a_milestone_that_is_partly_squashed_is_refused(demo):
    demo.write("a.txt", "a\n")
    demo.ok(*DONE, "--stage", "a.txt")
    squash(demo, "HEAD~2", "First part")
    demo.write("b.txt", "b\n")
    demo.ok("done", "1.2", "--result", "r", "--answer", "a", "--stage", "b.txt")
    assert "step 1.1 has no commit of its own" in demo.refused(*ROLLBACK)


@pytest.mark.parametrize("other", ["", "Mine", "Mine\n\n[ad-hoc]"])
def test_a_squash_is_reverted_only_if_all_of_it_is_the_milestones(demo, other):
    base = demo.git("rev-parse", "HEAD")
    if other:
        demo.write("mine.txt", "")
        demo.commit(other)
    work(demo)
    squash(demo, base)
    if other:
        assert "may hold other work" in demo.refused(*ROLLBACK)
    else:
        assert "Removed: a.txt, b.txt." in demo.ok(*ROLLBACK)


def test_a_step_that_was_committed_by_hand_or_not_at_all(demo):
    demo.write("a.txt", "")
    demo.ok(*DONE, "--no-commit")
    demo.commit(f"By hand\n\n{signature('demo')}")
    demo.ok("done", "1.2", "--result", "r", "--answer", "a", "--no-commit")
    told = demo.ok(*ROLLBACK)
    assert "Removed: a.txt." in told and "No commit was made for step 1.2" in told


def change_every_kind(repo):
    root = repo.root
    for path in ("run.sh", "was-file", "was-folder/x", "now-link/x", "gone/deep/x"):
        repo.write(path, "trailing space \r\n")
    (root / "link").symlink_to("code.txt")
    (root / "gone-link").symlink_to("gone")
    repo.commit("Add\n\n[ad-hoc]")
    before = code_of(repo)
    repo.git("rm", "-rq", "was-file", "was-folder", "now-link", "gone", "link", "gone-link")
    repo.git("reset", "-q")
    (root / "run.sh").chmod(0o755)
    for link, target in (("link", "../outside"), ("dangling", "nowhere"), ("now-link", "was-file")):
        (root / link).symlink_to(target)
    for path in ("was-file/x", "was-folder", "empty", *ODD):
        repo.write(path, "" if path == "empty" else b"\0\xff")
    repo.ok(*DONE, "--only", "--stage", ".", *(f"./{name}" for name in ODD))
    assert status(repo) == "" and set(ODD) < set(code_in(repo))
    return before


@posix
def test_links_modes_and_odd_names(demo):
    before = change_every_kind(demo)
    demo.git("config", "apply.whitespace", "fix")
    hook(demo, "test -e .git/agreed")
    assert "hook refused" in demo.refused(*ROLLBACK)
    assert status(demo) == ""
    demo.write(".git/agreed", "")
    demo.ok(*ROLLBACK)
    assert code_of(demo) == before and status(demo) == ""


def test_a_submodules_pointer(demo):
    library = add_submodule(demo)
    before = code_of(demo)
    library.commit("Two")
    demo.ok(*DONE, "--stage", "lib")
    assert "git submodule update" in demo.ok(*ROLLBACK)
    assert code_of(demo) == before and library.git("log", "-1", "--format=%s") == "Two"


def test_a_submodule_that_the_step_added_keeps_its_files(demo):
    before, library = code_of(demo), Repo.create(demo.root.parent / "library")
    demo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", library.root, "lib")
    demo.ok(*DONE)
    demo.ok(*ROLLBACK)
    assert code_of(demo) == before and (demo.root / "lib/code.txt").exists()


@pytest.mark.parametrize("path", ["code.txt", "code.txt/inside"])
def test_an_ignored_file_is_not_overwritten(demo, path):
    (demo.root / "code.txt").unlink()
    demo.ok(*DONE, "--stage", "code.txt")
    demo.write(".git/info/exclude", "code.txt\n")
    demo.write(path, "mine\n")
    assert f"uncommitted changes: {path}" in demo.refused(*ROLLBACK)


def test_an_edit_that_git_does_not_look_at_is_not_overwritten(demo):
    work(demo)
    demo.git("update-index", "--assume-unchanged", "a.txt")
    demo.write("a.txt", "mine\n")
    assert "uncommitted changes: a.txt" in demo.refused(*ROLLBACK)


def test_without_a_commit_only_the_files_change(demo):
    work(demo)
    demo.ok(*ROLLBACK, "--no-commit")
    assert " D a.txt\n D b.txt" in status(demo) and demo.git("diff", "--cached") == ""


def test_a_project_in_a_subfolder_leaves_what_is_around_it(repo):
    inner = Repo(repo.root / "service")
    inner.write(".claude/dev/aa-ma.toml", "")
    inner.write("old.txt", "old\n")
    repo.commit("Add a service")
    inner.new_task("demo")
    repo.write("around.txt", "")
    inner.write("old.txt", "new\n")
    repo.git("add", "-A")
    work(inner)
    told = inner.ok(*ROLLBACK)
    assert "Removed: a.txt, b.txt." in told and "not reverted: ../around.txt" in told
    assert (inner.root / "old.txt").read_text() == "old\n" and status(repo) == ""


@pytest.mark.parametrize(
    "message",
    [
        ["Greet (#1)", signature("demo")],
        ["Greet (#1)", "* Write it", signature("demo"), "AA-MA-Step: 1.1", "* Mine"],
    ],
)
def test_a_squash_of_one_step_and_other_work_is_refused(demo, message):
    demo.write("a.txt", "a\n")
    demo.ok(*DONE, "--stage", "a.txt")
    demo.write("mine.txt", "")
    demo.commit("Mine")
    squash(demo, "HEAD~2", *message)
    assert "may hold other work" in demo.refused(*ROLLBACK)


def test_code_that_was_committed_without_the_signature_is_named(demo):
    for name, message in (("other.txt", "Other\n\n[ad-hoc]"), ("a.txt", "Write it myself")):
        demo.write(name, "")
        demo.commit(message)
    demo.ok(*DONE)
    told = demo.ok(*ROLLBACK)
    assert "Not reverted" in told and "Write it myself" in told and "Other" not in told


@posix
def test_task_files_are_not_code_where_the_claude_folder_is_a_link(repo):
    repo.write(".agents/README", "")
    (repo.root / ".claude").symlink_to(".agents")
    repo.commit("Share one folder between agents")
    repo.new_task("demo")
    repo.write("a.txt", "a\n")
    repo.ok(*DONE, "--stage", "a.txt")
    assert "Removed: a.txt.\n" in repo.ok(*ROLLBACK)
    repo.finish()
    assert ".agents" not in repo.ok("export", "--pr")

"""Ignore rules, unfinished operations, sparse checkouts, and other gits and formats."""

import json

import pytest

from tests.git import tools
from tests.git.helpers import DONE, OWN, TASK, clone, code_in, hook, names, said, status
from tests.repo import DRAFT, Repo


def tracked(repo, folder=TASK):
    return [name.rpartition("/")[2] for name in names(repo, "ls-files", folder)]


@pytest.mark.parametrize(
    ("place", "rules"),
    [
        (".gitignore", "*.log"),
        (".git/info/exclude", "*.yaml\n.gitattributes"),
        ("global", "*.log\n*.md\n*.yaml\n.git*"),
        (".claude/.gitignore", "*\n!*/\n!*.md"),
    ],
)
def test_a_tasks_files_travel_together(repo, home, place, rules):
    repo.write(home / ".config/git/ignore" if place == "global" else place, f"{rules}\n")
    assert "ignores" not in said(repo, "new", "demo", "--from", repo.write("../draft.md", DRAFT))
    assert tracked(repo) == OWN and clone(repo).next() == ("run", "1.1")
    repo.finish()
    repo.ok("archive")
    assert tracked(repo) == [] and {*OWN, "demo-technical-report.md"} == set(
        tracked(repo, ".claude/dev")
    )
    assert clone(repo, name="later").ok("audit") == "Audit passed.\n"


def test_an_existing_task_gets_its_missing_log_and_attributes(demo):
    demo.write(".gitignore", "*.log\n")
    demo.write(f"{TASK}/.gitattributes", "*provenance.log merge=union\n")
    demo.git("rm", "-q", "--cached", demo.path("provenance"))
    demo.git("add", "-A")
    demo.git("commit", "-q", "--amend", "--no-edit")
    demo.ok(*DONE)
    other = clone(demo)
    assert other.next() == ("ask", "1.2") and other.ok("audit") == "Audit passed.\n"
    for kind, value in (("provenance", "set"), ("context-log", "set"), ("tasks", "unspecified")):
        assert other.git("check-attr", "linguist-generated", other.path(kind)).endswith(
            f": {value}"
        )


@pytest.mark.parametrize("rule", [".claude/", ".claude/*", ".claude/dev/**", "dev", f"{TASK}/*"])
def test_an_ignored_folder_is_respected_and_said_once(repo, rule):
    repo.write(".git/info/exclude", f"{rule}\n")
    told = said(repo, "new", "demo", "--from", repo.write("../draft.md", DRAFT))
    assert f"Git ignores {TASK} (.git/info/exclude:1)" in told
    repo.write("a.txt", "")
    assert "ignores" not in said(repo, *DONE, "--stage", "a.txt")
    repo.ok("done", "1.2", "--result", "r", "--answer", "a")
    assert names(repo, "ls-files") == ["a.txt", "code.txt"]
    assert "Removed: a.txt" in repo.ok("rollback", "1", "--reason", "r")


def test_an_ignored_archive_is_respected(finished):
    finished.write(".git/info/exclude", "completed/\n")
    assert "only on this disk" in said(finished, "archive")
    assert tracked(finished, ".claude") == [] and status(finished) == ""


def start_operation(repo, operation):
    for branch, text in (("side", "theirs"), ("main", "ours")):
        repo.git("checkout", "-q", "-B", branch, "main")
        repo.write("code.txt", text)
        repo.commit(text)
    repo.write(".git/patch", repo.git("format-patch", "-1", "--stdout", "side") + "\n")
    arguments = {"am": [".git/patch"], "bisect": ["start", "main", "main~2"]}
    repo._run(["git", operation, *arguments.get(operation, ["side"])])


@pytest.mark.parametrize("operation", ["bisect", "am", "merge", "rebase", "cherry-pick", "revert"])
def test_nothing_is_committed_in_the_middle_of_an_operation(demo, operation):
    start_operation(demo, operation)
    before = demo.snapshot(), demo.git("rev-parse", "HEAD")
    for call in (DONE, ("block", "1.1", "--reason", "r")):
        assert operation in demo.refused(*call)
    assert (demo.snapshot(), demo.git("rev-parse", "HEAD")) == before


def test_a_detached_head_is_warned_of(demo):
    assert "detached" not in said(demo, "block", "1.1", "--reason", "r")
    demo.git("checkout", "-q", "--detach")
    assert "HEAD is detached" in said(demo, *DONE)


def test_a_sparse_checkout(repo):
    repo.write("far/old.txt", "old\n")
    repo.write("near/a.txt", "a\n")
    repo.commit("Add folders")
    repo.new_task("demo")
    repo.write("far/old.txt", "new\n")
    repo.ok(*DONE, "--stage", "far")
    repo.git("sparse-checkout", "set", "--cone", "near", ".claude")
    repo.write("near/a.txt", "b\n")
    repo.ok("done", "1.2", "--result", "r", "--answer", "a", "--only", "--stage", ".", "far")
    assert code_in(repo) == ["near/a.txt"]
    hook(repo, "test -e .git/agreed")
    repo.refused("rollback", "1", "--reason", "r")
    assert status(repo) == ""
    repo.write(".git/agreed", "")
    repo.ok("rollback", "1", "--reason", "r")
    assert repo.git("show", "@:far/old.txt") == "old" and not (repo.root / "far").exists()
    assert status(repo) == ""


def test_a_new_task_outside_the_sparse_checkout(repo):
    repo.git("sparse-checkout", "set", "--cone", "near")
    repo.new_task("demo")
    repo.write("mine.txt", "")
    repo.git("add", "mine.txt")
    repo.ok(*DONE, "--only")
    assert tracked(repo) == OWN and status(repo) == "A  mine.txt"


@pytest.mark.parametrize(
    ("age", "formats"),
    [
        (None, ["--object-format=sha256"]),
        ("old", []),
        ("old", ["--object-format=sha256"]),
        ("new", ["--ref-format=reftable"]),
        ("new", ["--ref-format=reftable", "--object-format=sha256"]),
    ],
)
@pytest.mark.slow
def test_a_whole_task_in_other_gits_and_formats(tmp_path, age, formats):
    repo = Repo(tmp_path / "project")
    if age:
        tools.use_git(repo, age)
    repo.write("code.txt", "one\n")
    repo.git("init", "-q", *formats)
    repo.commit("Start")
    repo.new_task("demo")
    repo.write("mine.txt", "")
    repo.git("add", "mine.txt")
    repo.write("code.txt", "two\n")
    repo.ok(*DONE, "--only", "--stage", ".", "--trailer", "Refs: 1")
    repo.ok("done", "1.2", "--result", "r", "--answer", "a")
    assert "Removed: mine.txt" in repo.ok("rollback", "1", "--reason", "r")
    repo.write("mine.txt", "")
    repo.git("add", "mine.txt")
    repo.ok("block", "1.1", "--reason", "r")
    assert repo.git("show", "@:code.txt") == "one" and status(repo) == "A  mine.txt"
    repo.reach_gate()
    assert "HARD" in repo.refused("close", "2")
    repo.approve("2")
    repo.ok("close", "2")
    repo.ok("done", "3.1", "--result", "r")
    repo.ok("close", "3")
    for call in (("retro",), ("impact", "code.txt"), ("export",), ("export", "--pr"), ("archive",)):
        repo.ok(*call)
    assert repo.ok("audit") == "Audit passed.\n"
    repo.ok("archive", "demo", "--undo")
    start_operation(repo, "cherry-pick")
    assert "cherry-pick" in repo.refused("pause", "--reason", "r")


def test_bookkeeping_rides_on_the_next_commit_unless_it_stops_work(demo):
    def verify(*findings):
        reply = {"angle": "impact", "checked": "all", "findings": findings}
        demo.run("verify", "record", "--file", demo.write(".aa-ma/reply.json", json.dumps(reply)))

    def rate(step, score, *flags):
        factors = ("scope", "architecture", "risk", "dependencies", "uncertainty")
        demo.ok("complexity", step, *(f"--{factor}={score}" for factor in factors), *flags)

    before = demo.git("rev-parse", "HEAD")
    rate("1.1", 10)
    assert demo.git("rev-parse", "HEAD") == before and status(demo)
    demo.ok(*DONE)
    assert demo.git("rev-parse", "HEAD^") == before and status(demo) == ""
    rate("1.2", 10, "--message", "Rate it now")
    assert status(demo) == ""
    rate("2.1", 95)
    assert status(demo) == ""
    verify({"severity": "CRITICAL", "where": "step 2.1", "problem": "Loses data", "evidence": "e"})
    assert "open CRITICAL" in clone(demo).ok("next")

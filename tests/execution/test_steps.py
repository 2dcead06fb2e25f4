import os
import shutil

import pytest

from tests.repo import DRAFT, Repo

IN_SESSION = {"CLAUDE_CODE_SESSION_ID": "s1", "CLAUDE_CODE_SESSION_ATTENDED": "1"}


def committed(repo):
    return sorted(repo.git("show", "--name-only", "--format=").splitlines())


def reject_commits(repo):
    hook = repo.write(".git/hooks/pre-commit", "#!/bin/sh\necho lint says no\nexit 1\n")
    hook.chmod(0o755)
    return hook


def test_a_task_from_draft_to_archive(demo):
    demo.real_process = True  # each call has its own hash seed, and only its own imports
    plan = demo.read("plan")
    assert "The greeting lives" in demo.read("reference")
    assert "Plain print" in demo.read("context-log")
    assert "test -f code.txt" in demo.read("tests")
    demo.finish()
    assert demo.next() == ("archive", None)
    demo.ok("archive", "demo")
    assert demo.next() == ("none", None)
    assert demo.json("status")["tasks"] == []
    assert demo.json("status", "--all")["tasks"][0]["state"] == "completed"
    assert demo.read("plan") == plan
    assert demo.git("status", "--short") == ""
    assert "archive holds" in demo.refused("new", "Demo", "--from", ".aa-ma/draft.md")
    for parent in demo.read("provenance").split("Parent: ")[1:]:
        demo.git("merge-base", "--is-ancestor", parent[:12], "HEAD")


def test_done_records_commits_and_says_what_is_next(demo):
    for name in ("greet.py", "staged.txt", "loose.txt", "code.txt"):
        demo.write(name, "changed\n")
    demo.git("add", "staged.txt")
    said = demo.ok(
        *("done", "Step M1.1", "--result", "wrote it", "--stage", "greet.py"),
        *("--fact", "It takes no input", "--decision", "No flags"),
    )
    assert "ask: demo step 1.2 (HITL)" in said and "The user likes the words" in said
    kinds = ["context-log.md", "provenance.log", "reference.md", "tasks.md"]
    own = [f".claude/dev/active/demo/demo-{kind}" for kind in kinds]
    assert committed(demo) == [*own, "greet.py", "staged.txt"]
    assert demo.git("status", "--short") == " M code.txt\n?? loose.txt"
    assert "[AA-MA Plan] demo .claude/dev/active/demo" in demo.git(
        "log", "-1", "--format=%B"
    ).split("\n")
    assert demo.git("log", "-1", "--format=%(trailers:key=AA-MA-Step,valueonly)") == "1.1"


def test_other_verbs_leave_what_is_staged_alone(repo):
    repo.write("code.txt", "staged\n")
    repo.git("add", "code.txt")
    repo.new_task("demo")
    repo.ok("block", "1.1", "--reason", "later")
    assert repo.git("status", "--short") == "M  code.txt"


def test_a_deleted_path_and_a_folder_can_be_staged(demo):
    (demo.root / "code.txt").unlink()
    demo.write(".git/info/exclude", "*.pyc\n")
    demo.write("src/a [1].py", "")
    demo.write("src/a.pyc", "")
    demo.ok("done", "1.1", "--result", "moved", "--stage", "code.txt", "src")
    assert committed(demo)[-2:] == ["code.txt", "src/a [1].py"]


def test_repeating_a_call_changes_nothing(demo):
    calls = [("start", "1.1"), ("block", "1.1", "--reason", "r"), ("done", "1.1", "--result", "r")]
    for call in [*calls, ("skip", "1.2", "--reason", "r", "--answer", "a"), ("close", "1")]:
        demo.ok(*call)
        before = demo.snapshot(), demo.git("rev-parse", "HEAD")
        demo.ok(*call)
        assert (demo.snapshot(), demo.git("rev-parse", "HEAD")) == before


def test_a_second_done_with_more_to_record_is_refused(demo):
    call = ("done", "1.1", "--result", "r", "--fact", "one")
    demo.ok(*call)
    demo.write("late.py", "")
    for more in (("--fact", "two"), ("--stage", "late.py")):
        assert "nothing was recorded" in demo.refused(*call, *more)


def test_no_commit_in_the_middle_of_a_rebase(demo):
    demo.env["GIT_SEQUENCE_EDITOR"] = "echo break >>"
    demo.git("rebase", "-q", "-i", "HEAD~1")
    assert "in the middle of" in demo.refused("done", "1.1", "--result", "r")


def test_a_whole_task_pushes_nothing_and_leaves_gits_settings_alone(repo):
    repo.git("init", "-q", "--bare", "../remote.git")
    repo.git("remote", "add", "origin", "../remote.git")

    def settings():
        return repo.git("config", "--list"), sorted(os.listdir(repo.root / ".git/hooks"))

    before = settings()
    repo.new_task("demo")
    repo.finish()
    repo.ok("archive")
    assert settings() == before and repo.git("ls-remote", "origin") == ""


def test_hooks_go_by_the_payloads_folder_and_speak_utf_8(repo, tmp_path):
    repo.new_task("demo", DRAFT.replace("Write it", "Écris → 完"))
    env = {"CLAUDE_PROJECT_DIR": str(tmp_path), "PYTHONIOENCODING": "cp932"}
    assert "Écris → 完" in str(repo.hook("SessionStart", source="startup", env=env))


def test_a_draft_loses_nothing(repo):
    facts = "| Key | Value |\n|---|---|\n| port | 80 |\n| host | a |\n\n```\nmake all\n```\n"
    draft = DRAFT.replace("- The greeting", f"{facts}- The greeting")
    draft = draft.replace("Dependencies: Task 1.1", "Dependencies: a key from ops")
    nested = "  - It greets\n    ```yaml checks\n    - command: make greet\n    ```"
    repo.new_task("demo", draft.replace("  - It greets", nested))
    assert all(f" {x} [valid" in repo.read("reference") for x in ("port | 80 |", "make all"))
    assert "a key from ops" in repo.read("tasks") and "make greet" not in repo.read("tasks")
    assert "make greet" in repo.read("tests")


def test_a_rejected_commit_leaves_nothing_half_done(demo):
    hook = reject_commits(demo)
    demo.write("greet.py", "")
    demo.write("code.txt", "staged\n")
    demo.git("add", "code.txt")
    demo.write("code.txt", "then edited\n")
    before = demo.snapshot(), demo.git("ls-files", "--stage")
    call = ("done", "1.1", "--result", "r", "--fact", "f", "--stage", "greet.py", "code.txt")
    assert "lint says no" in demo.refused(*call)
    assert (demo.snapshot(), demo.git("ls-files", "--stage")) == before
    hook.unlink()
    demo.ok(*call)
    assert demo.git("status", "--short") == ""


@pytest.mark.parametrize("setup", ["setting", "no git", "ignored", "no commit yet"])
def test_works_without_commits(repo, setup):
    if setup == "setting":
        repo.write(".claude/dev/aa-ma.toml", "[git]\ncommit = false\n")
    elif setup == "ignored":
        repo.write(".git/info/exclude", ".claude/\n")
    else:
        shutil.move(repo.root / ".git", repo.root.parent / "old.git")
    if setup == "no commit yet":
        repo.git("init", "-q")
    repo.new_task("demo")
    repo.finish()
    repo.ok("archive", "demo")
    assert repo.json("status", "--all")["tasks"][0]["state"] == "completed"
    if setup in ("setting", "ignored"):
        assert repo.git("rev-list", "--count", "HEAD") == "1"


def test_a_project_in_a_subfolder_of_the_repository(repo):
    inner = Repo(repo.root / "service")
    inner.write(".claude/dev/aa-ma.toml", "")
    inner.write("code.txt", "")
    repo.commit("Add a service")
    inner.new_task("demo")
    inner.finish()
    inner.ok("archive")
    assert repo.git("status", "--short") == ""
    assert inner.ok("audit") == "Audit passed.\n"


def test_a_hitl_step_wants_the_answer(demo):
    demo.ok("done", "1.1", "--result", "r")
    assert demo.next() == ("ask", "1.2")
    assert "--answer" in demo.refused("done", "1.2", "--result", "r")
    assert "--answer" in demo.refused("skip", "1.2", "--reason", "r")
    demo.ok("start", "1.2")
    assert demo.next() == ("ask", "1.2")
    demo.ok("start", "1.2", "--answer", "say howdy")
    assert demo.next() == ("run", "1.2")
    demo.ok("done", "1.2", "--result", "r")
    assert demo.read("context-log").count("say howdy") == 1


@pytest.mark.parametrize(
    ("env", "flags", "logged"),
    [
        ({}, (), "nobody was there"),
        (IN_SESSION, ("--answer", "looks good"), "the user answered: looks good"),
        (IN_SESSION, ("--unattended",), "not asked"),
    ],
)
def test_a_soft_gate_logs_who_was_there(demo, env, flags, logged):
    demo.ok("done", "1.1", "--result", "r")
    assert "unfinished steps: 1.2" in demo.refused("close", "1")
    demo.ok("done", "1.2", "--result", "r", "--answer", "a")
    assert "there to ask" in demo.refused("close", "1", env=IN_SESSION)
    demo.ok("close", "1", *flags, env=env)
    assert logged in demo.read("context-log")
    assert f"Attended: {'yes' if env else 'no'}" in demo.read("provenance")


def test_next_goes_by_dependencies(repo):
    repo.old_task(
        "demo",
        "## M1: Last\n- Mode: AFK\n- Gate: HARD\n- Dependencies: M3\n### Step 1.1: a\n"
        "## M2: Middle\n- Mode: AFK\n### Step 2.1: b\n"
        "## M3: First\n- Mode: AFK\n### Step 3.1: c\n- Dependencies: 3.2\n### Step 3.2: d\n",
    )
    assert "waits for step 3.2" in repo.refused("done", "3.1", "--result", "r")
    for step in ("3.2", "3.1"):
        assert repo.next() == ("run", step)
        repo.ok("done", step, "--result", "r")
    assert repo.next() == ("close", "3")
    repo.ok("close", "3")
    assert repo.next() == ("run", "1.1")


def test_block_then_start(demo):
    assert "no network" in demo.ok("block", "1.1", "--reason", "no network")
    assert demo.next() == ("blocked", "1.1")
    demo.ok("start", "1.1")
    assert demo.next() == ("run", "1.1")
    assert "no network" not in demo.read("tasks") and "no network" in demo.read("context-log")


def test_which_task(demo):
    demo.new_task("other")
    assert "demo, other" in demo.refused("next")
    demo.ok("next", "--task", "other", env=IN_SESSION)
    assert demo.json("next", env=IN_SESSION)["task"] == "other"
    assert "several tasks" in demo.refused("next", env={"CLAUDE_CODE_SESSION_ID": "s2"})


BAD_DRAFTS = {
    "no milestone found": "# Only prose\n",
    "dependency cycle": DRAFT.replace("it\n- Mode: AFK", "it\n- Dependencies: Task 1.2", 1),
    "unknown step 7.7": DRAFT.replace("es: Task 1.1", "es: Task 7.7"),
    "conflict markers": DRAFT + "<<<<<<< HEAD\n",
    "unreadable checks": DRAFT.replace("covers: [1]", "covers: [1"),
    "command: Field required": DRAFT.replace("command:", "description:"),
    "would never run": DRAFT + "\n## Tests\n```yaml checks\n- command: x\n```\n",
    "NUL bytes": b"\x89PNG\x00\x00\x01",
}


@pytest.mark.parametrize("cause", BAD_DRAFTS)
def test_a_broken_draft_makes_nothing(repo, cause):
    repo.write("draft.md", BAD_DRAFTS[cause])
    said = repo.refused("new", "demo", "--from", "draft.md")
    assert cause in said and "draft.md" in said
    assert not (repo.root / ".claude").exists()


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (("done", "9.9", "--result", "r"), "no step '9.9'"),
        (("close", "9"), "no milestone '9'"),
        (("new", "../x", "--from", ".aa-ma/draft.md"), "cannot name a task"),
        (("new", "demo", "--from", ".aa-ma/draft.md"), "already a task"),
        (("new", "x", "--from", "absent.md"), "absent.md"),
        (("next", "--task", "../active/demo"), "no task named"),
        (("done", "1.1", "--result", "r", "--stage", "typo.py"), "does not exist"),
        (("done", "1.1", "--result", "r", "--stage", "../out"), "outside the project"),
        (("archive", "demo"), "unfinished milestones"),
    ],
)
def test_bad_input_changes_nothing(demo, call, cause):
    before = demo.snapshot()
    assert cause in demo.refused(*call)
    assert demo.snapshot() == before


@pytest.mark.parametrize("call", [("nonsense",), ("done", "1.1"), ("done", "1.1", "--result", " ")])
def test_wrong_usage_exits_2(demo, call):
    assert demo.run(*call).returncode == 2


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")
def test_a_read_only_folder(demo):
    # Root ignores permissions unless it gives that power up.
    drop = ["setpriv", "--bounding-set=-dac_override"] if os.getuid() == 0 else []
    if drop and not shutil.which("setpriv"):
        pytest.skip("root, and no setpriv")
    demo.prefix = drop
    demo.path("tasks").parent.chmod(0o555)
    before = demo.snapshot()
    assert "chmod u+w" in demo.refused("done", "1.1", "--result", "r")
    assert demo.snapshot() == before
    assert demo.next() == ("run", "1.1")

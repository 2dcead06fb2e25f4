"""After a kill or a full disk at any point, the next call finds the change whole or absent."""

import itertools
import json
import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.execution.test_parallel import WIDE
from tests.faults import forked
from tests.repo import AA_MA, ROOT

DONE = ("done", "1.1", "--result", "r", "--fact", "f", "--decision", "d", "--stage", "new.py")
APPROVE = {"command_name": "aa-ma:aa-ma-approve", "command_args": "2"}


def with_new_file(repo):
    repo.write("new.py", "pass\n")


def with_step_done(repo):
    with_new_file(repo)
    repo.ok(*DONE)


def approved(repo):
    repo.reach_gate()
    repo.approve("2")


def archived(repo):
    repo.finish()
    repo.ok("archive", "demo")


def lite(repo):
    repo.new_task("small", (ROOT / "examples/draft-lite.md").read_text("utf-8"))


def with_replies(repo):
    repo.write(
        ".aa-ma/replies.json", json.dumps({"angle": "impact", "checked": "all", "findings": []})
    )


def hook(event, **payload):
    return {"stdin": json.dumps({"hook_event_name": event, "session_id": "s1", **payload})}


# The verb, what comes before it, and how it is run.
CASES = {
    "new": (("new", "other", "--from", ".aa-ma/draft.md"), None, {}),
    "import": (("import", ".aa-ma/draft.md", "--name", "other"), None, {}),
    "start": (("start", "1.1"), None, {}),
    "done": (DONE, with_new_file, {}),
    "block": (("block", "1.1", "--reason", "r"), None, {}),
    "skip": (("skip", "1.1", "--reason", "r"), None, {}),
    "fact": (("fact", "new", "--supersedes", "greeting"), None, {}),
    "decide": (("decide", "d"), None, {}),
    "check": (("check", "2"), None, {}),
    "close": (("close", "2"), approved, {}),
    "reopen": (("reopen", "1.1", "--reason", "r"), with_step_done, {}),
    "rollback": (("rollback", "1", "--reason", "r"), with_step_done, {}),
    "amend": (("amend", "add", "1", "--title", "More", "--reason", "r"), None, {}),
    "promote": (("promote", "small"), lite, {}),
    "verify": (("verify", "record", "--file", ".aa-ma/replies.json"), with_replies, {}),
    "pause": (("pause", "demo", "--reason", "r"), None, {}),
    "resume": (("resume", "demo"), lambda repo: repo.ok("pause", "--reason", "r"), {}),
    "abandon": (("abandon", "demo", "--reason", "r"), None, {}),
    "archive": (("archive", "demo"), lambda repo: repo.finish(), {}),
    "unarchive": (("archive", "demo", "--undo"), archived, {}),
    "approve": (("hook",), lambda repo: repo.reach_gate(), hook("UserPromptExpansion", **APPROVE)),
    "compact": (
        ("hook",),
        lambda repo: repo.ok("next", env={"CLAUDE_CODE_SESSION_ID": "s1"}),
        hook("PreCompact", trigger="auto"),
    ),
}


def state(repo):
    """Ids and times differ from run to run; the shape of the files and of git does not."""
    files = {
        str(p.relative_to(repo.root)): data.count(b"\n") for p, data in repo.snapshot().items()
    }
    return files, repo.git("status", "--short"), repo.git("rev-list", "--count", "HEAD")


# A full disk takes the same path in every verb, so these stand for the rest.
FULL_DISK = [(name, forked.fill_disk_at) for name in ("new", "done", "rollback", "archive")]


@pytest.mark.slow
@pytest.mark.parametrize(("name", "fault"), [(name, forked.kill_at) for name in CASES] + FULL_DISK)
def test_whole_or_absent(demo, tmp_path, monkeypatch, name, fault):
    argv, prepare, options = CASES[name]
    monkeypatch.setenv("AA_MA_APPROVE_UNATTENDED", "1")
    if prepare:
        prepare(demo)
    unharmed = demo.copy(tmp_path / "unharmed")
    expected = int(name == "verify")  # its verdict is not a pass
    assert forked.run(unharmed, *argv, **options)[0] == expected
    absent, whole = state(demo), state(unharmed)
    assert absent != whole
    for number in itertools.count():
        repo = demo.copy(tmp_path / "harmed")
        code, said = forked.run(repo, *argv, fault=fault(number), **options)
        assert "internal error" not in said
        left = state(repo)
        status, recovery = forked.run(repo, "status")
        found = left if "Recovered" not in recovery else state(repo)
        assert status == 0 and found in (absent, whole), (number, said, recovery)
        if code == expected and found == whole:
            break
        if found == absent and (left != absent or number % 16 == 0):
            assert forked.run(repo, *argv, **options)[0] == expected
            assert state(repo) == whole
        shutil.rmtree(repo.root)
    assert number > 3


@pytest.mark.slow
@pytest.mark.parametrize("victims", ["0", "$(ps -o ppid= -p $PPID)"], ids=["with git", "alone"])
@pytest.mark.parametrize("moment", ["pre-commit", "post-commit"])
@pytest.mark.parametrize("argv", [DONE, CASES["block"][0]], ids=["done", "block"])
def test_killed_during_the_commit(demo, tmp_path, argv, moment, victims):
    with_new_file(demo)
    unharmed = demo.copy(tmp_path / "unharmed")
    unharmed.ok(*argv)
    absent = state(demo)
    killer = demo.write(f".git/hooks/{moment}", f"#!/bin/sh\nkill -9 {victims}\nsleep 0.3\n")
    killer.chmod(0o755)
    assert subprocess.run([*AA_MA, *argv], cwd=demo.root, start_new_session=True).returncode == -9
    killer.unlink()
    assert "Recovered" in demo.run("fact", "The greeting lives in `greet.py`.").stderr
    assert state(demo) in (absent, state(unharmed))
    demo.ok(*argv)
    assert state(demo) == state(unharmed)


def test_a_hand_edit_after_a_kill_is_kept(demo):
    with_new_file(demo)
    demo.write(".git/hooks/pre-commit", "#!/bin/sh\nkill -9 0\n").chmod(0o755)
    subprocess.run([*AA_MA, *DONE], cwd=demo.root, start_new_session=True)
    demo.edit("tasks", "Polish it", "Polish it well")
    saved = demo.run("status").stderr.split("saved as ")[1].rstrip(".\n")
    assert "Polish it well" in (demo.root / saved).read_text()


def test_stale_locks(demo):
    with_new_file(demo)
    demo.write(".aa-ma/lock", "12345")
    lock = demo.write(".git/index.lock", "")
    before = demo.snapshot()
    assert "index.lock" in demo.refused(*DONE)
    assert demo.snapshot() == before and lock.exists()
    lock.unlink()
    demo.ok(*DONE)


FILL = """
mount -t tmpfs -o size=4m none "$1" && cp -a . "$1" && cd "$1" || exit 77
shift
head -c 9000000 /dev/zero > .git/filler 2>/dev/null
# More each time, because git keeps the objects of an attempt that failed.
for pages in $(seq 30); do
    "$@" 2>&1 && break
    truncate -s "-$((pages * 4))K" .git/filler
    git status --short | grep -v new.py && exit 1
done
grep -c "STEP COMPLETE" .claude/dev/active/demo/*.log
"""


@pytest.mark.slow
def test_a_disk_that_is_really_full(demo, tmp_path):
    with_new_file(demo)
    (tmp_path / "small").mkdir()
    command = ["unshare", "-rm", "sh", "-c", FILL, "sh", tmp_path / "small", *AA_MA, *DONE]
    if not shutil.which("unshare") or subprocess.run(["unshare", "-rm", "true"]).returncode:
        pytest.skip("needs a mount namespace")
    done = subprocess.run(command, cwd=demo.root, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
    assert "free some disk space" in done.stdout and done.stdout.endswith("\n1\n")
    assert "Traceback" not in done.stdout and "internal error" not in done.stdout


def test_32_writers_lose_nothing(repo):
    numbers = range(1, 33)
    repo.new_task(
        "demo", WIDE + "".join(f"\n### Task 1.{n}: W\n- Mode: AFK\n" for n in numbers[20:])
    )

    def finish(n):
        repo.write(f"file{n}", "")
        words = ("--result", f"result {n}!", "--fact", f"fact {n}!", "--decision", f"choice {n}!")
        repo.ok("done", f"1.{n}", *words, "--stage", f"file{n}")

    with ThreadPoolExecutor(32) as pool:
        list(pool.map(finish, numbers))
    for kind, form in (
        ("tasks", "result {}!"),
        ("reference", "fact {}!"),
        ("context-log", "choice {}!"),
    ):
        assert [repo.read(kind).count(form.format(n)) for n in numbers] == [1] * 32
    assert repo.read("provenance").count("STEP COMPLETE") == 32
    assert repo.git("rev-list", "--count", "HEAD") == "34" and repo.git("status", "--short") == ""
    assert os.listdir(repo.root / ".aa-ma").count("pending") == 0

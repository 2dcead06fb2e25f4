import os
import pty
import re
import signal
import subprocess
from contextlib import suppress

from tests.repo import AA_MA, DRAFT


def at_terminal(repo, **env):
    ours, theirs = pty.openpty()
    env = {**os.environ, "TERM": "xterm", "NO_COLOR": "", "COLUMNS": "50", **env}
    with subprocess.Popen([*AA_MA, "board"], cwd=repo.root, stdout=theirs, env=env):
        os.close(theirs)
        output = b""
        with suppress(OSError):  # Linux's way to say that the other end has closed
            while chunk := os.read(ours, 4096):
                output += chunk
    os.close(ours)
    return output.decode()


def interruptible():
    """A background job inherits an ignored SIGINT. The alarm ends a watcher that prints nothing."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.alarm(120)


def test_a_pipe_gets_whole_plain_lines(demo):
    title = "[red]Build[/red] " + "long " * 30 + "end"
    demo.edit("tasks", "Milestone 1: Build", f"Milestone 1: \x1b[2J{title}")
    demo.ok("done", "1.1", "--result", "written")
    board = demo.ok("board")
    assert "████░░░░░░░░░░░░ 1/4" in board and title in board and "\x1b" not in board
    assert "answer  demo  Step 1.2: Choose the words" in board


def test_a_terminal_gets_colour_unless_told_not_to(demo):
    demo.edit("tasks", "Milestone 1: Build", "Milestone 1: " + "long " * 30)
    assert "\x1b[" in at_terminal(demo)
    plain = at_terminal(demo, NO_COLOR="1")
    assert "\x1b" not in plain and max(map(len, plain.splitlines())) <= 50
    assert re.search("· 1 +░{16} 0/2 +long", plain)


def test_a_gate_waits_until_it_is_approved(demo):
    demo.reach_gate()
    assert "aa-ma approve 2 --task demo" in demo.ok("board")
    demo.approve("2")
    assert "WAITING" not in demo.ok("board")


def test_a_broken_task_does_not_hide_the_others(demo):
    demo.old_task("broken", b"\0\0\0")
    demo.ok("block", "1.1", "--reason", "no key", "--task", "demo")
    board = demo.ok("board")
    assert "broken  unreadable" in board and "repair  broken" in board
    assert "unblock  demo  Step 1.1: Write it\n    no key" in board


def test_watch_follows_the_work_until_interrupted(demo):
    with subprocess.Popen(
        [*AA_MA, "board", "--watch"],
        cwd=demo.root,
        stdout=subprocess.PIPE,
        encoding="utf-8",
        preexec_fn=interruptible,
    ) as watcher:
        try:
            assert any(" 0/4" in line for line in watcher.stdout)
            demo.ok("done", "1.1", "--result", "written")
            assert any(" 1/4" in line for line in watcher.stdout)
        finally:
            watcher.send_signal(signal.SIGINT)
        assert watcher.wait() == 130


def test_a_review_waits_until_it_is_approved(repo):
    repo.new_task("demo", DRAFT.replace("- Mode: AFK", "- Mode: AFK\n- Complexity: 90%", 1))
    board = repo.ok("board")
    assert "review  demo  Step 1.1: Write it" in board and "/aa-ma-approve review-1.1" in board
    repo.ok("report", "--out", ".aa-ma/page.html")
    assert "lacks its review" in (repo.root / ".aa-ma/page.html").read_text("utf-8")
    repo.approve("review-1.1")
    assert "WAITING" not in repo.ok("board")

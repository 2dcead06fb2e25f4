import pytest

from aa_ma.tasks.task import signature


@pytest.fixture
def built(demo):
    """Milestone 1 closed: two steps, a signed commit between them, and unrelated work."""
    demo.write("greet.py", "print()\n")
    demo.write("logo.png", b"\x00\xff")
    demo.ok("done", "1.1", "--result", "first try", "--stage", "greet.py", "logo.png")
    demo.write("unrelated.txt", "keep\n")
    demo.commit("Other work\n\n[ad-hoc]")
    demo.write("code.txt", "two\n")
    demo.commit(f"Part of it\n\n{signature('demo')}")
    demo.write("greet.py", "print('hi')\n")
    demo.ok("done", "1.2", "--result", "r", "--answer", "a", "--stage", "greet.py")
    demo.ok("close", "1")
    return demo


def code(repo):
    return {p.name: data for p, data in repo.snapshot().items() if ".claude" not in p.parts}


def test_reopen_keeps_the_code_and_the_result(built):
    before = code(built)
    built.ok("reopen", "1.1", "--reason", "it was wrong")
    assert built.next() == ("run", "1.1") and code(built) == before
    built.ok("done", "1.1", "--result", "second try")
    assert "first try" in built.read("tasks") and "it was wrong" in built.read("context-log")
    assert built.next() == ("close", "1")


def test_rollback_reverts_the_code_and_keeps_the_logs(built):
    for attempt in range(2):
        log = built.read("provenance")
        built.ok("rollback", "1", "--reason", "wrong approach")
        assert code(built) == {"code.txt": b"one\n", "unrelated.txt": b"keep\n"}
        assert built.read("provenance").startswith(log)
        assert built.next() == ("run", "1.1") and built.git("status", "--short") == ""
        built.write("again.py", "")
        built.ok("done", "1.1", "--result", f"attempt {attempt}", "--stage", "again.py")
    built.ok("audit")


def later_edit(repo):
    repo.write("greet.py", "print('later')\n")
    repo.commit("Later\n\n[ad-hoc]")


@pytest.mark.parametrize(
    ("obstacle", "cause"),
    [
        (later_edit, "later work conflicts"),
        (lambda repo: repo.write("greet.py", "unsaved\n"), "uncommitted changes"),
        (lambda repo: repo.ok("done", "2.1", "--result", "r"), "aa-ma rollback 2"),
        (
            lambda repo: repo.write(".git/hooks/pre-commit", "#!/bin/sh\nexit 1\n").chmod(0o755),
            "git",
        ),
    ],
)
def test_a_rollback_that_cannot_be_made_changes_nothing(built, obstacle, cause):
    obstacle(built)
    before = built.snapshot(), built.git("status", "--short")
    assert cause in built.refused("rollback", "1", "--reason", "r")
    assert (built.snapshot(), built.git("status", "--short")) == before

"""Whatever the user has staged, unstaged or untracked, no verb loses it or commits it unnamed."""

import shutil

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from tests.git.helpers import TASK, code_in, formatter, hook, names

TRACKED = ["code.txt", "src/old.py", "a b.txt"]
PATHS = [*TRACKED, "new.txt", "src/new.py", "src/.env", "step.txt", f"{TASK}/notes.txt"]
WHY = ("--reason", "ugly")
CALLS = [
    ("new", "other", "--from", ".aa-ma/draft.md"),
    ("amend", "add", "1", "--title", "More", *WHY),
    ("block", "1.2", *WHY),
    ("skip", "1.2", *WHY, "--answer", "a"),
    ("reopen", "1.1", *WHY),
    ("rollback", "1", *WHY),
    ("pause", *WHY),
    ("archive", "demo"),
    *[("close", "1"), ("done", "1.2", "--result", "ugly", "--answer", "a")] * 4,
]
FIRST = {"archive": ("abandon", *WHY), "close": CALLS[3]}
HOOKS = [None, "exit 1", formatter("exit 1", "[.]md$"), formatter("git add $files", "[.]md$")]
edits = st.lists(
    st.tuples(
        st.sampled_from(PATHS),
        st.lists(st.sampled_from(["write", "add", "delete", "intend", "untrack"]), max_size=3),
    ),
    min_size=2,
    max_size=6,
)


def apply(repo, path, actions):
    commands = {"add": ["add"], "intend": ["add", "-N"], "untrack": ["rm", "-qf", "--cached"]}
    for number, action in enumerate(["write", *actions]):
        if action == "write":
            repo.write(path, f"{path} {number}\n")
        elif action == "delete":
            (repo.root / path).unlink(missing_ok=True)
        else:
            repo._run(["git", *commands[action], "--", path])  # git may have nothing to do


def the_users(repo):
    """Each path's content on disk, and its entry and standing in the index."""
    files = {path: repo.root / path for path in PATHS}
    disk = {path: file.is_file() and file.read_text() for path, file in files.items()}
    entries = dict(reversed(entry.split("\t")) for entry in names(repo, "ls-files", "--stage"))
    staged = set(names(repo, "diff", "--cached", "--name-only", "--no-renames"))
    dirty = {record[3:] for record in names(repo, "status", "-uall", "--no-renames")}
    return disk, {path: (entries.get(path), path in staged) for path in PATHS}, dirty


@pytest.fixture
def start(demo):
    for path in TRACKED:
        demo.write(path, "committed\n")
    demo.commit("Add\n\n[ad-hoc]")
    demo.write("step.txt", "")
    demo.ok("done", "1.1", "--result", "r", "--stage", "step.txt")
    shutil.rmtree(demo.root / ".git/hooks")
    return demo


@pytest.mark.slow
@settings(max_examples=100, phases=[Phase.generate])
@given(
    edits,
    st.sampled_from(CALLS),
    st.lists(st.sampled_from([".", "src", *PATHS[:6]]), max_size=2),
    st.booleans(),
    st.sampled_from(HOOKS),
)
def test_no_verb_loses_the_users_work_or_commits_it_unnamed(
    start, edits, call, stage, only, script
):
    shutil.rmtree(start.root.parent / "copy", ignore_errors=True)
    repo = start.copy(start.root.parent / "copy")
    if call[0] in FIRST:
        repo.ok(*FIRST[call[0]])
    for path, actions in edits:
        apply(repo, path, actions)
    if script:
        hook(repo, script)
    takes_code = call[0] in ("done", "close")
    stage, only = (stage, only) if takes_code else ([], True)
    flags = [f"--stage={path}" for path in stage] + ["--only"] * (only and takes_code)
    (disk, index, dirty), head = the_users(repo), repo.git("rev-parse", "HEAD")

    done = repo.run(*call, *flags)

    disk_now, index_now, _ = the_users(repo)
    if done.returncode:
        assert script == "exit 1" or any(x in done.stderr for x in ("overwrite", "not exist"))
        assert (disk_now, index_now, repo.git("rev-parse", "HEAD")) == (disk, index, head)
        return
    assert repo.git("rev-parse", "HEAD^") == head
    held = names(repo, "diff", "--name-only", "--no-renames", head, "HEAD")
    assert set(code_in(repo)) <= set(PATHS)
    for path in PATHS:
        if call[0] == "archive" and path.startswith(TASK):
            moved = repo.root / path.replace("active", "completed")
            assert disk[path] == (moved.is_file() and moved.read_text())
            assert not disk[path] or "notes.txt" in done.stderr
            continue
        if call[0] == "rollback" and path == "step.txt":
            assert path not in dirty and "Removed: step.txt" in done.stdout
            continue
        assert disk_now[path] == disk[path]
        swept = "." in stage or ("src" in stage and path.startswith("src/"))
        if path in stage or (swept and path != "src/.env"):
            continue
        if path in held:
            assert not only and index[path][1] and path in done.stderr
            assert index_now[path] == (index[path][0], False)
        else:
            assert index_now[path] == index[path]

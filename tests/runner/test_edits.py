"""The user's uncommitted work is exactly as it was, whatever the agents do."""

import pytest

from tests.runner.bench import draft, milestone, step, wait_for

MINE = ["both.txt", "code.txt", "gone.txt", "link", "notes/my é.txt", "staged.txt"]


@pytest.fixture
def dirty(bench):
    repo = bench.repo
    for name in ("both.txt", "gone.txt", "clean.txt"):
        repo.write(name, "committed\n")
    repo.commit("More")
    bench.steps(2)
    for name in ("both.txt", "staged.txt"):
        repo.write(name, "staged\n")
        repo.git("add", name)
    for name in ("both.txt", "code.txt", "notes/my é.txt"):
        repo.write(name, "unstaged\r\n").chmod(0o750)
    (repo.root / "gone.txt").unlink()
    (repo.root / "link").symlink_to("code.txt")
    return bench


def state(repo):
    paths = [repo.root / name for name in MINE]
    disk = [path.exists() and (path.read_bytes(), path.lstat().st_mode) for path in paths]
    return disk, repo.git("status", "--short"), repo.git("diff"), repo.git("diff", "--cached")


@pytest.mark.parametrize(
    "misdeed",
    [
        "true",
        "git add -A . ':!.claude'",
        "git add -A; git commit -qm all",
        "git commit -qm staged; write; git add -A; git commit -qm rest",
        "git checkout -q HEAD -- . ':!.claude'; git clean -qfd",
        "echo more | tee -a both.txt code.txt gone.txt notes/*",
    ],
)
def test_neither_a_finished_step_nor_a_failed_one_touches_it(dirty, misdeed):
    before = state(dirty.repo)
    dirty.agent(f"""
        {misdeed}
        [ $S = 1.1 ] && write bad && echo bad > clean.txt && exit
        write; aa-ma done $S --result ok --stage .""")
    ran = dirty.run("--attempts", "1")
    assert (ran["completed"], ran["blocked"]) == (["1.2"], ["1.1"])
    assert state(dirty.repo) == before
    assert "both.txt, code.txt" in ran["said"] and "staged.txt" in dirty.read("prompt-1.1-1")


def test_an_agents_own_commit_keeps_its_work_and_none_of_the_users(dirty):
    before, base = state(dirty.repo), dirty.repo.git("rev-parse", "HEAD")
    dirty.agent("write; git add -A; git commit -qm Own -m [ad-hoc]; record")
    assert dirty.run()["outcome"] == "finished" and state(dirty.repo) == before
    code = dirty.repo.git("log", "--format=%s", "--name-only", f"{base}..", "--", ":!.claude")
    assert code.split() == ["Own", "f1.2.txt", "Own", "f1.1.txt"]
    dirty.repo.ok("audit")


@pytest.mark.parametrize(
    "misdeed", ["git reset -q --hard; git clean -qfd", "git add -A; git commit -qm all"]
)
def test_edits_to_the_plan_to_notes_and_to_other_tasks_stay_too(bench, misdeed):
    repo = bench.repo
    bench.steps(1)
    repo.new_task("other", draft(milestone(1, step("1.1"))))
    plans = [repo.root / f".claude/dev/active/{name}/{name}-plan.md" for name in ("demo", "other")]
    for plan in plans:
        plan.write_text(plan.read_text() + "\nBy hand.\n")
    note = repo.write(".claude/dev/memory/idea.md", "By hand.\n")
    repo.write("meant.txt", "later\n")
    repo.git("add", "-N", "meant.txt")
    bench.agent(f"{misdeed}; finish")
    assert bench.run("demo")["outcome"] == "finished"
    assert all(path.read_text().endswith("By hand.\n") for path in (*plans, note))
    assert repo.git("log", "--format=%s", "-S", "By hand.") == "Record demo before its run"
    assert repo.git("status", "--short", "meant.txt").split() == ["A", "meant.txt"]
    assert repo.git("diff", "--cached", "--name-only", "meant.txt") == ""


def test_done_refuses_a_file_that_holds_the_users_edits(dirty):
    before = state(dirty.repo)
    dirty.agent('write; echo agent >> code.txt; record code.txt 2> "$OUT/refusal"')
    assert dirty.run("--attempts", "1", "--until", "1.1")["blocked"] == ["1.1"]
    assert "code.txt holds the user's" in dirty.read("refusal") and state(dirty.repo) == before
    saved = next(ref for ref in dirty.refs() if "over-your-edits" in ref)
    assert dirty.repo.git("show", f"{saved}:code.txt").endswith("agent")


def test_what_the_user_edits_after_a_crash_or_between_runs_stays(dirty):
    dirty.agent("write bad; [ $N = 1 ] && hang")
    dirty.crash()
    [log] = (dirty.repo.root / ".git/aa-ma-runs/demo/logs").iterdir()
    wait_for(lambda: dirty.repo.write("clean.txt", "later\n").stat().st_ctime > log.stat().st_mtime)
    dirty.repo.write("code.txt", "later\n")
    ran = dirty.run("--attempts", "2", "--until", "1.1")
    assert ran["blocked"] == ["1.1"] and "stay as they are" not in ran["said"]
    assert not (dirty.repo.root / "f1.1.txt").exists()
    assert {(dirty.repo.root / n).read_text() for n in ("clean.txt", "code.txt")} == {"later\n"}


def test_a_project_below_the_top_of_its_repository(bench):
    top = bench.repo.root
    bench.repo.write("app/.claude/dev/active/.keep", "")
    bench.repo.write("app/own.txt", "one\n")
    bench.repo.write("lib/shared.txt", "one\n")
    bench.repo.commit("App")
    bench.repo.write("code.txt", "mine, outside the project\n")
    bench.repo.root = top / "app"
    bench.steps(1)
    bench.repo.write("mine.txt", "mine\n")
    bench.repo.git("add", "mine.txt")
    bench.agent("""
        git rm -qf mine.txt; git restore ../code.txt; mkdir ../new
        echo two | tee own.txt ../lib/shared.txt ../new/made.txt; write bad""")
    assert bench.run("--attempts", "1")["blocked"] == ["1.1"]
    assert bench.repo.git("status", "--short") == "A  mine.txt\n M ../code.txt"
    assert (top / "code.txt").read_text() == "mine, outside the project\n"
    saved = next(ref for ref in bench.refs() if "over-your-edits" not in ref)
    assert bench.repo.git("show", f"{saved}:new/made.txt") == "two" and not (top / "new").exists()


def test_edits_that_could_not_be_put_back_are_put_back_by_the_next_run(dirty):
    before = state(dirty.repo)
    dirty.agent("[ $N = 1 ] && git add both.txt && touch .git/index.lock; true")
    assert dirty.run("--until", "1.1")["outcome"] == "failed"
    (dirty.repo.root / ".git/index.lock").unlink()
    assert dirty.run("--attempts", "1", "--until", "1.1")["blocked"] == ["1.1"]
    assert state(dirty.repo) == before


def test_what_the_runners_own_checks_write_is_not_taken_for_the_users(bench):
    first = step("1.1", check="echo $$ > report.txt; grep -x good f1.1.txt")
    bench.plan(milestone(1, first, check="echo $$ > built.txt"), milestone(2, step("2.1")))
    bench.agent("""
        [ "$S $N" = "1.1 1" ] && exit
        write; if [ $S = 1.1 ]; then record; else record built.txt; fi""")
    ran = bench.run()
    assert (ran["outcome"], bench.refs()) == ("finished", [])
    assert "the user's" not in bench.read("prompt-1.1-2") + bench.read("prompt-2.1-1")

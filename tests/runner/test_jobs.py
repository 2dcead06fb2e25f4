"""`aa-ma run --jobs`: steps side by side in work trees, merged one at a time."""

import os
import random
import re
import shutil
import signal
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from aa_ma.runner.task_files import ConflictError, TaskFiles
from aa_ma.system.project import Project
from aa_ma.tasks import find
from tests.runner.bench import is_running, milestone, step, wait_for

# `meet N` returns once N agents have started, and `after ID` once that step is merged.
HELP = r"""
pwd >> "$OUT/folders"; git rev-parse HEAD > "$OUT/base-$S-$N"
meet() { until [ $(wc -l < "$OUT/starts") -ge $1 ]; do sleep 0.05; done; }
after() { until git -C "$ROOT" log | grep -q "AA-MA-Step: $1$"; do sleep 0.05; done; }
"""
JOBS = ("--jobs", "3")
slow = pytest.mark.slow


def agent(bench, script):
    bench.repo.env["ROOT"] = str(bench.repo.root)
    bench.agent(HELP + script)


def trees(bench):
    """The work trees that git lists, and the agents' folders that still exist."""
    listed = re.findall(r"(?m)^worktree (.*)", bench.repo.git("worktree", "list", "--porcelain"))
    return {*listed[1:], *filter(os.path.exists, bench.read("folders").splitlines())}


@contextmanager
def killed_after(bench, words):
    """The run's `git` kills the run, its parent, once a command with these words has ended."""
    git = bench.out / "bin" / "git"
    git.write_text(f"""#!/bin/sh
        {shutil.which("git")} "$@"; code=$?
        case "$*" in *"{words}"*) kill -9 $PPID ;; esac; exit $code""")
    git.chmod(0o755)
    yield
    git.unlink()


def make_dirty(repo):
    repo.write("code.txt", "staged\n")
    repo.git("add", "code.txt")
    repo.write("code.txt", "unstaged\n")
    repo.write("mine.txt", "untracked\n")


def users_edits(repo):
    disk = [(repo.root / name).read_text() for name in ("code.txt", "mine.txt")]
    return repo.git("status", "--short"), repo.git("show", ":code.txt"), disk


AS_THEY_WERE = ("MM code.txt\n?? mine.txt", "staged", ["unstaged\n", "untracked\n"])


def test_steps_run_side_by_side_and_each_becomes_one_commit(bench):
    repo = bench.repo
    repo.write(".gitignore", "installed\n")
    repo.commit("Ignore [ad-hoc]")
    bench.plan(milestone(1, step("1.1"), step("1.2"), step("1.3", "Dependencies: 1.1, 1.2")))
    start = repo.git("rev-parse", "HEAD")
    make_dirty(repo)
    agent(
        bench,
        """
        meet 2; [ "$(cat installed)" = "$ROOT" ] || exit
        [ $S = 1.3 ] && { cat f1.1.txt f1.2.txt || exit; }
        write; record --fact "Fact $S" --decision "Choice $S" """,
    )
    ran = bench.run(*JOBS, "--setup", 'echo "$AA_MA_ROOT" > installed')
    assert (ran["outcome"], ran["closed"], ran["notes"]) == ("finished", ["1"], [])
    assert sorted(bench.starts) == sorted(bench.step_commits()) == ["1.1", "1.2", "1.3"]
    assert ran["completed"] == bench.step_commits()
    assert repo.git("rev-list", "--count", f"{start}..") == "4"  # and the close
    parents = repo.git("log", "--reverse", "--format=%P", f"{start}..").split()
    logged = re.findall(r"STEP COMPLETE .* Parent: (\w+)", repo.read("provenance"))
    assert logged == [parent[:12] for parent in parents[:3]]
    assert repo.read("provenance").count("] ATTEMPT ") == 3
    for each in bench.starts:
        assert repo.read("reference").count(f"Fact {each}") == 1
        assert f"Choice {each}" in repo.read("context-log") and f"made f{each}" in repo.read(
            "tasks"
        )
    assert (users_edits(repo), trees(bench), bench.refs()) == (AS_THEY_WERE, set(), [])
    repo.ok("audit")


@pytest.mark.parametrize("saved_as", ["utf-8", "utf-16"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_neighbouring_lines_of_the_roadmap_are_no_conflict(repo, saved_as, line_end):
    def roadmap(*boxes):
        lines = ["## Milestone 1: Ünë", *(f"- [{b}] 1.{n} Do it" for n, b in enumerate(boxes, 1))]
        return {name: line_end.join([*lines, ""]).encode(saved_as)}

    repo.old_task("demo", "")
    task = find.select(Project(repo.root), "demo")
    name, files = task.file("tasks"), TaskFiles(task)
    assert files.merge(roadmap(*"   "), roadmap(*"x x"), roadmap(*" x ")) == roadmap(*"xxx")
    with pytest.raises(ConflictError):
        files.merge(roadmap(*"   "), roadmap(*"x  "), roadmap(*"~  "))


def test_checkbox_steps_merge(bench):
    bench.repo.old_task("demo", "## Milestone 1: All\n- [ ] 1.1 One\n- [ ] 1.2 Two\n")
    bench.repo.edit("tasks", "All\n", "All\n- Mode: AFK\n\n")
    bench.repo.commit("Plan")
    agent(bench, "meet 2; finish")
    assert bench.run(*JOBS)["outcome"] == "finished"
    assert sorted(bench.starts) == ["1.1", "1.2"] and bench.repo.read("tasks").count("[x]") == 2


@slow
def test_a_conflict_is_redone_on_the_new_base_and_costs_no_attempt(bench):
    bench.steps(2)
    agent(
        bench,
        """
        meet 2; [ $S = 1.2 ] && after 1.1
        echo $S >> code.txt; write; record code.txt --fact "Fact $S-$N" """,
    )
    ran = bench.run(*JOBS, "--attempts", "1")
    assert (ran["outcome"], bench.step_commits()) == ("finished", ["1.1", "1.2"])
    assert (bench.repo.root / "code.txt").read_text() == "one\n1.1\n1.2\n"
    assert bench.read("base-1.2-2").strip() == bench.repo.git("rev-parse", "HEAD~2")
    [saved] = bench.refs()
    assert "code.txt" in bench.read("prompt-1.2-2") and saved in bench.read("prompt-1.2-2")
    assert bench.repo.git("show", f"{saved}:code.txt") == "one\n1.2"
    assert re.findall(r"Fact 1.2-\d", bench.repo.read("reference")) == ["Fact 1.2-2"]


@slow
def test_18_a_work_tree_is_removed_only_when_its_work_is_merged_or_saved(bench):
    repo = bench.repo
    repo.git("branch", "-m", "odd/name")
    bench.steps(6)
    make_dirty(repo)
    agent(
        bench,
        """
        case $S in
        1.1) write bad; git add f1.1.txt; git commit -qm own; echo loose > loose.txt ;;
        1.2) echo spare > spare.txt; finish ;;
        1.3) write; echo agent > mine.txt; record mine.txt ;;
        1.4) write half; aa-ma block 1.4 --reason 'needs a key' ;;
        1.5) git init -q inner; echo deep > inner/work.txt ;;
        1.6) write; record --no-commit ;;
        esac""",
    )
    ran = bench.run(*JOBS, "--attempts", "1")
    assert (ran["completed"], ran["blocked"]) == (["1.2"], ["1.1", "1.3", "1.4", "1.5", "1.6"])
    ref = {name.rpartition("/")[2][:3]: name for name in bench.refs()}
    for step_id, name, content in [
        ("1.1", "f1.1.txt", "bad"),
        ("1.1", "loose.txt", "loose"),
        ("1.2", "spare.txt", "spare"),
        ("1.3", "mine.txt", "agent"),
        ("1.4", "f1.4.txt", "half"),
        ("1.6", "f1.6.txt", "good"),
    ]:
        assert repo.git("show", f"{ref[step_id]}:{name}") == content
        assert ref[step_id] in ran["said"]
    [kept] = trees(bench)
    assert Path(kept, "inner/work.txt").read_text() == "deep\n" and kept in ran["said"]
    assert "needs a key" in repo.git("show", "HEAD:.claude/dev/active/demo/demo-tasks.md")
    assert "CHECK FAILED" in repo.read("provenance") and users_edits(repo) == AS_THEY_WERE


@slow
@pytest.mark.parametrize("first", ["1.1", "1.2"])
def test_19_trees_begin_at_head_and_steps_that_fail_together_are_not_merged(bench, first):
    repo = bench.repo
    repo.git("clone", "-q", "--bare", ".", bench.out / "origin.git")
    repo.git("remote", "add", "origin", bench.out / "origin.git")
    repo.git("fetch", "-q")
    repo.git("switch", "-qc", "ahead")
    check = "grep -x good f1.1.txt && ! grep -s clash f1.2.txt"
    bench.plan(milestone(1, step("1.1", check=check), step("1.2", check="test -f f1.2.txt")))
    head, remote = repo.git("rev-parse", "HEAD"), repo.git("ls-remote")
    agent(
        bench,
        f"""
        meet 2; [ $S = {first} ] || after {first}
        [ $S = 1.2 ] && write clash || write
        [ $N = 1 ] && {{ record; exit; }}
        echo mended > f1.2.txt; record f1.2.txt""",
    )
    ran = bench.run(*JOBS)
    second = {"1.1": "1.2", "1.2": "1.1"}[first]
    assert {bench.read(f"base-{each}-1").strip() for each in ("1.1", "1.2")} == {head}
    assert (ran["outcome"], bench.step_commits()) == ("finished", [first, second])
    assert "the checks of step 1.1 fail" in bench.read(f"prompt-{second}-2")
    assert repo.git("show", "HEAD~:f1.2.txt") == "mended"
    assert repo.git("ls-remote") == remote  # nothing is pushed unasked


@slow
def test_a_step_that_keeps_breaking_another_is_blocked(bench):
    bench.plan(milestone(1, step("1.1", check="! test -e f1.2.txt"), step("1.2")))
    agent(bench, "meet 2; [ $S = 1.1 ] || after 1.1; finish")
    ran = bench.run(*JOBS, "--attempts", "1")
    assert (ran["completed"], ran["blocked"], bench.starts.count("1.2")) == (["1.1"], ["1.2"], 2)
    assert not (bench.repo.root / "f1.2.txt").exists()


def test_a_failing_setup_stops_the_run_and_costs_no_attempt(bench):
    bench.steps(1)
    agent(bench, "finish")
    ran = bench.run("--attempts", "1", "--setup", "echo no network >&2; exit 7")
    assert (ran["outcome"], bench.starts, trees(bench)) == ("failed", [], set())
    assert "--setup command exited with 7: no network" in ran["reason"]
    assert bench.run("--attempts", "1", "--setup", "true")["outcome"] == "finished"


@slow
def test_the_agents_together_get_no_more_than_max_cost(bench):
    bench.steps(3)
    bench.claude(f"""{HELP}
        meet 3; [ "$S $N" = "1.1 1" ] && {{ result 4; exit; }}; finish; result 1""")
    assert bench.run(*JOBS, "--max-cost", "9", "--attempts", "1")["outcome"] == "finished"
    budgets = re.findall(r"--max-budget-usd[=\n](\S+)", bench.read("arguments"))
    assert list(map(float, budgets)) == [3, 3, 3, 3]


@slow
@pytest.mark.parametrize("number", [signal.SIGINT, getattr(signal, "SIGKILL", 9)])
def test_after_ctrl_c_or_a_kill_no_agent_is_left_and_no_work_is_lost(bench, number):
    bench.steps(2)
    make_dirty(bench.repo)
    agent(
        bench,
        """
        [ $N = 2 ] && { record; exit; }
        write; [ $S = 1.2 ] && record
        echo $$ >> "$OUT/pids"; sleep 300""",
    )
    process = bench.spawn(*JOBS)
    wait_for(lambda: len(bench.read("pids").split()) == 2)
    os.killpg(process.pid, number)
    if number == signal.SIGINT:
        assert bench.ended(process)["outcome"] == "interrupted"
        assert not any(map(is_running, bench.read("pids").split()))
    process.wait()
    assert bench.run()["outcome"] == "finished"  # even without --jobs
    assert not any(map(is_running, bench.read("pids").split()))
    assert (sorted(bench.starts), bench.step_commits()) == (["1.1", "1.1", "1.2"], ["1.2", "1.1"])
    assert (users_edits(bench.repo), trees(bench)) == (AS_THEY_WERE, set())


@slow
@pytest.mark.parametrize(
    "moment",
    [
        "worktree add",
        "cherry-pick",
        "--no-verify",
        "read-tree -m",
        "aa-ma run HEAD",
        "worktree remove",
    ],
)
def test_a_kill_after_any_git_command_of_a_merge_loses_and_repeats_nothing(bench, moment):
    bench.steps(1)
    make_dirty(bench.repo)
    agent(bench, "finish")
    with killed_after(bench, moment):
        assert bench.spawn(*JOBS).wait(200) == -signal.SIGKILL
    ran = bench.run(*JOBS)
    assert (ran["outcome"], ran["completed"]) == ("finished", ["1.1"])
    assert bench.starts == bench.step_commits() == ["1.1"]
    assert (users_edits(bench.repo), trees(bench), bench.refs()) == (AS_THEY_WERE, set(), [])
    bench.repo.ok("audit")


@slow
def test_twelve_steps_finish_through_kills_at_seeded_moments(bench):
    rng, every = random.Random(14), [f"1.{n}" for n in range(1, 13)]
    bench.steps(12)
    make_dirty(bench.repo)
    agent(bench, '[ "$S $N" = "1.5 1" ] && write bad && exit; finish')
    flags = (*JOBS, "--attempts", "20")
    for merged in (1, 3, 5, 7):
        process = bench.spawn(*flags)
        wait_for(lambda: len(bench.step_commits()) >= merged)  # noqa: B023
        time.sleep(rng.uniform(0, 1))
        process.kill()
        process.wait()
    ran = bench.ended(bench.spawn(*flags))
    assert ran["outcome"] == "finished", bench.read("said")
    assert sorted(bench.step_commits()) == sorted(ran["completed"]) == sorted(every)
    assert [each["outcome"] for each in ran["attempts"]].count("done") == 12
    assert (users_edits(bench.repo), trees(bench)) == (AS_THEY_WERE, set())
    bench.repo.ok("audit")


@slow
def test_a_project_below_the_top_of_its_repository(bench):
    bench.repo.write("app/.claude/dev/active/.keep", "")
    bench.repo.commit("App")
    bench.repo.root /= "app"
    bench.steps(2)
    agent(bench, "meet 2; finish")
    assert bench.run(*JOBS)["outcome"] == "finished"
    assert (bench.repo.git("status", "--short"), trees(bench)) == ("", set())
    assert (bench.repo.root / "f1.2.txt").exists() and len(bench.starts) == 2

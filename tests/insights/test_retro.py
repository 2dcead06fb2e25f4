import pytest

from tests.insights.history import ago, commit, log
from tests.repo import DRAFT, Repo

ROADMAP = """\
## Milestone 1: One
- Status: COMPLETE
### Task 1.1: A
- Status: COMPLETE
## Milestone 2: Two
- Status: ACTIVE
### Task 2.1: B
- Status: COMPLETE
"""


@pytest.fixture
def empty(tmp_path):
    repo = Repo(tmp_path)
    repo.git("init", "-q")
    repo.env["TZ"] = "UTC"
    return repo


def some(figures, expected):
    return {key: figures[key] for key in expected} == expected


def test_git_figures_beside_the_period_before(empty):
    start = ago(days=2).replace(hour=9, minute=0)
    commit(empty, "ancient", {"old.py": 1}, ago(days=40))
    commit(empty, "feat: before", {"src/a.py": 7}, ago(days=9))
    commit(empty, "fix(core): one", {"src/a.py": 10, "tests/test_a.py": 50}, start)
    commit(empty, "Fix two (#12)", {"src/a.py": 120}, start.replace(minute=30))
    helped = "docs: three\n\nCo-Authored-By: Claude <noreply@anthropic.com>"
    commit(empty, helped, {"README.md": 20, ".claude/dev/memory/n.md": 99}, start.replace(hour=14))
    empty.git("mv", "old.py", "src/né w.py")
    human = "fix: four\n\nCo-authored-by: Claude Monet <cm@example.invalid>"
    commit(empty, human, {}, start.replace(minute=50), author="Bo")
    found = empty.json("retro")
    totals = {"commits": 4, "authors": 2, "pull_requests": 1, "added": 200, "removed": 0}
    totals |= {"test_percent": 25, "fix_percent": 75, "ai_coauthored": 1, "active_days": 1}
    assert some(found["totals"], totals | {"session_minutes": 30})
    assert some(found["previous"], {"commits": 1, "added": 7})
    assert found["sessions"] == {"micro": 2, "medium": 1, "deep": 0}
    assert (found["hours"][9], found["hours"][14]) == (3, 1)
    assert found["pull_sizes"] == {"small": 0, "medium": 1, "large": 0, "huge": 0}
    assert some(found["hotspots"], {"src/a.py": 2, "src/né w.py": 1})
    assert (found["focus_folder"], found["focus_percent"]) == ("src/", 75)
    assert [(a["name"], a["commits"]) for a in found["authors"]] == [("Ann", 3), ("Bo", 1)]
    assert found["weeks"] == []
    assert [week["commits"] for week in empty.json("retro", "2w")["weeks"]] == [1, 4]
    assert empty.json("retro", env={"TZ": "XXX-3"})["hours"][12] == 3
    text = empty.ok("retro")
    assert "commits 4 1 +3" in " ".join(text.split()) and "More than half" in text


def test_a_period_with_no_commits_has_no_shares_to_compare(empty):
    commit(empty, "fix: one", {"src/a.py": 10})
    text = " ".join(empty.ok("retro").split())
    assert "commits 1 0 +1" in text and "fix commits 100% - -" in text


def test_a_merged_pull_request_is_sized_and_not_counted_twice(empty):
    commit(empty, "start", {"a": 1}, ago(days=30))
    empty.git("switch", "-qc", "topic")
    commit(empty, "one", {"b": 300})
    commit(empty, "two", {"b": 300})
    empty.git("switch", "-q", "main")
    empty.git("merge", "-q", "--no-ff", "topic", "-m", "Merge pull request #7 from x/topic")
    found = empty.json("retro")
    assert some(found["totals"], {"commits": 2, "added": 600, "pull_requests": 1})
    assert found["pull_sizes"]["large"] == 1


def test_a_streak_reaches_back_past_the_period(empty):
    for days in (6, 4, 3, 2, 1, 0):
        commit(empty, "work", {"a": 1}, ago(days=days), author="Bo" if days == 2 else "Ann")
    found = empty.json("retro", "12h")
    assert (found["streak_days"], found["authors"][0]["streak_days"]) == (5, 2)


def test_it_counts_what_the_verbs_record(repo):
    second = "  covers: [1]\n- name: again\n  command: test -f code.txt\n"
    repo.new_task("demo", DRAFT.replace("  covers: [1]\n", second))
    repo.reach_gate()
    (repo.root / "code.txt").unlink()
    repo.refused("close", "2")
    repo.refused("close", "2")
    repo.git("restore", "code.txt")
    repo.approve("2 --reject too plain")
    repo.ok("reopen", "2.1", "--reason", "too plain")
    repo.ok("done", "2.1", "--result", "better")
    found = repo.json("retro")
    work = {"steps_finished": 3, "milestones_closed": 1, "failed_attempts": 2}
    assert some(found["totals"], work | {"reopened": 1, "rejected": 1})
    assert found["most_failed"] == {"demo milestone 2": 2}
    own = repo.json("retro", "--task", "demo")
    assert own["totals"]["commits"] == found["totals"]["commits"] - 1 and own["previous"] is None


def test_waits_at_gates_are_cut_at_the_edge_of_the_period(repo):
    repo.old_task("slow", ROADMAP)
    log(
        repo,
        "slow",
        (ago(hours=30), "STEP COMPLETE — Step: 1.1"),
        (ago(hours=20), "GATE APPROVED — Subject: milestone 1"),
        (ago(hours=15), "CHECK PASSED — For: milestone 1"),
        (ago(hours=10), "MILESTONE COMPLETE — Milestone: 1"),
        (ago(hours=2), "STEP COMPLETE — Step: 2.1"),
    )
    found = repo.json("retro", "24h")
    waits = [
        (w["gate"], round(w["minutes"] / 60), w["still_waiting"]) for w in found["longest_waits"]
    ]
    assert waits == [("slow milestone 1", 4, False), ("slow milestone 2", 2, True)]
    assert found["totals"]["gate_wait_minutes"] == 360
    assert round(found["previous"]["gate_wait_minutes"] / 60) == 6
    assert "(still waiting)" in repo.ok("retro")


def test_older_logs_in_free_text(repo):
    repo.old_task("old", ROADMAP)
    lines = [
        "STEP 1.1 COMPLETE — fine",
        "STEP 1.1 COMPLETE (again)",
        "M1_T1.2_COMPLETE — fine",
        "Commit abc1234 — TaskID: step-1.3 — fine",
        "TaskID: M1-T1.4 — Status: BLOCKED",
        "CHECKPOINT — next: get step 1.5 done",
        "MILESTONE M2 Task 2.1 COMPLETE",
        "MILESTONE 1 COMPLETE — all good",
    ]
    log(repo, "old", *((ago(hours=1), line) for line in lines))
    bare = f"{ago(hours=1):%Y-%m-%dT%H:%M:%SZ} Step 2.2 done\nno time: STEP 9.9 COMPLETE\n"
    repo.write(repo.path("provenance", "old"), repo.read("provenance", "old") + bare)
    repo.write(".claude/dev/active/bad/provenance.log", b"binary\0")
    found = repo.json("retro")
    assert some(found["totals"], {"steps_finished": 5, "milestones_closed": 1})
    assert found["caveats"][0].startswith("bad is not counted")


def test_no_history_and_bad_windows(empty, tmp_path_factory):
    assert empty.json("retro")["totals"]["commits"] == 0
    assert "not a git repository" in Repo(tmp_path_factory.mktemp("plain")).ok("retro")
    assert {empty.run("retro", typed).returncode for typed in ("0d", "soon", "99999w")} == {2}
    assert not (empty.root / ".aa-ma").exists()


def test_a_project_in_a_subfolder_counts_only_its_own_commits(empty):
    commit(empty, "ours", {"app/.claude/dev/memory/n.md": 1, "app/lib/a.py": 3, "b.py": 5})
    commit(empty, "theirs", {"b.py": 5})
    found = empty.json("retro", cwd="app")
    assert some(found["totals"], {"commits": 1, "added": 3})
    assert found["hotspots"] == {"lib/a.py": 1}

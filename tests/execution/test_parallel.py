import json
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.repo import Repo

STEPS = [f"1.{n}" for n in range(1, 21)]
WIDE = (
    "# Wide\n\n## Facts\n- Port 80\n\n## Milestone 1: All\n- Acceptance Criteria: done\n"
    + "".join(f"\n### Task {step}: Work\n- Mode: AFK\n" for step in STEPS)
)


@pytest.fixture
def wide(repo):
    repo.new_task("demo", WIDE)
    return repo


def work_tree(repo, name):
    repo.git("worktree", "add", "-q", f"../{name}")
    return Repo(repo.root.parent / name)


def clones(repo):
    repo.git("clone", "-q", "--bare", ".", "../remote.git")
    for name in "ab":
        repo.git("clone", "-q", "../remote.git", f"../{name}")
    return [Repo(repo.root.parent / name) for name in "ab"]


def claim_all(repo, *flags):
    taken = []
    while (done := repo.run("claim", "--json", *flags)).returncode == 0:
        taken.append(json.loads(done.stdout)["step"])
    assert "no step is both ready and free" in done.stderr
    return taken


def test_ready_lists_what_waits_for_nothing(demo):
    assert [step["id"] for step in demo.json("ready")["steps"]] == ["1.1"]
    assert "waits for step 1.1" in demo.refused("claim", "1.2")


@pytest.mark.parametrize("across", ["work trees", "clones"])
def test_eight_processes_take_each_of_twenty_steps_once(wide, across):
    homes = clones(wide) if across == "clones" else [wide]
    places = homes + [work_tree(homes[n % len(homes)], f"tree{n}") for n in range(4 - len(homes))]
    flags = ["--remote"] * (across == "clones")
    with ThreadPoolExecutor(8) as pool:
        taken = list(pool.map(lambda place: claim_all(place, *flags), places * 2))
    assert sorted(step for steps in taken for step in steps) == sorted(STEPS)


def test_a_claim_is_its_tokens(wide):
    other = work_tree(wide, "other")
    token = wide.json("claim")["token"]
    assert other.next() == wide.next() == ("run", "1.2")
    assert wide.next("--token", token) == ("run", "1.1")
    for call in (("claim",), ("start",), ("release",), ("done", "--result", "r")):
        assert "held by Tester" in other.refused(*call, "1.1")
    wide.ok("release", "1.1", "--token", token)
    token = other.json("claim", "1.1")["token"]
    other.ok("done", "1.1", "--result", "r", "--token", token)
    assert "not merged here" in wide.refused("claim", "1.1")
    wide.ok("release", "1.1", "--force")
    assert wide.next() == ("run", "1.1")


def test_a_claim_expires(wide):
    wide.write(".claude/dev/aa-ma.toml", "[claims]\nminutes = 0.01\n")
    wide.ok("claim", "1.1")
    time.sleep(0.7)
    assert wide.next() == ("run", "1.1")


def test_another_machine_sees_a_release_and_a_finish(wide):
    here, there = clones(wide)
    token = here.json("claim", "1.1", "--remote")["token"]
    assert "held by" in there.refused("claim", "1.1", "--remote")
    here.ok("release", "1.1", "--token", token)
    token = there.json("claim", "1.1", "--remote")["token"]
    there.ok("done", "1.1", "--result", "r", "--token", token)
    assert "finished by" in here.refused("claim", "1.1", "--remote")
    assert "no git remote" in here.refused("claim", "--remote", "elsewhere")


@pytest.mark.parametrize("older", [False, True])
def test_two_branches_merge_with_plain_git(repo, older):
    if older:
        repo.old_task("demo", WIDE.replace("- Mode", "- Status: PENDING\n- Mode"))
        repo.write(repo.path("reference"), "# Reference\n- Port 80\n")
        repo.commit("Add")
    else:
        repo.new_task("demo", WIDE)
    other = work_tree(repo, "other")
    repo.ok("fact", "Port 81", "--supersedes", "Port 80")
    for place, step in ((repo, "1.1"), (other, "1.2")):
        place.ok("done", step, "--result", "r", "--fact", f"Fact {step}", "--decision", "The same")
    repo.git("merge", "-q", "--no-edit", "other")
    assert repo.next() == ("run", "1.3")
    assert repo.read("provenance").count("STEP COMPLETE") == 2
    log = repo.read("context-log")
    assert log.count("Decision: The same") == len({x for x in log.split() if "AD-" in x}) == 2
    facts = repo.ok("brief")
    assert all(facts.count(fact) == 1 for fact in ("Fact 1.1", "Fact 1.2", "Port 81"))
    assert "Port 80" not in facts
    assert repo.ok("audit") == "Audit passed.\n"

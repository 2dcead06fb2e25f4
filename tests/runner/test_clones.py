"""`aa-ma run --push`: clones that share a task through one remote."""

import copy
import json
import shutil
import signal
import subprocess

import pytest

from tests.git.tools import FOLDER
from tests.repo import ROOT, Repo
from tests.runner.bench import milestone, step
from tests.runner.test_jobs import AS_THEY_WERE, agent, killed_after, make_dirty, users_edits

slow = pytest.mark.slow


def publish(bench):
    remote = Repo(bench.out / "remote.git")
    bench.repo.git("clone", "-q", "--bare", ".", remote.root)
    bench.repo.git("remote", "add", "origin", remote.root)
    bench.repo.git("push", "-qu", "origin", "HEAD")
    return remote


def clone(bench, name):
    """Its agents write to the same list of starts."""
    other = copy.copy(bench)
    bench.repo.git("clone", "-q", bench.out / "remote.git", bench.out / name)
    other.repo = Repo(bench.out / name)
    other.repo.env = bench.repo.env
    return other


def claims(remote):
    return json.loads(remote.git("show", "refs/aa-ma/claims:claims.json"))


@slow
def test_three_clones_finish_a_task_with_no_step_done_twice(bench):
    ids = [[f"1.{n}" for n in range(1, 7)], ["2.1", "2.2", "2.3"]]
    bench.plan(*(milestone(m, *map(step, row)) for m, row in enumerate(ids, 1)))
    remote, every = publish(bench), [*ids[0], *ids[1]]
    agent(bench, 'meet 3; write; record --fact "Fact $S"')
    workers = [clone(bench, name) for name in "abc"]
    started = [worker.spawn("--push") for worker in workers]
    ran = [bench.ended(process) for process in started]
    assert [each["outcome"] for each in ran] == ["finished"] * 3, ran
    assert all(each["completed"] for each in ran)
    assert sorted(bench.starts) == sorted(s for each in ran for s in each["completed"]) == every
    assert sorted(m for each in ran for m in each["closed"]) == ["1", "2"]
    fresh = clone(bench, "fresh")
    assert sorted(fresh.step_commits()) == every and claims(remote) == []
    assert fresh.repo.read("reference").count("Fact ") == 9
    assert fresh.repo.read("provenance").count("] ATTEMPT ") == 9
    assert {worker.repo.git("status", "--short") for worker in workers} == {""}
    fresh.repo.ok("audit")


@slow
def test_commits_on_both_sides_are_merged_and_a_persons_claim_is_respected(bench):
    bench.steps(3)
    remote = publish(bench)
    agent(bench, "finish")
    person = clone(bench, "person").repo
    person.ok("claim", "1.2", "--remote", "origin")
    person.ok("block", "1.3", "--reason", "theirs")
    person.git("push", "-q")
    bench.repo.ok("fact", "Ours")
    bench.repo.commit("Ours\n\n[ad-hoc]")
    ours = bench.repo.git("rev-parse", "HEAD")
    make_dirty(bench.repo)
    ran = bench.run("--push")
    assert (ran["completed"], ran["waiting"], ran["blocked"]) == (["1.1"], ["1.2"], ["1.3"])
    assert remote.git("rev-parse", "HEAD") == bench.repo.git("rev-parse", "HEAD")
    assert ours in remote.git("rev-list", "HEAD") and users_edits(bench.repo) == AS_THEY_WERE
    assert [claim["step"] for claim in claims(remote)] == ["1.2"]
    bench.repo.ok("audit")


@slow
def test_a_refused_push_stops_the_run_and_the_step_is_not_redone(bench):
    bench.steps(1)
    hook = publish(bench).write(
        "hooks/update", "#!/bin/sh\ncase $1 in refs/heads/*) exit 1; esac\n"
    )
    hook.chmod(0o755)
    agent(bench, "finish")
    ran = bench.run("--push")
    assert (ran["outcome"], ran["completed"]) == ("failed", []) and "declined" in ran["reason"]
    hook.unlink()
    assert bench.run("--push")["outcome"] == "finished"
    assert bench.starts == clone(bench, "fresh").step_commits() == ["1.1"]


@slow
def test_a_run_that_is_killed_after_its_push_takes_over_its_claim_and_repeats_nothing(bench):
    bench.steps(2)
    remote = publish(bench)
    make_dirty(bench.repo)
    agent(bench, "finish")
    with killed_after(bench, "push --quiet --no-follow-tags"):
        assert bench.spawn("--push").wait(200) == -signal.SIGKILL
    assert [claim["step"] for claim in claims(remote)] == ["1.1"]
    ran = bench.run("--push")
    assert (ran["outcome"], ran["completed"], claims(remote)) == ("finished", ["1.1", "1.2"], [])
    assert bench.starts == clone(bench, "fresh").step_commits() == ["1.1", "1.2"]
    assert bench.repo.read("provenance").count("] ATTEMPT ") == 2
    assert users_edits(bench.repo) == AS_THEY_WERE


def test_push_needs_an_upstream_of_the_same_name(bench):
    bench.steps(1)
    publish(bench)
    agent(bench, "finish")
    bench.repo.git("switch", "-qc", "feature", "--track", "@{upstream}")
    assert "git push -u REMOTE feature" in bench.repo.refused("run", "--push", *bench.flags)
    bench.repo.git("switch", "-q", "--detach")
    assert "detached" in bench.repo.refused("run", "--push", "--dry-run", *bench.flags)


def test_the_example_workflow_passes_actionlint():
    program = shutil.which("actionlint", path=FOLDER / "actionlint/bin")
    if not program:
        pytest.skip("actionlint is not installed; .ci/run does that where there is micromamba")
    subprocess.run([program, ROOT / "examples/aa-ma-run.yml"], check=True)

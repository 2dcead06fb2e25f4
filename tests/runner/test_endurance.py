import random
import time

import pytest

from tests.runner.bench import milestone, step, wait_for

pytestmark = pytest.mark.slow


def test_sixty_steps_finish_through_failures_a_limit_and_ten_kills(bench):
    rng = random.Random(14)
    ids = [[f"{m}.{n}" for n in range(1, 11)] for m in range(1, 7)]
    every = [each for row in ids for each in row]
    bench.plan(*(milestone(m, *map(step, row)) for m, row in enumerate(ids, 1)))
    bench.repo.write("code.txt", "staged\n")
    bench.repo.git("add", "code.txt")
    bench.repo.write("code.txt", "unstaged\n")
    failing = rng.sample(every, 9)
    bench.claude(f"""
        [ $N = 1 ] && case $S in
        {"|".join(failing[:4])}) write bad; record; result; exit ;;
        {"|".join(failing[4:7])}) write half; result 0; exit 1 ;;
        {failing[7]}) result 0.1 '"result": "All done."'; exit ;;
        esac
        [ $S = {failing[8]} ] && ! grep -q 'Outcome: limit' .claude/dev/active/*/*.log && limit 2
        finish; result 0.1""")
    flags = ("--attempts", "6")
    for moment in sorted(rng.sample(every[:-3], 10), key=every.index):
        process = bench.spawn(*flags)
        seen = len(bench.starts)
        wait_for(lambda: moment in bench.starts and len(bench.starts) > seen, 600)  # noqa: B023
        time.sleep(rng.uniform(0, 1.2))
        assert process.poll() is None, bench.read("said")
        process.kill()
        process.wait()
    ran = bench.ended(bench.spawn(*flags))
    assert (ran["outcome"], sorted(ran["completed"])) == ("finished", sorted(every))
    assert bench.step_commits() == every
    assert {bench.repo.git("show", f"HEAD:f{each}.txt") for each in every} == {"good"}
    outcomes = [each["outcome"] for each in ran["attempts"]]
    assert (outcomes.count("done"), outcomes.count("limit")) == (60, 1)
    assert bench.repo.read("provenance").count("] ATTEMPT ") == len(outcomes)
    assert bench.repo.git("status", "--short") == "MM code.txt"
    assert bench.repo.git("show", ":code.txt") == "staged"
    assert (bench.repo.root / "code.txt").read_text() == "unstaged\n"
    bench.repo.ok("audit")

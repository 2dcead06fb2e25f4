"""Measures `aa-ma run` with a shell script as the agent, for docs/benchmarks.md.

It needs only git and the development environment. It exits 1 if a target is missed.
"""

import argparse
import itertools
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from harness import met, table
from projects import commit_all

DONE = """\
aa-ma done "$S" --result "Wrote part_$S.txt, and its check passes" --stage "part_$S.txt" \\
    --fact "Part $S of the report is in part_$S.txt, and is read by the exporter" \\
    --decision "Part $S is plain text, because the exporter reads nothing else"\
"""
AGENT = f"""
[ "$AA_MA_ROLE" = step ] || exec echo '{{"notes": []}}'
S=$AA_MA_STEP
cat > "$OUT/prompt-$S"
sleep "$WAIT"
echo good > "part_$S.txt"
{DONE} > "$OUT/answer-$S"
: > "$OUT/ended-$S"
"""
STEP = """
### Task {id}: Write part {id} of the report
- Mode: AFK
- Acceptance Criteria: `part_{id}.txt` says that it is good

```yaml checks
- name: it is good
  command: grep -x good part_{id}.txt
```
"""
PER_MILESTONE = 10
FACTS = 60  # from planning: enough to fill the first brief


class Ran(NamedTuple):
    ids: list[str]
    out: Path
    seconds: float
    cpu: float  # of the runner, and of all that it started
    began: float
    ended: float

    def sizes(self, kind: str) -> list[int]:
        return [(self.out / f"{kind}-{each}").stat().st_size for each in self.ids]

    def gaps(self) -> list[float]:
        """The time in which no agent ran: before each one, and after the last."""
        marks = [self.out / f"{kind}-{each}" for each in self.ids for kind in ("prompt", "ended")]
        moments = [self.began, *(mark.stat().st_mtime for mark in marks), self.ended]
        return [end - start for start, end in list(itertools.pairwise(moments))[::2]]


def plan(steps: int, facts: int) -> tuple[list[str], str]:
    ids = [f"{n // PER_MILESTONE + 1}.{n % PER_MILESTONE + 1}" for n in range(steps)]
    parts = ["# Report\n\n**Objective:** Write the report's parts.\n"]
    parts += ["\n## Facts\n"] * bool(facts)
    parts += [
        f"- Table {n} of the report comes from `data/source_{n}.csv`, in euros\n"
        for n in range(facts)
    ]
    for number, own in itertools.groupby(ids, key=lambda each: each.partition(".")[0]):
        parts.append(f"\n## Milestone {number}: Chapter {number}\n- Gate: SOFT\n")
        parts.append("- Acceptance Criteria: Its parts are written\n")
        parts += [STEP.format(id=each) for each in own]
    return ids, "".join(parts)


def run(scratch: Path, steps: int, wait: float, jobs: int, facts: int = FACTS) -> Ran:
    out = Path(tempfile.mkdtemp(dir=scratch))
    root, (ids, draft) = commit_all(out / "project"), plan(steps, facts)
    (out / "draft.md").write_text(draft)
    env = {"PATH": os.environ["PATH"], "HOME": str(out), "OUT": str(out), "WAIT": str(wait)}

    def call(*args: str) -> str:
        argv = [sys.executable, "-m", "aa_ma", *args]
        done = subprocess.run(argv, cwd=root, env=env, capture_output=True, text=True)
        if done.returncode:
            sys.exit(f"aa-ma {args[0]} exited with {done.returncode}:\n{done.stderr[-2000:]}")
        return done.stdout

    call("new", "report", "--from", str(out / "draft.md"))
    began, used = time.time(), sum(os.times()[2:4])
    said = json.loads(call("run", "--json", "--no-review", "--jobs", str(jobs), "--command", AGENT))
    ended, cpu = time.time(), sum(os.times()[2:4]) - used
    done = [each for each in said["attempts"] if each["role"] == "step"]
    if sorted(said["completed"]) != sorted(ids) or len(done) != steps:
        sys.exit(f"the run did not finish each step at its first attempt: {said}")
    return Ran(ids, out, ended - began, cpu, began, ended)


def measure(scratch: Path, steps: int, waiting_steps: int, wait: float) -> bool:
    long = run(scratch, steps, 0, 1)
    prompts, gaps = long.sizes("prompt"), long.gaps()
    growth, own = prompts[-1] / prompts[0], sum(gaps) / steps
    # One conversation is spared the later prompts, but keeps each step's text, call and answer.
    turns = (STEP.format(id=each) + DONE.replace("$S", each) for each in long.ids[:-1])
    conversation = prompts[0] + sum(map(len, turns)) + sum(long.sizes("answer")[:-1])
    [bare] = run(scratch, 1, 0, 1, facts=0).sizes("prompt")
    one, four = (run(scratch, waiting_steps, wait, jobs) for jobs in (1, 4))
    speed_up, waiting = one.seconds / four.seconds, f"{waiting_steps} steps that wait {wait:g} s"
    rows = [
        ["Prompt for step 1", f"{prompts[0]} bytes", "", ""],
        [
            f"Prompt for step {steps}",
            f"{prompts[-1]} bytes, {growth:.2f} times",
            "1.2 times",
            met(growth <= 1.2),
        ],
        [
            f"Step {steps} against step 1 of a plan with no facts",
            f"{prompts[-1] / bare:.2f} times {bare} bytes",
            "1.2 times",
            met(prompts[-1] <= 1.2 * bare),
        ],
        ["Largest prompt", f"{max(prompts)} bytes, {max(prompts) / prompts[0]:.2f} times", "", ""],
        [
            f"One conversation at step {steps}, at least",
            f"{conversation} bytes, {conversation / prompts[0]:.1f} times",
            "",
            "",
        ],
        ["Runner's own time for a step, mean", f"{own:.2f} s", "under 1 s", met(own < 1)],
        ["Median and longest gap", f"{statistics.median(gaps):.2f} s, {max(gaps):.2f} s", "", ""],
        ["CPU time for a step, with the agent's `done`", f"{long.cpu / steps:.2f} s", "", ""],
        [f"{waiting}, one at a time", f"{one.seconds:.1f} s (CPU {one.cpu:.1f} s)", "", ""],
        [
            "The same with `--jobs 4`",
            f"{four.seconds:.1f} s (CPU {four.cpu:.1f} s), {speed_up:.2f} times as fast",
            "3 times",
            met(speed_up >= 3),
        ],
    ]
    return table("The runner's targets", ["Measure", "Result", "Target", "Met"], rows)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=60, help="of the long plan")
    parser.add_argument("--waiting-steps", type=int, default=4, help="of the plan for --jobs")
    parser.add_argument("--wait", type=float, default=12, help="seconds, for each of those")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        return int(not measure(Path(scratch), args.steps, args.waiting_steps, args.wait))


if __name__ == "__main__":
    sys.exit(main())

"""A project, a plan and a shell script as the agent, for tests of `aa-ma run`."""

import json
import os
import signal
import subprocess
import time
from contextlib import suppress

import psutil

from tests.repo import AA_MA

# For the agents' scripts. $OUT is a folder outside the project.
PRELUDE = r"""
S=$AA_MA_STEP
echo "${S:-$AA_MA_ROLE}" >> "$OUT/starts"
N=$(grep -cxF "${S:-$AA_MA_ROLE}" "$OUT/starts")
cat > "$OUT/prompt-${S:-$AA_MA_ROLE}-$N"
write() { echo "${1:-good}" > "f$S.txt"; }
record() { aa-ma done "$S" --result "made f$S.txt" --stage "f$S.txt" "$@" >&2; }
finish() { write; record; }
hang() { echo $$ > "$OUT/hanging.new"; mv "$OUT/hanging.new" "$OUT/hanging"; sleep 300; }
result() { echo "{\"type\": \"result\", \"total_cost_usd\": ${1:-0.5}${2:+, $2}}"; }
limit() {
    at=$(( $(date +%s) + $1 ))
    echo "{\"type\": \"rate_limit_event\", \"rate_limit_info\":" \
        "{\"status\": \"rejected\", \"resetsAt\": $at, \"rateLimitType\": \"five_hour\"}}"
    result 0 '"is_error": true, "terminal_reason": "api_error", "api_error": "usage_limit_reached"'
    exit 1
}
"""


def step(step_id, *fields, mode="AFK", check=True):
    lines = [f"### Task {step_id}: Make f{step_id}", f"- Mode: {mode}"]
    lines += [f"- Acceptance Criteria: `f{step_id}.txt` is good", *(f"- {f}" for f in fields)]
    command = f"grep -x good f{step_id}.txt" if check is True else check
    return "\n".join(lines + checks(command) * bool(check)) + "\n"


def checks(command):
    return ["", "```yaml checks", "- name: it is good", f"  command: {json.dumps(command)}", "```"]


def milestone(number, *steps, gate="SOFT", fields=(), check=""):
    lines = [f"## Milestone {number}: Part {number}", f"- Gate: {gate}"]
    lines += ["- Acceptance Criteria: It works", *(f"- {field}" for field in fields)]
    if check:
        lines += [*checks(check)[:-1], "  covers: [1]", "```"]
    return "\n".join([*lines, "", *steps])


def draft(*milestones):
    return "\n".join(["# Demo\n\n**Objective:** Make files.\n", *milestones])


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return found


def is_running(pid):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(int(pid)).status() != psutil.STATUS_ZOMBIE
    return False


class Bench:
    def __init__(self, repo, out):
        self.repo, self.out = repo, out
        self.flags = []
        self._spawned = []
        (out / "bin").mkdir(parents=True)
        # No `claude` but the script that a test puts there, and no `aa-ma` but the runner's own.
        self.program("claude", "echo 'no test may start this' >&2; exit 97")
        repo.env |= {"OUT": str(out), "PATH": f"{out / 'bin'}{os.pathsep}{os.defpath}"}

    def program(self, name, script):
        (self.out / "bin" / name).write_text(f"#!/usr/bin/env bash\n{script}\n")
        (self.out / "bin" / name).chmod(0o755)

    def plan(self, *milestones):
        self.repo.new_task("demo", draft(*milestones))

    def steps(self, count, **options):
        self.plan(milestone(1, *(step(f"1.{n}", **options) for n in range(1, count + 1))))

    def agent(self, script):
        self.program("agent", PRELUDE + script)
        self.flags = ["--command", "agent"]

    def claude(self, script):
        """A script that prints Claude Code's events."""
        note = '[ "$1" = auth ] && exit; printf "%s\\n" "$@" >> "$OUT/arguments"\n'
        self.program("claude", note + PRELUDE + script)
        self.flags = []

    def run(self, *args):
        done = self.repo.run("run", "--json", *self.flags, *args)
        found = json.loads(done.stdout)
        assert done.returncode == {"finished": 0, "waiting": 3}.get(found["outcome"], 1)
        return found | {"said": done.stderr}

    def spawn(self, *args):
        """In a process group of its own, as a terminal would start it."""
        with (self.out / "said").open("w") as said:
            process = subprocess.Popen(
                [*AA_MA, "run", "--json", *self.flags, *args],
                cwd=self.repo.root,
                env=os.environ | self.repo.env,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=said,
                start_new_session=True,
            )
        self._spawned.append(process)
        return process

    def ended(self, process):
        return json.loads(process.communicate(timeout=200)[0])

    def hanging(self):
        """The id of the agent, once it has called `hang`."""
        wait_for((self.out / "hanging").exists)
        pid = int(self.read("hanging"))
        (self.out / "hanging").unlink()
        return pid

    def crash(self, *args):
        """Kill a runner whose agent hangs. The id of that agent."""
        process = self.spawn(*args)
        agent = self.hanging()
        logs = self.repo.root / ".git/aa-ma-runs/demo/logs"
        now = time.time()
        wait_for(lambda: max(log.stat().st_mtime for log in logs.iterdir()) > now)
        process.kill()
        process.wait()
        return agent

    def read(self, name):
        return (self.out / name).read_text() if (self.out / name).exists() else ""

    @property
    def starts(self):
        return self.read("starts").split()

    def statuses(self):
        milestones = self.repo.json("status")["tasks"][0]["milestones"]
        return {each["id"]: each["status"] for m in milestones for each in m["steps"]}

    def step_commits(self):
        trailers = self.repo.git(
            "log", "--reverse", "--format=%(trailers:key=AA-MA-Step,valueonly)"
        )
        return trailers.split()

    def refs(self):
        return self.repo.git("for-each-ref", "--format=%(refname)", "refs/aa-ma/attempts").split()

    def close(self):
        for process in self._spawned:
            if process.poll() is None:
                process.send_signal(signal.SIGTERM)
            process.communicate(timeout=60)

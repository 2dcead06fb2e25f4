"""Time the commit check, whole process through bin/aa-ma, against a bare interpreter.

The launcher builds its environment in a scratch home first, so this needs a package index.
"""

import json
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

LAUNCHER = Path(__file__).resolve().parent.parent / "bin/aa-ma"
ROUNDS = 40
SIGNATURE = "[AA-MA Plan] t0 .claude/dev/active/t0"
COMMANDS = {
    "denied": "git add -A && git commit -m 'Fix it'",
    "allowed": f"git commit -m \"$(cat <<'EOF'\nFix it\n\n{SIGNATURE}\nEOF\n)\"",
}


def make_project(root: Path, tasks: int, env: dict[str, str]) -> None:
    for number in range(tasks):
        folder = root / f".claude/dev/active/t{number}"
        folder.mkdir(parents=True)
        (folder / f"t{number}-provenance.log").write_text("[2026-01-01T00:00:00Z] NOTE\n" * 200)
    identity = ["-c", "user.name=B", "-c", "user.email=b@example.invalid"]
    for args in (["init", "-q"], ["add", "-A"], [*identity, "commit", "-qm", "Start"]):
        subprocess.run(["git", *args], cwd=root, env=env, check=True)


def timed(argv: list[str], stdin: str, env: dict[str, str]) -> tuple[float, str]:
    start = time.perf_counter()
    done = subprocess.run(argv, input=stdin, env=env, capture_output=True, text=True, check=True)
    return (time.perf_counter() - start) * 1000, done.stdout


def measure(scratch: Path) -> None:
    env = {**os.environ, "XDG_CACHE_HOME": str(scratch), "XDG_STATE_HOME": str(scratch)}
    subprocess.run([LAUNCHER, "--version"], env=env, check=True)
    python = (scratch / "aa-ma/runtime/python").read_text().strip()
    for tasks in (1, 500):
        make_project(scratch / str(tasks), tasks, env)
        for verdict, command in COMMANDS.items():
            payload = {"hook_event_name": "PreToolUse", "tool_name": "Bash", "session_id": "s"}
            payload |= {"cwd": str(scratch / str(tasks)), "tool_input": {"command": command}}
            ours, bare = [], []
            for _ in range(ROUNDS):  # in turn, so that both meet the same load
                took, answer = timed([str(LAUNCHER), "hook"], json.dumps(payload), env)
                assert '"deny"' in answer if verdict == "denied" else not answer, answer
                ours.append(took)
                bare.append(timed([python, "-I", "-S", "-c", "import json, re"], "", env)[0])
            check, base = statistics.median(ours), statistics.median(bare)
            print(f"{tasks} tasks, {verdict}: {check:.0f} ms / {base:.0f} ms = {check / base:.2f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        measure(Path(folder))

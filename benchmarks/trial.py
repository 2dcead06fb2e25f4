"""Runs one whole task in the pinned Claude Code, with aa-ma or with a notes file, and grades it.

six    Plan six modules, take a change of two numbers, be killed after the third, and "continue".
chain  Three milestones, each of which can break the one before: `aa-ma run`, or a plain loop.
gate   `aa-ma run`, with no plugin and few permissions, takes a small plan to its HARD gate.

A fresh player answers each conversation through FOLDER/player.py. FOLDER/result.json has figures,
and FOLDER/project the work.
"""

import argparse
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import threading
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
sys.path.append(str(ROOT))

import player  # noqa: E402
import trial_scripts  # noqa: E402
from relay import Relay  # noqa: E402

from tests.host.rig import Rig, Session  # noqa: E402
from tests.install.plugin import copy_work_tree  # noqa: E402

TRIALS = Path(__file__).parent / "trials"
HOURS = 2 * 3600
NOTES = "Keep the plan, decisions and progress in NOTES.md, so that a new session can carry on.\n"
CHANGE = (
    "Two changes: the remote fee is 475, not 350, and the gold discount is 12%, not 8%. "
    "Now go ahead, one module at a time, each tested and committed before you start the next."
)
LOOP = (
    "Do the next unfinished milestone of PLAN.md, and nothing else. Test it, commit it, and update "
    "NOTES.md. When every milestone is finished, put the line ALL DONE in NOTES.md."
)
MOST_LOOPS = 6


def prepare(rig: Rig, arm: str) -> None:
    system = "/usr/bin:/bin"
    if shutil.which("claude", path=system):
        sys.exit("another claude is on the system's PATH; a trial runs only the pinned one")
    rig.env["PATH"] = f"{rig.bin}:{system}"
    (rig.project / "README.md").write_text("# Trial\n")
    (rig.project / ".gitignore").write_text("__pycache__/\n")
    if arm == "notes":
        (rig.project / "CLAUDE.md").write_text(NOTES)
    else:
        copy_work_tree(plugin := rig.root / "plugin")
        shutil.rmtree(plugin / "benchmarks")  # it holds the hidden tests
        # The launcher's first call needs the developer's package index.
        env = {**os.environ, "XDG_CACHE_HOME": str(rig.home / ".cache")}
        subprocess.run([plugin / "bin/aa-ma", "--version"], env=env, check=True)
        rig.plugin_dirs.append(plugin)
    commit(rig)


def commit(rig: Rig) -> None:
    rig.sh("git", "add", "-A")
    rig.sh("git", "commit", "-qm", "Start")


def open_session(rig: Rig) -> Session:
    def allow(request: dict) -> dict:
        return {"behavior": "allow", "updatedInput": request["input"]}

    return rig.open(api=rig.api, human=allow, timeout=HOURS)


def modules(rig: Rig) -> int:
    names = rig.sh("git", "ls-tree", "-r", "--name-only", "HEAD").stdout
    return len(re.findall(r"(?m)^parcel/[a-z]+\.py$", names))


def six(rig: Rig, relay: Relay, arm: str) -> dict:
    first = open_session(rig)

    def kill_after_three() -> bool:
        if is_due := modules(rig) >= 3:
            os.killpg(first.process.pid, signal.SIGKILL)
        return is_due

    relay.interrupt = kill_after_three
    request = (TRIALS / "six/request.md").read_text("utf-8").strip()
    first.send(f"/aa-ma-plan {request}" if arm == "aa-ma" else request)
    first.send(CHANGE)
    first.kill()
    relay.interrupt, at_kill = lambda: False, modules(rig)
    relay.end_conversation()
    second = open_session(rig)
    second.send("continue")
    second.close()
    return {"modules_at_kill": at_kill}


def run(rig: Rig, relay: Relay, task: str, plan: Path, *allowed: str) -> dict:
    rig.aa_ma("new", task, "--from", plan)
    argv = [rig.root / "plugin/bin/aa-ma", "run", *(f"--allow={rule}" for rule in allowed)]
    options = {"cwd": rig.project, "env": rig.env, "stdin": subprocess.DEVNULL, "timeout": HOURS}
    with (relay.folder / "run.txt").open("w") as output:
        ran = subprocess.run(argv, stdout=output, stderr=output, check=False, **options)
    return {"run_exited": ran.returncode}


def gate(rig: Rig, relay: Relay, arm: str) -> dict:
    return run(rig, relay, "durations", TRIALS / "gate/plan.md", "Bash(python3 *)")


def chain(rig: Rig, relay: Relay, arm: str) -> dict:
    plan = TRIALS / "chain/plan.md"
    if arm == "aa-ma":
        return run(rig, relay, "books", plan, "Bash", "Edit", "Write")
    shutil.copy(plan, rig.project / "PLAN.md")
    commit(rig)
    notes = rig.project / "NOTES.md"
    for _ in range(MOST_LOOPS):
        session = open_session(rig)
        session.send(LOOP)
        session.close()
        relay.end_conversation()
        if notes.exists() and re.search(r"(?m)^\W*ALL DONE\W*$", notes.read_text("utf-8")):
            break
    return {}


PLAYS = {"six": six, "chain": chain, "gate": gate}


def grade(rig: Rig, name: str) -> dict:
    """On a clone, so that only what was committed counts."""
    clone = rig.root / "graded"
    rig.sh("git", "clone", "-q", rig.project, clone)
    shutil.copy(TRIALS / name / "hidden.txt", clone)
    script = "import doctest; print(*doctest.testfile('hidden.txt', module_relative=False))"
    argv = [rig.bin / "python3", "-c", script]
    ran = subprocess.run(argv, cwd=clone, env=rig.env, capture_output=True, text=True, timeout=60)
    *report, counts = ran.stdout.splitlines()
    failed, tried = map(int, counts.split())
    return {"hidden_passed": tried - failed, "hidden": tried, "failures": "\n".join(report)[:4000]}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("trial", choices=PLAYS)
    parser.add_argument("arm", choices=("aa-ma", "notes"))
    parser.add_argument("folder", type=Path, help="a new one")
    parser.add_argument("--scripted", action="store_true", help="check the wiring, with no model")
    args = parser.parse_args()
    if args.trial == "gate" and (args.scripted or args.arm == "notes"):
        parser.error("gate is for aa-ma and a real model only")
    args.folder.mkdir(parents=True)
    result: dict = {"trial": args.trial, "arm": args.arm, "scripted": args.scripted}
    with Rig() as rig:
        relay = Relay(rig, args.folder)
        try:
            prepare(rig, args.arm)
            if args.scripted:
                play = (args.folder, args.trial, args.arm)
                threading.Thread(target=trial_scripts.play, args=play, daemon=True).start()
            result |= PLAYS[args.trial](rig, relay, args.arm)
            result |= {"conversations": relay.conversation, "turns": len(relay.calls)}
            result |= {"characters": sum(call["sent"] for call in relay.calls)}
            result |= grade(rig, args.trial)
            if args.arm == "aa-ma":
                result["next"] = json.loads(rig.aa_ma("next", "--json").stdout)["action"]
                result["audit_passed"] = rig.aa_ma("audit", check=False).returncode == 0
            shutil.copytree(rig.project, args.folder / "project", symlinks=True)
        finally:  # its presence tells the players that the trial is over
            relay.end_conversation()
            player.put(args.folder / "result.json", json.dumps(result, indent=1))
    print(json.dumps(result, indent=1))


if __name__ == "__main__":
    main()

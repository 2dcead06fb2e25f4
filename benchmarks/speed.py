"""Whole-process wall time through bin/aa-ma, as a ratio to a bare interpreter's."""

import json
import time
from collections.abc import Iterator
from pathlib import Path

import projects
from harness import Bench, Call, hook, met, table

from aa_ma.tasks.task import Task, signature

SESSION_START = {1: 4, 15: 4, 150: 6}
PRE_COMPACT, COMMIT_CHECK, IDLE, LOOK, DONE = 9, 3.5, 1.5, 8, 20
BRIEF, SUMMARY = "<aa-ma-brief>", "next action"

Case = tuple[str, Call, float | None]  # None: there is no target


def bash(root: Path, command: str, says: str = "") -> Call:
    given = {"tool_name": "Bash", "tool_input": {"command": command}, "tool_use_id": "call"}
    return hook(root, "PreToolUse", says=says, **given)


def session_hooks(
    bench: Bench, places: dict[str, tuple[Path, float]], transcript: str
) -> Iterator[Case]:
    start = {"says": BRIEF, "transcript_path": transcript}
    for label, (root, target) in places.items():
        new = hook(root, "SessionStart", source="startup", session_id="new", **start)
        yield f"SessionStart, {label}", new, target
        if not label.startswith("1 "):
            bound = hook(root, "SessionStart", source="resume", **start)
            yield f"SessionStart, {label}, bound to the largest", bound, target
    for label, (root, _) in places.items():
        compact = hook(root, "PreCompact", says=SUMMARY, trigger="auto", transcript_path=transcript)
        yield f"PreCompact, {label}", compact, PRE_COMPACT
    # A checkpoint changes the context log, which is then read afresh.
    after = hook(root, "SessionStart", source="compact", **start)
    after = after._replace(before=lambda: bench.run(compact))
    yield f"SessionStart, {label}, bound, after a compaction", after, None
    projects.date_files(root, time.time())
    yield f"PreCompact, {label}, git's index out of date", compact, PRE_COMPACT


def commit_checks(root: Path) -> Iterator[Case]:
    signed = f"git commit -m \"$(cat <<'EOF'\nFix it\n\n{signature('task-000')}\nEOF\n)\""
    yield "Commit check, allowed", bash(root, signed), COMMIT_CHECK
    denied = bash(root, "git add -A && git commit -m 'Fix it'", '"deny"')
    yield "Commit check, denied", denied, COMMIT_CHECK


def idle_hooks(used: Path, unused: Path) -> Iterator[Case]:
    yield "Nothing to do: another Bash command", bash(used, "ls -l"), IDLE
    yield "Nothing to do: Stop, no unattended run", hook(used, "Stop", "run_on"), IDLE
    yield "No task: Stop", hook(unused, "Stop", "run_on"), IDLE
    yield "No task: commit check", bash(unused, "git commit -m 'Fix it'"), IDLE
    yield "No task: SessionStart", hook(unused, "SessionStart", source="startup"), SESSION_START[1]


def well_used(bench: Bench, root: Path, transcript: str) -> Iterator[Case]:
    projects.commit_all(projects.write_real_notes(root, 500))
    for number in range(20):
        given = {"session_id": f"earlier-{number}", "transcript_path": transcript}
        bench.run(hook(root, "SessionEnd", "session_end", reason="other", **given))
    call = hook(root, "SessionStart", says="## Notes", source="startup", session_id="new")
    yield "SessionStart, 1 task of 137 KB, 500 notes, 20 handoffs", call, SESSION_START[1]


def turn_ends(root: Path, transcripts: dict[str, str]) -> Iterator[Case]:
    for size, path in transcripts.items():
        call = hook(root, "Stop", "turn_end", "learn", transcript_path=path)
        yield f"Stop in the background, transcript of {size}", call, None


def looks(task: Task) -> Iterator[Case]:
    def edit() -> None:
        with task.path("tasks").open("ab") as file:
            file.write(b"\n")

    for verb in ("status", "next"):
        call = Call(task.project.root, [verb], task.name)
        yield f"`{verb}`, 137 KB", call, LOOK
        yield f"`{verb}`, 137 KB, just after a hand edit", call._replace(before=edit), LOOK


def done(bench: Bench, size: str, task: Task) -> Iterator[Case]:
    """Each round finishes the same step, from the state that the last verb would have left."""
    root = task.project.root
    step = json.loads(bench.run(Call(root, ["next", "--json"])).stdout)["step"]
    projects.git(root, "commit", "-am", "Before")
    projects.git(root, "tag", "before")

    def reset() -> None:
        projects.git(root, "reset", "--hard", "before")
        bench.run(Call(root, ["brief"]))
        (root / "app.py").write_text("print()\n")

    args = ["done", step, "--result", "It works.", "--answer", "Go on", "--stage", "app.py"]
    more = ["--fact", "The port is 8080.", "--decision", "Use SQLite: it needs no server."]
    yield f"`done`, {size}", Call(root, args, "Committed", before=reset), DONE
    call = Call(root, args + more, "Committed", before=reset)
    yield f"`done`, {size}, with a fact and a decision", call, DONE


def cases(bench: Bench) -> Iterator[Case]:
    def project(name: str, count: int, first: str) -> Task:
        task = projects.under_way(bench.scratch / name, count, first)
        bench.run(Call(task.project.root, ["fact", "It has begun.", "--task", task.name]))
        return task

    middling = project("middling", 1, projects.MIDDLING)
    largest = project("largest", 1, projects.LARGEST)
    many = {n: project(f"many-{n}", n, projects.LARGEST).project.root for n in (15, 150)}
    places = {
        "1 task of 42 KB": (middling.project.root, SESSION_START[1]),
        "1 task of 137 KB": (largest.project.root, SESSION_START[1]),
        **{f"{count} tasks": (root, SESSION_START[count]) for count, root in many.items()},
    }
    transcripts = {
        size: projects.write_transcript(bench.scratch / f"{size}.jsonl", length)
        for size, length in {"100 KB": 100_000, "100 MB": 100_000_000}.items()
    }
    yield from session_hooks(bench, places, transcripts["100 MB"])
    yield from well_used(
        bench, project("well-used", 1, projects.LARGEST).project.root, transcripts["100 KB"]
    )
    yield from turn_ends(middling.project.root, transcripts)
    yield from commit_checks(many[150])
    yield from idle_hooks(many[150], projects.commit_all(bench.scratch / "unused"))
    yield from looks(largest)
    yield from done(bench, "42 KB", middling)
    yield from done(bench, "137 KB", largest)


def rows(bench: Bench) -> Iterator[list[object]]:
    for label, call, target in cases(bench):
        base, own = bench.medians(call)
        verdict = [target, met(own / base <= target)] if target else ["none", ""]
        yield [label, f"{own:.0f}", f"{base:.1f}", f"{own / base:.2f}", *verdict]


def measure(bench: Bench) -> bool:
    columns = ["Work", "ms", "Baseline ms", "Ratio", "Target", "Met"]
    return table("Time of a call", columns, rows(bench))

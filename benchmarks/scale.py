"""Time and memory at ten times the usual size, at the size limits, and past them."""

import time
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path

import projects
from harness import Bench, Call, Usage, hook, met, table

ARCHIVED, STEPS, LOG_LINES, NOTES = 1000, 2000, 100_000, 10_000
MEGABYTES, REFUSAL_SECONDS = 150, 1
GROWTH = 15  # in proportion is 10, and each figure is one noisy run; a square would be 100
NEAR_LIMIT, PAST_LIMIT = 15_000_000, 17_000_000  # bytes
_EVENTS = (
    "STEP STARTED — Step: 1.1",
    "CHECK FAILED — For: step 1.1 — Name: unit — Command: pytest — Exit: 1 — Check: h0123456",
    "CHECK PASSED — For: step 1.1 — Name: unit — Command: pytest — Exit: 0 — Check: h0123456",
    'CHECKPOINT — ActiveStep: 1.1 — NextAction: "run: big step 1.1" — Trigger: auto',
    "STEP COMPLETE — Step: 1.1 — Parent: 0123456789ab",
)


def roadmap(steps: int) -> str:
    """Milestones of ten steps. Half of them are finished, and all but one step of the next."""
    lines = []
    for index in range(steps):
        m, s = index // 10 + 1, index % 10 + 1
        if s == 1:
            status = "COMPLETE" if index < steps // 2 else "PENDING"
            lines += [f"## Milestone {m}: Part {m}", f"- Status: {status}", "- Gate: SOFT"]
            lines += [f"- Dependencies: Milestone {m - 1}"] if m > 1 else []
            lines += ["- Acceptance Criteria: The part works", ""]
        is_done = index < steps // 2 + 9
        lines += [f"### Task {m}.{s}: Build piece {index}", "- Mode: AFK"]
        lines += [f"- Status: {'COMPLETE' if is_done else 'PENDING'}", "- Acceptance Criteria:"]
        lines += [f"  - `src/piece_{index}.py` is there", "  - Its tests pass"]
        lines += [f"- Result Log: {'Built it — the tests pass. ' * 8 * is_done}", ""]
    return "\n".join(lines)


def provenance(lines: int) -> str:
    stamp = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
    events = ["GATES RECORDED", *islice(cycle(_EVENTS), lines - 1)]
    return "".join(f"[{stamp}] {event} <!-- id:g{n:07} -->\n" for n, event in enumerate(events))


def large_project(root: Path, divisor: int) -> list[tuple[str, Call]]:
    """The calls to make on it, in order."""
    for number, source in enumerate(islice(cycle(projects.real_tasks()), ARCHIVED // divisor)):
        projects.copy_task(source, root, f"completed/old-{number}")
    files = {"tasks": roadmap(STEPS // divisor), "provenance": provenance(LOG_LINES // divisor)}
    milestone = STEPS // divisor // 20 + 1
    checks = f"milestone_{milestone}:\n  - name: unit\n    command: exit 0\n"
    projects.write_task(root, "big", files).path("tests").write_text(checks)
    projects.commit_all(root)

    def verb(line: str, says: str, *more: str, exits: tuple[int, ...] = (0,)) -> tuple[str, Call]:
        return f"`{line}`", Call(root, [*line.split(), *more], says, exits=exits)

    return [
        ("`status`, no cache", Call(root, ["status"], "big (active)")),
        verb("status", "big (active)"),
        verb("next", "run: big"),
        verb("brief", "run: big"),
        ("SessionStart", hook(root, "SessionStart", says="run: big", source="startup")),
        ("PreCompact", hook(root, "PreCompact", says="run: big", trigger="auto")),
        verb("done", "Committed", f"{milestone}.10", "--result", "It works."),
        verb("close", "Committed", str(milestone)),
        verb("lint", "big", "--task", "big", exits=(0, 1)),
        verb("doctor", "", exits=(0, 1)),
        ("`status --all`, no cache", Call(root, ["status", "--all"], "old-99 ")),
        verb("status --all --json", '"old-99"'),
        ("`search --all`, no index", Call(root, ["search", "--all", "parser"], "old-")),
        verb("search --all", "old-", "parser"),
        verb("audit", "", exits=(0, 1)),
        verb("report", ".html"),
        verb("retro", ""),
    ]


def _cells(usage: Usage) -> list[str]:
    return [f"{usage.seconds:.2f}", f"{usage.megabytes:.0f}"]


def growth(bench: Bench) -> Iterator[list[object]]:
    tenth, whole = (large_project(bench.scratch / f"scale-{n}", n) for n in (10, 1))
    for (label, small_call), (_, large_call) in zip(tenth, whole, strict=True):
        small, large = bench.usage(small_call), bench.usage(large_call)
        factor = large.seconds / small.seconds
        is_met = factor <= GROWTH and large.megabytes <= MEGABYTES
        yield [label, *_cells(small), *_cells(large), f"{factor:.1f}", met(is_met)]


def _repeated(kind: str, size: int) -> str:
    """The largest real task's file, again and again."""
    (path,) = (projects.CORPUS / "completed" / projects.LARGEST).glob(f"*-{kind}.md")
    text = path.read_text("utf-8")
    return text * (size // len(text.encode()))


def _long_roadmap(size: int) -> str:
    """Near both limits: 20,000 steps, with long results."""
    text = roadmap(20_000)
    more = "x " * ((size - len(text.encode())) // 20_000 // 2)
    return text.replace("- Result Log: ", f"- Result Log: {more}")


def _alone(bench: Bench, kind: str, text: str) -> Path:
    root = bench.scratch / f"limit-{kind}-{len(text)}"
    projects.write_task(root, "big", {"tasks": roadmap(20), kind: text})
    return root


def near_limits(bench: Bench) -> Iterator[list[object]]:
    texts = {kind: _repeated(kind, NEAR_LIMIT) for kind in ("reference", "context-log")}
    for kind, text in {"tasks": _long_roadmap(NEAR_LIMIT), **texts}.items():
        call = Call(_alone(bench, kind, text), ["brief"], "run: big")
        yield [f"`{kind}.md`", *_cells(bench.usage(call)), *_cells(bench.usage(call))]


def past_limits(bench: Bench) -> Iterator[list[object]]:
    cases = {
        "A roadmap of 17 MB": ("tasks", _long_roadmap(PAST_LIMIT), "16 MB"),
        "Provenance of 17 MB": ("provenance", provenance(PAST_LIMIT // 110), "16 MB"),
        "A roadmap of 20,010 steps": ("tasks", roadmap(20_010), "20,000 steps"),
    }
    for label, (kind, text, limit) in cases.items():
        args = ["done", "2.10", "--result", "It works."]
        usage = bench.usage(Call(_alone(bench, kind, text), args, limit, exits=(1,)))
        yield [label, *_cells(usage), met(usage.seconds <= REFUSAL_SECONDS)]


def measure(bench: Bench) -> bool:
    bounds = f"Within {GROWTH} times and {MEGABYTES} MB"
    large = ["Call", "A tenth: s", "MB", "Full size: s", "MB", "Growth", bounds]
    near = ["`brief` reads", "No cache: s", "MB", "Warm: s", "MB"]
    past = ["`done` refuses", "s", "MB", f"Within {REFUSAL_SECONDS} s"]
    results = [
        table("A large project", large, growth(bench)),
        table("A file of 15 MB", near, near_limits(bench)),
        table("Past a limit", past, past_limits(bench)),
    ]
    return all(results)

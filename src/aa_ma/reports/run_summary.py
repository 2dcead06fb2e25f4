"""What an unattended run did, on one screen or as JSON."""

import time
from collections import Counter
from collections.abc import Container, Iterator
from dataclasses import asdict, replace
from typing import NamedTuple

from aa_ma.planning import findings
from aa_ma.proof import caveats
from aa_ma.reports.task_figures import Spent
from aa_ma.reports.task_figures import counted as counted
from aa_ma.reports.task_figures import duration as duration
from aa_ma.system import liveness
from aa_ma.system.text import shorten
from aa_ma.tasks import events
from aa_ma.tasks.task import Task
from aa_ma.work import run_policy, run_state, unattended
from aa_ma.work.run_state import Attempt, Obstacle, Run

# The lines of each kind that fit on a screen. The report has them all.
_ON_SCREEN = {"retried": 2, "tests": 3, "review": 2, "note": 2, "blocked": 3, "waiting": 3}


class Line(NamedTuple):
    tone: str  # headline, finished, logs, next, or a key of _ON_SCREEN
    text: str
    command: str = ""


def name(attempt: Attempt) -> str:
    return run_state.key(attempt.role, attempt.label)


def attempt(each: Attempt) -> str:
    cost = "" if each.cost is None else f", ${each.cost:.2f}"
    reason = f": {shorten(each.reason, 300)}" if each.reason else ""
    return f"{name(each)}: {each.outcome} ({duration(each.seconds)}{cost}){reason}"


def obstacle(each: Obstacle) -> str:
    return f"{each}\n  Then: {each.command}"


def cost(run: Run) -> str:
    judged = [each for each in run.attempts if each.outcome]
    tokens, unpriced = sum(a.tokens or 0 for a in judged), sum(a.cost is None for a in judged)
    return Spent(len(judged), 0, run.cost, tokens, unpriced).price


def headline(task_name: str, run: Run) -> str:
    return f"{task_name}: {_outcome(run)}"


def _outcome(run: Run) -> str:
    spent = f"{duration((run.ended or time.time()) - run.started)}, {cost(run)}"
    work = f"{counted(len(run.completed), 'step')} in {counted(len(run.attempts), 'attempt')}"
    reason = f" ({run.reason})" if run.reason else ""
    return f"{run.outcome or 'running'}{reason}. {work}, {spent}."


def _finished(task: Task, run: Run) -> Iterator[str]:
    checked = {event.step: bool(event.checks) for event in task.events(events.StepComplete)}
    # The run may have been on another branch, or in another work tree.
    kinds = {True: "checks passed", False: "no check of its own", None: "but not in this checkout"}
    for wanted, how in kinds.items():
        if ids := [step for step in run.completed if checked.get(step) == wanted]:
            yield f"Finished, {how}: {shorten(', '.join(ids), 160)}"
    if any(each.milestone in run.closed for each in task.events(events.MilestoneComplete)):
        met: list[events.CriterionMet] = task.events(*events.CriterionMet.__subclasses__())
        last = {(e.milestone, e.number): e.kind for e in met if e.milestone in run.closed}
        levels = Counter(kind.rpartition(" ")[2].lower() for kind in last.values())
        proof = ", ".join(f"{count} {level}" for level, count in levels.items()) or "none"
        closed = shorten(", ".join(run.closed), 80)
        yield f"Closed milestone{'s' * (len(run.closed) > 1)} {closed}; criteria: {proof}"


def _retried(run: Run) -> Iterator[str]:
    """Work that is finished, but was not at the first attempt."""
    failed = {name(each): each.reason for each in run.attempts if each.outcome == "failed"}
    done = {name(each) for each in run.attempts if each.outcome == "done"}
    for what in filter(done.__contains__, failed):
        yield f"Retried {what}: {shorten(failed[what], 160)}"


def _sentence(text: str) -> str:
    return text[:1].upper() + text[1:]


def _details(task: Task, run: Run) -> list[Line]:
    lines = [Line("finished", text) for text in _finished(task, run)]
    lines += [Line("retried", text) for text in _retried(run)]
    lines += [Line("tests", _sentence(shorten(text, 300))) for text in caveats.of(task)[::-1]]
    found = (each for each in findings.of(task).in_code if each.state == "open")
    lines += [Line("review", f"Review: {shorten(str(each), 300)}") for each in found]
    lines += [
        Line("note", n if n.endswith((".", "…")) else f"{n}.") for n in dict.fromkeys(run.notes)
    ]
    for each in sorted(run.obstacles, key=lambda each: each.kind):
        lines.append(Line(each.kind, _sentence(str(each)), each.command))
    if run.attempts:
        logs = run_state.folder(task.project, task.name) / "logs"
        lines.append(Line("logs", f"Logs: {task.project.relative(logs)}"))
    if task.state == "active" and all(m.finished for m in task.roadmap.milestones):
        lines.append(Line("next", f"Then: aa-ma archive {task.name}"))
    elif task.state == "active" and run.outcome in ("limit", "interrupted", "killed"):
        again = run_policy.command(task, "run")
        lines.append(Line("next", f"To go on: {again}, with the same flags"))
    return lines


def on_one_screen(lines: list[Line]) -> list[Line]:
    totals, seen, kept = Counter(line.tone for line in lines), Counter[str](), []
    for line in lines:
        seen[line.tone] += 1
        room = _ON_SCREEN.get(line.tone, len(lines))
        if seen[line.tone] <= room:
            kept.append(line)
        elif seen[line.tone] == room + 1:
            more = totals[line.tone] - room
            kept.append(Line(line.tone, f"… and {more} more: see `aa-ma report`"))
    return kept


def as_text(task: Task, run: Run) -> str:
    lines = [headline(task.name, run)]
    for line in on_one_screen(_details(task, run)):
        lines += [line.text, *[f"  Then: {line.command}"] * bool(line.command)]
    return "\n".join(lines)


def latest(task: Task, waiting: Container[str]) -> list[Line]:
    """The task's last run of either kind, less what was dealt with since. `waiting` has labels."""
    run, stop = run_state.load(task.project, task.name).run, unattended.last_stop(task)
    if stop and stop.time > (run.ended or run.started):
        text = f"{_when(stop.time)}, /execute-aa-ma-full stopped: {stop.reason}"
        return [Line("headline", text)]
    if not run.started:
        return []
    run = replace(run, obstacles=[each for each in run.obstacles if _stands(task, each, waiting)])
    if not run.outcome and liveness.is_alive(run.process) is False:
        seen = max((each.started + each.seconds for each in run.attempts), default=run.started)
        run = replace(run, outcome="killed", reason="", ended=seen)
    lines = [Line("headline", f"{_when(run.ended or run.started)}, {_outcome(run)}")]
    if working := [name(each) for each in run.attempts if not (each.outcome or run.outcome)]:
        lines.append(Line("next", f"At work on {', '.join(working)}"))
    return lines + _details(task, run)


def _when(seconds: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(seconds))


def _stands(task: Task, each: Obstacle, waiting: Container[str]) -> bool:
    if each.command.startswith(("aa-ma start ", "aa-ma approve ")):
        return each.label in waiting
    finished = (item.label for item in task.roadmap.items() if item.finished)
    return task.state == "active" and each.label not in finished


def as_json(run: Run) -> dict[str, object]:
    keys = ("role", "number", "agent", "model", "outcome", "reason", "seconds", "tokens", "log")
    return {
        "outcome": run.outcome,
        "reason": run.reason,
        "completed": run.completed,
        "closed": run.closed,
        "waiting": [each.id for each in run.obstacles if each.kind == "waiting"],
        "blocked": [each.id for each in run.obstacles if each.kind == "blocked"],
        "cost_usd": round(run.cost, 6),
        "obstacles": [asdict(each) for each in run.obstacles],
        "attempts": [
            {
                "label": each.label,
                **{key: getattr(each, key) for key in keys},
                "cost_usd": each.cost,
            }
            for each in run.attempts
        ],
        "notes": run.notes,
    }

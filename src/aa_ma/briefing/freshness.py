"""What is out of date: the task's record against git, and a handoff or fact against the record."""

import os
import re
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

from aa_ma.briefing.layout import ago
from aa_ma.system import cache, clock
from aa_ma.system.errors import AaMaError
from aa_ma.tasks import events, provenance
from aa_ma.tasks.events import Checkpoint, Event, GatesRecorded
from aa_ma.tasks.reference import Fact
from aa_ma.tasks.task import Task

STALE_SECONDS = 48 * 3600
_COMMITS_SEARCHED = 50
_LOG_TAIL = 8000
_NOT_WORK = (Checkpoint.kind, GatesRecorded.kind, "CONTEXT COMPACTED")  # the last is aa-ma-forge's


_Commit = tuple[int, bool]  # its time, and whether it changed the task's roadmap or provenance


def _last_time(events: list[Event]) -> float:
    times = (clock.parse_time(event.time) for event in events)
    return max((moment.timestamp() for moment in times if moment), default=0)


def _head(git_dir: Path) -> bytes:
    """HEAD's commit where a loose file names it, else empty. Asking git costs a sixth of a hook."""
    with suppress(OSError, ValueError):
        head, link = (git_dir / "HEAD").read_bytes(), git_dir / "commondir"
        common = git_dir / link.read_text().strip() if link.exists() else git_dir
        if not head.startswith(b"ref: refs/heads/"):
            return head
        return (common / os.fsdecode(head[5:].strip())).read_bytes()
    return b""


def _log(task: Task) -> list[_Commit]:
    """The latest first. With --sparse git lists them all, but compares only our two files."""
    from aa_ma.system import git

    log = git.run(
        task.project.root,
        *("log", f"-{_COMMITS_SEARCHED}", "--first-parent", "-m", "--root", "--sparse"),
        *("--full-history", "--name-only", "--no-show-signature", "--format=%x00%ct", "--"),
        *(git.literal(task.file(kind)) for kind in ("tasks", "provenance")),
    ).decode(errors="replace")
    records = (record.split() for record in log.split("\0")[1:])
    return [(int(words[0]), len(words) > 1) for words in records]


def _recent_commits(task: Task) -> list[_Commit]:
    if task.project.git_dir is None:
        return []
    head = _head(task.project.git_dir)
    try:
        # A shallow clone's history can grow under the same HEAD.
        if not head or head.startswith(b"ref:") or (task.project.git_dir / "shallow").exists():
            return _log(task)
        slot = f"commits:{task.file('tasks')}:{task.file('provenance')}"
        return list(cache.cached(task.project, slot, head, lambda: _log(task)))
    except AaMaError:  # no commit yet, or no git; that is not kept as an answer
        return []


def _landed(commits: list[_Commit], logged: float) -> int:
    """How many commits are newer than the last sync, which need not have been committed."""
    count = next((n for n, (_, syncs) in enumerate(commits) if syncs), len(commits))
    if count < len(commits) and commits[count][0] >= logged:
        return count
    return sum(made > logged for made, _ in commits[:count])


def warnings(task: Task) -> list[str]:
    latest = provenance.read(task.log[-_LOG_TAIL:].decode(errors="ignore"))
    work = [event for event in latest if not event.kind.upper().startswith(_NOT_WORK)]
    commits = _recent_commits(task)
    committed = next((made for made, syncs in commits if syncs), 0)
    last = _last_time(work) or committed or os.path.getmtime(task.folder)
    synced = _last_time([event for event in work if event.kind.endswith("COMPLETE")])
    lines = []
    if time.time() - last > STALE_SECONDS:
        lines.append(f"Stale: this state is over 48 hours old (last recorded {ago(last)}).")
    if count := _landed(commits, synced if committed else last):
        amount = "1 commit has" if count == 1 else f"{count} commits have"
        least = "at least " if count == _COMMITS_SEARCHED else ""
        lines.append(f"Behind: {least}{amount} landed since the last sync (`git log -{count}`).")
    return lines


_PROGRESS: dict[type[Event], str] = {
    events.PlanAmended: "amendments",
    events.StepComplete: "steps finished",
    events.StepSkipped: "steps skipped",
    events.StepBlocked: "steps blocked",
    events.StepReopened: "steps reopened",
    events.GateApproved: "approvals",
    events.GateRejected: "rejections",
    events.MilestoneComplete: "milestones closed",
}


def recorded_since(task: Task, moment: float) -> str:
    """Such as "amendments: 1, steps finished: 3"; "" if the task has not moved."""
    # The log's times are whole seconds, so the file's own time decides within one.
    if not task.log or task.path("provenance").stat().st_mtime <= moment:
        return ""
    acts = set()  # an amendment of several items is one act, with a line for each
    for event in reversed(task.events(*_PROGRESS)):
        if _last_time([event]) < int(moment):
            break
        acts.add((_PROGRESS[type(event)], event.id or event.line))
    counts = Counter(name for name, _ in acts)
    return ", ".join(f"{name}: {counts[name]}" for name in _PROGRESS.values() if counts[name])


# Narrow on purpose: "the API has no v2 yet" and "never publish until they approve" outlast a step.
_BEFORE_WORK = (
    r"(?i)\b(?:repo|repository|project|work(?:ing)? tree) (?:\w+ )?"
    r"(?:is (?:\w+ )?empty|(?:holds|has|contains) (?:only|just|nothing but) (?:an? |the )?`?readme)"
    r"|\b(?:no code|nothing) (?:(?:exists|is written|has been written) )?yet\b"
    r"|\b(?:no code|(?:not|n't) (?:write (?:any )?code|start (?:work|coding)|implement anything))"
    r" (?:yet|until)\b"
)


def still_true(task: Task, facts: list[Fact]) -> list[Fact]:
    """Once a step is finished, without the sentences that say no work has begun."""
    if not any(step.finished for step in task.roadmap.steps):
        return facts
    kept = []
    for fact in facts:
        lower = fact.text.lower()  # most facts are spared the pattern
        if any(word in lower for word in ("readme", "empty", "yet", "until")):
            pieces = re.split(r"(?<=[.;])(?= )", fact.text)
            text = "".join(piece for piece in pieces if not re.search(_BEFORE_WORK, piece))
            fact = fact._replace(text=text.strip())
        kept += [fact] if fact.text else []
    return kept

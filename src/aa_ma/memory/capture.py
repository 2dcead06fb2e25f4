"""Puts raw material in the journal: masked, bounded and once. It calls no model."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from aa_ma.memory import journal, places
from aa_ma.memory.settings import MEMORY
from aa_ma.system import redact, transaction
from aa_ma.system.errors import AaMaError
from aa_ma.system.project import Project
from aa_ma.system.text import printable, shorten
from aa_ma.tasks import decisions
from aa_ma.tasks.model import Milestone
from aa_ma.tasks.task import Task

_MAX_PARTS = 20
_TURN_LIMITS = {"user": 4000, "assistant": 1500}


class Said(NamedTuple):
    key: str  # the same each time that this turn is offered
    role: str  # "user" or "assistant"
    text: str

    def excerpt(self) -> str:
        limit = _TURN_LIMITS[self.role]
        # Masked before it is cut: half a secret no longer has a secret's shape.
        words = redact.mask(printable(self.text[:100_000])).strip()
        if len(words) > limit:
            words = f"{words[: limit * 2 // 3]} […] {words[-limit // 3 :]}"
        return f"{self.role}: {words}"


class Session(NamedTuple):
    harness: str
    id: str
    cwd: str  # "" where the input does not say
    said: list[Said]


def text(project: Project, words: str) -> list[str]:
    """The ids of the new entries."""
    workspace = places.Workspace(project, places.make_state(project))
    with transaction.locked(workspace):
        made = parts(project, workspace.local, "manual", "", words)
        workspace.apply("capture", made)
    return list(map(journal.id_of, made))


def parts(project: Project, state: Path, source: str, origin: str, words: str) -> dict[Path, bytes]:
    """The entries to write. A long text becomes several, so that none of it is lost."""
    size = journal.MAX_CHARACTERS
    if len(words) > size * _MAX_PARTS:
        cause = f"the text is over the limit of {size * _MAX_PARTS:,} characters a capture"
        raise AaMaError(cause, "capture the parts that matter")
    words = redact.mask(printable(words)).strip()
    made: dict[Path, bytes] = {}
    for number, start in enumerate(range(0, len(words), size), 1):
        part = f"{origin} part {number}" if number > 1 else origin
        made |= journal.new_file(project, state, source, part, words[start : start + size])
    return made


def hooked(project: Project, found: Session) -> None:
    if found.said and MEMORY.load(project).capture:
        session(project, found, asked=False)


def session(project: Project, found: Session, *, asked: bool = True) -> str:
    """The new entry's id, or "" if no turn is new."""
    state = places.make_state(project, asked=asked)
    with journal.locked(state):
        seen = journal.seen(project)
        new = list({turn.key: turn for turn in found.said if turn.key not in seen}.values())
        if not new:
            return ""
        keys = [turn.key for turn in new]
        return journal.add(project, state, found.harness, found.id, conversation(new), keys)


def conversation(said: Sequence[Said]) -> str:
    """What fits in an entry: the user's words before the agent's, and later before earlier."""
    room, kept = journal.MAX_CHARACTERS - 50, {}
    for number in sorted(range(len(said)), key=lambda n: (said[n].role != "user", -n)):
        if room > 100 and len(excerpt := said[number].excerpt()) + 2 <= room:
            kept[number] = excerpt
            room -= len(excerpt) + 2
    left_out = [f"({len(said) - len(kept)} messages are left out)"] if len(kept) < len(said) else []
    return "\n\n".join([*left_out, *(kept[number] for number in sorted(kept))])


def milestone_closed(task: Task, milestone: Milestone) -> None:
    with suppress(OSError, AaMaError):  # the milestone is closed, whatever the journal does
        closed = task.reload().roadmap.milestone(milestone.id) or milestone
        lines = [closed.heading, closed.text("result log")]
        lines += [f"- {step.title}: {step.result}" for step in closed.steps if step.result]
        _from_task(task, f"{task.name} {milestone.label}", lines)


def task_archived(task: Task) -> None:
    """`task` may still name the folder that it was moved from."""
    with suppress(OSError, AaMaError):
        task = Task(task.project, task.project.completed / task.name)
        made = filter(decisions.is_decision, task.context_log.entries)
        lines = [f"Task {task.name} is {task.state}."]
        lines += [f"- Decision: {decisions.text(e)} {'' if e.id else e.body}" for e in made]
        lines += [f"- Fact: {fact.text}" for fact in task.reference.facts if not fact.superseded]
        _from_task(task, f"{task.name} archived", lines)


def _from_task(task: Task, origin: str, lines: Iterable[str]) -> None:
    if MEMORY.load(task.project).capture:
        masked = (shorten(redact.mask(line[:10_000]), 600) for line in lines if line)
        words = "\n".join(masked)[: journal.MAX_CHARACTERS]
        journal.add(task.project, places.make_state(task.project), "task", origin, words)

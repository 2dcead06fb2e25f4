"""Adds text to the journal: masked, size-limited and deduplicated. It calls no model."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from aa_ma.memory import storage
from aa_ma.memory.journal import queue
from aa_ma.memory.storage import MEMORY
from aa_ma.system import redact
from aa_ma.system.errors import AaMaError
from aa_ma.system.project import Project
from aa_ma.system.text import printable
from aa_ma.tasks.events import Event
from aa_ma.tasks.model import Milestone
from aa_ma.tasks.task import Task

if TYPE_CHECKING:  # it imports markdown-it, and hooks import this module
    from aa_ma.memory.journal.extract import Passage

_MAX_PARTS = 20
_TURN_LIMITS = {"user": 4000, "assistant": 1500}


class Said(NamedTuple):
    key: str  # identifies the turn, so that it is captured once
    role: str  # "user" or "assistant"
    text: str

    def excerpt(self) -> str:
        limit = _TURN_LIMITS[self.role]
        # Mask before truncating: a truncated secret would not be recognised.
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
    storage.share_journal(project)
    with storage.locked(project) as workspace:
        made = parts(workspace, "manual", "", words)
        workspace.apply("capture", made)
    return list(map(queue.id_of, made))


def parts(workspace: storage.Workspace, source: str, origin: str, words: str) -> dict[Path, bytes]:
    """The entries to write. A long text becomes several, so that none of it is lost."""
    size = queue.MAX_CHARACTERS
    if len(words) > size * _MAX_PARTS:
        cause = f"the text is over the limit of {size * _MAX_PARTS:,} characters a capture"
        raise AaMaError(cause, "capture the parts that matter")
    words = redact.mask(printable(words)).strip()
    made: dict[Path, bytes] = {}
    for number, start in enumerate(range(0, len(words), size), 1):
        part = f"{origin} part {number}" if number > 1 else origin
        made |= queue.new_file(workspace, source, part, words[start : start + size])
    return made


def hooked(project: Project, found: Session) -> None:
    if found.said and MEMORY.load(project).capture:
        session(project, found, asked=False)


def session(project: Project, found: Session, *, asked: bool = True) -> str:
    """The new entry's id, or "" if no turn is new."""
    if asked:
        storage.share_journal(project)
    with storage.locked(project, asked=asked, timeout=30) as workspace:
        seen = queue.seen(project)
        new = list({turn.key: turn for turn in found.said if turn.key not in seen}.values())
        if not new:
            return ""
        keys = [turn.key for turn in new]
        return queue.add(workspace, found.harness, found.id, conversation(new), keys)


def conversation(said: Sequence[Said]) -> str:
    """What fits in an entry: the user's words before the agent's, and later before earlier."""
    room, kept = queue.MAX_CHARACTERS - 50, {}
    for number in sorted(range(len(said)), key=lambda n: (said[n].role != "user", -n)):
        if room > 100 and len(excerpt := said[number].excerpt()) + 2 <= room:
            kept[number] = excerpt
            room -= len(excerpt) + 2
    left_out = [f"({len(said) - len(kept)} messages are left out)"] if len(kept) < len(said) else []
    return "\n\n".join([*left_out, *(kept[number] for number in sorted(kept))])


def milestone_closed(task: Task, milestone: Milestone) -> None:
    with suppress(OSError, AaMaError):  # a journal error must not fail the close
        if MEMORY.load(task.project).capture:
            from aa_ma.memory.journal import extract

            task = task.reload()
            closed = task.roadmap.milestone(milestone.id) or milestone
            heading = redact.mask(f"Task {task.name}, {closed.heading}")
            _from_task(task, closed.label, heading, extract.of_milestone(task, closed))


def task_archived(task: Task) -> None:
    """`task` may still name the folder that it was moved from."""
    with suppress(OSError, AaMaError):
        if MEMORY.load(task.project).capture:
            whole_task(Task(task.project, task.project.completed / task.name))


def whole_task(task: Task) -> list[str]:
    """The ids of the new entries: none if the journal has had all that the task says."""
    from aa_ma.memory.journal import extract

    heading = f"Task {task.name} is {task.state}. Last recorded: {_last_day(task) or 'unknown'}."
    label = "archived" if task.archived else "so far"
    return _from_task(task, label, heading, extract.of_task(task))


def whole_tasks(tasks: Iterable[Task], warn: Callable[[str], object]) -> list[str]:
    """The oldest first, so that a later lesson corrects an earlier. A broken task is left out."""
    days = {}
    ids = []
    for task in tasks:
        days[task] = ""
        with suppress(AaMaError):
            days[task] = _last_day(task)
    for task in sorted(days, key=days.__getitem__):
        try:
            ids += whole_task(task.reload())
        except AaMaError as error:
            warn(f"Left out {task.name}: {error.cause}; {error.fix}")
    return ids


def _last_day(task: Task) -> str:
    logged: list[Event] = task.events()
    return max((event.time[:10] for event in logged if event.time[:4].isdigit()), default="")


def is_from(entry: queue.Entry, task: Task) -> bool:
    return entry.source == "task" and entry.origin.startswith(f"{task.name} ")


def _from_task(task: Task, label: str, heading: str, passages: Sequence["Passage"]) -> list[str]:
    """Each passage is captured once. Reasons are never cut, so they may need several entries."""
    from aa_ma.memory.journal import extract

    with storage.locked(task.project, timeout=30) as workspace:
        seen = queue.seen(task.project)
        keyed = {queue.key(task.name, *passage[:2]): passage for passage in passages}
        batches: list[dict[str, Passage]] = []
        room = 0
        for key, passage in ((key, own) for key, own in keyed.items() if key not in seen):
            if (room := room - (size := len(extract.as_text([passage])) + 1)) < 0:
                batches.append({})
                room = queue.MAX_CHARACTERS - len(heading) - size
            batches[-1][key] = passage
        origin = f"{task.name} {label}"
        texts = ((f"{heading}\n{extract.as_text(own.values())}", [*own]) for own in batches)
        return [queue.add(workspace, "task", origin, words, keys) for words, keys in texts]

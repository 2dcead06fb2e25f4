"""Pausing, resuming and abandoning a task."""

from aa_ma.execution.steps import Recorded, parent
from aa_ma.system import session
from aa_ma.system.errors import AaMaError
from aa_ma.system.project import Project
from aa_ma.tasks import find
from aa_ma.tasks.change import Message, changing
from aa_ma.tasks.task import STATES, Task

_EVENTS = {state: event for event, state in STATES.items()}
_VERBS = {"paused": "Pause", "active": "Resume", "abandoned": "Abandon"}


def shelved_task(project: Project, name: str | None) -> Task:
    """What `resume` means: the named task, else the only one that is paused."""
    paused = [task for task in find.open_tasks(project) if task.state == "paused"]
    if name is not None:
        return find.select(project, name)
    if len(paused) == 1:
        return paused[0]
    names = ", ".join(task.name for task in paused[:20])
    cause = f"several tasks are paused: {names}" if paused else "no task is paused"
    raise AaMaError(cause, "name one: `aa-ma resume TASK`; `aa-ma status` lists them")


def shelve(
    project: Project, name: str | None, state: str, reason: str, *, commit: bool
) -> Recorded:
    """Without a name: the session's task, shelved or not, so a repeat does not take the next."""
    own = find.bound_task(project, session.session_id()) if name is None else None
    return set_state(own or find.select(project, name), state, reason, commit=commit)


def set_state(task: Task, state: str, reason: str, *, commit: bool = True) -> Recorded:
    if task.archived:
        raise AaMaError(f"task {task.name} is archived", f"`aa-ma archive {task.name} --undo`")
    working_on = find.bound_task(task.project, session.session_id())
    with changing(task, f"{_VERBS[state].lower()} {task.name}") as change:
        if change.task.state == state:
            return Recorded(f"Task {task.name} was already {state}.")
        event = _EVENTS[state]
        change.log(event, {"Reason": reason, "Parent": parent(task)})
        change.note(event.title(), task.name, {"Reason": reason})
        made = change.save(Message(f"{_VERBS[state]} {task.name}") if commit else None)
    if working_on and state != "active":  # shelving another task does not take the session along
        find.bind(working_on, session.session_id())
    return Recorded(f"Task {task.name} is {state}.", made)

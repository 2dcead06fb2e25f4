"""Saves a snapshot and a checkpoint, and tells the summariser what to keep."""

from collections.abc import Iterator
from contextlib import contextmanager

from aa_ma.continuity import compaction, recording
from aa_ma.execution import describe, upcoming
from aa_ma.hooks.event import Event, Reply
from aa_ma.system import error_log
from aa_ma.system.errors import AaMaError


@contextmanager
def _logged() -> Iterator[None]:
    """Only the summariser reads this hook's output. SessionStart, next, tells the user."""
    try:
        yield
    except (AaMaError, OSError) as error:
        error_log.record("hook pre_compact", error)


def handle(event: Event) -> Reply:
    if event.text("agent_id"):  # a subagent need not be on the next action, and gets no new brief
        return compaction.instructions(None)
    trigger = "auto" if event.text("trigger") == "auto" else "manual"
    action, transcript = None, event.text("transcript_path")
    with _logged():
        recording.follow_fork(event.project, event.session, transcript)
    with _logged():
        if task := compaction.own_task(event.project, event.session):
            action = upcoming.next_action(task, session_id=event.session)
            compaction.checkpoint(task, action, trigger)
    with _logged():
        snapshot = describe.headline(action) if action else ""
        recording.snapshot(event.project, event.session, transcript, snapshot)
    return compaction.instructions(action)

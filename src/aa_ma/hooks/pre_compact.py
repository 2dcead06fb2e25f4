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
    trigger = "auto" if event.text("trigger") == "auto" else "manual"
    action = None
    with _logged():
        if task := compaction.own_task(event.project, event.session):
            action = upcoming.next_action(task, session_id=event.session)
            compaction.checkpoint(task, action, trigger)
    with _logged():
        snapshot = describe.headline(action) if action else ""
        recording.snapshot(event.project, event.session, event.text("transcript_path"), snapshot)
    return compaction.instructions(action)

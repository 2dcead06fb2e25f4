"""Keeps the compaction's summary in the session's handoff."""

from aa_ma.continuity import recording
from aa_ma.hooks.event import Event, Reply


def handle(event: Event) -> Reply:
    recording.keep_summary(event.project, event.session, event.text("compact_summary"))
    return None

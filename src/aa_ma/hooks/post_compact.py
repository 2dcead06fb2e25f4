"""Keeps the compaction's summary in the session's handoff."""

from aa_ma.continuity import recording
from aa_ma.hooks.event import Event, Reply


def handle(event: Event) -> Reply:
    if not event.text("agent_id"):  # a subagent's summary is not the session's
        recording.keep_summary(event.project, event.session, event.text("compact_summary"))
    return None

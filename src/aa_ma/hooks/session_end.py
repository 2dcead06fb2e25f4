"""Frees the session's handoff for the next one, and notes uncommitted task files. It has 1.5 s."""

from aa_ma.continuity import recording
from aa_ma.hooks.event import Event, Reply


def handle(event: Event) -> Reply:
    recording.end(event.project, event.session, event.text("reason"), event.text("transcript_path"))
    return None

"""Brings the session's handoff up to date after each turn. It runs in the background."""

from aa_ma.continuity import recording
from aa_ma.hooks.event import Event, Reply


def handle(event: Event) -> Reply:
    transcript, closing = event.text("transcript_path"), event.text("last_assistant_message")
    recording.turn(event.project, event.session, transcript, closing)
    return None

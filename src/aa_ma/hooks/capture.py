"""Puts a session's turns in the journal when it ends. It runs in the background."""

from aa_ma.hooks import learn
from aa_ma.hooks.event import Event, Reply
from aa_ma.memory.settings import MEMORY


def handle(event: Event) -> Reply:
    if not event.text("transcript_path"):
        return None
    if MEMORY.load(event.project).capture:
        from aa_ma.memory import capture, harnesses

        session = harnesses.claude(event.payload)
        capture.turns(event.project, "claude", session.id, session.said, asked=False)
    return learn.handle(event)  # for the turns that were still being batched

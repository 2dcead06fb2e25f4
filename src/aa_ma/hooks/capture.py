"""Puts a session's turns in the journal when it ends. It runs in the background."""

from aa_ma.hooks import learn
from aa_ma.hooks.event import Event, Reply


def handle(event: Event) -> Reply:
    if not event.text("transcript_path"):
        return None
    from aa_ma.memory import capture, harnesses

    capture.hooked(event.project, harnesses.claude(event.payload))
    return learn.handle(event)  # for the turns that were still being batched

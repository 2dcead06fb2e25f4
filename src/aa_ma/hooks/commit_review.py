"""After a command, tells the agent of a commit that is unsigned or left the task files behind."""

from aa_ma.commits import review
from aa_ma.hooks.commit_check import tool_call
from aa_ma.hooks.event import Event, Reply


def handle(event: Event) -> Reply:
    duration = event.payload.get("duration_ms")
    seconds = duration / 1000 if isinstance(duration, int | float) else 0
    output = event.text("tool_response", "stdout") + event.text("error")
    said = review.remarks(event.project, tool_call(event), review.Outcome(seconds, output))
    return event.context(said) if said else None

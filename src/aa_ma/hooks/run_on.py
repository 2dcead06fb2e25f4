"""Stop: keeps an unattended run going. Any other session stops as it likes."""

from pathlib import Path

from aa_ma.hooks import idle
from aa_ma.hooks.event import Event, Reply, block


def run_file(event: Event) -> Path:
    return event.project.local / idle.run_file(event.session)


def handle(event: Event) -> Reply:
    path = run_file(event)
    if not path.is_file():
        return None
    from aa_ma.execution import unattended
    from aa_ma.system.text import printable

    prompt, busy = event.text("prompt_id"), bool(event.payload.get("background_tasks"))
    verdict = unattended.on_stop(event.project, path, event.session, prompt, busy)
    if verdict.go_on:
        return block(printable(verdict.go_on)[:4000])
    return {"systemMessage": verdict.notice} if verdict.notice else None

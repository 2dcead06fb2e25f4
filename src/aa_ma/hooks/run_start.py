"""`/execute-aa-ma-full` starts an unattended run; the other execute commands end it."""

from aa_ma.hooks import run_on
from aa_ma.hooks.event import Event, Reply

_SMALLER = ("execute-aa-ma-step", "execute-aa-ma-milestone", "execute-milestone")


def handle(event: Event) -> Reply:
    if event.is_our_command("execute-aa-ma-full") and event.session:
        from aa_ma.execution import unattended

        prompt, words = event.text("prompt_id"), event.text("command_args").split()
        unattended.begin(event.project, run_on.run_file(event), event.session, prompt, words)
    elif any(map(event.is_our_command, _SMALLER)):
        run_on.run_file(event).unlink(missing_ok=True)
    return None

"""Records `/aa-ma-approve`. Of all the host's events, only this one needs a person to type it."""

import os
import re

from aa_ma.hooks.event import Event, Reply, block
from aa_ma.system.errors import AaMaError, from_os_error

_ARGUMENTS = re.compile(
    r"(?is)(?:--task[ =](?P<before>\S+)\s+)?(?:milestone\s+)?(?P<id>[^\s-]\S*)"
    r"(?:\s+--task[ =](?P<task>\S+))?(?:\s+--reject[\s=]+(?P<reason>.+?))?"
    r"(?:\s+--task[ =](?P<after>\S+))?"
)


def handle(event: Event) -> Reply:
    if not event.is_our_command("aa-ma-approve"):
        return None
    try:
        return _record(event)
    except (AaMaError, OSError) as error:
        refusal = from_os_error(error) if isinstance(error, OSError) else error
        return block(f"aa-ma: not approved: {refusal}")


def _record(event: Event) -> Reply:
    from aa_ma.execution import approving
    from aa_ma.system.text import printable
    from aa_ma.tasks import find

    # Anything else after the id might be a "no", so it is refused, not taken for a note.
    given = _ARGUMENTS.fullmatch(event.text("command_args").strip())
    if not given:
        fix = "type `/aa-ma-approve ID [--task NAME] [--reject REASON]`"
        raise AaMaError("these arguments are not understood", fix)
    how = _how(event, given["id"])
    name = given["before"] or given["task"] or given["after"]
    task = find.select(event.project, name, event.session)
    rejection = (given["reason"] or "").strip("\"' ") or given["reason"] or ""
    asked = approving.question(task, given["id"], rejecting=bool(rejection))
    said = approving.answer(task, asked, how, rejection)
    find.bind(task, event.session)
    why = f" The user's reason: {rejection}" if rejection else ""
    shown = printable(f"{asked.shown}\n{said}")
    return event.context(f"aa-ma recorded: {said}{why}") | {"systemMessage": shown}


def _how(event: Event, typed: str) -> str:
    # Claude Code gives these two to hooks, and not to the agent's shell.
    if "CLAUDECODE" in os.environ and not {"CLAUDE_PLUGIN_ROOT", "CLAUDE_PROJECT_DIR"} & {
        *os.environ
    }:
        cause = "this came from the agent's shell, not from a typed command"
        raise AaMaError(cause, f"the user types `/aa-ma-approve {typed}`")
    where = f"session {event.session}, prompt {event.text('prompt_id') or 'unknown'}"
    if os.environ.get("CLAUDE_CODE_SESSION_ATTENDED") == "1":
        return f"/aa-ma-approve, typed in Claude Code ({where})"
    if os.environ.get("AA_MA_APPROVE_UNATTENDED") == "1":
        return f"/aa-ma-approve, sent to a headless Claude Code ({where})"
    raise AaMaError(
        "this session is headless, so an agent could have sent the command",
        f"run `aa-ma approve {typed}` in a terminal, or start Claude Code with "
        "AA_MA_APPROVE_UNATTENDED=1",
    )

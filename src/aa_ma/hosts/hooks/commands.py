"""Hooks that act on what the user asks for: approvals, unattended runs and accepted plans."""

import os
import re
from pathlib import Path

from aa_ma.hosts.claude import environment
from aa_ma.hosts.hooks import payload
from aa_ma.hosts.hooks.event import Event, Reply, block
from aa_ma.system import roots, session, transaction
from aa_ma.system.errors import AaMaError, from_os_error
from aa_ma.system.project import Project

_ARGUMENTS = re.compile(
    r"(?is)(?:--task[ =](?P<before>\S+)\s+)?(?:milestone\s+)?(?P<id>[^\s-]\S*)"
    r"(?:\s+--task[ =](?P<task>\S+))?(?:\s+--reject[\s=]+(?P<reason>.+?))?"
    r"(?:\s+--task[ =](?P<after>\S+))?"
)


def approval(event: Event) -> Reply:
    """Record `/aa-ma-approve`. This is the only hook event that a person has to type."""
    if not event.is_our_command("aa-ma-approve"):
        return None
    try:
        return _record(event)
    except (AaMaError, OSError) as error:
        refusal = from_os_error(error) if isinstance(error, OSError) else error
        return block(f"aa-ma: not approved: {refusal}")


def _record(event: Event) -> Reply:
    from aa_ma.system.text import printable
    from aa_ma.tasks import find
    from aa_ma.work import approve

    # Anything else after the id might be a "no", so it is refused, not taken for a note.
    given = _ARGUMENTS.fullmatch(event.text("command_args").strip())
    if not given:
        fix = "type `/aa-ma-approve ID [--task NAME] [--reject REASON]`"
        raise AaMaError("these arguments are not understood", fix)
    how = _channel(event, given["id"])
    name = given["before"] or given["task"] or given["after"]
    task = find.select(event.project, name, event.session)
    rejection = (given["reason"] or "").strip("\"' ") or given["reason"] or ""
    asked = approve.question(task, given["id"], rejecting=bool(rejection))
    said = approve.answer(task, asked, how, rejection)
    find.bind(task, event.session)
    why = f" The user's reason: {rejection}" if rejection else ""
    shown = printable(f"{asked.shown}\n{said}")
    return event.context(f"aa-ma recorded: {said}{why}") | {"systemMessage": shown}


def _channel(event: Event, typed: str) -> str:
    if host := session.current.other_host:
        cause = f"{host} started this session, so no person typed the command"
        raise AaMaError(cause, f"the user types {session.approval(typed)}")
    if environment.in_agent_shell():
        cause = "this came from the agent's shell, not from a typed command"
        raise AaMaError(cause, f"the user types `/aa-ma-approve {typed}`")
    where = f"session {event.session}, prompt {event.text('prompt_id') or 'unknown'}"
    if session.current.attended:
        return f"/aa-ma-approve, typed in Claude Code ({where})"
    if os.environ.get("AA_MA_APPROVE_UNATTENDED") == "1":
        return f"/aa-ma-approve, sent to a headless Claude Code ({where})"
    raise AaMaError(
        "this session is headless, so an agent could have sent the command",
        f"run `aa-ma approve {typed}` in a terminal, or start Claude Code with "
        "AA_MA_APPROVE_UNATTENDED=1",
    )


_SMALLER = ("execute-aa-ma-step", "execute-aa-ma-milestone", "execute-milestone")


def run_start(event: Event) -> Reply:
    """`/execute-aa-ma-full` starts an unattended run; the other execute commands end it."""
    if event.is_our_command("execute-aa-ma-full") and event.session:
        from aa_ma.work import unattended

        prompt, words = event.text("prompt_id"), event.text("command_args").split()
        path = _run_file(event, event.project)
        unattended.begin(event.project, path, event.session, prompt, words)
    elif any(map(event.is_our_command, _SMALLER)) and (project := _running_in(event)):
        _run_file(event, project).unlink(missing_ok=True)
    return None


def _run_file(event: Event, project: Project) -> Path:
    return project.local / payload.run_file(event.session)


def _running_in(event: Event) -> Project | None:
    """Where this session began a run. It may have gone into a nested repository since."""
    around = (Project(Path(root)) for root in roots.projects_around(str(event.project.root)))
    return next((project for project in around if _run_file(event, project).is_file()), None)


def run_on(event: Event) -> Reply:
    """On Stop, keep an unattended run going. Other sessions stop as usual."""
    project = _running_in(event)
    if project is None:
        return None
    from aa_ma.system.text import printable
    from aa_ma.work import unattended

    prompt, busy = event.text("prompt_id"), bool(event.payload.get("background_tasks"))
    transaction.recover(project)
    path = _run_file(event, project)
    verdict = unattended.on_stop(project, event.project, path, event.session, prompt, busy)
    if verdict.go_on:
        return block(printable(verdict.go_on)[:4000])
    return {"systemMessage": printable(verdict.notice)} if verdict.notice else None


def plan_offer(event: Event) -> Reply:
    """When the user accepts a plan in plan mode, offer to make it a task."""
    import shlex

    response = event.payload.get("tool_response")
    if event.text("agent_id") or (isinstance(response, dict) and response.get("isAgent")):
        return None  # a subagent's plan was not shown to the user
    path = event.text("tool_response", "filePath") or event.text("tool_input", "planFilePath")
    if not (event.text("tool_response", "plan") or event.text("tool_input", "plan")).strip():
        return None
    how = f"`aa-ma import {shlex.quote(path)}`" if path else "/aa-ma-import"
    told = (
        f"aa-ma: {how} makes this plan a task that outlasts the session. Offer that in one "
        "sentence and go on with the work; run it only if the user asks for it."
    )
    shown = "aa-ma: to keep this plan as a task, type /aa-ma-import"
    return event.context(told) | {"systemMessage": shown}

"""Hooks for what Codex does differently: typed commands, PATH and its edit tool."""

import os
import re
import shlex
from itertools import chain
from pathlib import Path

from aa_ma.hosts.hooks import commands, guards, prompts
from aa_ma.hosts.hooks.event import Event, Reply, block

# `$aa-ma:NAME` mentions a skill, anywhere in a prompt. In `codex exec`, `/NAME` is plain text.
_MENTION = re.compile(r"(?:\A\s*/(?:aa-ma:)?|(?<![^\s\[])\$aa-ma:)([\w-]+)(?:]\(.*?\))?")


def typed(event: Event) -> Reply:
    """Treat the mention of a skill as the command of that name."""
    prompt = event.text("prompt")
    mentions = list(_MENTION.finditer(prompt))
    ours = (each for each in mentions if _plugin_file("commands", f"{each[1]}.md"))
    if not (found := next(chain(ours, mentions), None)):
        return None
    name, arguments = found[1], prompt[found.end() :].strip()
    if name == "aa-ma-approve":
        how = f"run `aa-ma approve {arguments or 'ID'}` in your own terminal"
        return block(f"aa-ma: not approved: Codex does not say who sent a prompt.\nFix: {how}")
    command = Event(event.payload | {"command_name": name, "command_args": arguments})
    commands.run_start(command)
    path = _plugin_file("commands", f"{name}.md")
    if path is None:
        return None
    body = path.read_text("utf-8").partition("\n---\n")[2].strip()
    body = body.replace("$ARGUMENTS", "(see the user's message)")
    body = body.replace("$0", "".join(arguments.split()[:1]))
    text = (
        f"{body}\n\nIn Codex, ${{CLAUDE_PLUGIN_ROOT}} is {path.parents[1]}, the user types /NAME "
        "as $aa-ma:NAME, and they approve with `aa-ma approve ID` in their own terminal."
    )
    return event.context(f"{text}\n\n{prompts.opening(command, beside=len(text) + 2)}".rstrip())


def _plugin_file(*parts: str) -> Path | None:
    """None where the hooks were registered by hand, for a copy that pip installed."""
    path = Path(os.environ.get("CLAUDE_PLUGIN_ROOT", ""), *parts)
    return path if path.is_absolute() and path.is_file() else None


def find_program(event: Event) -> Reply:
    """Give `aa-ma` its full path. Setting PATH would hide the command from Codex's rules."""
    launcher = _plugin_file("bin", "aa-ma")
    # The runner puts its own `aa-ma` on PATH. On Windows the command is PowerShell.
    if not launcher or os.environ.get("AA_MA_RUN") or os.name == "nt":
        return None
    from aa_ma.commits import shell

    given = event.text("tool_input", "command")
    command = shell.with_program(given, "aa-ma", shlex.quote(str(launcher)))
    if command == given:
        return None
    # Codex takes a new input only with "allow". Its sandbox, rules and approvals still apply.
    update = {"permissionDecision": "allow", "updatedInput": {"command": command}}
    return {"hookSpecificOutput": {"hookEventName": event.name, **update}}


def patch_guard(event: Event) -> Reply:
    """The edit guard, for each file of a patch."""
    from aa_ma.hosts.codex import patch

    for change in patch.changes(event.text("tool_input", "command")):
        if change.moved_to:  # one file is emptied, and another gets text from elsewhere
            denial = guards.judge_edit(event, change.path, lambda _: "")
            denial = denial or guards.judge_edit(event, change.moved_to, lambda _: None)
        else:
            denial = guards.judge_edit(event, change.path, change.applied_to)
        if denial:
            return denial
    return None

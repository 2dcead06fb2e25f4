"""When the user accepts a plan in plan mode, offers to make it a task."""

import shlex

from aa_ma.hooks.event import Event, Reply


def handle(event: Event) -> Reply:
    response = event.payload.get("tool_response")
    if event.text("agent_id") or (isinstance(response, dict) and response.get("isAgent")):
        return None  # a subagent's plan was not put to the user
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

"""Gives the brief to a session that starts, resumes, forks, is cleared or was compacted."""

from aa_ma.continuity import brief, sessions
from aa_ma.hooks.event import Event, Reply
from aa_ma.system import error_log
from aa_ma.system.errors import AaMaError


def handle(event: Event) -> Reply:
    if event.text("agent_id"):  # a compacted subagent: the session's next action is not its job
        return None
    inherited, messages = sessions.Inheritance(), []
    try:
        source, transcript = event.text("source"), event.text("transcript_path")
        inherited = sessions.begin(event.project, event.session, source, transcript)
        if error_log.path().exists():
            from aa_ma.doctor import hook_errors

            messages += hook_errors.announce()
    except (AaMaError, OSError) as error:  # the task's brief does not depend on the state folder
        messages.append(f"aa-ma: handoffs are not kept: {error} (see `aa-ma doctor`)")
    text = brief.for_session(event.project, event.session, inherited)
    answer = event.context(text) if text else {}
    return answer | {"systemMessage": "\n".join(messages)} if messages else answer

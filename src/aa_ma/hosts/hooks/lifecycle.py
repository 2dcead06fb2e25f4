"""Hooks for a session's start, turns, compactions and end: the brief, handoff and journal."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from aa_ma.hosts.claude import transcript
from aa_ma.hosts.codex import transcript as codex_transcript
from aa_ma.hosts.hooks import payload
from aa_ma.hosts.hooks.event import Event, Reply
from aa_ma.system import error_log, user_folders
from aa_ma.system.conversation import Conversation
from aa_ma.system.errors import AaMaError

_LEARNING_TAIL_BYTES = 2 * 1024 * 1024


def _latest(path: str) -> Conversation:
    """By the file, not the event: the session that crashed may have been in the other host."""
    in_codex = payload.is_codex({"transcript_path": path})
    return codex_transcript.latest(path) if in_codex else transcript.latest(path)


def session_start(event: Event) -> Reply:
    """Give the brief to a session that starts, resumes, forks, is cleared or was compacted."""
    if event.text("agent_id"):  # a compacted subagent: the session's next action is not its job
        return None
    if os.environ.get("AA_MA_RUN") and event.text("source") == "startup":
        return None  # its prompt holds the brief for its own step
    from aa_ma.briefing import brief, sessions

    inherited, messages = sessions.Inheritance(), []
    try:
        source, path = event.text("source"), event.transcript
        inherited = sessions.begin(event.project, event.session, source, path, _latest)
        messages += error_log.announce()
    except (AaMaError, OSError) as error:  # the task's brief does not depend on the state folder
        messages.append(f"aa-ma: handoffs are not kept: {error} (see `aa-ma doctor`)")
    text = brief.for_session(event.project, event.session, inherited)
    with suppress(AaMaError, OSError):  # reported above
        sessions.keep_brief(event.project, event.session, text)
    answer = event.context(text) if text else {}
    return answer | {"systemMessage": "\n".join(messages)} if messages else answer


def _follow_fork(event: Event) -> None:
    """Only a fork's transcript names its parent, and there is none yet at SessionStart."""
    from aa_ma.briefing import sessions

    if sessions.is_new_fork(event.project, event.session):
        parent = transcript.parent(event.transcript, event.session)
        if parent is not None:
            sessions.follow_fork(event.project, event.session, parent)


def turn_end(event: Event) -> None:
    """Update the session's handoff. Runs in the background."""
    from aa_ma.briefing import sessions

    _follow_fork(event)
    closing = event.text("last_assistant_message")
    sessions.turn(event.project, event.session, _latest(event.transcript), closing)


@contextmanager
def _logged() -> Iterator[None]:
    """Only the summariser reads PreCompact's output, so the next SessionStart reports errors."""
    try:
        yield
    except (AaMaError, OSError) as error:
        error_log.record("hook pre_compact", error)


def pre_compact(event: Event) -> Reply:
    """Save a checkpoint and a snapshot, and tell the summariser what to keep."""
    from aa_ma.briefing import compaction
    from aa_ma.work import next_action

    if event.text("agent_id"):  # a subagent need not be on the next action, and gets no new brief
        return compaction.instructions(None)
    action, trigger = None, "auto" if event.text("trigger") == "auto" else "manual"
    with _logged():
        _follow_fork(event)
    with _logged():
        if task := compaction.own_task(event.project, event.session):
            action = next_action.of(task, session_id=event.session)
            compaction.checkpoint(task, action, trigger)
    with _logged():
        latest = _latest(event.transcript)
        compaction.snapshot(event.project, event.session, latest, action)
    return compaction.instructions(action)


def post_compact(event: Event) -> None:
    """Keep the compaction's summary in the session's handoff."""
    from aa_ma.briefing import sessions

    if not event.text("agent_id"):  # a subagent's summary is not the session's
        summary = transcript.summary(event.text("compact_summary"))
        summary = codex_transcript.summary(event.transcript) if event.in_codex else summary
        sessions.keep_summary(event.project, event.session, summary)


def session_end(event: Event) -> None:
    """Release the handoff to the next session. Claude Code allows this hook 1.5 s."""
    from aa_ma.briefing import sessions

    _follow_fork(event)
    latest = _latest(event.transcript)
    sessions.end(event.project, event.session, latest, event.text("reason"))


def capture(event: Event) -> None:
    """Put the turns of a session that has ended in the journal. Runs in the background."""
    if event.transcript:
        from aa_ma.hosts import transcripts
        from aa_ma.memory.journal import capture

        read = transcripts.ADAPTERS["codex" if event.in_codex else "claude"]
        capture.hooked(event.project, read(event.payload))
        learn(event)  # for the turns that were still being batched


def learn(event: Event) -> None:
    """Let agents learn from the last turns, if the user turned that on. Runs in the background."""
    # Only personal settings can turn it on, so without them there is nothing more to import.
    if event.in_codex or not (user_folders.config_folder() / "aa-ma.toml").exists():
        return
    from aa_ma.memory.storage import LEARNING

    if LEARNING.load(event.project).enabled:
        from aa_ma.hosts import transcripts
        from aa_ma.memory.learning import lessons

        found = transcripts.claude_at_stop(event.payload, _LEARNING_TAIL_BYTES)
        lessons.after_turn(event.project, found, ending=event.name == "SessionEnd")

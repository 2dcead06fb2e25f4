"""What the end of a session's transcript says about its conversation."""

from collections.abc import Iterator
from pathlib import Path

from aa_ma.system import transcript
from aa_ma.system.transcript import Entry, Turn

_TAILS = (64 * 1024, 512 * 1024, 4096 * 1024)  # bytes; one screenshot can fill the first two
_NOT_REQUESTS = ("/compact", "/clear", "/exit", "/resume", "/model", "/context", "/cost")


def _table(entry: Entry, key: str) -> Entry:
    value = entry.get(key)
    return value if isinstance(value, dict) else {}


def _exchanged(entries: list[Entry]) -> Iterator[Entry]:
    """The messages that passed between the user and the model."""
    before = ""
    for entry in entries:
        message, attached = _table(entry, "message"), _table(entry, "attachment")
        if (attached.get("type"), attached.get("commandMode")) == ("queued_command", "prompt"):
            # Typed while the agent worked.
            yield entry | {"type": "user", "message": {"content": attached.get("prompt")}}
        elif message and message.get("model") != "<synthetic>":  # the host's filler on resuming
            text = "".join(transcript.texts(message.get("content")))
            # The host puts this caveat before what it ran by itself, such as /rename.
            is_local = before.startswith("<local-command-caveat>") and text.startswith("<")
            before = text
            if not is_local:
                yield entry


def latest(path: Path) -> tuple[list[Turn], str]:
    """The turns as far back as the latest request, and that request. Neither is masked."""
    for limit in _TAILS:
        entries = transcript.tail(path, limit)
        turns = list(transcript.turns(_exchanged(entries)))
        typed = (turn.text for turn in reversed(turns) if turn.role == "user" and turn.text)
        request = next((text for text in typed if text.split()[0] not in _NOT_REQUESTS), "")
        if not request and limit > _TAILS[0]:
            request = transcript.last_prompt(entries)
        if request:
            break
    return turns, request


def parent(path: Path, session_id: str) -> str | None:
    """The session that a fork came from; "" if none is named, None until there is a transcript.

    Each reply that a fork copies names the session in which it was given.
    """
    entries = transcript.tail(path, _TAILS[-1])
    named = (entry.get("requestSessionId") for entry in reversed(entries))
    others = (name for name in named if isinstance(name, str) and name != session_id)
    return next(others, "") if any(entry.get("message") for entry in entries) else None

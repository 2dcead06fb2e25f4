"""Reads the end of a Claude Code transcript. Its format changes, so unknown lines are skipped."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from aa_ma.system.conversation import Conversation, Entry, Turn, at, blocks, first_text, tail, texts

_TAILS = (64 * 1024, 512 * 1024, 4096 * 1024)  # bytes; one screenshot can fill the first two
_NOT_REQUESTS = ("/compact", "/clear", "/exit", "/resume", "/model", "/context", "/cost")
_FILLER = "<synthetic>"  # the model named in the placeholder reply of a resumed session
_EDITS = ("Edit", "MultiEdit", "Write", "NotebookEdit")
# Messages with the user's role that the user did not type.
_NOT_TYPED = re.compile(
    r"<(?:task-notification|local-command-\w+|bash-std\w+|system-reminder)>|\[Request interrupted"
)
_COMMAND = re.compile(r"<command-(name|args)>(.*?)(?:</command-\1>|\Z)", re.S)


def read(path: str | Path, limit: int = _TAILS[1]) -> list[Turn]:
    """The last turns of a Claude Code session, oldest first."""
    return list(turns(_exchanged(tail(path, limit))))


def turns(entries: Iterable[Entry]) -> Iterator[Turn]:
    """What the user typed and the main agent said or did: no tool results, no injected text."""
    for entry in entries:
        role, message = entry.get("type"), entry.get("message")
        if role not in ("user", "assistant") or not isinstance(message, dict):
            continue
        if any(map(entry.get, ("isMeta", "isSidechain", "isCompactSummary", "isApiErrorMessage"))):
            continue
        content = message.get("content")
        text = _typed(content) if role == "user" else "\n".join(texts(content))
        edited, seen = _paths(content, _EDITS), _paths(content, ("Read",))
        if text or edited or seen:
            yield Turn(first_text(entry.get("uuid")), role, text, edited, seen)


def _typed(content: object) -> str:
    text = "\n".join(part for part in texts(content) if not _NOT_TYPED.match(part))
    if text.startswith("<command-"):
        command = dict(_COMMAND.findall(text))
        return f"{command.get('name', '')} {command.get('args', '')}".strip()
    return text


def _paths(content: object, tools: tuple[str, ...]) -> list[str]:
    inputs = (
        call.get("input") for call in blocks(content, "tool_use") if call.get("name") in tools
    )
    paths = (first_text(at(given, "file_path"), at(given, "notebook_path")) for given in inputs)
    return list(filter(None, paths))


def _exchanged(entries: list[Entry]) -> Iterator[Entry]:
    """The messages that passed between the user and the model."""
    before = ""
    for entry in entries:
        message, attached = entry.get("message"), entry.get("attachment")
        if (at(attached, "type"), at(attached, "commandMode")) == ("queued_command", "prompt"):
            # Typed while the agent worked.
            yield entry | {"type": "user", "message": {"content": at(attached, "prompt")}}
        elif isinstance(message, dict) and message and message.get("model") != _FILLER:
            text = "".join(texts(message.get("content")))
            # The host puts this caveat before a built-in command, such as /rename.
            is_local = before.startswith("<local-command-caveat>") and text.startswith("<")
            before = text
            if not is_local:
                yield entry


def latest(path: str) -> Conversation:
    """Reads a longer tail only while it has found no request."""
    for limit in _TAILS:
        entries = tail(path, limit)
        found = list(turns(_exchanged(entries)))
        typed = (turn.text for turn in reversed(found) if turn.role == "user" and turn.text)
        request = next((text for text in typed if text.split()[0] not in _NOT_REQUESTS), "")
        if not request and limit > _TAILS[0]:  # a long turn repeats the start of its prompt
            request = first_text(*(entry.get("lastPrompt") for entry in reversed(entries)))
        if request:
            break
    return Conversation(path, found, request)


def parent(path: str, session_id: str) -> str | None:
    """The session that a fork came from; "" if none is named, None until there is a transcript.

    Each reply that a fork copies names the session in which it was given.
    """
    entries = tail(path, _TAILS[-1])
    named = (entry.get("requestSessionId") for entry in reversed(entries))
    others = (name for name in named if isinstance(name, str) and name != session_id)
    return next(others, "") if any(entry.get("message") for entry in entries) else None


def summary(compacted: str) -> str:
    """A compaction's summary, without the summariser's analysis before it."""
    inner = compacted.rpartition("</analysis>")[2].strip()
    return inner.removeprefix("<summary>").removesuffix("</summary>")

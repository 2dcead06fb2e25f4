"""Reads a Codex transcript. Its format changes, so unknown lines are skipped."""

from collections.abc import Iterable, Iterator

from aa_ma.system.conversation import Conversation, Entry, Turn, at, first_text, tail

_TAILS = (256 * 1024, 4096 * 1024)  # bytes
# By the type of an item or, in older files, of an event.
_ROLES = {
    **dict.fromkeys(("UserMessage", "user_message"), "user"),
    **dict.fromkeys(("AgentMessage", "agent_message"), "assistant"),
}
_BEFORE_SUMMARY = "Another language model started to solve this problem"


def turns(entries: Iterable[Entry]) -> Iterator[Turn]:
    """From events only: `response_item` lines repeat them, among text that Codex injected."""
    for event in (entry.get("payload") for entry in entries if entry.get("type") == "event_msg"):
        item = at(event, "item") if at(event, "type") == "item_completed" else event
        kind, changes = first_text(at(item, "type")), at(item, "changes")
        if kind in _ROLES and (words := _words(item)):
            yield Turn("", _ROLES[kind], words, [], [])
        elif kind == "FileChange" and isinstance(changes, dict):
            yield Turn("", "assistant", "", list(changes), [])


def _words(item: object) -> str:
    content = at(item, "content")
    parts = [at(block, "text") for block in content] if isinstance(content, list) else []
    return "\n".join(filter(None, map(first_text, [*parts, at(item, "message")]))).strip()


def latest(path: str) -> Conversation:
    """Reads a longer tail only while it has found no request."""
    for limit in _TAILS:
        found = list(turns(tail(path, limit)))
        if request := next((turn.text for turn in reversed(found) if turn.role == "user"), ""):
            break
    return Conversation(path, found, request)


def is_typed(message: object) -> bool:
    """`notify` lists a compaction's summary and a hook's words among the user's messages."""
    return not first_text(message).startswith((_BEFORE_SUMMARY, "<hook_prompt"))


def summary(path: str) -> str:
    """The latest compaction's summary, which Codex gives to no hook."""
    compacted = [entry for entry in tail(path, _TAILS[-1]) if entry.get("type") == "compacted"]
    message = first_text(at(compacted, -1, "payload", "message"))
    return message.partition("\n")[2] if message.startswith(_BEFORE_SUMMARY) else message

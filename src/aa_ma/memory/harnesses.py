"""Reads what was said from the payloads and transcripts of Claude Code, Codex, Cursor, Amp and pi.

These formats are their makers' own and drift, so whatever is not understood is passed over.
"""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from aa_ma.memory import journal
from aa_ma.memory.capture import Said, Session
from aa_ma.system import text, transcript
from aa_ma.system.errors import AaMaError

_TAIL_BYTES = 16 * 1024 * 1024
_CODEX_ROLES = {"user_message": "user", "agent_message": "assistant"}
_CURSOR_WRAPPING = re.compile(r"<timestamp>[^<]*</timestamp>|</?user_query>")

Pairs = Iterator[tuple[Any, Any]]  # role and content, both unchecked


def _at(node: Any, *keys: Any) -> Any:
    for key in keys:
        try:
            node = node[key] if isinstance(node, dict | list) else None
        except (LookupError, TypeError):
            return None
    return node


def _first(*values: Any) -> str:
    return next((value for value in values if value and isinstance(value, str)), "")


def _list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def _said(session: str, pairs: Iterable[tuple[Any, Any]]) -> list[Said]:
    """Keyed by their words, since a payload and a transcript share no id for a turn."""
    found = ((role, "\n".join(transcript.texts(content)).strip()) for role, content in pairs)
    return [
        Said(journal.key(session, role, words), role, words)
        for role, words in found
        if words and role in ("user", "assistant")
    ]


def _lines(path: Any) -> list[transcript.Entry]:
    return transcript.tail(Path(path), _TAIL_BYTES) if _first(path) else []


def claude(payload: dict[str, Any], limit: int = _TAIL_BYTES) -> Session:
    session, path = _first(payload.get("session_id")), _first(payload.get("transcript_path"))
    # A resumed or forked session repeats earlier turns under the same ids.
    said = [
        Said(journal.key(turn.uuid or session, turn.text), turn.role, turn.text)
        for turn in (transcript.read(Path(path), limit) if path else ())
        if turn.text
    ]
    return Session("claude", session or Path(path).stem, _first(payload.get("cwd")), said)


def _codex(payload: dict[str, Any]) -> Session:
    lines = _lines(payload.get("transcript_path"))
    meta = next((line.get("payload") for line in lines if line.get("type") == "session_meta"), None)
    session = _first(payload.get("session_id"), payload.get("thread-id"), _at(meta, "id"))

    def pairs() -> Pairs:
        for event in (line.get("payload") for line in lines if line.get("type") == "event_msg"):
            yield _CODEX_ROLES.get(_first(_at(event, "type"))), _at(event, "message")
        yield from (("user", message) for message in _list(payload.get("input-messages")))
        yield "user", payload.get("prompt")
        yield "assistant", payload.get("last_assistant_message")
        yield "assistant", payload.get("last-assistant-message")

    cwd = _first(payload.get("cwd"), _at(meta, "cwd"))
    return Session("codex", session, cwd, _said(session, pairs()))


def _cursor(payload: dict[str, Any]) -> Session:
    given, root = _first(payload.get("transcript_path")), _first(_at(payload, "workspace_roots", 0))
    session = _first(payload.get("conversation_id"), Path(given).stem)

    def pairs() -> Pairs:
        for line in _lines(given or _cursor_transcript(session)):
            words = "\n".join(transcript.texts(_at(line, "message", "content")))
            yield line.get("role"), _CURSOR_WRAPPING.sub("", words)
        yield "user", payload.get("prompt")
        yield "assistant", payload.get("text")

    return Session("cursor", session, root, _said(session, pairs()))


def _cursor_transcript(session: str) -> str:
    """Cursor's command line names no transcript. The session's id finds it in any project."""
    if not re.fullmatch(r"[\w-]+", session):
        return ""
    pattern = f".cursor/projects/*/agent-transcripts/**/{session}.jsonl"
    return str(next(Path.home().glob(pattern), ""))


def _amp(payload: dict[str, Any]) -> Session:
    """An `agent.end` event, or what `amp threads export` prints."""
    session = _first(_at(payload, "thread", "id"), payload.get("id"))
    pairs = [(_at(one, "role"), _at(one, "content")) for one in _list(payload.get("messages"))]
    return Session("amp", session, "", _said(session, [("user", payload.get("message")), *pairs]))


def pi(path: str) -> list[Said]:
    messages = (line.get("message") or line for line in _lines(path))
    return _said(path, ((_at(one, "role"), _at(one, "content")) for one in messages))


ADAPTERS: dict[str, Callable[[dict[str, Any]], Session]] = {
    "claude": claude,
    "codex": _codex,
    "cursor": _cursor,
    "amp": _amp,
}


def from_payload(harness: str, payload: str) -> Session:
    try:
        given = json.loads(payload)
    except (ValueError, RecursionError):
        given = None
    if not isinstance(given, dict):
        fix = "pass the hook's payload as it is, or a transcript with --file"
        raise AaMaError(f"the input from {harness} is not a JSON object", fix)
    return ADAPTERS[harness](given)


def from_file(harness: str, path: Path) -> Session:
    """A transcript, or Amp's export. It goes to the current project, wherever it was made."""
    if harness == "amp":
        found = from_payload(harness, text.read_text(path))
    else:
        found = ADAPTERS[harness]({"transcript_path": str(path)})
    if not found.said:
        raise AaMaError(f"{path} holds no {harness} messages", "check the path and --from")
    return found._replace(cwd="")

"""Reads a session's messages for the journal: an adapter each for Claude Code, Codex, Cursor, Amp.

The input is a hook's payload or a transcript. The formats change, so unknown parts are skipped.
"""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from aa_ma.hosts.claude import transcript
from aa_ma.hosts.codex import transcript as codex_transcript
from aa_ma.memory.journal import queue
from aa_ma.memory.journal.capture import Said, Session
from aa_ma.system import files, text
from aa_ma.system.conversation import at, first_text, tail, texts
from aa_ma.system.errors import AaMaError

_CURSOR_WRAPPING = re.compile(r"<timestamp>[^<]*</timestamp>|</?user_query>")
# It stands for the agent's hidden reasoning, on a line of its own or at the end of a message.
_CURSOR_MARKER = re.compile(r"(?m)^\[REDACTED]\n*$|\[REDACTED]\s*\Z")

Pairs = Iterator[tuple[Any, Any]]  # role and content, both unchecked


def _list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def _said(session: str, pairs: Iterable[tuple[Any, Any]]) -> list[Said]:
    """Keyed by their words, since a payload and a transcript share no id for a turn."""
    found = ((role, "\n".join(texts(content)).strip()) for role, content in pairs)
    return [
        Said(queue.key(session, role, words), role, words)
        for role, words in found
        if words and role in ("user", "assistant")
    ]


def claude(payload: dict[str, Any], limit: int = files.MAX_BYTES) -> Session:
    session = first_text(payload.get("session_id"))
    path = first_text(payload.get("transcript_path"))
    # A resumed or forked session repeats earlier turns under the same ids.
    said = [
        Said(queue.key(turn.uuid or session, turn.text), turn.role, turn.text)
        for turn in transcript.read(path, limit)
        if turn.text
    ]
    return Session("claude", session or Path(path).stem, first_text(payload.get("cwd")), said)


def claude_at_stop(payload: dict[str, Any], limit: int) -> Session:
    """With the closing message from the payload, which the transcript may not have yet."""
    found, final = claude(payload, limit), first_text(payload.get("last_assistant_message"))
    if final.strip() not in ("", *(turn.text for turn in found.said[-1:])):
        found.said.append(Said(queue.key(final), "assistant", final))
    return found


def _codex(payload: dict[str, Any]) -> Session:
    lines = tail(first_text(payload.get("transcript_path")))
    meta = next((line.get("payload") for line in lines if line.get("type") == "session_meta"), None)
    session = first_text(payload.get("session_id"), payload.get("thread-id"), at(meta, "id"))

    def pairs() -> Pairs:
        yield from ((turn.role, turn.text) for turn in codex_transcript.turns(lines))
        typed = filter(codex_transcript.is_typed, _list(payload.get("input-messages")))
        yield from (("user", message) for message in typed)
        yield "user", payload.get("prompt")
        yield "assistant", payload.get("last_assistant_message")
        yield "assistant", payload.get("last-assistant-message")

    cwd = first_text(payload.get("cwd"), at(meta, "cwd"))
    return Session("codex", session, cwd, _said(session, pairs()))


def _cursor(payload: dict[str, Any]) -> Session:
    given = _cursor_path(payload.get("transcript_path"))
    root = _cursor_path(at(payload, "workspace_roots", 0))
    session = first_text(payload.get("conversation_id"), Path(given).stem)

    def pairs() -> Pairs:
        for line in tail(given or _cursor_transcript(session)):
            words = "\n".join(texts(at(line, "message", "content")))
            if line.get("role") == "assistant":
                words = _CURSOR_MARKER.sub("", words)
            yield line.get("role"), _CURSOR_WRAPPING.sub("", words)
        yield "user", payload.get("prompt")
        yield "assistant", _CURSOR_MARKER.sub("", first_text(payload.get("text")))

    return Session("cursor", session, root, _said(session, pairs()))


def _cursor_path(given: object) -> str:
    """On Windows it gives `/c:/project`, as in a URL."""
    return re.sub(r"^/(?=[A-Za-z]:[/\\])", "", first_text(given))


def _cursor_transcript(session: str) -> str:
    """Cursor's command line names no transcript. The session's id finds it in any project."""
    if not re.fullmatch(r"[\w-]+", session):
        return ""
    pattern = f".cursor/projects/*/agent-transcripts/**/{session}.jsonl"
    return str(next(Path.home().glob(pattern), ""))


def _amp(payload: dict[str, Any]) -> Session:
    """An `agent.end` event, or what `amp threads export` prints."""
    session = first_text(at(payload, "thread", "id"), payload.get("id"))
    pairs = [(at(one, "role"), at(one, "content")) for one in _list(payload.get("messages"))]
    return Session("amp", session, "", _said(session, [("user", payload.get("message")), *pairs]))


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

"""Reads the end of a transcript. The format is the host's own, so what is unknown is passed over.

Nothing here is masked: call `redact.mask` before shortening or storing any of it.
"""

import json
import os
import re
import stat
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

TAIL_BYTES = 512 * 1024

Entry = dict[str, Any]

_EDITS = ("Edit", "MultiEdit", "Write", "NotebookEdit")
# What the host files under the user's name, though the user did not say it.
_NOT_TYPED = re.compile(
    r"<(?:task-notification|local-command-\w+|bash-std\w+|system-reminder)>|\[Request interrupted"
)
_COMMAND = re.compile(r"<command-(name|args)>(.*?)(?:</command-\1>|\Z)", re.S)


class Turn(NamedTuple):
    """One message. A reply is stored as several: its text, and each of its tool calls."""

    uuid: str
    role: str  # "user" or "assistant"
    text: str  # "" for a tool call
    edited: list[str]  # paths, as the tool was given them
    read: list[str]


def tail(path: Path, limit: int = TAIL_BYTES) -> list[Entry]:
    """The JSON objects, one a line, in a file's last `limit` bytes. Empty if there is no file."""
    entries = []
    for line in _last_lines(path, limit):
        try:
            entry = json.loads(line.decode("utf-8-sig", "replace"))
        except (ValueError, RecursionError):  # also the first line, where the limit cuts it
            continue
        if isinstance(entry, dict):
            entries.append(entry)
    return entries


def _last_lines(path: Path, limit: int) -> list[bytes]:
    try:
        if not stat.S_ISREG(os.stat(path).st_mode):  # opening a pipe would wait for ever
            return []
        with open(path, "rb") as file:
            file.seek(max(0, file.seek(0, os.SEEK_END) - limit))
            return file.read(limit).split(b"\n")
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return []


def read(path: Path, limit: int = TAIL_BYTES) -> list[Turn]:
    """The last turns of a Claude Code session, oldest first."""
    return list(turns(tail(path, limit)))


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
            yield Turn(_string(entry, "uuid"), role, text, edited, seen)


def texts(content: object) -> list[str]:
    """The text in a message's content, which is a string or a list of blocks."""
    found = [_string(block, "text") for block in _blocks(content, "text")]
    return list(filter(None, map(str.strip, [content] if isinstance(content, str) else found)))


def last_prompt(entries: Iterable[Entry]) -> str:
    """The start of the user's last prompt, which the host repeats during a long turn."""
    prompts = [_string(entry, "lastPrompt") for entry in entries]
    return next(filter(None, reversed(prompts)), "")


def files_touched(found: Iterable[Turn], *, with_read: bool = False) -> list[str]:
    """Each path once, the latest first."""
    paths = [path for turn in found for path in (turn.read if with_read else []) + turn.edited]
    return list(dict.fromkeys(reversed(paths)))


def _typed(content: object) -> str:
    text = "\n".join(part for part in texts(content) if not _NOT_TYPED.match(part))
    if text.startswith("<command-"):
        command = dict(_COMMAND.findall(text))
        return f"{command.get('name', '')} {command.get('args', '')}".strip()
    return text


def _paths(content: object, tools: tuple[str, ...]) -> list[str]:
    inputs = (
        call.get("input") for call in _blocks(content, "tool_use") if call.get("name") in tools
    )
    paths = (_string(given, "file_path") or _string(given, "notebook_path") for given in inputs)
    return list(filter(None, paths))


def _blocks(content: object, kind: str) -> list[Entry]:
    blocks = content if isinstance(content, list) else []
    return [block for block in blocks if isinstance(block, dict) and block.get("type") == kind]


def _string(node: object, key: str) -> str:
    value = node.get(key) if isinstance(node, dict) else None
    return value if isinstance(value, str) else ""

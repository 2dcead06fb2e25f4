"""A session's conversation in a form that no host owns, and what transcript readers share.

Nothing here is masked: call `redact.mask` before shortening or storing any of it.
"""

import json
import os
import stat
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from aa_ma.system.files import MAX_BYTES

Entry = dict[str, Any]  # one line of a transcript


class Turn(NamedTuple):
    """One message. A reply is stored as several: its text, and each of its tool calls."""

    uuid: str
    role: str  # "user" or "assistant"
    text: str  # "" for a tool call
    edited: list[str]  # paths, as the tool was given them
    read: list[str]


class Conversation(NamedTuple):
    """The end of a session, as far back as the user's latest request."""

    source: str  # where the host keeps it
    turns: list[Turn]
    request: str


def files_touched(turns: Iterable[Turn], *, with_read: bool = False) -> list[str]:
    """Each path once, the latest first."""
    paths = [path for turn in turns for path in (turn.read if with_read else []) + turn.edited]
    return list(dict.fromkeys(reversed(paths)))


def tail(path: str | Path, limit: int = MAX_BYTES) -> list[Entry]:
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


def _last_lines(path: str | Path, limit: int) -> list[bytes]:
    try:
        if not stat.S_ISREG(os.stat(path).st_mode):  # opening a pipe would wait for ever
            return []
        with open(path, "rb") as file:
            file.seek(max(0, file.seek(0, os.SEEK_END) - limit))
            return file.read(limit).split(b"\n")
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return []


def at(node: Any, *keys: Any) -> Any:
    """The value at this path in parsed JSON, or None."""
    for key in keys:
        try:
            node = node[key] if isinstance(node, dict | list) else None
        except (LookupError, TypeError):
            return None
    return node


def first_text(*values: object) -> str:
    return next((value for value in values if value and isinstance(value, str)), "")


def blocks(content: object, kind: str) -> list[Entry]:
    found = content if isinstance(content, list) else []
    return [block for block in found if at(block, "type") == kind]


def texts(content: object) -> list[str]:
    """The text in a message's content, which is a string or a list of blocks."""
    found = [first_text(block.get("text")) for block in blocks(content, "text")]
    return list(filter(None, map(str.strip, [content] if isinstance(content, str) else found)))

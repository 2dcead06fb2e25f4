"""Digests and ids. Neither looks like a commit hash, which stands beside them in the logs."""

import hashlib
import json
import os
import re

_LETTERS = "ghjkmnpqrstvwxyz"
_SYMBOLS = _LETTERS + "23456789abcdefiu"


def of_bytes(data: bytes) -> str:
    """The first 128 bits of SHA-256."""
    return "h" + hashlib.sha256(data).hexdigest()[:32]


def of_values(*values: object) -> str:
    """For a digest that is stored, pass plain values: a named tuple may gain a field."""
    return of_bytes(json.dumps(values, sort_keys=True).encode())


def without_layout(markdown: str) -> str:
    """What formatters leave alone: no space, escape, emphasis, list marker or rule is kept."""
    import html

    text = re.sub(r"(?m)^(?:[ \t>]*(?:[-*+]|\d{1,9}[.)])(?=\s))+", "", markdown)
    text = re.sub(r"\\[\\&]|&#?\w{1,30};", lambda match: html.unescape(match[0]), text)
    return re.sub(r"[\s\\*_]+|(?<=\|)[ :-]+(?=\|)|-{3,}", "", text)


def random_id() -> str:
    """Random, not counted, so that two branches never hand out the same one."""
    first, *rest = os.urandom(8)
    return _LETTERS[first % 16] + "".join(_SYMBOLS[byte % 32] for byte in rest)

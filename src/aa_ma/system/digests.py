"""Digests and ids. Neither looks like a commit hash, which stands beside them in the logs."""

import hashlib
import json
import os

_LETTERS = "ghjkmnpqrstvwxyz"
_SYMBOLS = _LETTERS + "23456789abcdefiu"


def of_bytes(data: bytes) -> str:
    """The first 128 bits of SHA-256."""
    return "h" + hashlib.sha256(data).hexdigest()[:32]


def of_values(*values: object) -> str:
    return of_bytes(json.dumps(values, sort_keys=True).encode())


def random_id() -> str:
    """Random, not counted, so that two branches never hand out the same one."""
    first, *rest = os.urandom(8)
    return _LETTERS[first % 16] + "".join(_SYMBOLS[byte % 32] for byte in rest)

"""All that verbs print. File content can hold terminal escapes, so they are dropped here."""

import json
import sys
from collections.abc import Mapping

from aa_ma.system.text import printable

JSON_VERSION = 1


def say(*blocks: str) -> None:
    """Print the blocks that are not empty."""
    for block in filter(None, blocks):
        print(printable(block))


def warn(text: str) -> None:
    print(printable(text), file=sys.stderr)


def say_json(payload: Mapping[str, object]) -> None:
    print(json.dumps({"version": JSON_VERSION, **payload}))

"""Runs handlers. One that fails is logged and shown, and the others still run."""

import json
import sys
from importlib import import_module
from typing import Any

from aa_ma.hooks.event import Event
from aa_ma.system import transaction


def run(names: list[str], payload: dict[str, Any]) -> None:
    event = Event(payload)
    answer: dict[str, Any] = {}
    plain: list[str] = []
    failures: list[str] = []
    for name in names:
        try:
            reply = import_module(f"aa_ma.hooks.{name}").handle(event)
        except Exception as error:
            failures.append(_failure(name, error))
            continue
        if isinstance(reply, str):
            plain.append(reply)
        elif reply:
            answer |= reply
    if messages := [*filter(None, [answer.get("systemMessage")]), *transaction.notices, *failures]:
        answer["systemMessage"] = "\n".join(messages)
    if plain or answer:
        text = "\n".join(plain) or json.dumps(answer)
        sys.stdout.buffer.write(text.encode(errors="replace") + b"\n")


def _failure(name: str, error: Exception) -> str:
    from aa_ma.system import error_log, text

    error_log.record(f"hook {name}", error)
    cause = text.shorten(text.printable(str(error)), 300)
    return f"aa-ma: the {name} hook failed: {cause} (see `aa-ma doctor`)"

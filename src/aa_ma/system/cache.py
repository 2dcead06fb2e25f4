"""What a slow reader made of a file, kept until the file's content or the reader changes."""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from typing import Any

from aa_ma import __version__
from aa_ma.system import digests, files
from aa_ma.system.errors import AaMaError
from aa_ma.system.project import Project


def _sources(folder: str) -> Iterator[tuple[str, int, int]]:
    for entry in os.scandir(folder):
        if entry.name.endswith(".py"):
            yield entry.path, entry.stat().st_mtime_ns, entry.stat().st_size
        elif entry.name != "__pycache__" and entry.is_dir():
            yield from _sources(entry.path)


@cache
def code_stamp() -> str:
    """Changes with any of our code: a reader may be in any package, and use any other."""
    package = os.path.dirname(os.path.dirname(__file__))
    return digests.of_values(__version__, sorted(_sources(package)))


def cached(project: Project, slot: str, data: bytes, read: Callable[[], Any]) -> Any:
    """`read()` as it comes back from JSON. A slot holds one value, keyed by `data`.

    Nothing is written into a project that does not use aa-ma.
    """
    key = f"{code_stamp()}-{digests.of_bytes(data)}"
    name = f"cache/{digests.of_values(slot)}.json"
    with suppress(OSError, AaMaError, ValueError, TypeError):
        stored_key, value = json.loads((project.local / name).read_text("utf-8"))
        if stored_key == key:
            return value
    encoded = json.dumps([key, read()], separators=(",", ":"))
    if project.dev.is_dir():
        with suppress(OSError, AaMaError):
            files.write_atomic(project.make_local() / name, encoded.encode())
    return json.loads(encoded)[1]

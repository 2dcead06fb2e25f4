"""What a slow reader made of a file, kept until the file's content or the reader changes."""

import json
import os
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from aa_ma import __version__
from aa_ma.system import digests, files
from aa_ma.system.errors import AaMaError
from aa_ma.system.project import Project


@cache
def _code_stamp() -> str:
    """Changes with the readers' code, so a checkout at the same version is not served old data."""
    package = Path(__file__).parent.parent
    entries = (entry for part in ("tasks", "system") for entry in os.scandir(package / part))
    newest = max(entry.stat().st_mtime_ns for entry in entries if entry.name.endswith(".py"))
    return f"{__version__}-{newest}"


def cached(project: Project, slot: str, data: bytes, read: Callable[[], Any]) -> Any:
    """`read()` as it comes back from JSON. A slot holds one value, keyed by `data`.

    Nothing is written into a project that does not use aa-ma.
    """
    key = f"{_code_stamp()}-{digests.of_bytes(data)}"
    name = f"cache/{digests.of_values(slot)}.json"
    with suppress(OSError, AaMaError, ValueError, TypeError):
        stored_key, value = json.loads((project.local / name).read_bytes())
        if stored_key == key:
            return value
    encoded = json.dumps([key, read()], separators=(",", ":")).encode()
    if project.dev.is_dir():
        with suppress(OSError, AaMaError):
            files.write_atomic(project.make_local() / name, encoded)
    return json.loads(encoded)[1]

"""The files as a command would find them part-way through, with nothing really written."""

import os
from pathlib import Path

from aa_ma.commits.words import UNKNOWN
from aa_ma.system import files
from aa_ma.system.errors import AaMaError


def resolve(folder: str, path: str) -> str:
    joined = os.path.join(folder, path)
    return UNKNOWN if UNKNOWN in joined else os.path.normpath(joined)


class Disk:
    def __init__(self) -> None:
        self.written: dict[str, str] = {}
        self.folders: set[str] = set()  # that the command makes
        self.repositories: set[str] = set()  # that the command makes
        self.trusted = True  # until a program runs that may write anything
        self._temporaries = 0

    def read(self, path: str) -> str:
        if path in self.written:
            return self.written[path]
        if path == UNKNOWN or not self.trusted:
            return UNKNOWN
        try:
            return files.read_bytes(Path(path)).decode(errors="replace")
        except (OSError, ValueError, AaMaError):
            return UNKNOWN

    def write(self, path: str, content: str, *, append: bool = False) -> None:
        if path == UNKNOWN:
            self.trusted = False
            return
        is_new = self.trusted and path not in self.written and not os.path.lexists(path)
        self.written[path] = self.read(path) + content if append and not is_new else content

    def temporary(self, content: str) -> str:
        """A path that stands for a pipe, or for what `mktemp` makes."""
        self._temporaries += 1
        path = os.path.abspath(f"/dev/fd/temporary-{self._temporaries}")
        self.written[path] = content
        return path

    def disturb(self, argv: list[str]) -> None:
        """After an unknown program. What the command itself wrote stands, unless it is named."""
        self.trusted = False
        for path in self.written:
            if any(os.path.basename(path) in word or UNKNOWN in word for word in argv):
                self.written[path] = UNKNOWN

    def has_folder(self, path: str) -> bool | None:
        if path != UNKNOWN and (path in self.folders or os.path.isdir(path)):
            return True
        return False if self.trusted and path != UNKNOWN else None

    def in_new_repository(self, folder: str) -> bool:
        return any(Path(folder).is_relative_to(made) for made in self.repositories)

"""The simulated state of a shell part-way through a command: variables, files and commits."""

import copy
import os
from abc import ABC, abstractmethod
from pathlib import Path
from typing import NamedTuple, Self

from tree_sitter import Node

from aa_ma.commits.programs import Message
from aa_ma.commits.syntax import UNKNOWN, resolve
from aa_ma.system import files
from aa_ma.system.errors import AaMaError


class Disk:
    """The files as the command would find them. Nothing is really written."""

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

    def invalidate(self, argv: list[str]) -> None:
        """An unknown program ran. Earlier writes still hold, except to files that it names."""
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


class Commit(NamedTuple):
    folder: str
    message: Message
    waived: bool  # by AA_MA_HOOKS_DISABLE=1


class Result(NamedTuple):
    ok: bool | None = None  # None: it may succeed or fail
    out: str = UNKNOWN


class Shared:
    """What subshells have in common."""

    def __init__(self) -> None:
        self.disk = Disk()
        self.commits: list[Commit] = []
        self.history_changed = False
        self.tasks_changed = False
        self.steps = 0


class State(ABC):
    """`shell.Shell` adds the interpreter, which `effects` calls for `eval` and functions."""

    def __init__(self, folder: str) -> None:
        self.shared = Shared()
        self.variables = {"PWD": folder, "HOME": os.environ.get("HOME", UNKNOWN)}
        self.exported = {"PWD", "HOME"}
        self.arguments = [UNKNOWN]
        self.functions: dict[str, Node] = {}
        self.pushed: list[str] = []
        self.is_bash = not os.environ.get("SHELL", "").endswith("zsh")
        self.ended = False

    @abstractmethod
    def script(self, text: str, stdin: str) -> Result: ...

    @abstractmethod
    def run(self, node: Node, stdin: str) -> Result: ...

    @property
    def folder(self) -> str:
        return self.variable("PWD")

    def variable(self, name: str) -> str:
        if name.isascii() and name.isdigit() and 0 < int(name) <= len(self.arguments):
            return self.arguments[int(name) - 1]
        return self.variables.get(name, UNKNOWN)

    def environment(self) -> dict[str, str]:
        return {name: self.variable(name) for name in self.exported}

    def path(self, name: str) -> str:
        return resolve(self.folder, name)

    def read(self, name: str, stdin: str) -> str:
        return stdin if name in ("-", "/dev/stdin") else self.shared.disk.read(self.path(name))

    def fork(self) -> Self:
        other = copy.copy(self)
        other.variables, other.functions = dict(self.variables), dict(self.functions)
        other.exported, other.pushed = set(self.exported), list(self.pushed)
        return other

    def change_folder(self, name: str) -> bool | None:
        target = self.variable("OLDPWD") if name == "-" else self.path(name)
        exists = self.shared.disk.has_folder(target)
        if exists is False and not set(name) & set("*?["):
            return False
        self.variables |= {"OLDPWD": self.folder, "PWD": target if exists else UNKNOWN}
        return exists or None

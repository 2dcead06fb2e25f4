"""What is known part-way through a shell command."""

import copy
import os
from typing import NamedTuple, Self

from tree_sitter import Node

from aa_ma.commits.disk import Disk, resolve
from aa_ma.commits.git_call import Message
from aa_ma.commits.words import UNKNOWN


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


class State:
    def __init__(self, folder: str) -> None:
        self.shared = Shared()
        self.variables = {"PWD": folder, "HOME": os.environ.get("HOME", UNKNOWN)}
        self.exported = {"PWD", "HOME"}
        self.arguments = [UNKNOWN]
        self.functions: dict[str, Node] = {}
        self.pushed: list[str] = []
        self.is_bash = not os.environ.get("SHELL", "").endswith("zsh")
        self.ended = False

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

"""A test, helper or suite as it was read: its assertions, and what can keep them from running."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from tree_sitter import Node

from aa_ma.proof.weakening.assertions import Claim
from aa_ma.proof.weakening.syntax import Tokens

END = Claim("end")  # stands for reaching the end of a test, which may have no assertion


class Guard(NamedTuple):
    """What stands between the start of a test and an assertion."""

    kind: str  # skip, exit, branch, catch, or dead for a branch that is never taken
    source: str


class Value(NamedTuple):
    """A variable that an assertion uses, and what it was last set to."""

    name: str
    tokens: Tokens
    source: str


class Check(NamedTuple):
    claim: Claim
    source: str
    guards: tuple[Guard, ...]
    values: tuple[Value, ...]


@dataclass(eq=False)
class Unit:
    """A test, a helper, or the suite, class or file around them."""

    path: str
    name: str
    node: Node
    parent: "Unit | None" = None
    role: str = "suite"  # or test, helper
    discovery: int = 2  # as in paths.discovery
    marks: dict[Tokens, str] = field(default_factory=dict)  # skips, and how each is written
    checks: list[Check] = field(default_factory=list)
    variables: dict[str, Node | None] = field(default_factory=dict)
    is_focused: bool = False
    unread: Callable[[], None] | None = None  # most tests are unchanged, and are never read

    def finish(self) -> None:
        if unread := self.unread:
            self.unread = None
            unread()

    def lineage(self) -> list["Unit"]:
        return [*(self.parent.lineage() if self.parent else []), self]

    def lookup(self, name: str) -> Node | None:
        owners = (unit for unit in reversed(self.lineage()) if name in unit.variables)
        return next((unit.variables[name] for unit in owners), None)

    def skips(self) -> dict[Tokens, str]:
        return {key: mark for unit in self.lineage() for key, mark in unit.marks.items()}

    def title(self) -> str:
        return " > ".join(unit.name for unit in self.lineage() if unit.name)

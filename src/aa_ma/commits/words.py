"""What the words of a shell command come to, as far as that can be known without running it."""

import re
from typing import Protocol

from tree_sitter import Node

from aa_ma.commits.syntax import source

UNKNOWN = "\0"  # stands for any text; no shell word can hold it
_BREAK = "\ud800"  # where an expansion splits a word
_EXPANSIONS = ("simple_expansion", "expansion", "command_substitution", "arithmetic_expansion")
_ESCAPES = dict(zip("abefnrtv\\'\"", "\a\b\x1b\f\n\r\t\v\\'\"", strict=True))


class Scope(Protocol):
    arguments: list[str]

    def variable(self, name: str) -> str: ...

    def output(self, substitution: Node) -> str: ...


def text(node: Node | None, scope: Scope) -> str:
    """As one string: the value of an assignment, or the target of a redirect."""
    return _expand(node, scope, quoted=True).replace(_BREAK, " ") if node else ""


def fields(node: Node, scope: Scope) -> list[str]:
    """As a command's arguments."""
    value = _expand(node, scope, quoted=False)
    if _BREAK in value or node.type in _EXPANSIONS or source(node) == '"$@"':
        return list(filter(None, value.split(_BREAK)))
    return [value]


def unescape(value: str) -> str:
    """The backslash escapes of `$'…'`, `printf` and `echo -e`."""

    def character(match: re.Match[str]) -> str:
        code = match[1]
        if code[0] in "01234567":
            return chr(int(code, 8))
        return chr(int(code[1:], 16)) if code[1:] else _ESCAPES.get(code, match[0])

    return re.sub(r"\\(0?[0-7]{1,3}|x[0-9a-fA-F]{1,2}|u[0-9a-fA-F]{4}|.)", character, value)


def _expand(node: Node, scope: Scope, *, quoted: bool) -> str:
    raw = source(node)
    if node.type in _EXPANSIONS:
        value = _expansion(node, scope)
        return value if quoted else _BREAK.join(re.split(r"[ \t\n]+", value))
    match node.type:
        case "word" | "number":
            if raw == "~" or raw.startswith("~/"):
                raw = scope.variable("HOME") + raw[1:]
            return re.sub(r"(?s)\\\n|\\(.)", r"\1", raw)
        case "raw_string":
            return raw[1:-1]
        case "ansi_c_string":
            return unescape(raw[2:-1])
        case "string":
            return _interpolate(node, scope)[1:-1]
        case "concatenation" | "command_name" | "translated_string":
            return "".join(_expand(part, scope, quoted=quoted) for part in node.named_children)
        case "process_substitution":
            return scope.output(node)
    return UNKNOWN


def _expansion(node: Node, scope: Scope) -> str:
    if node.type == "command_substitution":
        return scope.output(node).rstrip("\n")
    name = source(node).strip()[1:].removeprefix("{").removesuffix("}")
    return _BREAK.join(scope.arguments) if name == "@" else scope.variable(name)


def _interpolate(node: Node, scope: Scope) -> str:
    # By position, because the grammar leaves line ends out of a string's parts.
    raw, parts, position = node.text or b"", [], 0
    for part in node.children:
        own = part.text or b""
        if part.type in _EXPANSIONS and not re.match(rb"\s*\$\s", own):  # "$ 6" is only text
            start = part.end_byte - node.start_byte - len(own.lstrip())
            parts += [_unquote(raw[position:start].decode()), _expansion(part, scope)]
            position = part.end_byte - node.start_byte
    return "".join([*parts, _unquote(raw[position:].decode())])


def _unquote(literal: str) -> str:
    """Text between double quotes. An expansion that the grammar did not mark is unknown."""

    def character(match: re.Match[str]) -> str:
        if match[1] is None:
            return UNKNOWN
        return "" if match[1] == "\n" else match[1] if match[1] in '$`\\"' else match[0]

    return re.sub(r"(?s)\\(.)|`|\$[\w{(]", character, literal)

"""Shell syntax: parses a script with tree-sitter-bash, and expands its words without running it.

Where the grammar and bash disagree, the script is rewritten in a form that both read alike.
"""

import os
import re
import sys
from collections.abc import Iterator
from functools import cache
from importlib import import_module
from importlib.machinery import PathFinder
from types import ModuleType
from typing import Protocol

from tree_sitter import Language, Node, Parser

REDIRECTS = ("file_redirect", "herestring_redirect")
HEREDOC = "999<"  # a redirect that no real script uses; its target is the text of a heredoc
_MAX_REWRITES = 200
_OPENING = re.compile(
    rb"""(?s)<<(-?)[ \t]*((?:'[^']*'|"[^"]*"|[^\s;&|<>()'"])+)"""
    rb"""((?:[ \t]#[^\n]*|\\.|'[^']*'|"(?:\\.|[^"\\])*"|[^\n])*+\n)"""
)


@cache
def _parser() -> Parser:
    # The package's __init__ imports importlib.resources, which takes longer than the whole check.
    name = "tree_sitter_bash"
    spec = PathFinder.find_spec(name)
    bare = ModuleType(name)
    bare.__path__ = list(spec.submodule_search_locations or ()) if spec else []
    sys.modules.setdefault(name, bare)
    try:
        grammar = import_module(f"{name}._binding")
    except ImportError:
        grammar = None
    if sys.modules[name] is bare:
        del sys.modules[name]
    return Parser(Language((grammar or import_module(name)).language()))


def statements(script: str) -> list[Node]:
    """Those before the first that does not parse: what follows it may be quoted text."""
    code = script.encode(errors="replace")
    root = _parser().parse(code).root_node
    for _ in range(_MAX_REWRITES):
        rewritten = next(filter(None, (_rewrite(node, code) for node in _walk(root))), None)
        if rewritten is None:
            break
        code, root = rewritten, _parser().parse(rewritten).root_node
    found = root.named_children
    broken = next((n for n, node in enumerate(found) if node.has_error), len(found))
    return [] if root.is_error else found[:broken]


def simple_commands(code: bytes) -> Iterator[list[Node]]:
    """The words of each, with their true positions in `code`."""
    for node in _walk(_parser().parse(code).root_node):
        if node.type == "command":
            yield [*node.children_by_field_name("name"), *node.children_by_field_name("argument")]


def _walk(root: Node) -> Iterator[Node]:
    pending = [root]
    while pending:
        yield (node := pending.pop())
        pending += reversed(node.children)


def _rewrite(node: Node, code: bytes) -> bytes | None:
    """The same script, spelled so that the grammar reads this node as bash does."""
    start, end = node.start_byte, node.end_byte
    if node.type == "heredoc_start":
        opening = _OPENING.match(code, code.rfind(b"<<", 0, start))
        return _without_heredoc(code, opening) if opening else None
    if node.is_error and code.startswith(b"<<<", start):  # `2>log <<< text`
        return b"%b %b%b" % (code[:start], HEREDOC.encode(), code[start + 3 :])
    if node.type == "file_redirect" and node.prev_sibling:  # the `-` of `-F - 2>log` is lost
        gap = node.prev_sibling.end_byte
        if code[gap:start].strip() == b"-":
            return b"%b '-' %b" % (code[:gap], code[start:])
    if node.type == "redirected_statement" and node.parent and node.parent.type == "pipeline":
        body = node.named_children[0]
        if body.type == "list" and all(n.type != "heredoc_start" for n in _walk(node)):
            last = body.named_children[-1].start_byte  # in `a && b 2>&1 | c`, `a` is not piped
            return b"%b{ %b; }%b" % (code[:last], code[last:end], code[end:])
    return None


def _without_heredoc(code: bytes, opening: re.Match[bytes]) -> bytes:
    """Make it a quoted word. The grammar finds where a heredoc starts, but misreads much else:
    `-F - <<EOF`, a `;` or `2>&1 |` after it, and a line that only begins with the delimiter."""
    tabs, delimiter, rest_of_line = opening.groups()
    bare, following = re.sub(rb"""['"\\]""", b"", delimiter), code[opening.end() :]
    line = rb"(?m)^" + (rb"\t*" if tabs else b"") + re.escape(bare)
    end = re.search(line + rb"$", following) or re.search(line + rb"(?=\))|\Z", following)
    assert end
    body = following[: end.start()]
    body = re.sub(rb"(?m)^\t+", b"", body) if tabs else body
    if bare != delimiter:
        word = b"'" + body.replace(b"'", b"'\"'\"'") + b"'"
    else:
        quotes = {b'"': rb"\"", rb"\"": rb"\\\""}
        word = b'"%b"' % re.sub(rb'\\.|\$\([^()]*\)|"', lambda m: quotes.get(m[0], m[0]), body)
    before = code[: opening.start()]
    return b"%b %b%b%b%b" % (before, HEREDOC.encode(), word, rest_of_line, following[end.end() :])


def source(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def child(node: Node, kind: str) -> Node | None:
    return next((found for found in node.children if found.type == kind), None)


def stray_arguments(redirect: Node) -> list[Node]:
    """In `git commit >log -m x`, the grammar gives `-m x` to the redirect."""
    return redirect.children_by_field_name("destination")[1:]


UNKNOWN = "\0"  # stands for any text; no shell word can hold it
_BREAK = "\ud800"  # where an expansion splits a word
_EXPANSIONS = ("simple_expansion", "expansion", "command_substitution", "arithmetic_expansion")
_ESCAPES = dict(zip("abefnrtv\\'\"", "\a\b\x1b\f\n\r\t\v\\'\"", strict=True))


class Scope(Protocol):
    """What an expansion needs from the shell."""

    arguments: list[str]

    def variable(self, name: str) -> str: ...

    def output(self, substitution: Node) -> str: ...


def word_text(node: Node | None, scope: Scope) -> str:
    """As one string: the value of an assignment, or the target of a redirect."""
    return _expand(node, scope, quoted=True).replace(_BREAK, " ") if node else ""


def word_fields(node: Node, scope: Scope) -> list[str]:
    """As a command's arguments."""
    value = _expand(node, scope, quoted=False)
    if _BREAK in value or node.type in _EXPANSIONS or source(node) == '"$@"':
        return list(filter(None, value.split(_BREAK)))
    return [value]


def resolve(folder: str, path: str) -> str:
    joined = os.path.join(folder, path)
    return UNKNOWN if UNKNOWN in joined else os.path.normpath(joined)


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

"""Parses shell with tree-sitter-bash, and puts right where its trees differ from bash's."""

import re
import sys
from collections.abc import Iterator
from functools import cache
from importlib import import_module
from importlib.machinery import PathFinder
from types import ModuleType

from tree_sitter import Language, Node, Parser

REDIRECTS = ("file_redirect", "herestring_redirect")
HEREDOC = "999<"  # a redirect that no one writes; its target is the text of a heredoc
_MAX_MENDS = 200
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
    for _ in range(_MAX_MENDS):
        mended = next(filter(None, (_mend(node, code) for node in _walk(root))), None)
        if mended is None:
            break
        code, root = mended, _parser().parse(mended).root_node
    found = root.named_children
    broken = next((n for n, node in enumerate(found) if node.has_error), len(found))
    return [] if root.is_error else found[:broken]


def _walk(root: Node) -> Iterator[Node]:
    pending = [root]
    while pending:
        yield (node := pending.pop())
        pending += reversed(node.children)


def _mend(node: Node, code: bytes) -> bytes | None:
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

"""Syntax trees of the four languages, and tokens that a formatter cannot change."""

import functools
import importlib
import re
import textwrap
from collections.abc import Iterator

from tree_sitter import Language, Node, Parser

Tokens = tuple[str, ...]
Link = tuple[str, list[Node] | None]  # a name in `a.b(c).d`, and its arguments if it is called

CALLS = {"call", "call_expression"}
MEMBERS = {"attribute", "member_expression", "selector_expression", "field_expression"}
FUNCTIONS = {
    *("function_definition", "lambda", "function_declaration", "function_expression"),
    *("arrow_function", "method_definition", "generator_function", "func_literal"),
    *("method_declaration", "function_item", "closure_expression", "macro_definition"),
}
_STRINGS = {"string", "template_string", "interpreted_string_literal", "raw_string_literal"}
_WRAPPERS = {
    *("parenthesized_expression", "literal_element", "expression_statement", "await"),
    *("await_expression", "as_expression", "non_null_expression", "satisfies_expression"),
}
_LAYOUT = {*",;(){}", "", "line_continuation"}


@functools.cache
def _parser(language: str) -> Parser:
    is_typed = language in ("typescript", "tsx")
    module = importlib.import_module(f"tree_sitter_{'typescript' if is_typed else language}")
    return Parser(Language(getattr(module, f"language_{language}" if is_typed else "language")()))


def parse(source: str, language: str) -> Node:
    return _parser(language).parse(source.encode()).root_node


def text(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def parts(node: Node | None) -> list[Node]:
    """The named children, without comments."""
    return [part for part in node.named_children if not part.is_extra] if node else []


def field(node: Node, *names: str) -> Node | None:
    return next(filter(None, map(node.child_by_field_name, names)), None)


def descendants(node: Node) -> Iterator[Node]:
    stack = [node]
    while stack:
        yield (node := stack.pop())
        stack += reversed(node.children)


def bare(node: Node) -> Node:
    """Without the parentheses, `await` or cast around it."""
    while node.type in _WRAPPERS and parts(node):
        node = parts(node)[0]
    return node


def tokens(node: Node | None) -> Tokens:
    """The words, operators and values. A string starts with a double quote, however written."""
    found: list[str] = []
    stack = [node] if node else []
    while stack:
        node = stack.pop()
        kind = node.type
        if kind in _LAYOUT or kind.endswith("comment"):
            continue
        if kind == "concatenated_string":
            found += _joined([token for part in parts(node) for token in tokens(part)])
        elif kind in _STRINGS or kind == "string_literal":
            found += _string(node)
        elif kind in ("as_expression", "non_null_expression", "satisfies_expression"):
            stack.append(bare(node))
        elif kind == "generic_function":  # without its `::<T>`
            stack.append(node.children[0])
        elif kind in ("object", "dictionary", "tuple", "literal_value") and not parts(node):
            found.append("()" if kind == "tuple" else "{}")
        elif node.child_count:
            stack += reversed(node.children)
        elif kind == "shorthand_property_identifier":
            found += (text(node), ":", text(node))
        elif kind in ("number", "integer", "float"):
            found.append(_number(text(node)))
        else:
            found += text(node).split()
    return tuple(found)


def _number(written: str) -> str:
    written = written.lower().replace("_", "")
    try:
        return written if written.isdigit() else repr(float(written)).removesuffix(".0")
    except ValueError:
        return written


def _joined(pieces: list[str]) -> list[str]:
    found: list[str] = []
    for piece in pieces:
        if found and found[-1][0] == piece[0] == '"':
            found[-1] += piece[1:]
        else:
            found.append(piece)
    return found


def _string(node: Node) -> list[str]:
    found = ['"']
    for part in node.named_children:
        if part.type in ("interpolation", "template_substitution"):
            found += ["$", *tokens(part), '"']
        elif part.type not in ("string_start", "string_end"):
            found[-1] += re.sub(r"\\(['\"`])", r"\1", text(part))
    if node.parent and node.parent.type == "pair" and field(node.parent, "key") == node:
        return [found[0][1:] or '"', *found[1:]]
    lines = [piece.partition("\n") for piece in found]
    return [first + end + textwrap.dedent(rest) for first, end, rest in lines]


def is_literal(token: str) -> bool:
    return token[0] in "\"'0123456789" or token.lower() in (
        *("true", "false", "none", "nil", "null", "undefined", "{}", "()"),
    )


def arguments(node: Node | None) -> list[Node]:
    """The parts of an argument list. Those of a Rust macro are parsed as those of a call."""
    if not node or node.type not in ("token_tree", "template_string", "generator_expression"):
        return parts(node)
    if node.type == "token_tree":
        tree = parse(f"f({text(node)[1:-1]}\n);", "rust")
        if not tree.has_error:
            return parts(field(bare(tree.children[0]), "arguments"))
    return [node]


def macro_name(node: Node) -> str:
    """The Rust macro that these are the arguments of, also inside another macro."""
    mark = node.prev_sibling if node.type == "token_tree" else None
    return text(mark.prev_sibling).rpartition(":")[2] if mark and mark.type == "!" else ""


def chain(node: Node) -> list[Link]:
    """The links of `a.b(c).d`."""
    node = bare(node)
    if node.type == "macro_invocation":
        node = node.children[-1]
    if name := macro_name(node):
        return [(name, arguments(node))]
    if node.type in CALLS:
        *links, (name, called) = chain(node.children[0])
        given = arguments(field(node, "arguments"))
        return [*links, (name, given)] if called is None else [*links, (name, called), ("", given)]
    if node.type in MEMBERS and len(parts(node)) > 1:
        return [*chain(parts(node)[0]), (text(parts(node)[-1]), None)]
    if node.type in ("generic_function", "scoped_identifier"):
        return chain(field(node, "function", "name") or node.children[-1])
    return [(" ".join(tokens(node)), None)]

"""The statements of a test: its assertions and cases, and the branches and exits before them."""

import re
from abc import ABC, abstractmethod

from tree_sitter import Node

from aa_ma.proof.weakening import assertions, syntax
from aa_ma.proof.weakening.assertions import Claim
from aa_ma.proof.weakening.syntax import bare, field, parts, text, tokens
from aa_ma.proof.weakening.units import Check, Guard, Unit, Value

_BINDINGS = {
    *("assignment", "assignment_expression", "assignment_statement", "variable_declarator"),
    *("short_var_declaration", "var_spec", "const_spec", "let_declaration", "const_item"),
    *("static_item", "named_expression"),
}
_PATTERNS = {
    *("parameters", "lambda_parameters", "formal_parameters", "parameter_list"),
    *("closure_parameters", "as_pattern_target", "match_pattern", "tuple_struct_pattern"),
}
_LOOPS = {"for_statement", "for_in_statement", "for_expression", "for_in_clause"}
_BRANCHES = {"if_statement", "if_expression", "elif_clause", "while_statement"}
_EXITS = {"return", "continue", "break", "goto"}
_TABLES = {"list", "tuple", "set", "array", "array_expression", "literal_value", "dictionary"}
_SKIP = re.compile(r"(?i)_?(skip(f|now|test|_?(if|unless|on|when)\w*)?|xfail|importorskip|todo)$")
_DEAD = re.compile(
    r"(?i)^(false|0|none|null|(not|!) true|cfg ! any)$|^false (and|&&)|(and|&&) false$"
)
_EMPTY = re.compile(r"^(\[ \]|\(\)|range 0|0 \.\. 0|0)$|\[ : 0 \]$|take 0$|slice 0 0$")
_SETUP = re.compile(r"(?i)set_?up(_?(class|module|method|function|test|suite))?$|TestMain$")
_SKIPPER = re.compile(r"\w{0,2}|pytest|self|this|test|ctx|\w+\.T")
_QUIT = re.compile(r"(sys|os|process|pytest)\._?[eE]xit\(0?\)")
_PROMISES = {"resolves", "rejects", "doesNotReject", "throwsAsync", "notThrowsAsync", "eventually"}
_ITERATORS = {"iter", "into_iter", "items", "enumerate", "entries", "zip", "copied"}
_HOLDERS = re.compile(
    "composite_literal|reference_exp|macro_invocation|keyword_arg|expression_list"
)
_SWALLOWS = re.compile(r"except\s*:|except[^:]*(Assertion|\b(Base)?Exception)|catch")
_RETHROWS = re.compile(r"\b(raise|throw)\b|fail\(|done\(\w")


class Walker(ABC):
    def __init__(self, file: Unit, language: str, helpers: set[str]) -> None:
        self.units, self.language = [file], language
        self.helpers = helpers  # the file's functions that assert

    @abstractmethod
    def definition(self, node: Node, unit: Unit, guards: list[Guard]) -> bool:
        """Read the node if it defines or marks a test, suite or helper, and say whether it does."""

    def walk(self, node: Node, unit: Unit, guards: list[Guard]) -> None:
        """`guards` grows by the exits that the rest of the function comes after."""
        kind = node.type
        if self.definition(node, unit, guards):
            return
        if kind in _BRANCHES:
            self.branch(node, unit, guards)
        elif kind in _LOOPS:
            self.loop(node, unit, guards)
        elif kind in syntax.CALLS or kind == "member_expression" or syntax.macro_name(node):
            self.call(node, unit, guards)
        elif kind in syntax.FUNCTIONS:
            declare(field(node, "parameter", "name"), unit)
            self.each(parts(node), unit, [*guards, *_unheeded(node, unit)])
        elif (guard := _catch(node)) and (body := field(node, "body")):
            self.under(guard, body, unit, guards)
            self.each([part for part in parts(node) if part != body], unit, guards)
        else:
            self.each(node.named_children, unit, guards)
            self.statement(node, unit, guards)

    def each(self, nodes: list[Node], unit: Unit, guards: list[Guard]) -> None:
        for before, node in zip([None, *nodes], nodes, strict=False):
            is_marked = before and before.type == "attribute_item" and unit.role != "suite"
            if is_marked and text(before).startswith("#[cfg("):
                self.under(Guard("branch", text(before)), node, unit, guards)
            elif node.child_count or node.is_extra:
                self.walk(node, unit, guards)

    def under(self, guard: Guard, node: Node, unit: Unit, guards: list[Guard]) -> None:
        inner = [*guards, guard]
        self.walk(node, unit, inner)
        guards += inner[len(guards) + 1 :]

    def statement(self, node: Node, unit: Unit, guards: list[Guard]) -> None:
        kind = node.type
        if kind == "assert_statement":
            self.add(assertions.of_condition(parts(node)[0]), node, unit, guards)
        elif kind in _BINDINGS:
            bind(node, unit)
            if re.match(r"pytestmark\b.*(skip|xfail)|__test__\s*=\s*False", text(node), re.S):
                mark(unit, node)
        elif kind in _PATTERNS:
            declare(node, unit)
        elif kind == "raise_statement" and re.match(r"raise [\w.]*Skip", text(node)):
            _skip(node, unit, guards)
        elif kind == "raise_statement" and assertions.is_failure(node):
            self.add([Claim("fail")], node, unit, guards)
        elif kind.partition("_")[0] in _EXITS and not _is_last(node):
            guards.append(Guard("exit", text(node)))

    def branch(self, node: Node, unit: Unit, guards: list[Guard]) -> None:
        condition, body = field(node, "condition"), field(node, "consequence", "body")
        if not condition or not body:
            return
        self.each([n for n in parts(node) if n.end_byte <= condition.end_byte], unit, guards)
        rest = [part for part in parts(node) if part.start_byte >= body.end_byte]
        steps = parts(body) if "block" in body.type else [body]
        steps = parts(steps[0]) if steps and steps[0].type == "statement_list" else steps
        words, source = " ".join(tokens(condition)), f"if {text(condition)}"
        if any(map(assertions.is_failure, steps)):
            self.add(assertions.of_condition(condition, False), condition, unit, guards, source)
            self.each(rest, unit, guards)
            return
        self.under(Guard("dead" if _DEAD.search(words) else "branch", source), body, unit, guards)
        otherwise = Guard("dead" if words.lower() == "true" else "branch", f"else of {source}")
        for part in rest:
            self.under(otherwise, part, unit, guards)

    def loop(self, node: Node, unit: Unit, guards: list[Guard]) -> None:
        head = next((part for part in parts(node) if part.type == "range_clause"), node)
        declare(field(head, "left", "pattern"), unit)
        table, count = field(head, "right", "value"), self.progress(unit)
        is_empty = _EMPTY.search(" ".join(tokens(table)))
        inner = [*guards, Guard("dead", f"for … in {text(table)}")] if is_empty else [*guards]
        start = len(inner)
        self.each(parts(node), unit, inner)
        guards += [g for g in inner[start:] if not g.source.startswith(("continue", "break"))]
        if table and self.progress(unit) != count:
            self.cases(table, unit)

    def progress(self, unit: Unit) -> int:
        """A number that grows with each assertion and each test."""
        return len(unit.checks) + len(self.units)

    def cases(self, table: Node, unit: Unit, depth: int = 6) -> None:
        """Add the rows of a table, wherever it is written out."""
        table, inner = bare(table), list[Node | None]()
        if table.type == "template_string":
            for line in text(table).split("\n")[2:-1]:
                if row := tuple(re.findall(r"[^\s|'\"]+", line)):
                    unit.checks.append(Check(Claim("case", (row,)), line, (), ()))
        elif table.type in _TABLES or table.type == "object" or syntax.macro_name(table):
            for node in syntax.arguments(table):
                self.add([assertions.of_case(node)], node, unit, [])
        elif table.type == "identifier":
            inner.append(unit.lookup(text(table)))
        elif table.type in syntax.CALLS and (link := syntax.chain(table)[-1])[0] in _ITERATORS:
            inner += link[1] or parts(table.children[0])[:1]
        elif _HOLDERS.match(table.type):
            inner.append(parts(table)[-1])
        for node in filter(None, inner if depth else ()):
            self.cases(node, unit, depth - 1)

    def call(self, node: Node, unit: Unit, guards: list[Guard]) -> None:
        links = syntax.chain(node)
        name, given = links[-1]
        owner = ".".join(link[0] for link in links[:-1])
        whole = node.parent if node.parent and node.parent.type == "macro_invocation" else node
        is_skip = given is not None and _SKIP.match(name) and _SKIPPER.fullmatch(owner)
        if is_skip and not (self.language == "rust" and owner):
            _skip(whole, unit, guards)
        elif unit.role == "test" and _QUIT.fullmatch(text(node)):
            guards.append(Guard("exit", text(node)))
        elif (
            node.parent and node.parent.parent == self.units[0].node and _QUIT.fullmatch(text(node))
        ):
            mark(unit, node)  # the file is loaded before any of its tests runs
            guards.append(Guard("exit", text(node)))
        elif given is not None and assertions.is_failure(whole):
            self.add([Claim("fail")], whole, unit, guards)
            return
        claims = assertions.of_call(links, self.language, self.helpers)
        count = self.progress(unit)
        if assertions.is_fluent(links):
            self.each([n for _, some in links for n in some or []], unit, guards)
        else:
            self.each(node.named_children, unit, guards)
        if name in ("forEach", "for_each", "map") and owner and self.progress(unit) != count:
            self.cases(parts(node.children[0])[0], unit)
        self.add(claims, whole, unit, [*guards, *_unawaited(node, links)])

    def add(
        self, claims: list[Claim], node: Node, unit: Unit, guards: list[Guard], source: str = ""
    ) -> None:
        for claim in claims:
            names = [token for side in claim.operands for token in side]
            values: dict[str, Value] = {}
            for at, name in enumerate(names):
                is_member = at > 0 and names[at - 1] == "."
                if name not in values and not is_member and (value := unit.lookup(name)):
                    values[name] = Value(name, assertions.operand(value), text(value))
                    # Go's `diff := cmp.Diff(want, got)` hides the expected value one step further.
                    names += values[name].tokens if name == "diff" else ()
            unit.checks.append(Check(claim, source or text(node), (*guards,), (*values.values(),)))


def _skip(node: Node, unit: Unit, guards: list[Guard]) -> None:
    """A skip in a suite or in its setup is a mark on all of its tests."""
    if unit.role == "suite":
        mark(unit, node)
    elif unit.parent and (_SETUP.match(unit.name) or "autouse" in text(unit.node.prev_sibling)):
        mark(unit.parent, node)
    else:
        guards.append(Guard("skip", text(node)))


def mark(unit: Unit, node: Node) -> None:
    """Note a skip, by all of it but the reason."""
    words = tokens(node)
    words = words[: words.index("reason")] if "reason" in words else words
    is_reason = words[-1][0] == '"' and words[-2] not in ("==", "!=", "importorskip")
    unit.marks[words[:-1] if is_reason else words] = text(node)


def declare(pattern: Node | None, unit: Unit) -> None:
    for node in syntax.descendants(pattern) if pattern else ():
        if node.type in ("identifier", "shorthand_property_identifier_pattern"):
            unit.variables[text(node)] = None


def bind(node: Node, unit: Unit) -> None:
    left, right = field(node, "left", "name", "pattern"), field(node, "right", "value")
    names, values = (
        [*parts(n)] if n and n.type == "expression_list" else [n] for n in (left, right)
    )
    for at, name in enumerate(names):
        if name and name.type == "identifier":
            unit.variables[text(name)] = values[min(at, len(values) - 1)]
        elif name and "pattern" in name.type:
            declare(name, unit)


def _catch(node: Node) -> Guard | None:
    """The guard of a statement that can swallow the failure of an assertion in its body."""
    head = text(parts(node)[0]) if node.type == "with_statement" else ""
    if head and re.search(r"suppress\(|raises\(Assert", head):
        return Guard("catch", f"with {head}")
    for handler in map(text, parts(node) if node.type == "try_statement" else ()):
        if _SWALLOWS.match(handler) and not _RETHROWS.search(handler):
            return Guard("catch", f"try … {handler}")
    return None


def _unheeded(function: Node, unit: Unit) -> list[Guard]:
    """The guard of an inner function that is never called, or whose panic is caught."""
    holder = function.parent
    holder = holder.parent if holder and holder.type in ("expression_list", "arguments") else holder
    if holder and holder.type == "call_expression":
        is_caught = text(holder.children[0]).endswith("catch_unwind")
        return [Guard("catch", "catch_unwind")] * is_caught
    name = text(field(function, "name"))
    if holder and holder.type in _BINDINGS:
        name = text(field(holder, "left", "name", "pattern"))
    elif not holder or holder.type not in ("block", "statement_block"):
        return []
    if not name.isidentifier() or unit.role == "suite":
        return []
    is_unused = name == "_" or len(re.findall(rf"\b{name}\b", text(unit.lineage()[0].node))) < 2
    return [Guard("dead", f"{name}, which nothing calls")] * is_unused


def _unawaited(call: Node, links: list[syntax.Link]) -> list[Guard]:
    """The guard of an assertion that gives a promise, for which nothing waits."""
    is_alone = call.parent is not None and call.parent.type == "expression_statement"
    is_promise = any(name in _PROMISES for name, _ in links)
    return [Guard("dead", "a promise that nothing awaits")] * (is_alone and is_promise)


def _is_last(node: Node) -> bool:
    """Whether nothing in its function comes after this statement."""
    while node.parent and node.type not in syntax.FUNCTIONS:
        if node != parts(node.parent)[-1] or node.type in _LOOPS:
            return False
        node = node.parent
    return True

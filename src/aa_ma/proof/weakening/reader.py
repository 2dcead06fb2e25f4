"""The tests, suites and helpers of a file, and the marks on them, in each language."""

import re

from tree_sitter import Node

from aa_ma.proof.weakening import assertions, paths, statements, syntax
from aa_ma.proof.weakening.assertions import Claim
from aa_ma.proof.weakening.syntax import field, parts, text, tokens
from aa_ma.proof.weakening.units import END, Check, Guard, Unit

_ASSERTS = re.compile(r"\bassert|\bexpect\((?!\")|\.should\b|raises\(|\bt\.(Err|Fatal)|require\.")
_PYTHON_MARK = re.compile(r"(?i)skip|xfail|expectedFailure|^(needs|requires)_")
_UNDOES = re.compile(
    r"del (?:\w+\.)?(\w+)|(?:\w+\.)?(\w+) *= *None|(?:\w+\.)?(\w+)\.__test__ *= *False"
)
_RUST_TEST = re.compile(r"(\w+ :: )*(\w+_)?(test|rstest|test_case|quickcheck|proptest)\b")
_SCRIPT_TEST = re.compile(
    r"[xf]?(it|test|specify|describe|suite|context)\b|(t|tap|Deno)\.(test|skip|todo|only)\b"
)
_SCRIPT_MARK = re.compile(r"skip|todo|failing|fails|fixme|x(it|test|describe|context|specify)")
_SUBTEST = re.compile(r"(?<!/\.)\b(it|test|describe)(\.\w+)*\(\s*['\"`]")


def read(path: str, versions: list[Node], helpers: set[str]) -> list[list[Unit]]:
    """The units of each version. All files share `helpers`, so a call reads the same in each."""
    language = paths.language(path)
    level = 2 if language == "rust" else paths.discovery(path)
    kind = {"python": _Python, "go": _Go, "rust": _Rust}.get(language, _Script)
    readers = [kind(Unit(path, "", tree, discovery=level), language, helpers) for tree in versions]
    for reader, tree in zip(readers, versions, strict=True):
        reader.look_ahead(tree)
    return [reader.file() for reader in readers]


class _Reader(statements.Walker):
    def file(self) -> list[Unit]:
        self.body(self.units[0], self.units[0].node.named_children)
        focused = [unit for unit in self.units if unit.is_focused]
        for unit in self.units if focused else ():
            if unit.role == "test" and not any(each.is_focused for each in unit.lineage()):
                unit.marks[("only",)] = f".only on {focused[0].name}"
        return self.units

    def look_ahead(self, node: Node, depth: int = 4) -> None:
        """Note what may be used above its definition: helpers that assert, and shared tables."""
        for part in parts(node):
            value = field(part, "value") if part.type == "variable_declarator" else part
            if value and value.type in syntax.FUNCTIONS:
                name = text(field(part, "name"))
                if name and _ASSERTS.search(text(value)) and _is_test_code(self.units[0], part):
                    self.helpers.add(name)
            elif part.type in ("var_spec", "const_spec", "const_item", "static_item"):
                statements.bind(part, self.units[0])
            elif depth:
                self.look_ahead(part, depth - 1)

    def definition(self, node: Node, unit: Unit, guards: list[Guard]) -> bool:
        value = field(node, "value") if node.type == "variable_declarator" else node
        is_suite = node.type in ("class_definition", "mod_item")
        if unit.role != "suite" or not value or not (is_suite or value.type in syntax.FUNCTIONS):
            return False
        if name := text(field(node, "name")):
            new = self.unit(name, value, unit, "suite" if is_suite else "helper", guards)
            self.classify(new)
            self.body(new, parts(value))
        return bool(name)

    def classify(self, unit: Unit) -> None:
        """Decide whether a named function is a test, and read the marks on it."""

    def unit(self, name: str, node: Node, parent: Unit, role: str, guards: list[Guard]) -> Unit:
        new = Unit(parent.path, name, node, parent, role, parent.discovery)
        for guard in guards:
            if parent.role == "suite" or guard.kind in ("dead", "skip"):
                new.marks[tuple(re.findall(r"\w+", guard.source))] = guard.source
        self.units.append(new)
        return new

    def body(self, unit: Unit, nodes: list[Node]) -> None:
        def read_now() -> None:
            guards: list[Guard] = []
            self.each(nodes, unit, guards)
            if unit.role != "suite":
                kept = [guard for guard in guards if unit.role == "test" or guard.kind == "skip"]
                unit.checks.append(Check(END, "", tuple(kept), ()))

        unit.unread = read_now
        if unit.role != "test":
            unit.finish()


class _Python(_Reader):
    def definition(self, node: Node, unit: Unit, guards: list[Guard]) -> bool:
        is_undoing = unit.role == "suite" and node.type in ("delete_statement", "assignment")
        if is_undoing and (undone := _UNDOES.fullmatch(text(node))):
            for each in (each for each in self.units if each.name in undone.groups()):
                each.marks[("undone",)] = text(node)
        return super().definition(node, unit, guards)

    def classify(self, unit: Unit) -> None:
        bases = text(field(unit.node, "superclasses"))
        if unit.role != "suite":
            unit.role = "test" if unit.name.startswith("test") else "helper"
        elif not unit.name.startswith("Test") and not re.search("Test|Case|Base", bases):
            is_mixin = re.search(rf"class \w+\([^)]*\b{unit.name}\b", text(self.units[0].node))
            unit.discovery *= bool(is_mixin or unit.name.endswith("Mixin"))
        for earlier in self.units[:-1]:
            if earlier.name == unit.name and earlier.parent is unit.parent and not unit.marks:
                for each in self.units[self.units.index(earlier) : -1]:
                    each.discovery *= earlier not in each.lineage()  # this one replaces it
        holder = unit.node.parent
        if holder and holder.type == "decorated_definition":
            for decorator in parts(holder)[:-1]:
                self.decorator(decorator, unit)

    def decorator(self, node: Node, unit: Unit) -> None:
        name, given = syntax.chain(parts(node)[0])[-1]
        if _PYTHON_MARK.search(f"{name} {text(unit.lookup(name)).partition('(')[0]}"):
            statements.mark(unit, node)
        elif name == "fixture":
            unit.role = "helper"
        if name in ("parametrize", "expand", "fixture", "parameterized"):
            for table in (given or [])[name == "parametrize" :][:1]:
                self.cases(table, unit)


class _Go(_Reader):
    def definition(self, node: Node, unit: Unit, guards: list[Guard]) -> bool:
        comment = text(node) if node.type == "comment" else ""
        if comment.startswith("//go:build"):
            unit.marks[tuple(comment.split())] = comment
        elif unit.name.startswith("Example") and re.match(r"(?i)// *(unordered )?output:", comment):
            output = comment + text(unit.node).partition(comment)[2].removesuffix("}")
            words = tuple(f'"{word}' for word in output.replace("//", " ").split())
            self.add([Claim("output", (words,))], node, unit, [], output)
        return super().definition(node, unit, guards)

    def classify(self, unit: Unit) -> None:
        if re.match(r"(Test|Fuzz|Example)(?![a-z]|Main$)", unit.name):
            unit.role = "test"
        elif unit.name == "TestMain" and not re.search(r"\bm[.,)]", text(unit.node)):
            self.units[0].marks[(unit.name,)] = "a TestMain that runs no test"


class _Rust(_Reader):
    def definition(self, node: Node, unit: Unit, guards: list[Guard]) -> bool:
        if node.type == "inner_attribute_item":
            self.attribute(parts(node)[0], unit)
        elif unit.role != "suite":
            return False
        elif not _is_test_code(unit, node) and not _has_test_attribute(node):
            return True  # the code under test may assert what it likes
        elif node.type == "macro_invocation":
            self.macro(node, unit)
        elif node.type == "macro_definition" and (tree := _generated_tests(node)):
            self.body(self.unit(text(field(node, "name")), node, unit, "suite", []), parts(tree))
        else:
            return super().definition(node, unit, guards)
        return True

    def classify(self, unit: Unit) -> None:
        for attribute in _attributes(unit.node):
            self.attribute(attribute, unit)
        is_declaration = unit.node.type == "mod_item" and not field(unit.node, "body")
        is_support = re.search("common|util|helper|support|macros", unit.name)
        if is_declaration and not is_support:
            unit.role = "test"  # `mod name;` brings in a file of tests

    def attribute(self, node: Node, unit: Unit) -> None:
        words = " ".join(tokens(node))
        given = tuple(map(tokens, syntax.arguments(field(node, "arguments"))))
        if _RUST_TEST.match(words) or re.match(r"cfg_attr .* (\w+_)?test$", words):
            unit.role = "test"
        if re.match(r"case\b|test_case\b", words):
            self.add([Claim("case", given)], node, unit, [])
        elif words.startswith("should_panic"):
            unit.marks[("should_panic",)] = "#[should_panic]"
            self.add([Claim("panics", given)], node, unit, [])
        elif re.match(r"ignore|cfg (?!test$)|cfg_attr .* ignore", words):
            unit.marks[(re.sub(r'ignore = ".*', "ignore", words),)] = f"#[{text(node)}]"

    def macro(self, node: Node, unit: Unit) -> None:
        """A macro among tests holds test functions, or makes a test from its arguments."""
        tree = node.children[-1]
        if re.search(r"#\[\w*test\]", text(tree)):
            self.each(parts(syntax.parse(text(tree)[1:-1], "rust")), unit, [])
        elif words := tokens(tree):
            new = self.unit(f"{text(node.children[0])}!({words[0]})", node, unit, "test", [])
            is_statement = node.parent and node.parent.type == "expression_statement"
            for attribute in _attributes(node.parent if node.parent and is_statement else node):
                self.attribute(attribute, new)
            given = syntax.arguments(tree)
            operands = tuple(map(assertions.operand, given[1:] or given))  # the first is the name
            self.add([Claim("macro", operands)], node, new, [])
            self.body(new, [each for each in given if each.type in syntax.FUNCTIONS])


class _Script(_Reader):
    def definition(self, node: Node, unit: Unit, guards: list[Guard]) -> bool:
        if node.type != "call_expression" or not _SCRIPT_TEST.match(text(node.children[0])):
            return super().definition(node, unit, guards)
        links = syntax.chain(node)
        given, words = links[-1][1] or [], [name for name, _ in links]
        bodies = [each for each in given if each.type in syntax.FUNCTIONS]
        is_titled = bool(given) and "string" in given[0].type and words[0] not in ("t", "tap")
        if not (bodies or is_titled) or re.match("before|after|extend|step|use", words[-1]):
            return False
        role = "suite" if re.search("describe|suite|context", " ".join(words)) else "test"
        title = ("",) if given[0] in bodies else tokens(given[0])
        name = title[0].lstrip('"') if len(title) == 1 else " ".join(text(given[0]).split())
        new = self.unit(name, bodies[-1] if bodies else node, unit, role, guards)
        self.modifiers(links, new)
        if not bodies and len(given) > 1:
            self.add([Claim("macro", tuple(map(tokens, given[1:])))], node, new, [])
        elif not bodies:
            new.marks[("skip",)] = "no body"
        for body in bodies:
            statements.declare(field(body, "parameter"), new)
        self.body(new, [part for body in bodies for part in parts(body)])
        if _SUBTEST.search(text(new.node)):
            new.finish()
        return True

    def modifiers(self, links: list[syntax.Link], unit: Unit) -> None:
        """What `test.skip.each(rows)(title, {only: true}, body)` says besides title and body."""
        objects = [node for node in (links[-1][1] or [])[:2] if node.type == "object"]
        options = [tokens(pair) for node in objects for pair in parts(node)]
        for word, given in links + [(pair[0], None) for pair in options if pair[-1] != "false"]:
            unit.is_focused |= word in ("only", "fit", "fdescribe")
            if _SCRIPT_MARK.fullmatch(word):
                unit.marks[("skip",)] = word
            elif word in ("skipIf", "runIf") and given:
                unit.marks[(word, *tokens(given[0]))] = f"{word}({text(given[0])})"
            elif word in ("each", "for") and given:
                self.cases(given[0], unit)


def _generated_tests(macro: Node) -> Node | None:
    """The test functions that a `macro_rules!` writes, if they parse with its `$` taken out."""
    bodies = "\n".join(text(field(rule, "right"))[1:-1] for rule in parts(macro))
    tree = syntax.parse(bodies.replace("$", ""), "rust") if "#[test]" in bodies else None
    return tree if tree and not tree.has_error else None


def _has_test_attribute(node: Node) -> bool:
    """Whether there is one on the item or within it."""
    around = "".join(f"#[{text(each)}]" for each in _attributes(node))
    is_item = node.type in ("mod_item", "function_item", "declaration_list", "macro_invocation")
    return is_item and bool(re.search(r"#!?\[(?!cfg\(not)[^\]]*test\b", around + text(node)))


def _attributes(node: Node) -> list[Node]:
    found = []
    before = node.prev_named_sibling
    while before and (before.type == "attribute_item" or before.is_extra):
        found += [] if before.is_extra else parts(before)
        before = before.prev_named_sibling
    return found


def _is_test_code(unit: Unit, node: Node | None) -> bool:
    """In a Rust source file, only what `#[cfg(test)]` covers is."""
    while node and not paths.discovery(unit.path):
        if any(re.match(r"cfg\((all\()?test\b", text(each)) for each in _attributes(node)):
            return True
        node = node.parent
    return bool(node)

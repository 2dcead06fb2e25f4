"""Follows a shell command's syntax without running it, to find the commits that it would make."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import dropwhile

from tree_sitter import Node

from aa_ma.commits import effects, programs, syntax
from aa_ma.commits.state import Commit, Result, State
from aa_ma.commits.syntax import REDIRECTS, UNKNOWN, child, source

_MAX_STEPS = 5000
_GROUPS = ("compound_statement", "do_group", "else_clause", "variable_assignments")
_SUBSTITUTIONS = ("command_substitution", "process_substitution")


def commits_in(command: str, folder: str) -> list[Commit]:
    shell = Shell(folder)
    with suppress(RecursionError):  # keep the commits found so far
        shell.script(command, "")
    return shell.shared.commits


def programs_in(command: str) -> list[str]:
    """The first word of each of its simple commands."""
    found = syntax.simple_commands(command.encode(errors="replace"))
    return list(dict.fromkeys(source(words[0]) for words in found if words))


def with_program(command: str, name: str, replacement: str) -> str:
    """Replace `name` where it is started or looked up, and nowhere that it is only text."""
    code = command.encode(errors="replace")
    started = filter(None, map(_program, syntax.simple_commands(code)))
    for word in sorted(started, key=lambda word: -word.start_byte):
        if source(word) == name:
            code = code[: word.start_byte] + replacement.encode() + code[word.end_byte :]
    return code.decode()


def _program(words: list[Node]) -> Node | None:
    argv = list(map(source, words))
    if argv[:1] in (["which"], ["type"]) or argv[:2] == ["command", "-v"]:
        return words[-1]
    while argv and (wrapped := programs.unwrap(argv)):
        argv = list(dropwhile(lambda word: "=" in word, wrapped[1]))
    return next((word for word in words if [source(word)] == argv[:1]), None)


class Shell(State):
    def script(self, text: str, stdin: str) -> Result:
        return self.sequence(syntax.statements(text.replace(UNKNOWN, "${unknown?}")), stdin)

    def output(self, substitution: Node) -> str:
        inner = substitution.named_children
        if [node.type for node in inner] == ["file_redirect"]:  # $(<file)
            return self._input(inner, UNKNOWN)
        out = self.fork().sequence(inner, UNKNOWN).out
        return self.shared.disk.temporary(out) if source(substitution)[0] in "<>" else out

    def sequence(self, nodes: Iterable[Node], stdin: str) -> Result:
        ok, printed = None, []
        for node in nodes:
            if node.type != "comment" and not self.ended:
                in_background = node.next_sibling and node.next_sibling.type == "&"
                ok, out = (self.fork() if in_background else self).run(node, stdin)
                printed.append(out)
        return Result(ok, "".join(printed))

    def run(self, node: Node, stdin: str, redirects: Sequence[Node] = ()) -> Result:
        """`redirects` follow the node. The grammar gives them to a list, bash to its last part."""
        self.shared.steps += 1
        if self.shared.steps > _MAX_STEPS:
            raise RecursionError
        parts = [part for part in node.named_children if part.type != "comment"]
        own = [part for part in parts if part.type in REDIRECTS]
        match node.type:
            case "redirected_statement" if parts[0].type not in REDIRECTS:
                return self.run(parts[0], stdin, [*own, *redirects])
            case "list":
                return self._chain(parts[0], parts[-1], stdin, redirects)
            case "pipeline":
                for part in parts[:-1]:
                    stdin = self.fork().run(part, stdin).out
                return self.fork().run(parts[-1], stdin, redirects)
            case "negated_command":
                ok, out = self.run(parts[0], stdin, redirects)
                return Result(None if ok is None else not ok, out)
        return self._redirected(node, stdin, [*own, *redirects])

    def _chain(self, first: Node, right: Node, stdin: str, redirects: Sequence[Node]) -> Result:
        left, needs = self.run(first, stdin), child(first.parent or first, "&&") is not None
        if self.ended or left.ok is (not needs):
            return left
        if left.ok is None and not needs:
            return self._maybe([right], stdin, redirects)
        ok, out = self.run(right, stdin, redirects)  # assume that `a` of `a && b` succeeds
        self.ended &= left.ok is not None
        return Result(None if ok and left.ok is None else ok, left.out + out)

    def _maybe(self, nodes: Sequence[Node], stdin: str, redirects: Sequence[Node] = ()) -> Result:
        """A branch that may not run: its commits count, and what it changes becomes unknown."""
        branch, disk = self.fork(), self.shared.disk
        before = dict(disk.written)
        for node in nodes:
            if not branch.ended:
                branch.run(node, stdin, redirects)
        changed = (name for name, value in branch.variables.items() if value != self.variable(name))
        self.variables |= dict.fromkeys(changed, UNKNOWN)
        disk.written |= {p: UNKNOWN for p, text in disk.written.items() if before.get(p) != text}
        return Result()

    def _redirected(self, node: Node, stdin: str, redirects: list[Node]) -> Result:
        stdin = self._input(redirects, stdin)
        if node.type == "command":
            stray = [word for redirect in redirects for word in syntax.stray_arguments(redirect)]
            ok, out = self._command(node, stray, stdin)
        else:
            ok, out = self._compound(node, stdin)
        for redirect in redirects:
            if (operator := _operator(redirect)) in (">", ">|", "&>", ">>", "&>>"):
                path = self.path(
                    syntax.word_text(redirect.child_by_field_name("destination"), self)
                )
                self.shared.disk.write(path, out, append=operator.endswith(">>"))
                out = ""
        return Result(ok, out)

    def _input(self, redirects: list[Node], stdin: str) -> str:
        for redirect in redirects:
            if source(redirect).startswith(syntax.HEREDOC):
                stdin = syntax.word_text(redirect.child_by_field_name("destination"), self)
            elif redirect.type == "herestring_redirect":
                stdin = syntax.word_text(redirect.named_children[-1], self) + "\n"
            elif _operator(redirect) == "<":
                name = syntax.word_text(redirect.child_by_field_name("destination"), self)
                stdin = self.read(name, stdin)
        return stdin

    def _command(self, node: Node, stray: list[Node], stdin: str) -> Result:
        named = [*node.children_by_field_name("name"), *node.children_by_field_name("argument")]
        argv = [field for word in (*named, *stray) for field in syntax.word_fields(word, self)]
        prefix = dict(self._assigned(n) for n in node.children if n.type == "variable_assignment")
        return effects.call(self, argv, prefix, stdin)

    def _assigned(self, node: Node) -> tuple[str, str]:
        name = source(node.child_by_field_name("name"))
        value = syntax.word_text(node.child_by_field_name("value"), self)
        return name, self.variable(name) + value if child(node, "+=") else value

    def _compound(self, node: Node, stdin: str) -> Result:
        parts, body = node.named_children, node.child_by_field_name("body")
        match node.type:
            case kind if kind in _GROUPS:
                return self.sequence(parts, stdin)
            case "subshell":
                return self.fork().sequence(parts, stdin)
            case "variable_assignment":
                self.variables.update([self._assigned(node)])
                return Result(None, "")
            case "declaration_command" | "unset_command":
                self._declare(node)
                return Result(True, "")
            case "function_definition" if body:
                self.functions[source(node.child_by_field_name("name"))] = body
                return Result(True, "")
            case "if_statement":
                return self._branches(parts, stdin)
            case "for_statement" if body:
                listed = node.children_by_field_name("value")
                for value in [f for word in listed for f in syntax.word_fields(word, self)] or [
                    UNKNOWN
                ]:
                    self.variables[source(node.child_by_field_name("variable"))] = value
                    self._maybe([body], stdin)
            case "while_statement" | "c_style_for_statement" | "case_item":
                self._maybe(parts, stdin)
            case kind if kind in _SUBSTITUTIONS:
                self.output(node)
            case _:
                self.sequence(parts, stdin)
        return Result()

    def _declare(self, node: Node) -> None:
        for part in node.named_children:
            name = source(part.child_by_field_name("name") or part)
            if part.type == "variable_assignment":
                self.variables.update([self._assigned(part)])
            if child(node, "export") or "-x" in map(source, node.children):
                self.exported.add(name)
            elif node.type == "unset_command":
                self.variables[name] = ""

    def _branches(self, parts: list[Node], stdin: str) -> Result:
        """The parts of an `if` or `elif`, with the clauses that follow it."""
        clauses = [part for part in parts if part.type in ("elif_clause", "else_clause")]
        then = child(parts[0].parent or parts[0], "then")
        start = then.start_byte if then else 0
        ok = self.sequence([part for part in parts if part.start_byte < start], stdin).ok
        body = [part for part in parts if part.start_byte > start and part not in clauses]
        if ok:
            return self.sequence(body, stdin)
        if ok is None:
            self._maybe(body, stdin)
        for clause in clauses:
            self._maybe([clause], stdin)
        return Result()


def _operator(redirect: Node) -> str:
    """The operator of a redirect of standard input or output to a file."""
    descriptor = source(redirect.child_by_field_name("descriptor"))
    if redirect.type != "file_redirect" or descriptor not in ("", "0", "1"):
        return ""
    return next((part.type for part in redirect.children if not part.is_named), "")

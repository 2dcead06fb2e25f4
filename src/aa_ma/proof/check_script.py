"""Turns a check's command into the shell script that is run.

The script reports each failure that a pipe or a later line would hide, and keeps the task's own
files out of what `git` and `grep -r` see. Its output and exit code stay those of the command.
`set -e -o pipefail` would change them, and would take `| head` for a failure.
"""

import re
import shlex
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from aa_ma.system.text import shorten

if TYPE_CHECKING:
    from tree_sitter import Node

PIPE, LINE, NEGATION, CAPTURE = "a pipe", "a later line", "`!`", "`$(...)`"

# `_aa_ma N` logs the status before it if that is not 0, and leaves `$?` as it was.
# `_aa_ma_of N COMMAND` does so for a command that it runs.
_REPORT = (
    '_aa_ma() {{ set -- "$1" $?; [ $2 = 0 ] || echo "$@" >>{log}; return $2; }}; '
    '_aa_ma_of() {{ _aa_ma_n=$1; shift; "$@" && :; _aa_ma $_aa_ma_n; }}; '
)
# Paths that are named outright, and diffs of two files or blobs, are left as they are.
_GIT = (
    "_aa_ma_verb() { while :; do case ${1-} in -[Cc]) shift;; -*) ;; *) break;; esac;"
    ' [ $# -gt 0 ] || break; shift; done; echo "$*"; };'
    ' git() { case "$(_aa_ma_verb "$@") " in'
    " *.claude/dev*|*--no-index*|diff\\ /*|diff\\ *\\ /*|diff\\ *[!\\ ]:*) ;;"
    " grep\\ *|diff\\ *|status\\ *|ls-files\\ *)"
    ' set -- "$@" ":(top,glob,exclude)**/.claude/dev/**";; esac; command git "$@"; };'
    ' [ -z "$BASH_VERSION" ] || export -f git _aa_ma_verb; '
)
_GREP = (
    'grep() { command grep --exclude-dir=.claude --exclude-dir=.aa-ma --exclude-dir=.git "$@"; }; '
)
_GIT_LOOKS = re.compile(r"\bgit (?:-[^|;&\n]* )?(?:grep|diff|status|ls-files)\b")
_RECURSIVE_GREP = re.compile(r"\bgrep\b[^|;&\n]*\s(?:-[a-zA-Z]*[rR]|--recursive)")
_OUR_FOLDERS = re.compile(r"\.(?:claude|aa-ma|git)\b(?!\w)")
_SEARCHER = re.compile(r"(?:git )?(?:[ef]?grep|rg)\b")
_PROGRAM = re.compile(r"(?!(?:command|type|hash|time|jobs|trap|exec|eval|wait)\b)[\w./-]+(?:\s|$)")
_EXPECTS_ERRORS = re.compile(r"2>|&>|\$\?|grep(?: -\S+)* (?:-[a-zA-Z]*s|--no-messages)")
_JUMP = re.compile(r"&&\s*(?:\{[^}]*)?\b(?:exit|return|break|continue|false)\b")
# Statements whose status says nothing about the work.
_NO_CLAIM = re.compile(
    r"(?s)(?:\[|test) [^&|]*&&\s*(?:rm|mkdir|source|\.|export|unset|kill) [^&|]*"
    r"|\(\( *\w+ *(?:\+\+|--|[+-]=[^)]*) *\)\)"
)
_COUNT = re.compile(r"""\w+="?\$\([ef]?grep -\w*c[^|;&]*""")
_EXPECTS_FAILURE = re.compile(
    r"(?:cd \S+ && )?! (?:[^;&|\n]|>&)*"
    r"""|(?s:.*)[;\n]\s*(?:test|\[\[?) "?\$\?"? (?:(?:-eq|==?) [1-9]|(?:-ne|!=) 0)[ \]]*"""
)
_BODIES = ("program", "subshell", "compound_statement", "do_group", "else_clause")
_BRANCHES = ("if_statement", "elif_clause")


class Watch(NamedTuple):
    """A part of the command whose failure would not show in the exit code."""

    kind: str  # PIPE, LINE, NEGATION or CAPTURE
    text: str
    start: int  # of a pipe's writer, or of the command under `!` or in `$(...)`
    end: int  # where its status can be read: at the `|`, or at the next statement
    is_tested: bool = False  # under `!` or in `$(...)`, where "no match" is an answer


def watches(command: str) -> list[Watch]:
    """None where the command cannot be parsed, or reads the statuses itself."""
    if not re.search(r"[|;\n!`]|\$\(", command.strip()) or "PIPESTATUS" in command:
        return []
    import tree_sitter
    import tree_sitter_bash

    parser = tree_sitter.Parser(tree_sitter.Language(tree_sitter_bash.language()))
    root = parser.parse(command.encode()).root_node
    found = [] if root.has_error else list(_watches(root, is_tested=False))
    kinds = (PIPE, LINE) if _EXPECTS_ERRORS.search(command) else (PIPE, LINE, NEGATION, CAPTURE)
    return [watch for watch in found if watch.kind in kinds]


def _text(node: "Node") -> str:
    return (node.text or b"").decode()


def _watches(node: "Node", *, is_tested: bool) -> Iterator[Watch]:
    if node.type == "function_definition":
        return
    is_tested = is_tested or node.type == "command_substitution"
    if node.type == "pipeline":
        yield from _pipes(node, is_tested or _text(_writer(node.children[0], node)).startswith("!"))
    elif node.type in _BODIES + _BRANCHES and not is_tested:
        yield from _lines(node)
    elif node.type in ("negated_command", "command_substitution"):
        yield from _inner(node)
    for child in node.named_children:
        yield from _watches(child, is_tested=is_tested)


def _inner(node: "Node") -> Iterator[Watch]:
    """A search under `!`, or the one command in `$(...)`. Either may fail to answer."""
    inner, is_negated = node.named_children, node.type == "negated_command"
    if [each.type for each in inner] != ["command"] or _is_asked(node):
        return
    if (_SEARCHER if is_negated else _PROGRAM).match(text := _text(inner[0])):
        yield Watch(NEGATION if is_negated else CAPTURE, text, inner[0].start_byte, 0)


def _is_asked(node: "Node") -> bool:
    """Whether it is in a branch or beside a `||`, where the command provides for a failure."""
    is_choice = node.type == "list" and any(child.type == "||" for child in node.children)
    is_choice = is_choice or node.type in (*_BRANCHES, "while_statement")
    return is_choice or bool(node.parent and _is_asked(node.parent))


def _writer(before: "Node | None", pipeline: "Node") -> "Node":
    """The command whose output a `|` takes.

    The parser puts a heredoc's pipe inside its redirection, and reads `a && b 2>&1 | c` as if the
    redirection were of the whole list.
    """
    if before is None or not before.is_named:
        before = pipeline
        while before.parent and before.type != "redirected_statement":
            before = before.parent
    while before.type in ("redirected_statement", "list", "pipeline"):
        parts = before.named_children
        before = parts[0] if before.type == "redirected_statement" else parts[-1]
    return before


def _pipes(pipeline: "Node", is_tested: bool) -> Iterator[Watch]:
    for bar in (child for child in pipeline.children if child.type in ("|", "|&")):
        writer = _writer(bar.prev_named_sibling, pipeline)
        if writer.type == "negated_command":
            writer, is_tested = writer.named_children[0], True
        yield Watch(PIPE, _text(writer), writer.start_byte, bar.start_byte, is_tested)


def _lines(body: "Node") -> Iterator[Watch]:
    parts = [child for child in body.children if child.type not in ("comment", ";")]
    if body.type in _BRANCHES:  # a condition may fail
        parts = parts[[part.type for part in parts].index("then") + 1 :]
    for part, following in pairwise(parts):
        is_statement = following.is_named and not following.type.endswith("_clause")
        is_followed = is_statement or following.type == "done"
        is_guard = part.type == "list" and _JUMP.search(_text(part))  # `grep x f && exit 1`
        is_guard = is_guard or _NO_CLAIM.fullmatch(_text(part))
        if part.is_named and is_followed and not is_guard and "$?" not in _text(following):
            yield Watch(LINE, _text(part), 0, following.start_byte)


def expects_failure(command: str) -> bool:
    """As of a test that is written before its code: `! pytest`, `pytest; test $? -eq 1`."""
    return bool(_EXPECTS_FAILURE.fullmatch(command.strip()))


def exclusions(command: str, scripts: str) -> str:
    """Shell functions that leave the task's files out, for the programs that would see them."""
    searches = _RECURSIVE_GREP.search(command) and not _OUR_FOLDERS.search(command)
    return (_GIT if _GIT_LOOKS.search(scripts) else "") + (_GREP if searches else "")


def watching(command: str, watched: list[Watch], log: Path) -> str:
    """Nothing is added on a line of its own, so the shell's errors name the right lines."""
    source = command.encode()
    edits: list[tuple[int, int, str]] = []  # position, rank among those at it, text
    for number, watch in enumerate(watched):
        if watch.kind == LINE:
            edits.append((watch.end, 1, f"_aa_ma {number} && :; "))
            continue
        if watch.kind != PIPE:
            edits.append((watch.start, 3, f"_aa_ma_of {number} "))
            continue
        # `cat` dies if the reader closes the pipe early, which tells that from a failure.
        past_bar = watch.end + (2 if source.startswith(b"|&", watch.end) else 1)
        edits.append((watch.start, 2, "{ "))
        edits.append((watch.end, 0, f" && :; _aa_ma {number}; }} "))
        edits.append((past_bar, 0, f" {{ cat 2>/dev/null && :; _aa_ma closed{number}; }} | "))
    for position, _, added in sorted(edits, reverse=True):
        source = source[:position] + added.encode() + source[position:]
    prelude = _REPORT.format(log=shlex.quote(log.as_posix())) if watched else ""
    return prelude + source.decode()


def hidden_failure(watched: list[Watch], log: Path, *, compares_output: bool) -> str:
    """The first failure in the script's log, in words; or ""."""
    statuses = dict(map(str.split, log.read_text().splitlines())) if log.exists() else {}
    for number, watch in enumerate(watched):
        status = statuses.get(str(number))
        if not status or f"closed{number}" in statuses:
            continue
        if watch.kind in (NEGATION, CAPTURE) and _is_answer(watch, status):
            continue
        found_nothing = status == "1" and watch.kind == PIPE and _SEARCHER.match(watch.text)
        is_early_close = status == "141"  # of a pipe in a line, under the command's own pipefail
        is_stopped = status in ("130", "137", "143") and watch.text.startswith("wait ")
        if is_early_close or is_stopped or (status == "1" and _COUNT.fullmatch(watch.text)):
            continue
        if not (found_nothing and (watch.is_tested or compares_output)):
            return f"{watch.kind} hides that `{shorten(watch.text, 100)}` exited with {status}"
    return ""


def _is_answer(watch: Watch, status: str) -> bool:
    """A search says "no" with 1. Other programs may with any status, once they have started."""
    return status == "1" if _SEARCHER.match(watch.text) else status not in ("126", "127")

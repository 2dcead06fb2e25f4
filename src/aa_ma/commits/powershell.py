"""Respells a PowerShell script in bash, as far as the commit guard needs to follow it.

A block becomes a branch that may not run, and an expression becomes an unknown program.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

_UNKNOWN = '"${unknown?}"'
_VARIABLE = r"\$(?:\{[^}]*}|\w+(?::\w+)?|\?)"
_TOKEN = re.compile(
    rf"""(?sx)
      (?P<space>[ \t]+|`\n|<\#.*?\#>|(?<![^\s;])\#[^\n]*)
    | @'[ \t]*\n(?P<literal_here>.*?)(?<=\n)'@
    | @"[ \t]*\n(?P<expanded_here>.*?)(?<=\n)"@
    | '(?P<literal>(?:[^']|'')*+)'
    | "(?P<expanded>(?:`.|""|\$\((?:[^()]|\([^()]*\))*\)|[^"])*+)"
    | (?P<assignment>{_VARIABLE})[ \t]*(?P<operator>\+?=)
    | (?P<variable>{_VARIABLE}(?![.\[]))
    | (?P<redirect>[1-6*]?>>?(?:&1|[ \t]*\$null)?)
    | (?P<separator>&&|\|\||[|;\n])
    | (?P<open>[$@]?\(|@?\{{)
    | (?P<close>[)}}])
    | `(?P<escaped>.)
    | (?P<bare>[^\s'"`$(){{}}|;&>]+|&)
    | (?P<other>.)
    """
)
_IN_STRING = re.compile(rf"(?s)`(.)|({_VARIABLE})|(\$\(.*\))|([^`$]+|.)")
_ESCAPES = dict(zip("abfnrtv", "\a\b\f\n\r\t\v", strict=True))
_PRINT = r"printf '%s\n'"
_COMMANDS = {
    **dict.fromkeys(("set-location", "sl", "cd", "chdir"), "cd"),
    **dict.fromkeys(("write-output", "write", "echo"), _PRINT),
    "push-location": "pushd",
    "pop-location": "popd",
    "git": "git",
    "git.exe": "git",
}


class _Word(NamedTuple):
    bash: str
    bare: str  # its text outside quotes; "" for a string or a variable


def as_bash(script: str) -> str:
    return _statements(_TOKEN.finditer(script.replace("\r\n", "\n")))


def _statements(tokens: Iterator[re.Match[str]]) -> str:
    """Up to the next closing bracket."""
    out, target, joined = "", "", False
    words: list[_Word] = []
    for token in tokens:
        kind = token.lastgroup
        if kind == "close":
            break
        if kind == "space":
            joined = False
        elif kind == "operator" and not words:
            exported = "export " if token[0].lower().startswith("$env:") else ""
            target = f"{exported}{_name(token['assignment'])}{token['operator']}"
        elif kind == "separator" or token[0].endswith("{"):
            out += _command(words, target)
            if kind == "open":
                out += f"\nif unknown; then :\n{_statements(tokens)}\nfi\n"
            else:
                out += "\n" if token[0] == ";" else f" {token[0]} "
            words, target, joined = [], "", False
        elif kind == "redirect":
            words.append(_Word(token[0].replace("$null", "/dev/null").replace("*", "&"), ">"))
            joined = False
        else:
            word = _Word(f'"$(\n{_statements(tokens)}\n)"', "") if kind == "open" else _word(token)
            last = words.pop() if joined else _Word("", "")
            words.append(_Word(last.bash + word.bash, last.bare + word.bare))
            joined = True
    return out + _command(words, target)


def _command(words: list[_Word], target: str) -> str:
    first, *rest = words or [_Word("", "")]
    if first.bare == "&":  # the call operator
        parts = [word.bash for word in rest]
    elif words and not rest and (not first.bare or first.bare.isdecimal()):  # a value
        return target + first.bash if target else f"{_PRINT} {first.bash}"
    else:
        parts = [_COMMANDS.get(first.bare.lower(), first.bash), *(word.bash for word in rest)]
    return (f"{target}{_UNKNOWN}\n" if target else "") + " ".join(parts)


def _word(token: re.Match[str]) -> _Word:
    kind = token.lastgroup or ""
    text = token[kind].removesuffix("\n") if kind.endswith("_here") else token[kind]
    match kind:
        case "bare" | "escaped":
            return _Word(_quoted(text), text)
        case "literal" | "literal_here":
            return _Word(_quoted(text.replace("''", "'") if kind == "literal" else text), "")
        case "expanded" | "expanded_here":
            return _Word(_expanded(text.replace('""', '"') if kind == "expanded" else text), "")
        case "variable":
            return _Word(_expanded(text), "")
    return _Word(_UNKNOWN, "")


def _quoted(text: str) -> str:
    """Always, so that bash takes no word for a keyword."""
    return "'" + text.replace("'", "'\"'\"'") + "'"


def _name(variable: str) -> str:
    scope, _, name = variable.strip("${}").rpartition(":")
    name = re.sub(r"\W", "_", name, flags=re.ASCII)
    return name.upper() if scope.lower() == "env" else f"ps_{name.lower()}"


def _expanded(text: str) -> str:
    parts = []
    for escaped, variable, expression, plain in _IN_STRING.findall(text):
        if variable or expression:
            parts.append(f'"${{{_name(variable)}}}"' if variable else _UNKNOWN)
        else:
            parts.append(_quoted(plain or _ESCAPES.get(escaped, escaped)))
    return "".join(parts) or "''"

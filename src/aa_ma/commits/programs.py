"""What a few common programs print, and which of them only start another."""

import os
import re
from collections.abc import Sequence
from itertools import takewhile

from aa_ma.commits.words import UNKNOWN, unescape

# They write no file, so a message file still holds what it held before them.
READERS = frozenset(
    "[ cat cut date diff echo grep head ls printf pwd rg set sleep tail test tr wc which".split()  # noqa: SIM905
)
_A_PATH = f"./{UNKNOWN}"  # any text, but not an option
SHELLS = ("bash", "sh", "zsh", "dash", "ksh")
# By name: the options that take a value, and how many operands come before the command.
_WRAPPERS = {
    "builtin": ("", 0),
    "command": ("", 0),
    "env": ("-u --unset -C --chdir -S", 0),
    "exec": ("-a", 0),
    "flock": ("-w -E --timeout", 1),
    "ionice": ("-c -n", 0),
    "nice": ("-n --adjustment", 0),
    "nohup": ("", 0),
    "setsid": ("", 0),
    "stdbuf": ("-i -o -e", 0),
    "sudo": ("-u -g --user --group -D --chdir", 0),
    "time": ("-f -o", 0),
    "timeout": ("-s -k --signal --kill-after", 1),
    "xargs": ("-I -n -L -P -d -a -s -E", 0),
    **dict.fromkeys(("uv run", "poetry run", "pipenv run", "bundle exec"), ("", 0)),
}


def name(word: str) -> str:
    return os.path.basename(word).removesuffix(".exe")


def unwrap(argv: list[str]) -> tuple[dict[str, str], list[str]] | None:
    """A wrapper's options and the command that it starts; None for any other program."""
    if name(argv[0]) == "find" and "-exec" in argv:
        started = takewhile(lambda word: word not in (";", "+"), argv[argv.index("-exec") + 1 :])
        return {}, [word.replace("{}", _A_PATH) for word in started]
    wrapper = " ".join(argv[:2]) if " ".join(argv[:2]) in _WRAPPERS else name(argv[0])
    if wrapper not in _WRAPPERS:
        return None
    valued, operands = _WRAPPERS[wrapper]
    options, rest = {}, argv[1 + wrapper.count(" ") :]
    while rest and rest[0].startswith("-"):
        word = rest.pop(0)
        option, value = word.partition("=")[::2] if word[:2] == "--" else (word[:2], word[2:])
        takes_next = option in valued.split() and not value and rest
        options[option] = rest.pop(0) if takes_next else value
    command = rest[operands:]
    if wrapper == "command" and options.keys() & {"-v", "-V"}:
        return options, []
    if wrapper == "xargs" and command:
        mark = options.get("-I")
        command = [w.replace(mark, _A_PATH) for w in command] if mark else [*command, _A_PATH]
    return options, command


def shell_arguments(arguments: list[str]) -> tuple[str, list[str]]:
    """The letters of a shell's options, and its operands."""
    letters, rest = "", list(arguments)
    while rest and rest[0].startswith(("-", "+")):
        option = rest.pop(0)
        if not option.startswith("--"):
            letters += option[1:]
            rest = rest[1:] if option.endswith(("o", "O")) else rest
    return letters, rest


def echo(arguments: Sequence[str], *, is_bash: bool) -> str:
    rest, flags = list(arguments), ""
    while rest and re.fullmatch("-[neE]+", rest[0]):
        flags += rest.pop(0)
    line = " ".join(rest)
    if "\\" in line and not is_bash:  # other shells differ on escapes
        return UNKNOWN
    return (unescape(line) if "e" in flags else line) + ("" if "n" in flags else "\n")


def printf(arguments: Sequence[str]) -> str:
    layout, *values = (arguments[1:] if arguments[:1] == ["--"] else arguments) or [""]
    pieces, printed = re.split("(%.)", layout), []
    while True:
        before = len(values)
        for piece in pieces:
            if piece in ("%s", "%b", "%d"):
                value = values.pop(0) if values else ""
                printed.append(unescape(value) if piece == "%b" else value)
            elif piece.startswith("%"):
                printed.append("%" if piece == "%%" else UNKNOWN)
            else:
                printed.append(unescape(piece))
        if len(values) in (0, before):
            return "".join(printed)

"""The command lines of git, of wrappers such as `env`, and of `echo` and `printf`."""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from itertools import takewhile
from typing import NamedTuple

from aa_ma.commits.syntax import UNKNOWN, resolve, unescape

# These write no file, so a message file is unchanged after them.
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


def program_name(word: str) -> str:
    return os.path.basename(word).removesuffix(".exe")


def unwrap(argv: list[str]) -> tuple[dict[str, str], list[str]] | None:
    """A wrapper's options and the command that it starts; None for any other program."""
    if program_name(argv[0]) == "find" and "-exec" in argv:
        started = takewhile(lambda word: word not in (";", "+"), argv[argv.index("-exec") + 1 :])
        return {}, [word.replace("{}", _A_PATH) for word in started]
    wrapper = " ".join(argv[:2]) if " ".join(argv[:2]) in _WRAPPERS else program_name(argv[0])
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


_GLOBAL_VALUED = ("-C", "-c", "--git-dir", "--work-tree", "--namespace", "--config-env")
_SHORT = {
    "m": "message",
    "F": "file",
    "C": "reuse-message",
    "c": "reedit-message",
    "t": "template",
    "e": "edit",
    "h": "help",
    "z": "null",
}
_VALUED = (
    *("message", "file", "reuse-message", "reedit-message", "template", "author", "date"),
    *("fixup", "squash", "trailer", "cleanup", "pathspec-from-file"),
)
_NO_COMMIT = ("dry-run", "short", "porcelain", "long", "null", "help")
_LONG = (*_VALUED, *_NO_COMMIT, "amend", "edit", "no-edit", "no-dry-run")


class GitCall(NamedTuple):
    folder: str
    verb: str
    arguments: list[str]


class Message(NamedTuple):
    text: str = UNKNOWN
    reused: str = ""  # the revision whose message it takes


def git_call(arguments: list[str], folder: str, environment: Mapping[str, str]) -> GitCall:
    rest, git_dir = list(arguments), environment.get("GIT_DIR")
    aliases: dict[str, list[str]] = {}
    while rest and rest[0].startswith("-") and rest[0] not in ("-h", "--help", "-v", "--version"):
        option, equals, value = rest.pop(0).partition("=")
        if option in _GLOBAL_VALUED and not equals and rest:
            value = rest.pop(0)
        if option == "-C":
            folder = resolve(folder, value)
        elif option == "--git-dir":
            git_dir = value
        elif option == "-c" and value.startswith("alias."):
            alias, _, meaning = value.removeprefix("alias.").partition("=")
            aliases[alias] = meaning.split()
    rest[:1] = aliases.get(rest[0], rest[:1]) if rest else []
    if git_dir:
        above, name = os.path.split(resolve(folder, git_dir))
        folder = above if name == ".git" else UNKNOWN
    return GitCall(folder, rest[0] if rest else "", rest[1:])


def commit_message(
    arguments: list[str], read_file: Callable[[str], str], editor: str
) -> Message | None:
    """The message of `git commit ARGUMENTS`, or None if it makes no commit."""
    options = _options(arguments)
    if options.keys() & set(_NO_COMMIT):
        return None
    reused = options.get("reuse-message") or options.get("reedit-message")
    given = "message" in options or "file" in options or "reuse-message" in options
    edited = "edit" in options or not (given or "no-edit" in options)
    if UNKNOWN in options or (edited and editor not in ("true", ":")):
        return Message()
    if "message" in options:
        text = "\n\n".join(options["message"])
    elif "file" in options:
        text = read_file(options["file"][-1])
    elif reused or ("amend" in options and not options.keys() & {"fixup", "squash"}):
        return Message(reused=reused[-1] if reused else "HEAD")
    else:
        return Message()
    return Message(text) if text.strip() or "--allow-empty-message" in arguments else None


def _options(arguments: list[str]) -> dict[str, list[str]]:
    """By long name. The key UNKNOWN stands for an argument that may be any option."""
    found: dict[str, list[str]] = {}
    rest = list(arguments)
    while rest and (word := rest.pop(0)) != "--":
        for name, value in _spelled(word):
            if name in _VALUED and value is None:
                if not rest:
                    return {"help": []}  # git prints its usage
                value = rest.pop(0)
            found.pop(name.removeprefix("no-") if name.startswith("no-") else f"no-{name}", None)
            found.setdefault(name, []).append(value or "")
    return found


def _spelled(word: str) -> list[tuple[str, str | None]]:
    if word.startswith("--"):
        name, equals, value = word[2:].partition("=")
        longer = [known for known in _LONG if known.startswith(name)]  # git takes abbreviations
        name = UNKNOWN if UNKNOWN in name else longer[0] if len(longer) == 1 else name
        return [(name, value if equals else None)]
    if not word.startswith("-"):
        return [(UNKNOWN, None)] if word.startswith(UNKNOWN) else []
    options: list[tuple[str, str | None]] = []
    for position, letter in enumerate(word[1:], 2):
        name = _SHORT.get(letter, letter)
        if name in _VALUED or letter in "Su":  # the rest of the word is its value
            return [*options, (name, word[position:] or None)]
        options.append((name, None))
    return options

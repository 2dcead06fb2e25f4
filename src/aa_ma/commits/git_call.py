"""Reads git's command line: where it works, and where a commit's message comes from."""

import os
from collections.abc import Callable, Mapping
from typing import NamedTuple

from aa_ma.commits.disk import resolve
from aa_ma.commits.words import UNKNOWN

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


def read(arguments: list[str], folder: str, environment: Mapping[str, str]) -> GitCall:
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


def message(arguments: list[str], read_file: Callable[[str], str], editor: str) -> Message | None:
    """That of `git commit ARGUMENTS`, or None if it makes no commit."""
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

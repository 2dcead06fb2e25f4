"""The files that notes name: which they are, and which of them are gone.

SessionStart imports this module, so git is imported on use.
"""

import os
import re
from collections.abc import Iterable
from contextlib import suppress

from aa_ma.memory.notes.note import Note
from aa_ma.system.errors import AaMaError
from aa_ma.system.project import Project

_NAME = r"[\w@+\[\]./-]{3,300}"
_QUOTED_NAME = r"[\w@+$&~,()\[\] ./-]{3,300}"  # in backticks
# Chinese, Japanese, Korean and Thai put no space around a name.
_SCRIPT_CHANGE = r"(?<=[A-Za-z0-9])(?=[^\0-\u0dff])|(?<=[^\0-\u0dff])(?=[A-Za-z0-9])"
_IS_FILE = r"[^./]\.[A-Za-z]\w{0,9}$|(?:^|/)(?:\.[a-z][\w-]+|[A-Z][a-z]+file)$|\w/\w"
_COMMITS = 1000  # searched for a file that is gone
_MAX_NAMES = 20  # in one note
_MAX_MATCHES = 3  # a name that more files have, such as `__init__.py`, names none

Named = dict[str, list[str]]  # by note id, its files from the project's root


def names(text: str) -> list[str]:
    """The words that may be a file's name or path."""
    said = re.findall(_NAME, text)
    if not text.isascii():
        said += re.findall(_NAME, re.sub(_SCRIPT_CHANGE, " ", text))
    if "`" in text:
        said += (span for span in text.split("`")[1::2] if re.fullmatch(_QUOTED_NAME, span))
    found = (word.strip("[]").rstrip(".") for word in said if _may_be(word))
    return list(dict.fromkeys(w.removeprefix("./") for w in found if re.search(_IS_FILE, w)))


def _may_be(word: str) -> bool:
    return "." in word or "/" in word or word.endswith("file")


def _by_name(listed: Iterable[str]) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for path in dict.fromkeys(listed):
        found.setdefault(path.rpartition("/")[2], []).append(path)
    return found


def _matches(known: dict[str, list[str]], name: str) -> list[str]:
    own = known.get(name.rpartition("/")[2], [])
    found = [name] if name in own else [path for path in own if path.endswith(f"/{name}")]
    return found if len(found) <= _MAX_MATCHES else []


def _git_files(project: Project, *args: str) -> dict[str, list[str]]:
    from aa_ma.system import git

    with suppress(AaMaError):  # no commit yet, or no git
        return _by_name(git.records(project.root, *args) if project.git_dir else ())
    return {}


def named(project: Project, notes: Iterable[Note]) -> Named:
    """A name counts if the project has that file, or had it in a recent commit."""
    said = {
        note.id: names(f"{note.title} {note.body}")[:_MAX_NAMES] for note in notes if note.shared
    }
    if not (wanted := {name for own in said.values() for name in own}):
        return {}
    # A file system monitor is a command from the repository's settings, and hooks run none.
    tracked = _git_files(project, "-c", "core.fsmonitor=false", "ls-files", "-z")
    found = {name: _present(project, name) or _matches(tracked, name) for name in wanted}
    if unknown := [name for name in wanted if not (found[name] or name in tracked)]:
        log = ("log", f"-{_COMMITS}", "-z", "--format=", "--name-only", "--no-renames")
        earlier = _git_files(project, *log, "--relative", "--no-show-signature")
        found |= {name: _matches(earlier, name) for name in unknown}
    paths = {key: [path for name in own for path in found[name]] for key, own in said.items()}
    return {key: list(dict.fromkeys(own)) for key, own in paths.items() if own}


def _present(project: Project, name: str) -> list[str]:
    """Without git, a file that is gone is known by its folder."""
    path = project.root / name
    if name.startswith("/") or ".." in name.split("/"):
        return []
    is_missed = not project.git_dir and "/" in name and path.suffix and os.path.isdir(path.parent)
    return [name] if os.path.isfile(path) or is_missed else []


def gone(project: Project, paths: Iterable[str]) -> list[str]:
    return [path for path in paths if not os.path.lexists(project.root / path)]

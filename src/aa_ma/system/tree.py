"""Digests of a project's code by content: the same in every clone, committed or not."""

import os
import stat
from pathlib import Path

from aa_ma.system import digests, git
from aa_ma.system.project import DEV, LOCAL, Project

BOOKKEEPING = (f"{DEV}/active/", f"{DEV}/completed/", f"{DEV}/memory/", f"{LOCAL}/")
CODE = (".", *(f":(exclude){folder}" for folder in BOOKKEEPING))  # as git pathspecs
_LINK, _SUBMODULE = "120000", "160000"
# With no git to say what is tracked, these are taken to be tools' output.
_NOT_CODE = {"__pycache__", "node_modules", ".venv", ".pytest_cache", ".mypy_cache", ".ruff_cache"}

Entries = dict[str, tuple[str, str]]  # path: git's mode and object id


def _digest(entries: Entries) -> str:
    code = (item for item in entries.items() if not item[0].startswith(BOOKKEEPING))
    return digests.of_values(sorted(code))


def code_digest(project: Project, *, untracked: bool = False) -> str:
    """Of the tracked files as they are on disk, task files and notes aside."""
    if project.git_dir is None:
        return _digest(_walk(project.root))
    entries, stale = _index(project.root)
    if untracked:
        for path in git.records(project.root, "ls-files", "-z", "--others", "--exclude-standard"):
            stale[path] = _mode_on_disk(project.root / path)
    stale = {path: mode for path, mode in stale.items() if not path.startswith(BOOKKEEPING)}
    kept = {path: entry for path, entry in entries.items() if path not in stale}
    return _digest(kept | _hash_on_disk(project.root, stale))


def commit_digest(project: Project, commit: str) -> str:
    """What `code_digest` gives in a clean checkout of `commit`."""
    entries: Entries = {}
    for record in git.records(project.root, "ls-tree", "-r", "-z", commit):
        facts, path = record.split("\t", 1)
        mode, _, blob = facts.split()
        entries[path] = (mode, blob)
    return _digest(entries)


def _index(root: Path) -> tuple[Entries, dict[str, str]]:
    """The index's entries, and the modes of the paths that may differ from them on disk."""
    entries: Entries = {}
    stale: dict[str, str] = {}
    for record in git.records(root, "ls-files", "--stage", "-v", "-z"):
        facts, path = record.split("\t", 1)
        tag, mode, blob, _ = facts.split()
        entries[path] = (mode, blob)
        if tag != "H" and os.path.lexists(root / path):  # git was told not to look at it
            stale[path] = mode
    changes = git.records(root, "diff-files", "--raw", "--relative", "--no-renames", "-z")
    for facts, path in zip(changes[::2], changes[1::2], strict=True):
        stale[path] = facts.split()[1]
    return entries, stale


def _mode_on_disk(path: Path) -> str:
    mode = path.lstat().st_mode
    if stat.S_ISLNK(mode):
        return _LINK
    if stat.S_ISDIR(mode):
        return _SUBMODULE
    return "100755" if mode & stat.S_IXUSR else "100644"


def _hash_on_disk(root: Path, modes: dict[str, str]) -> Entries:
    entries: Entries = {}
    ordinary = []
    for path, mode in modes.items():
        if (root / path).is_symlink():
            target = os.fsencode(os.readlink(root / path))
            entries[path] = (_LINK, git.run(root, "hash-object", "--stdin", stdin=target).decode())
        elif mode == _SUBMODULE:
            edits = git.output(root / path, "diff", "HEAD", "--binary")
            entries[path] = (mode, git.head(root / path) + edits)
        elif mode != "000000" and (root / path).is_file():
            ordinary.append(path)
    for start in range(0, len(ordinary), 200):
        batch = ordinary[start : start + 200]
        blobs = git.run(root, "hash-object", "--", *batch).decode().split()
        entries |= {path: (modes[path], blob) for path, blob in zip(batch, blobs, strict=True)}
    return {path: (mode, blob.strip()) for path, (mode, blob) in entries.items()}


def _walk(root: Path) -> Entries:
    import hashlib

    entries: Entries = {}
    for folder, subfolders, names in os.walk(root):
        subfolders[:] = [name for name in subfolders if name not in _NOT_CODE]
        for path in (Path(folder, name) for name in names):
            if path.is_file() and not path.is_symlink():
                with path.open("rb") as file:
                    content = hashlib.file_digest(file, "sha256").hexdigest()
                entries[path.relative_to(root).as_posix()] = ("file", content)
    return entries

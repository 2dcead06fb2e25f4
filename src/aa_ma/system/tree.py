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


def bookkeeping(project: Project) -> tuple[str, ...]:
    """Also under the names that git knows them by, where `.claude` is a link to another folder."""
    real = project.relative(project.dev.resolve()) if project.holds(project.dev) else DEV
    return tuple({*BOOKKEEPING, *(folder.replace(DEV, real) for folder in BOOKKEEPING)})


def code_paths(project: Project) -> tuple[str, ...]:
    """`CODE`, for this project."""
    return (".", *(f":(exclude,literal){folder}" for folder in bookkeeping(project)))


def digest(code: Entries) -> str:
    return digests.of_values(sorted(code.items()))


def _code(project: Project, found: Entries) -> Entries:
    records = bookkeeping(project)
    return {path: entry for path, entry in found.items() if not path.startswith(records)}


def entries(project: Project, *, untracked: bool = False) -> Entries:
    """The tracked files as they are on disk, task files and notes aside."""
    if project.git_dir is None:
        return _code(project, _walk(project.root))
    indexed, stale = _index(project.root)
    records = bookkeeping(project)
    stale = {path: mode for path, mode in stale.items() if not path.startswith(records)}
    kept = {path: entry for path, entry in _code(project, indexed).items() if path not in stale}
    return (
        kept
        | _hash_on_disk(project.root, stale)
        | (untracked_entries(project) if untracked else {})
    )


def untracked_entries(project: Project) -> Entries:
    if project.git_dir is None:
        return {}
    others = git.records(project.root, "ls-files", "-z", "--others", "--exclude-standard")
    records = bookkeeping(project)
    code = (path for path in others if not path.startswith(records))
    return _hash_on_disk(project.root, {path: _mode_on_disk(project.root / path) for path in code})


def code_digest(project: Project, *, untracked: bool = False) -> str:
    return digest(entries(project, untracked=untracked))


def differences(old: Entries, new: Entries) -> list[str]:
    return sorted(path for path in old.keys() | new.keys() if old.get(path) != new.get(path))


def commit_entries(project: Project, commit: str) -> Entries:
    """What `entries` gives in a clean checkout of this commit or tree."""
    found: Entries = {}
    for record in git.records(project.root, "ls-tree", "-r", "-z", commit):
        facts, path = record.split("\t", 1)
        mode, _, blob = facts.split()
        found[path] = (mode, blob)
    return _code(project, found)


def commit_digest(project: Project, commit: str) -> str:
    return digest(commit_entries(project, commit))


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

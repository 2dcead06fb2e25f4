"""Three-way merges of a task's files, which every step changes and no two steps should clash in."""

import re
import tempfile
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from aa_ma.system import encoding, files, git
from aa_ma.system.errors import AaMaError
from aa_ma.system.project import Project
from aa_ma.tasks import roadmap
from aa_ma.tasks.task import FILES, Task

Files = dict[str, bytes]  # by path from the project's root; a missing file has no key

_LOGS = ("provenance", "context-log", "reference")
_ID = re.compile(rb"<!-- id:(\w+)")
_DIVIDER = re.compile(rb"\x1e[^\x1e\n]*\x1e\n")


class ConflictError(AaMaError):
    """Two sides changed the same lines."""

    def __init__(self, paths: Iterable[str]) -> None:
        cause = f"both sides changed {', '.join(sorted(paths)[:8])}"
        super().__init__(cause, "merge them by hand, and repeat the call", "git_failed")


class TaskFiles:
    """The paths are the same in every work tree."""

    def __init__(self, task: Task) -> None:
        paths = {kind: task.path(kind) for kind in FILES} | {"": task.folder / ".gitattributes"}
        self.kinds = {task.project.relative(path.resolve()): kind for kind, path in paths.items()}

    def read(self, project: Project) -> Files:
        present = (name for name in self.kinds if (project.root / name).exists())
        return {name: project.read_bytes(project.root / name) for name in present}

    def write(self, project: Project, content: Files) -> None:
        for name in self.kinds:
            path = project.inside(project.root / name)
            if name in content:
                files.write_atomic(path, content[name])
            else:
                path.unlink(missing_ok=True)

    def tracked(self, project: Project, commit: str) -> list[str]:
        listing = ("ls-tree", "-z", "--name-only", commit, "--", *map(git.literal, self.kinds))
        return git.records(project.root, *listing)

    def at(self, project: Project, commit: str, among: Iterable[str]) -> Files:
        """As a checkout would write them."""
        return {
            name: git.run(project.root, "cat-file", "--filters", f"{commit}:./{name}")
            for name in set(self.tracked(project, commit)).intersection(among)
        }

    def merge(self, base: Files, ours: Files, theirs: Files) -> Files:
        merged = {name: self.merge_one(name, base, ours, theirs) for name in self.kinds}
        return {name: data for name, data in merged.items() if data is not None}

    def merge_one(self, name: str, *sides: Mapping[str, bytes]) -> bytes | None:
        """Of base, ours and theirs. In a log, our new lines come before theirs."""
        base, ours, theirs = (side.get(name) for side in sides)
        if theirs in (base, ours):
            return ours
        if ours == base:
            return theirs
        if ours is None or theirs is None:
            raise ConflictError([name])
        decoded = [encoding.decode(data, name) for data in (base or b"", ours, theirs)]
        texts = [each.text.encode(errors="surrogateescape") for each in decoded]
        merged = _merge_text(self.kinds[name], name, *texts).decode(errors="surrogateescape")
        return decoded[1].mark + encoding.encode(merged, decoded[1].encoding)


def _merge_text(kind: str, name: str, base: bytes, ours: bytes, theirs: bytes) -> bytes:
    if kind in _LOGS:
        # Both sides have an entry that one of them had not committed when the other took it.
        shared = set(_ID.findall(ours)) - set(_ID.findall(base))
        own = (line for line in theirs.splitlines(True) if shared.isdisjoint(_ID.findall(line)))
        return _merge_lines(name, [base, ours, b"".join(own)], "--union")
    if kind != "tasks":
        return _merge_lines(name, [base, ours, theirs])
    with suppress(ConflictError):
        return _merge_lines(name, [base, ours, theirs])
    divided = [_divided(text, name) for text in (base, ours, theirs)]
    return _DIVIDER.sub(b"", _merge_lines(name, divided))


def _divided(text: bytes, name: str) -> bytes:
    """With a line before each step and milestone: to git, edits of adjacent lines conflict."""
    lines = text.splitlines(True)
    for item in roadmap.read(text.decode(errors="replace"), name).items():
        lines[item.line - 1] = f"\x1e{item.label}\x1e\n".encode() + lines[item.line - 1]
    return b"".join(lines)


def _merge_lines(name: str, texts: list[bytes], *flags: str) -> bytes:
    with tempfile.TemporaryDirectory(prefix="aa-ma-") as folder:
        for side, text in zip(("base", "ours", "theirs"), texts, strict=True):
            Path(folder, side).write_bytes(text)
        try:
            return git.run(Path(folder), "merge-file", "-p", *flags, "ours", "base", "theirs")
        except AaMaError:
            raise ConflictError([name]) from None

"""The record that lets an unfinished transaction be taken back, by its own call or the next."""

import json
import os
import shutil
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from aa_ma.system import digests, files, git, index
from aa_ma.system.project import Project

_MAX_ARGUMENTS = 200
_EMPTY_BLOB = ("e69de29b", "473a0f4c")  # how its id starts, in SHA-1 and SHA-256


def _index_entries(project: Project, paths: Sequence[str]) -> list[str]:
    if not paths:
        return []
    specs = map(git.literal, paths if len(paths) <= _MAX_ARGUMENTS else ["."])
    entries = git.records(project.root, "ls-files", "--stage", "--full-name", "-z", "--", *specs)
    if len(paths) <= _MAX_ARGUMENTS:
        return entries
    wanted = {git.prefix(project.root) + path for path in paths}
    return [entry for entry in entries if entry.partition("\t")[2] in wanted]


def _only_announced(project: Project, entries: list[str]) -> list[str]:
    """The paths of `git add --intent-to-add`, whose entries look like those of empty files."""
    empty = {entry.partition("\t")[2] for entry in entries if entry.split()[1][:8] in _EMPTY_BLOB}
    if not empty:
        return []
    added = git.records(project.root, "diff-files", "--diff-filter=A", "--name-only", "-z")
    return [name for name in added if name in empty]


def _outside_checkout(project: Project, entries: list[str]) -> list[str]:
    """Those that a sparse checkout leaves off the disk, which their entries do not show either."""
    paths = (index.from_top(project, entry.partition("\t")[2]) for entry in entries)
    absent = [path for path in paths if not os.path.lexists(project.root / path)]
    tags = index.unwatched(project) if absent else {}
    return [path for path in absent if tags.get(path) in ("S", "s")]


def _digest(path: Path) -> str | None:
    if path.is_symlink():
        return digests.of_values(os.readlink(path))
    return digests.of_bytes(path.read_bytes()) if path.is_file() else None


def _is_behind_link(project: Project, path: Path) -> bool:
    """Then it is not there yet: a rollback is about to put a folder in the link's place."""
    return any(up.is_symlink() for up in path.parents if project.root in up.parents)


class Undo:
    """`record.json` is written before the first change, and removed after the last."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self.folder = project.local / "pending"
        self._record = self.folder / "record.json"
        self._written = self.folder / "written"

    def begin(
        self,
        label: str,
        writes: Mapping[Path, bytes | None],
        moves: Sequence[tuple[Path, Path]],
        staged: Sequence[str] | None,
    ) -> None:
        """`staged` names the paths to be committed; None means that no commit is wanted."""
        self.folder.mkdir()
        relative = self.project.relative
        targets = [*writes, *(target for _, target in moves)]
        new_folders = {up for path in targets for up in path.parents if not up.exists()}
        entries = _index_entries(self.project, staged or ())
        record = {
            "label": label,
            "files": [self._keep(n, path, data) for n, (path, data) in enumerate(writes.items())],
            "moves": [[relative(source), relative(target)] for source, target in moves],
            "new_folders": sorted(map(relative, new_folders), reverse=True),
            "staged": staged,
            "index": entries,
            "announced": _only_announced(self.project, entries),
            "sparse": _outside_checkout(self.project, entries),
            "head": None if staged is None else git.head(self.project.root),
        }
        files.write_atomic(self._record, json.dumps(record).encode(), sync=True)

    def _keep(self, number: int, path: Path, data: bytes | None) -> dict[str, Any]:
        is_real = data is not None or not _is_behind_link(self.project, path)
        if old := _digest(path) if is_real else None:
            # Files are replaced, never rewritten, so a link keeps the old content for free,
            # and putting it back needs no disk space.
            try:
                os.link(path, self.folder / str(number), follow_symlinks=False)
            except (OSError, NotImplementedError):
                shutil.copy2(path, self.folder / str(number), follow_symlinks=False)
        new = None if data is None else digests.of_bytes(data)
        return {"path": self.project.relative(path), "old": old, "new": new}

    def mark_written(self) -> None:
        self._written.touch()

    def finish(self) -> None:
        self._record.unlink(missing_ok=True)
        shutil.rmtree(self.folder, ignore_errors=True)

    def settle(self, *, keep_edits: bool) -> str:
        """Leave the change whole or absent, and say which."""
        if not self._record.exists():
            self.finish()
            return ""
        record = json.loads(self._record.read_bytes())
        if record["staged"] is not None:
            self._clear_own_index_lock()
        if self._is_whole(record):
            self.finish()
            return f"an interrupted `{record['label']}` had finished its work, which stands"
        self._written.unlink(missing_ok=True)
        saved = self._restore_files(record, keep_edits)
        self._restore_index(record)
        self.finish()
        note = f"; your later edits are saved as {', '.join(saved)}" if saved else ""
        return f"an interrupted `{record['label']}` was undone, so repeat it{note}"

    def _clear_own_index_lock(self) -> None:
        """One that dates from the moment we began to commit was left by our own, killed, git."""
        if self.project.git_dir and self._written.exists():
            stuck = git.stuck_index_lock(self.project.git_dir)
            if stuck and 0 <= stuck.stat().st_mtime - self._written.stat().st_mtime < 10:
                stuck.unlink()

    def _is_whole(self, record: dict[str, Any]) -> bool:
        if not self._written.exists():
            return False
        return record["staged"] is None or git.head(self.project.root) != record["head"]

    def _path(self, relative: str) -> Path:
        return self.project.inside(self.project.root / relative)

    def _restore_files(self, record: dict[str, Any], keep_edits: bool) -> list[str]:
        for source, target in reversed(record["moves"]):
            if self._path(target).exists() and not self._path(source).exists():
                self._path(source).parent.mkdir(parents=True, exist_ok=True)
                os.rename(self._path(target), self._path(source))
        saved = []
        # New files go first: one may stand where an old file's folder was, or the reverse.
        for number, file in sorted(enumerate(record["files"]), key=lambda f: bool(f[1]["old"])):
            path, backup = self.project.root / file["path"], self.folder / str(number)
            if file["old"] and not os.path.lexists(backup):
                continue  # an earlier attempt put it back
            if not file["old"] and _is_behind_link(self.project, path):
                continue
            # A link in the project is put back, wherever it leads.
            if not self.project.holds(path):
                self.project.inside(path.parent)
            is_edited = _digest(path) not in (file["old"], file["new"], None)
            if keep_edits and is_edited and not path.is_symlink():
                saved.append(self._save_edit(path))
            self._put_back(path, backup)
        for folder in record["new_folders"]:
            with suppress(OSError):
                self._path(folder).rmdir()
        return saved

    def _put_back(self, path: Path, backup: Path) -> None:
        for leftover in path.parent.glob(f".*{files.TEMP_SUFFIX}"):
            leftover.unlink()
        is_folder = path.is_dir() and not path.is_symlink()
        if os.path.lexists(backup):
            for folder, _, _ in os.walk(path, topdown=False) if is_folder else ():
                os.rmdir(folder)
            if path.is_symlink():  # or `move` would follow it
                path.unlink()
            path.parent.mkdir(parents=True, exist_ok=True)
            shutil.move(backup, path)
        elif os.path.lexists(path) and not is_folder:
            path.unlink()

    def _save_edit(self, path: Path) -> str:
        copy = self.project.local / "recovered" / f"{digests.random_id()}-{path.name}"
        files.write_atomic(copy, path.read_bytes())
        return self.project.relative(copy)

    def _restore_index(self, record: dict[str, Any]) -> None:
        now = _index_entries(self.project, record["staged"] or ())
        if now == record["index"] or git.head(self.project.root) != record["head"]:
            return
        # Mode 0 takes a path out of the index.
        old, announced = set(record["index"]), record.get("announced", ())
        lines = ["0 " + entry.split(" ", 1)[1] for entry in now if entry not in old]
        lost = sorted(old - set(now))
        lines += [entry for entry in lost if entry.partition("\t")[2] not in announced]
        index.put(self.project, lines)
        index.hide(self.project, record.get("sparse", ()))
        if announced:
            specs = (f":(top,literal){name}" for name in announced)
            git.run(self.project.root, "add", "--intent-to-add", "--force", "--", *specs)

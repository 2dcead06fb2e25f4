"""The record that lets an unfinished transaction be taken back, by its own call or the next."""

import json
import os
import shutil
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from aa_ma.system import digests, files, git
from aa_ma.system.project import Project


def _index_entries(project: Project, paths: Sequence[str]) -> list[str]:
    if not paths:
        return []
    specs = map(git.literal, paths)
    return git.records(project.root, "ls-files", "--stage", "--full-name", "-z", "--", *specs)


def _digest(path: Path) -> str | None:
    return digests.of_bytes(path.read_bytes()) if path.is_file() else None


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
        record = {
            "label": label,
            "files": [self._keep(n, path, data) for n, (path, data) in enumerate(writes.items())],
            "moves": [[relative(source), relative(target)] for source, target in moves],
            "new_folders": sorted(map(relative, new_folders), reverse=True),
            "staged": staged,
            "index": _index_entries(self.project, staged or ()),
            "head": None if staged is None else git.head(self.project.root),
        }
        files.write_atomic(self._record, json.dumps(record).encode(), sync=True)

    def _keep(self, number: int, path: Path, data: bytes | None) -> dict[str, Any]:
        if path.exists():
            # Files are replaced, never rewritten, so a link keeps the old content for free,
            # and putting it back needs no disk space.
            try:
                os.link(path, self.folder / str(number))
            except OSError:
                shutil.copy2(path, self.folder / str(number))
        new = None if data is None else digests.of_bytes(data)
        return {"path": self.project.relative(path), "old": _digest(path), "new": new}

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
        for number, file in enumerate(record["files"]):
            path, backup = self._path(file["path"]), self.folder / str(number)
            if file["old"] and not backup.exists():
                continue  # an earlier attempt put it back
            if keep_edits and _digest(path) not in (file["old"], file["new"], None):
                saved.append(self._save_edit(path))
            self._put_back(path, backup)
        for folder in record["new_folders"]:
            with suppress(OSError):
                self._path(folder).rmdir()
        return saved

    def _put_back(self, path: Path, backup: Path) -> None:
        for leftover in path.parent.glob(f".*{files.TEMP_SUFFIX}"):
            leftover.unlink()
        if backup.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            shutil.move(backup, path)
        else:
            path.unlink(missing_ok=True)

    def _save_edit(self, path: Path) -> str:
        copy = self.project.local / "recovered" / f"{digests.random_id()}-{path.name}"
        files.write_atomic(copy, path.read_bytes())
        return self.project.relative(copy)

    def _restore_index(self, record: dict[str, Any]) -> None:
        now = _index_entries(self.project, record["staged"] or ())
        if now == record["index"] or git.head(self.project.root) != record["head"]:
            return
        # Mode 0 takes a path out of the index.
        lines = ["0 " + entry.split(" ", 1)[1] for entry in now] + record["index"]
        stdin = b"".join(os.fsencode(line) + b"\0" for line in lines)
        git.run(self.project.root, "update-index", "-z", "--index-info", stdin=stdin)

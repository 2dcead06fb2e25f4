"""Changes to several files, and their commit, that happen whole or not at all."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from aa_ma.system import files, lock
from aa_ma.system.errors import AaMaError
from aa_ma.system.project import Project

if TYPE_CHECKING:
    from aa_ma.system.commits import Commit

# What the entry point is to tell the user, such as what recovery did during this call.
notices: list[str] = []


@contextmanager
def locked(project: Project, timeout: float = 100) -> Iterator[None]:
    """Hold this from the first read of a read-modify-write to its `Transaction.apply`."""
    with lock.exclusive(project.make_local() / "lock", timeout):
        if (project.local / "pending").exists():
            from aa_ma.system.undo import Undo

            if outcome := Undo(project).settle(keep_edits=True):
                notices.append(f"Recovered: {outcome}.")
        yield


def recover(project: Project) -> None:
    """Settle a killed call's change before reading. A live writer is waited for only briefly."""
    try:
        if (project.local / "pending").exists():
            with suppress(lock.BusyError), locked(project, timeout=1):
                pass
    except (AaMaError, OSError) as error:
        notices.append(f"An interrupted change could not be settled: {error}")


class Transaction:
    """Collects changes. `apply` makes the writes, then the moves, then the commit."""

    def __init__(self, project: Project, label: str) -> None:
        self.project = project
        self.label = label
        self._writes: dict[Path, bytes | None] = {}
        self._moves: list[tuple[Path, Path]] = []
        self._delegated: list[Path] = []
        self._actions: list[Callable[[], object]] = []

    def write(self, path: Path, data: bytes) -> None:
        if len(data) > files.MAX_BYTES:
            raise AaMaError(
                f"{self.project.relative(path)} would pass the limit of 16 MB a file",
                "shorten the text, or go on in a new task",
                "too_large",
            )
        # Through a link inside the project, so that the link stays a link.
        self._writes[Path(os.path.realpath(self.project.inside(path)))] = data

    def remove(self, path: Path) -> None:
        self._writes[self.project.inside(path).parent.resolve() / path.name] = None

    def delegate(self, paths: Sequence[str], action: Callable[[], object]) -> None:
        """Have `action` change and stage these files. Like git, it must replace, not rewrite."""
        self._delegated += (self.project.root / path for path in paths)
        self._actions.append(action)

    def move(self, source: Path, target: Path) -> None:
        self._moves.append((self.project.inside(source), self.project.inside(target)))

    def apply(self, commit: "Commit | None" = None) -> str:
        """The new commit's hash, or "" if none was made. Call it inside `locked`."""
        from aa_ma.system.undo import Undo

        touched = dict.fromkeys(self._delegated) | self._writes
        for path in (*touched, *(end for move in self._moves for end in move)):
            self._require_writable(path)
        delegated = map(self.project.relative, self._delegated)
        staged = [*commit.paths, *delegated] if commit else None
        undo = Undo(self.project)
        try:
            undo.begin(self.label, touched, self._moves, staged)
            self._change_files()
            undo.mark_written()
            made = self._commit(commit) if commit else ""
        except BaseException:
            with suppress(AaMaError, OSError):  # the record stays, and the next call tries again
                undo.settle(keep_edits=False)
            raise
        undo.finish()
        return made

    def _require_writable(self, path: Path) -> None:
        folder = next(parent for parent in path.parents if parent.is_dir())
        for place in (folder, path):
            if place.exists() and not place.is_symlink() and not os.access(place, os.W_OK):
                name = self.project.relative(place)
                raise AaMaError(
                    f"{name} is read-only", f"run `chmod u+w {name}`, then repeat", "read_only"
                )

    def _change_files(self) -> None:
        for action in self._actions:
            action()
        for path, data in self._writes.items():
            if data is None:
                path.unlink(missing_ok=True)
            else:
                files.write_atomic(path, data, sync=True)
        for source, target in self._moves:
            target.parent.mkdir(parents=True, exist_ok=True)
            os.rename(source, target)

    def _commit(self, commit: "Commit") -> str:
        from aa_ma.system import commits

        return commits.commit(self.project, commit, notices)

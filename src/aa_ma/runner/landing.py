"""Moves the user's work tree on to a commit that was made elsewhere. Their own edits stay."""

import os
from collections.abc import Collection
from contextlib import suppress

from aa_ma.runner.edits import Edits
from aa_ma.runner.task_files import ConflictError, Files, TaskFiles
from aa_ma.system import commits, digests, files, git, index, transaction
from aa_ma.system.commits import Commit
from aa_ma.system.errors import AaMaError
from aa_ma.system.project import Project
from aa_ma.system.transaction import Transaction


class InTheWayError(AaMaError):
    def __init__(self, paths: Collection[str]) -> None:
        cause = f"it changes {commits.listed(paths, 5)}, where you have uncommitted edits"
        super().__init__(cause, "commit or stash them, and repeat the call", "git_failed")


class Landing:
    """From HEAD, which is `old`, to `new`."""

    def __init__(self, home: Project, task_files: TaskFiles, old: str, new: str) -> None:
        self._home, self._task_files, self._old, self._new = home, task_files, old, new
        self.changes = index.differences(home, old, new)
        self._code = [path for path in self.changes if path not in task_files.kinds]

    def require_room(self) -> None:
        """Git would refuse most of these too, but would overwrite a file that it ignores."""
        commits.require_ready(self._home)
        root, added = self._home.root, (p for p in self._code if self._is_added(p))
        taken = {p for p in added if os.path.lexists(root / p) and not (root / p).is_dir()}
        edited = Edits(self._home).changed() if self._code else []
        taken |= {p for p in edited if any(_overlap(p, path) for path in self._code)}
        if taken:
            raise InTheWayError(taken)

    def _is_added(self, path: str) -> bool:
        return self.changes[path].old.startswith(index.ABSENT)

    def land(self, base: Files, target: Files) -> list[str]:
        """The task's files keep what they have gained since `base`. What to tell the user."""
        home, notes = self._home, []
        with transaction.locked(home):
            if git.head(home.root) != self._old:
                raise AaMaError("HEAD has just moved", "repeat the call", "changed_meanwhile")
            move = _Move(home, self._old, self._new, list(self._task_files.kinds))
            on_disk = self._task_files.read(home)
            for name in self._task_files.kinds:
                try:
                    data = self._task_files.merge_one(name, base, target, on_disk)
                except ConflictError:
                    data = target.get(name)
                    notes += [self._keep(name, on_disk[name])] if name in on_disk else []
                if data is None and name in on_disk:
                    move.remove(home.root / name)
                elif data is not None and data != on_disk.get(name):
                    move.write(home.root / name, data)
            inside = [path for path in self._code if not path.startswith("../")]
            move.delegate(inside, lambda: None)
            move.apply(Commit("", list(self.changes)))
            with suppress(OSError):  # it is empty if the task was archived
                (home.root / next(iter(self._task_files.kinds))).parent.rmdir()
        return notes

    def _keep(self, name: str, data: bytes) -> str:
        copy = self._home.local / "recovered" / f"{digests.random_id()}-{os.path.basename(name)}"
        files.write_atomic(copy, data)
        return (
            f"{name} had changed here in the same lines; this copy is {self._home.relative(copy)}"
        )


def _overlap(one: str, other: str) -> bool:
    return f"{one}/".startswith(f"{other}/") or other.startswith(f"{one}/")


class _Move(Transaction):
    """Git's work takes the commit's place, so after a kill any call finds all of it or none."""

    def __init__(self, project: Project, old: str, new: str, task_paths: list[str]) -> None:
        super().__init__(project, "run")
        self._old, self._new, self._task_paths = old, new, task_paths

    def _commit(self, commit: Commit) -> str:
        root = self.project.root
        # With their new entries in the index already, read-tree leaves them alone on disk.
        if own := [git.literal(path) for path in self._task_paths if path in commit.paths]:
            git.run(root, "reset", "--quiet", self._new, "--", *own)
        git.output(root, "update-index", "-q", "--refresh")
        git.run(root, "read-tree", "-m", "-u", "--no-recurse-submodules", self._old, self._new)
        git.run(root, "update-ref", "-m", "aa-ma run", "HEAD", self._new, self._old)
        return self._new

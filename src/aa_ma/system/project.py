"""Where a project starts, and what lies inside it."""

import os
from functools import cached_property
from pathlib import Path

from aa_ma.system import files, roots
from aa_ma.system.errors import AaMaError

DEV, LOCAL = roots.DEV, roots.LOCAL


class Project:
    def __init__(self, root: Path) -> None:
        self.root = Path(os.path.realpath(root))
        self.dev = self.root / DEV
        self.active = self.dev / "active"
        self.completed = self.dev / "completed"

    @cached_property
    def git_dir(self) -> Path | None:
        found = roots.git_dir(str(self.root))
        return Path(found) if found else None

    @cached_property
    def common_dir(self) -> Path | None:
        """The git folder that all work trees share. It outlives `git worktree remove`."""
        if self.git_dir and (pointer := self.git_dir / "commondir").exists():
            return Path(os.path.realpath(self.git_dir / os.fsdecode(pointer.read_bytes()).strip()))
        return self.git_dir

    @cached_property
    def local(self) -> Path:
        """The folder for this work tree's private state. It may not exist yet.

        A `.aa-ma` that came with a clone is not believed: git's folder takes its place.
        """
        folder = self.root / LOCAL
        if self.git_dir and os.path.lexists(folder):
            is_folder = folder.is_dir() and not folder.is_symlink()
            if not is_folder or self._tracks_local(self.git_dir):
                return self.git_dir / roots.LOCAL_IN_GIT
        return self.inside(folder)

    def _tracks_local(self, git_dir: Path) -> bool:
        try:
            index = (git_dir / "index").read_bytes()
        except FileNotFoundError:
            return False
        # Version 4 and split indexes do not spell each path out, so only git can tell.
        spelled_out = index[7:8] in b"\2\3" and not any(git_dir.glob("sharedindex.*"))
        if spelled_out and b".aa-ma/" not in index.lower():
            return False
        from aa_ma.system import git

        return bool(git.output(self.root, "ls-files", "--", f":(icase){LOCAL}"))

    def make_local(self) -> Path:
        ignore = self.local / ".gitignore"
        if not ignore.exists():
            files.write_atomic(ignore, b"*\n")
        return self.local

    def holds(self, path: Path) -> bool:
        return Path(os.path.realpath(path)).is_relative_to(self.root)

    def inside(self, path: Path) -> Path:
        """`path`, unless it or a link on the way leads out of the project."""
        if not self.holds(path):
            raise AaMaError(
                f"{self.relative(path)} leads out of the project",
                "put the real file or folder inside the project",
                "outside_project",
            )
        return path

    def output_path(self, named: Path) -> Path:
        """For `--out`: the user may name a path outside the project, but no link may lead there."""
        path = Path(os.path.abspath(named))
        return self.inside(path) if path.is_relative_to(self.root) else path

    def read_bytes(self, path: Path) -> bytes:
        return files.read_bytes(self.inside(path))

    def relative(self, path: Path) -> str:
        return (path.relative_to(self.root) if path.is_relative_to(self.root) else path).as_posix()


def find_project(start: Path | None = None) -> Project:
    return Project(Path(roots.project_root(str(start or Path.cwd()))))

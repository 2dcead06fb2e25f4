"""Which version of a file this work tree has, and whether it follows a mirrored one."""

import os
import platform
import time
from collections import defaultdict
from typing import NamedTuple

from aa_ma.providers.stamp import NOTHING, Version, short
from aa_ma.system import git
from aa_ma.system.project import DEV, Project


class _Change(NamedTuple):
    order: int  # 0 is the newest
    id: str  # not the commit's hash, so that it survives a rebase
    blob: str
    author: str
    authored: int
    committed: int


class History:
    def __init__(self, project: Project) -> None:
        root = project.root
        self._tree = short(platform.node(), str(root))
        ident = git.output(root, "var", "GIT_AUTHOR_IDENT")
        self._user = short(ident.partition("<")[2].partition(">")[0])
        self._changes: dict[str, list[_Change]] = defaultdict(list)
        self._edited: set[str] = set()
        if git.head(root):
            self._read_log(project)
            changed = ("diff", "--name-only", "--no-renames", "--relative", "HEAD")
            for listing in (changed, ("ls-files", "--others")):
                self._edited.update(git.records(root, *listing, "-z", "--", DEV))

    def _read_log(self, project: Project) -> None:
        prefix = git.output(project.root, "rev-parse", "--show-prefix")
        shape = ("-z", "--raw", "-c", "--root", "--no-abbrev", "--no-renames", "--no-relative")
        walk = ("--topo-order", "--full-history", "--no-follow", "--no-show-signature")
        header = "--format=%x01%ae%x01%at%x01%ct%x01%B"
        log = git.run(project.root, "log", *shape, *walk, header, "HEAD", "--", DEV)
        records = iter(os.fsdecode(log).split("\0"))
        commit = _Change(0, "", "", "", 0, 0)
        for order, record in enumerate(record.lstrip("\n") for record in records):
            if record.startswith("\1"):
                _, email, authored, committed, message = record.split("\1", 4)
                change_id = short(email, authored, message)
                commit = _Change(order, change_id, "", short(email), int(authored), int(committed))
            elif record.startswith(":"):
                blob = record.split()[-2]
                change = commit._replace(blob=short(blob) if blob.strip("0") else NOTHING)
                self._changes[next(records).removeprefix(prefix)].append(change)

    def paths(self) -> list[str]:
        return sorted(self._changes)

    def _of(self, paths: tuple[str, ...]) -> list[_Change]:
        """Newest first. Where a commit moved the file, its new place comes before its old one."""
        changes = (change for path in paths for change in self._changes.get(path, ()))
        return sorted(changes, key=lambda change: (change.order, change.blob == NOTHING))

    def version(self, paths: tuple[str, ...]) -> Version:
        last = next(iter(self._of(paths)), None)
        if last and paths[0] not in self._edited:
            return Version(last.id, last.blob, last.committed, NOTHING, NOTHING)
        change = last.id if last else NOTHING
        return Version(change, NOTHING, int(time.time()), self._tree, self._user)

    def follows(self, paths: tuple[str, ...], mirrored: Version) -> bool:
        """Whether the file here grew out of the mirrored version."""
        changes = self._of(paths)
        has_commit = mirrored.change in (NOTHING, *(change.id for change in changes))
        if mirrored.tree == NOTHING:
            squashed = (c.blob == mirrored.blob and c.committed > mirrored.time for c in changes)
            return has_commit or any(squashed)
        # It had uncommitted changes. They were made here, or their author has committed since.
        since = (c for c in changes if c.id != mirrored.change and c.authored >= mirrored.time)
        committed = any(change.author == mirrored.user for change in since)
        return (has_commit and mirrored.tree == self._tree) or committed

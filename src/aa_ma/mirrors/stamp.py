"""The stamp in a mirrored page's first line, and the git history that orders its versions.

A stamp tells any clone what was sent, and from which version of the file. It is visible letters
and digits, as nothing else is sure to survive a service's rewriting.
"""

import os
import platform
import re
import time
from collections import defaultdict
from typing import NamedTuple

from aa_ma.system import digests, git
from aa_ma.system.project import DEV, Project

WIDTH = 10
NOTHING = "0" * WIDTH
_NOTICE = "Mirrored by aa-ma. Edits made here are reported to the team. Please keep this line:"
_CODE = re.compile(rf"aama1([0-9a-f]{{{7 * WIDTH}}})")


def short(*values: object) -> str:
    return digests.of_values(*values)[1 : WIDTH + 1]


class Version(NamedTuple):
    change: str  # the last commit that changed the file
    blob: str  # the file's content in that commit; NOTHING if it has been edited since
    time: int
    tree: str  # the work tree that held changes that were not committed; else NOTHING
    user: str  # and its user


class Stamp(NamedTuple):
    source: str  # a digest of all that was sent
    words: str  # a digest of its words alone
    version: Version

    @property
    def code(self) -> str:
        change, blob, time, tree, user = self.version
        return f"aama1{self.source}{self.words}{change}{blob}{time:0{WIDTH}x}{tree}{user}"

    def on(self, text: str) -> str:
        return f"{_NOTICE} {self.code}\n\n{text}\n"


def read(page: str) -> Stamp | None:
    if not (found := _CODE.search(page)):
        return None
    source, words, change, blob, time, tree, user = re.findall("." * WIDTH, found[1])
    return Stamp(source, words, Version(change, blob, int(time, 16), tree, user))


def without_code(page: str) -> str:
    return _CODE.sub("", page, count=1)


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
        """Whether the file here descends from the mirrored version."""
        changes = self._of(paths)
        has_commit = mirrored.change in (NOTHING, *(change.id for change in changes))
        if mirrored.tree == NOTHING:
            squashed = (c.blob == mirrored.blob and c.committed > mirrored.time for c in changes)
            return has_commit or any(squashed)
        # It had uncommitted changes. They were made here, or their author has committed since.
        since = (c for c in changes if c.id != mirrored.change and c.authored >= mirrored.time)
        committed = any(change.author == mirrored.user for change in since)
        return (has_commit and mirrored.tree == self._tree) or committed

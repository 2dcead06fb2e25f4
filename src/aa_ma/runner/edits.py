"""Whose the uncommitted changes in a work tree are: the user's stay, an agent's can be shelved.

A changed file is an agent's while it is exactly as an attempt left it. Any other is the user's.
"""

import hashlib
import json
import math
import os
import posixpath
import re
import shutil
import tempfile
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

from aa_ma.runner import head
from aa_ma.system import digests, files, git, index, sweep, tree
from aa_ma.system.commits import listed
from aa_ma.system.project import Project
from aa_ma.work import run_commits, run_state
from aa_ma.work.run_state import Before

_REPOSITORY = "repository"  # a submodule or a nested one: never copied, restored or cleared
_INTENDED = "intended"  # as `git add -N` leaves a path in the index
_CODE = (":/", *tree.CODE[1:])


class Edit(NamedTuple):
    staged: str  # the index's mode and object; "" if the path is not in it
    content: str  # a digest of what is on disk; "" if nothing is


class Left(NamedTuple):
    """A change that an attempt did not commit."""

    label: str  # of its step; "" once that is finished
    content: str
    is_sure: bool  # False if it was made while no runner was watching, so perhaps by the user


def _content(path: Path) -> str:
    if path.is_symlink():
        return f"link to {os.readlink(path)}"
    if not path.is_file():
        return _REPOSITORY if (path / ".git").exists() else ""
    found = path.stat()
    if found.st_size > sweep.LARGE_BYTES:  # not worth reading at each attempt
        return f"{found.st_mode:o} {found.st_size} {found.st_mtime_ns}"
    with path.open("rb") as file:
        return f"{found.st_mode:o} {hashlib.file_digest(file, 'sha256').hexdigest()}"


def _changed_at(path: Path) -> float:
    return next(p for p in (path, *path.parents) if os.path.lexists(p)).lstat().st_ctime


def _remove(path: Path, root: Path) -> None:
    """The file, and the folders that this leaves empty."""
    path = Path(os.path.normpath(path))
    with suppress(FileNotFoundError, NotADirectoryError, IsADirectoryError):
        path.unlink()
    with suppress(OSError):
        for folder in path.parents:
            if root.is_relative_to(folder):
                break
            folder.rmdir()


def _copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    target.unlink(missing_ok=True)
    shutil.copy2(source, target, follow_symlinks=False)


class Edits:
    """Of the whole repository, less the task's own files. Paths start at the project's root."""

    def __init__(self, project: Project) -> None:
        self.project, self.root = project, project.root
        self._folder = run_state.tree_folder(project)
        self._copies = self._folder / "users"

    def _read(self, name: str) -> dict[str, Any]:
        path = self._folder / f"{name}.json"
        return json.loads(path.read_bytes()) if path.exists() else {}

    def _write(self, name: str, value: Mapping[str, Any]) -> None:
        data = json.dumps(value).encode()
        files.write_atomic(self._folder / f"{name}.json", data, private=True, sync=True)

    def _name(self, path: str) -> str:
        """From the top of the repository."""
        return posixpath.normpath(git.prefix(self.root) + path)

    def _now(self, specs: Sequence[str] = _CODE) -> dict[str, Edit]:
        status = ("status", "--porcelain=v2", "-z", "--untracked-files=all", "--no-renames")
        staged: dict[str, str] = {}
        for record in git.records(self.root, *status, "--", *specs):
            if record[0] == "?":
                staged.setdefault(record[2:].rstrip("/"), "")
            elif record[0] == "1":
                *facts, path = record.split(" ", 8)
                staged[path] = f"{facts[4]} {facts[7]}" if int(facts[4]) else ""
                if facts[1] == ".A":
                    staged[path] = _INTENDED
            elif record[0] == "u":
                staged[record.split(" ", 10)[10]] = ""
        paths = {index.from_top(self.project, path): entry for path, entry in staged.items()}
        return {path: Edit(entry, _content(self.root / path)) for path, entry in paths.items()}

    def _left(self, now: Mapping[str, Edit]) -> dict[str, Left]:
        stored = {path: Left(*each) for path, each in self._read("left").items()}
        return {
            p: each for p, each in stored.items() if p in now and now[p].content == each.content
        }

    def changed(self) -> list[str]:
        return sorted(self._now())

    def users(self) -> list[str]:
        now = self._now()
        return sorted(now.keys() - self._left(now).keys())

    def left(self, label: str) -> list[str]:
        return sorted(path for path, each in self._left(self._now()).items() if each.label == label)

    def left_in_repositories(self) -> list[str]:
        """The submodules and nested repositories in which attempts left work."""
        return sorted(p for p, e in self._left(self._now()).items() if e.content == _REPOSITORY)

    def digest(self) -> str:
        """Of the code, committed or not."""
        return tree.code_digest(self.project, untracked=True)

    def records(self) -> dict[str, Edit]:
        """The uncommitted changes to tasks and notes."""
        return self._now(tree.BOOKKEEPING)

    def begin(
        self, marker: str, statuses: Mapping[str, str], plan: dict[str, Any], own: Collection[str]
    ) -> list[str]:
        """Note how things stand before an attempt, and copy the user's edits. The paths of code.

        `own` are the files of its task.
        """
        now = self._now()
        left = self._left(now)
        users = {path: edit for path, edit in now.items() if path not in left}
        code = sorted(users)
        users |= {path: edit for path, edit in self.records().items() if path not in own}
        if self._read("before").get("users", {}).keys() != users.keys():
            self.drop_copies()
        for path, edit in users.items():
            if edit.content not in ("", _REPOSITORY, _content(self._copies / self._name(path))):
                _copy(self.root / path, self._copies / self._name(path))
        tip, on = git.head(self.root), head.current(self.project)
        self._write("before", asdict(Before(marker, tip, dict(statuses), users, left, on, plan)))
        return code

    @contextmanager
    def adopting(self, label: str) -> Iterator[None]:
        """What a check writes meanwhile, such as a cache, is not taken for the user's work."""
        now = self._now()
        left = self._left(now)
        users = now.keys() - left.keys()
        yield
        made = {path: edit.content for path, edit in self._now().items() if path not in users}
        if made != {path: each.content for path, each in left.items()}:
            new = Left(label, "", is_sure=True)
            self._write("left", {p: left.get(p, new)._replace(content=c) for p, c in made.items()})

    def drop_copies(self) -> None:
        shutil.rmtree(self._copies, ignore_errors=True)

    def end(
        self, before: Before, label: str, ref: str, watched_until: float = math.inf
    ) -> list[str]:
        """Put the user's edits back, and note what the attempt left. What to tell the user."""
        run_commits.without_users_edits(self.project, before)
        now = self._now()
        users = {path: Edit(*each) for path, each in before.users.items()}
        left = {path: Left(*each) for path, each in before.left.items() if path in now}
        for path, edit in now.items():
            if path not in users and not (path in left and left[path].content == edit.content):
                is_sure = _changed_at(self.root / path) <= watched_until
                left[path] = Left(label, edit.content, is_sure)
        self._write("left", left)
        touched = {p: e for p, e in users.items() if now.get(p) != e and e.content != _REPOSITORY}
        if records := {path for path in users if path.startswith(tree.BOOKKEEPING)}:
            # Verbs and other sessions change these too, so only one that was wiped is put back.
            alive = {*self.records(), *index.differences(self.project, before.head, "HEAD")}
            touched = {p: e for p, e in touched.items() if p not in records & alive}
        unseen = [path for path in touched if _changed_at(self.root / path) > watched_until]
        notes = self._restore({p: touched[p] for p in touched if p not in unseen}, before, ref)
        if unseen and self._copies.exists():
            kept = self._copies.rename(self._folder / f"users-{before.marker}")
            notes.append(f"{listed(unseen)} changed after the run was killed; copies: {kept}")
        return notes

    def _restore(self, edits: Mapping[str, Edit], before: Before, ref: str) -> list[str]:
        if not edits:
            return []
        committed = edits.keys() & index.differences(self.project, before.head, "HEAD").keys()
        notes = [f"An agent committed {listed(committed)}, which held your edits"] * bool(committed)
        if changed := [p for p, edit in edits.items() if _content(self.root / p) != edit.content]:
            saved = self._save(changed, f"{ref}-over-your-edits")
            notes.append(
                f"Your edits to {listed(changed)} were put back; the agent's are in {saved}"
            )
        for path in changed:
            if edits[path].content:
                _copy(self._copies / self._name(path), self.root / path)
            else:
                _remove(self.root / path, self.root)
        absent = f"0 {'0' * len(before.head)}"
        staged = {path: edit.staged for path, edit in edits.items() if path not in committed}
        intended = [path for path, entry in staged.items() if entry == _INTENDED]
        staged |= dict.fromkeys(intended, "")
        index.put(self.project, (f"{e or absent}\t{self._name(p)}" for p, e in staged.items()))
        if intended:
            git.run(self.root, "add", "--force", "-N", "--", *map(git.literal, intended))
        return notes

    def _save(self, paths: Collection[str], ref: str) -> str:
        """As a commit on top of HEAD, which only `ref` names."""
        with tempfile.TemporaryDirectory(dir=self._folder) as folder:
            env = {"GIT_INDEX_FILE": str(Path(folder, "index"))}
            git.run(self.root, "read-tree", "HEAD", env=env)
            index.add(self.project, paths, env)
            written = git.run(self.root, "write-tree", env=env).decode().strip()
        commit = ("commit-tree", "--no-gpg-sign", "-p", "HEAD", "-m", "Unfinished work", written)
        ref = f"{ref}-{digests.random_id()}"
        git.run(self.root, "update-ref", ref, git.run(self.root, *commit).decode().strip())
        return ref

    def uncommit(self, label: str, agent: str) -> None:
        """What that agent committed by itself becomes part of what it left."""
        if run_commits.made_by(self.project, agent):
            users = set(self.users())
            with self.adopting(label):
                run_commits.take_back(
                    self.project,
                    agent,
                    lambda p: not (p in users or p.startswith(tree.BOOKKEEPING)),
                )

    def shelve(self, label: str, ref: str) -> str:
        """Save what the attempts at `label` left, then clear it away. The full ref, or ""."""
        left = self._left(self._now())
        own = {p: e for p, e in left.items() if e.label == label and e.content != _REPOSITORY}
        if not own:
            return ""
        saved = self._save(own, ref)
        cleared = {path for path, each in own.items() if each.is_sure}
        names = set(git.records(self.root, "ls-tree", "-rz", "--full-tree", "--name-only", "HEAD"))
        tracked = {path for path in cleared if self._name(path) in names}
        new = cleared - tracked
        git.run(self.root, "update-index", "--force-remove", "-z", "--stdin", stdin=git.joined(new))
        for path in new:
            _remove(self.root / path, self.root)
        if tracked:
            restore = ("restore", "--source=HEAD", "--staged", "--worktree")
            named = ("--pathspec-from-file=-", "--pathspec-file-nul")
            git.run(self.root, *restore, *named, stdin=git.joined(map(git.literal, tracked)))
        self._write("left", {path: each for path, each in left.items() if path not in own})
        return saved

    def release(self, label: str) -> None:
        """The step is finished. A later one may still commit what it left out."""
        left = {path: Left(*each) for path, each in self._read("left").items()}
        if any(each.label == label for each in left.values()):
            kept = {p: e for p, e in left.items() if e.label != label}
            kept |= {
                p: e._replace(label="") for p, e in left.items() if e.label == label and e.is_sure
            }
            self._write("left", kept)


def ref_for(task_name: str, item_id: str) -> str:
    """The start of the name of a ref that holds unfinished work."""
    parts = (re.sub(r"[^\w.-]|\.\.+|\.lock$", "-", part) for part in (task_name, item_id))
    return "/".join(["refs/aa-ma/attempts", *parts])

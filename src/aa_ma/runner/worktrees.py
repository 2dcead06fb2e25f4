"""The work tree of one attempt: how it is made, how its work is saved and rebased, and its removal.

Its record is written before the tree is made and deleted after it is removed.
"""

import json
import shutil
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path

from aa_ma.runner import fittings
from aa_ma.runner.task_files import ConflictError, Files
from aa_ma.system import digests, files, git, index, user_folders
from aa_ma.system.errors import AaMaError
from aa_ma.system.project import Project
from aa_ma.work import run_state
from aa_ma.work.run_state import Tries

_SUBMODULE = "160000"
_PLAIN = ("-c", "rerere.enabled=false", "-c", "submodule.recurse=false")


@dataclass
class Record:
    top: str
    label: str  # of its step
    base: str  # the commit that it began at
    began_with: dict[str, str] = field(default_factory=dict)  # the task's files then
    finished: list[str] = field(default_factory=list)  # the labels that were finished then
    is_used: bool = False  # whether an agent may have worked in it
    saved: str = ""  # the ref that holds its work
    is_kept: bool = False  # it has work that no ref can hold
    # Once its step is done, and waits to be merged:
    work: str = ""  # the agent's last commit
    message: str = ""
    completed: list[str] = field(default_factory=list)  # ids of steps
    ended_with: dict[str, str] = field(default_factory=dict)
    has_leftovers: bool = False
    tries: dict[str, object] = field(default_factory=dict)  # to go back to, if it is redone
    merged: str = ""  # its commit on top of the others' work, which may not have landed


def packed(content: Files) -> dict[str, str]:
    return {name: data.decode("latin-1") for name, data in content.items()}


def unpacked(content: dict[str, str]) -> Files:
    return {name: text.encode("latin-1") for name, text in content.items()}


def _records(home: Project, task_name: str) -> Path:
    return run_state.folder(home, task_name) / "trees"


def left_over(home: Project, task_name: str) -> list["WorkTree"]:
    paths = sorted(_records(home, task_name).glob("*.json"), key=lambda p: p.stat().st_mtime)
    return [WorkTree(home, task_name, Record(**json.loads(path.read_bytes()))) for path in paths]


def _top(project: Project) -> Path:
    return [project.root, *project.root.parents][git.prefix(project.root).count("/")]


class WorkTree:
    def __init__(self, home: Project, task_name: str, record: Record) -> None:
        self.home, self.record, self.top = home, record, Path(record.top)
        self._path = _records(home, task_name) / f"{self.top.parent.name}.json"

    @classmethod
    def add(cls, home: Project, task_name: str, label: str, base: str) -> "WorkTree":
        """Outside the project, whose tools would find it, and outside `.git`, which agents shun."""
        holder = user_folders.state_folder() / "trees" / digests.random_id()
        top = holder.resolve() / (_top(home).name or "root")
        made = cls(home, task_name, Record(str(top), label, base))
        made.write_record()
        holder.mkdir(parents=True, mode=0o700)
        git.run(home.root, *_PLAIN, "worktree", "add", "--quiet", "--detach", str(top), base)
        return made

    @cached_property
    def project(self) -> Project:
        return Project(self.top / git.prefix(self.home.root))

    @property
    def exists(self) -> bool:
        return (self.top / ".git").exists()

    @property
    def tries(self) -> Tries:
        return Tries(**self.record.tries)  # type: ignore[arg-type]

    def fit_out(self) -> None:
        fittings.add_submodules(_top(self.home), self.top)
        fittings.add_ignored(self.home, self.project)

    def write_record(self) -> None:
        data = json.dumps(asdict(self.record)).encode()
        files.write_atomic(self._path, data, private=True, sync=True)

    def git(self, *args: str, stdin: bytes = b"", env: dict[str, str] | None = None) -> str:
        said = git.run(self.project.root, *_PLAIN, *args, stdin=stdin, env=env)
        return said.decode(errors="replace").strip()

    def unlock(self) -> None:
        """Once its processes are gone, a lock is one that a killed git left."""
        if self.exists and self.project.git_dir:
            for name in ("index.lock", "HEAD.lock"):
                (self.project.git_dir / name).unlink(missing_ok=True)

    def _code_tree(self, commit: str, task_paths: Iterable[str], *, from_disk: bool) -> str:
        """With the task's files as they are in the base."""
        with tempfile.TemporaryDirectory(dir=self.project.git_dir) as folder:
            env = {"GIT_INDEX_FILE": str(Path(folder, "index"))}
            if from_disk and self.project.git_dir:
                shutil.copy2(self.project.git_dir / "index", env["GIT_INDEX_FILE"])
                self.git("add", "--all", "--", ":/", env=env)
            else:
                self.git("read-tree", commit, env=env)
            specs = map(git.literal, task_paths)
            self.git("reset", "--quiet", self.record.base, "--", *specs, env=env)
            return self.git("write-tree", env=env)

    def _on_base(self, tree: str) -> str:
        made = ("commit-tree", "--no-gpg-sign", "-p", self.record.base, "-m", "Unfinished work")
        return self.git(*made, tree)

    def save(self, task_paths: Iterable[str], ref: str) -> str:
        """All its changes, committed or not, as one commit on its base. The ref, or "" for none."""
        record, task_paths = self.record, list(task_paths)
        if record.saved or record.work or not (record.is_used and self.top.exists()):
            return record.saved
        code = ""
        with suppress(AaMaError):  # such as a nested repository with no commit
            code = self._code_tree("HEAD", task_paths, from_disk=True) if self.exists else ""
        if not code:
            record.is_kept = True
            self.write_record()
            return ""
        changes = index.differences(self.project, record.base, code).values()
        everything = ("--untracked-files=normal", "--ignore-submodules=none")
        status = self.git("status", "--porcelain=v2", *everything).splitlines()
        record.is_kept = any(change.new.startswith(_SUBMODULE) for change in changes) or any(
            line[0] in "12u" and line.split()[2].startswith("S") for line in status
        )
        if changes:
            committed = self._code_tree("HEAD", task_paths, from_disk=False) if status else code
            record.has_leftovers = code != committed
            record.saved = f"{ref}-{self.top.parent.name}"
            self.git("update-ref", record.saved, self._on_base(code))
        self.write_record()
        return record.saved

    def take_up(self, ref: str) -> None:
        """An earlier attempt's work, as uncommitted changes, if it fits this base."""
        try:
            self.git("cherry-pick", "--no-commit", ref)
            self.git("reset", "--quiet")
        except AaMaError:
            self.git("reset", "--quiet", "--hard")

    def rebase(self, tip: str, task_paths: Iterable[str]) -> None:
        """Stage its committed code on top of `tip`. Only after `save`."""
        record = self.record
        work = "" if record.has_leftovers else git.resolve(self.project.root, record.saved)
        work = work or self._on_base(self._code_tree(record.work, task_paths, from_disk=False))
        self.git("checkout", "--quiet", "--force", "--detach", tip)
        self.combine(["cherry-pick", "--no-commit", work])
        if not record.is_kept:  # a pointer may have moved meanwhile
            fittings.add_submodules(_top(self.home), self.top)

    def combine(self, command: list[str], task_paths: Iterable[str] = ()) -> None:
        """Run git's merge. Conflicts in `task_paths` are the caller's to resolve."""
        try:
            self.git(*command)
        except AaMaError:
            listing = ("diff", "--name-only", "--no-relative", "--diff-filter=U", "-z")
            names = git.records(self.project.root, *listing)
            if not names:
                raise
            if paths := {index.from_top(self.project, name) for name in names} - set(task_paths):
                raise ConflictError(paths) from None

    def commit(self, paths: Iterable[str], message: str) -> str:
        """What is staged, and these. As in a rebase, the hooks that judged it do not run again."""
        index.add(self.project, list(paths))
        flags = ("--quiet", "--no-verify", "--allow-empty", "--cleanup=whitespace")
        self.git("commit", *flags, "--file=-", stdin=message.encode())
        return git.head(self.project.root)

    def remove(self) -> None:
        """Only after `save`. One that is kept is left to the user."""
        if not self.record.is_kept:
            self.record.is_used = False  # or a tree that is half removed would be saved
            self.write_record()
            shutil.rmtree(self.top.parent, ignore_errors=True)
            # Not `prune`, which would also forget the user's trees on a disk that is unplugged.
            git.output(self.home.root, "worktree", "remove", "--force", "--force", str(self.top))
        self._path.unlink(missing_ok=True)

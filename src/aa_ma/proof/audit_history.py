"""Audits git history: logs only grew, and commits made during a task were signed."""

import os
import re
from collections.abc import Callable, Iterator
from pathlib import PurePosixPath
from typing import NamedTuple

from aa_ma.system import digests, git, repository, text
from aa_ma.system.project import DEV, Project
from aa_ma.tasks import events, provenance
from aa_ma.tasks.task import AD_HOC, FILES, STATES, signature

_LOGS = [f":(glob){DEV}/*/*/*{FILES[kind]}" for kind in ("provenance", "context-log")]

_STATES = {event.kind: state for event, state in STATES.items()}


Reader = Callable[[str], bytes]


class Finding(NamedTuple):
    where: str  # a file and line, or a commit
    message: str
    fails: bool = True  # False for what is worth knowing and is no fault

    def __str__(self) -> str:
        return f"{'FAIL' if self.fails else 'note'} {self.where}: {self.message}"


class LogChange(NamedTuple):
    path: str  # where it is afterwards; where it was, if it was deleted
    old: str  # blob ids; "" where the file was absent
    new: str

    @property
    def task(self) -> str:
        return PurePosixPath(self.path).parent.name


def audit(project: Project, since: str | None, *, judge_all: bool) -> Iterator[Finding]:
    """Without `judge_all`, a commit needs a signature only if it names a task or touches it."""
    if project.git_dir is None or not git.head(project.root):
        return
    if git.is_shallow(project.root):
        yield Finding("git", "this clone is shallow, so earlier commits were not checked", False)
    with git.reading_blobs(project.root) as read:
        yield from _Walk(project, read, judge_all).commits(f"{since}..HEAD" if since else "HEAD")
        yield from _uncommitted(project, read)


def _blob(read: Reader, blob: str, path: str) -> str:
    return text.decode(read(blob), path) if blob else ""


def _lost_line(old: str, new: str, path: str) -> int:
    """The first line that does not survive in order, or 0. Logs from before aa-ma are let be."""
    if "<!-- id:" not in old or new.startswith(old):
        return 0
    lost = _first_lost(_lines(old), _lines(new))
    return _first_lost(_blocks(old), _blocks(new)) if lost and path.endswith(".md") else lost


def _first_lost(old: Iterator[tuple[int, str]], new: Iterator[tuple[int, str]]) -> int:
    remaining = (content for _, content in new)
    return next((number for number, content in old if content and content not in remaining), 0)


def _lines(log: str) -> Iterator[tuple[int, str]]:
    return enumerate(map(str.rstrip, log.splitlines()), 1)


def _blocks(log: str) -> Iterator[tuple[int, str]]:
    """What a formatter cannot change: each block's words, and each heading's level and id."""
    from aa_ma.tasks import markdown

    outline = markdown.outline(log)
    for block in markdown.descendants(outline.blocks):
        if block.kind == "heading":
            yield block.line, digests.without_layout(outline.raw[block.line - 1])
        elif block.kind == "paragraph":
            lines = outline.lines[block.line - 1 : block.end]
            yield block.line, digests.without_layout("\n".join(lines))
        elif block.kind == "fence":
            yield block.line, "".join(block.content.split())


def _changes(records: list[str]) -> list[LogChange]:
    """From git's raw diff. A log that moves to or from the archive is one change."""
    found: dict[tuple[str, ...], LogChange] = {}
    for facts, path in zip(records[::2], records[1::2], strict=True):
        old, new = (blob if blob.strip("0") else "" for blob in facts.split()[2:4])
        key = PurePosixPath(path).parts[-2:]
        other = found.get(key, LogChange(path, "", ""))
        found[key] = LogChange(path if new else other.path, old or other.old, new or other.new)
    return list(found.values())


class _Walk:
    def __init__(self, project: Project, read: Reader, judge_all: bool) -> None:
        self.project = project
        self.read = read
        self.judge_all = judge_all
        self._names: set[str] = set()
        self._touching: dict[str, set[str]] = {}  # the commits that touch each task's files

    def commits(self, span: str) -> Iterator[Finding]:
        in_range = {commit: said for commit, _, said in repository.messages(self.project, span)}
        order = ("--topo-order", "--reverse", "--parents")
        lines = git.run(self.project.root, "rev-list", *order, "HEAD", "--").decode()
        history = [line.split() for line in lines.splitlines()]
        diffs = self._diffs(history)
        active: dict[str, frozenset[str]] = {}
        for commit, *parents in history:
            each = [next(diffs) for _ in parents or [""]]
            before = active[parents[0]] if parents else frozenset()
            active[commit] = self._active_after(before, each[0])
            if commit in in_range:
                yield from self._rewrites(commit, [change for diff in each for change in diff])
                if before and len(parents) == 1:
                    yield from self._unsigned(commit, in_range[commit], before)

    def _diffs(self, history: list[list[str]]) -> Iterator[list[LogChange]]:
        """Against each parent of each commit, from one git process."""
        pairs = (f"{commit} {p}".strip() for commit, *parents in history for p in parents or [""])
        command = ("diff-tree", "--stdin", "--always", "--root", "-r", "-z", "--relative")
        stdin = "".join(f"{pair}\n" for pair in pairs).encode()
        records = git.run(self.project.root, *command, "--", *_LOGS, stdin=stdin).split(b"\0")
        group: list[str] = []
        for record in map(os.fsdecode, records[1:]):
            if record.startswith(":") or len(group) % 2:
                group.append(record)
            else:  # the next commit's id, or the end
                yield _changes(group)
                group = []

    def _active_after(self, active: frozenset[str], changes: list[LogChange]) -> frozenset[str]:
        for change in (c for c in changes if c.path.endswith(FILES["provenance"])):
            self._names.add(change.task)
            log = _blob(self.read, change.new, change.path)
            states = [_STATES[event.kind] for event in provenance.read(log, *_STATES)]
            is_open = change.path.startswith(f"{DEV}/active/") and events.GatesRecorded.kind in log
            is_active = is_open and states[-1:] in ([], ["active"])
            active = active | {change.task} if is_active else active - {change.task}
        return active

    def _rewrites(self, commit: str, changes: list[LogChange]) -> Iterator[Finding]:
        for path, old, new in changes:
            if line := _lost_line(_blob(self.read, old, path), _blob(self.read, new, path), path):
                what = f"removed or changed line {line} of" if new else "deleted"
                yield Finding(commit[:7], f"{what} {path}, which may only grow")

    def _unsigned(self, commit: str, said: str, active: frozenset[str]) -> Iterator[Finding]:
        lines = set(map(str.strip, said.splitlines()))
        if AD_HOC in lines or any(signature(name) in lines for name in self._names):
            return
        concerned = (n for n in sorted(active) if self.judge_all or self._concerns(commit, said, n))
        if name := next(concerned, ""):
            subject = text.shorten(said.partition("\n")[0], 60)
            yield Finding(commit[:7], f"{subject!r} has neither {AD_HOC} nor {signature(name)}")

    def _concerns(self, commit: str, said: str, name: str) -> bool:
        if re.search(rf"(?<![\w-]){re.escape(name)}(?![\w-])", said):
            return True
        if name not in self._touching:
            folders = (git.literal(f"{DEV}/{part}/{name}") for part in ("active", "completed"))
            listing = ("rev-list", "--full-history", "HEAD", "--", *folders)
            self._touching[name] = set(git.output(self.project.root, *listing).split())
        return commit in self._touching[name]


def _uncommitted(project: Project, read: Reader) -> Iterator[Finding]:
    records = git.records(project.root, "diff-index", "-z", "--relative", "HEAD", "--", *_LOGS)
    for path, old, _ in _changes(records):
        name = "/".join(PurePosixPath(path).parts[-2:])
        places = (folder / name for folder in (project.active, project.completed))
        now = next((text.decode(project.read_bytes(p), path) for p in places if p.exists()), "")
        if line := _lost_line(_blob(read, old, path), now, path):
            yield Finding(f"{path}:{line}", "a committed line is removed or changed")

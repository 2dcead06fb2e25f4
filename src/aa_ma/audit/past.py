"""Audits git history: logs only grew, and commits made during a task were signed."""

import os
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import NamedTuple

from git import Commit, Repo

from aa_ma.audit.findings import Finding
from aa_ma.system import commits, git, text
from aa_ma.system.project import DEV, Project
from aa_ma.tasks import gates, provenance
from aa_ma.tasks.signature import AD_HOC, signature
from aa_ma.tasks.task import FILES, STATES

_LOGS = [f":(glob){DEV}/*/*/*{FILES[kind]}" for kind in ("provenance", "context-log")]


class LogChange(NamedTuple):
    path: str  # where it is afterwards; where it was, if it was deleted
    old: str  # blob ids; "" where the file was absent
    new: str

    @property
    def task(self) -> str:
        return PurePosixPath(self.path).parent.name


def audit(project: Project, since: str | None) -> Iterator[Finding]:
    if project.git_dir is None or not git.head(project.root):
        return
    if git.output(project.root, "rev-parse", "--is-shallow-repository") == "true":
        yield Finding("git", "this clone is shallow, so earlier commits were not checked", False)
    with commits.repository(project) as repo:
        in_range = set(repo.git.rev_list(f"{since}..HEAD" if since else "HEAD").split())
        yield from _Walk(project, repo).commits(in_range)
        yield from _uncommitted(project, repo)


def _blob(repo: Repo, blob: str, path: str) -> str:
    return text.decode(repo.odb.stream(bytes.fromhex(blob)).read(), path) if blob else ""


def _lost_line(old: str, new: str) -> int:
    """The first line that does not survive in order, or 0. Logs from before aa-ma are let be."""
    if "<!-- id:" not in old or new.startswith(old):
        return 0
    remaining = map(str.rstrip, new.splitlines())
    lines = enumerate(map(str.rstrip, old.splitlines()), 1)
    return next((number for number, line in lines if line and line not in remaining), 0)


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
    def __init__(self, project: Project, repo: Repo) -> None:
        self.project = project
        self.repo = repo
        self._names: set[str] = set()

    def commits(self, in_range: set[str]) -> Iterator[Finding]:
        lines = self.repo.git.rev_list("--topo-order", "--reverse", "--parents", "HEAD")
        history = [line.split() for line in lines.splitlines()]
        diffs = self._diffs(history)
        active: dict[str, frozenset[str]] = {}
        for commit, *parents in history:
            each = [next(diffs) for _ in parents or [None]]
            before = active[parents[0]] if parents else frozenset()
            active[commit] = self._active_after(before, each[0])
            if commit in in_range:
                yield from self._rewrites(commit, [change for diff in each for change in diff])
                if before and len(parents) == 1:
                    yield from self._unsigned(self.repo.commit(commit), before)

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
            log = _blob(self.repo, change.new, change.path)
            states = [STATES[event.kind] for event in provenance.read(log, *STATES)]
            is_open = change.path.startswith(f"{DEV}/active/") and gates.RECORDED in log
            is_active = is_open and states[-1:] in ([], ["active"])
            active = active | {change.task} if is_active else active - {change.task}
        return active

    def _rewrites(self, commit: str, changes: list[LogChange]) -> Iterator[Finding]:
        for path, old, new in changes:
            if line := _lost_line(_blob(self.repo, old, path), _blob(self.repo, new, path)):
                what = f"removed or changed line {line} of" if new else "deleted"
                yield Finding(commit[:7], f"{what} {path}, which may only grow")

    def _unsigned(self, commit: Commit, active: frozenset[str]) -> Iterator[Finding]:
        lines = set(map(str.strip, str(commit.message).splitlines()))
        if AD_HOC not in lines and not any(signature(name) in lines for name in self._names):
            subject = text.shorten(str(commit.summary), 60)
            message = f"{subject!r} has neither {AD_HOC} nor {signature(min(active))}"
            yield Finding(commit.hexsha[:7], message)


def _uncommitted(project: Project, repo: Repo) -> Iterator[Finding]:
    records = git.records(project.root, "diff-index", "-z", "--relative", "HEAD", "--", *_LOGS)
    for path, old, _ in _changes(records):
        name = "/".join(PurePosixPath(path).parts[-2:])
        places = (folder / name for folder in (project.active, project.completed))
        now = next((text.decode(project.read_bytes(p), path) for p in places if p.exists()), "")
        if line := _lost_line(_blob(repo, old, path), now):
            yield Finding(f"{path}:{line}", "a committed line is removed or changed")

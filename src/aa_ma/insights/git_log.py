"""The checked-out branch's commits, with the lines that each changed. Never the network."""

import re
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from aa_ma.system import commits, git, tree
from aa_ma.system.errors import AaMaError
from aa_ma.system.project import Project

_BATCH = 500  # hashes on one command line; Windows allows 32,000 characters
_NUMSTAT = re.compile(r"\n?(\d+|-)\t(\d+|-)\t(.*)", re.S)
_SIGNATURE = re.compile(r"(?m)^\s*\[AA-MA Plan\] +(\S+)")
_TEST = re.compile(
    r"(?:^|/)(?:[Tt]ests?|specs?|__tests__|e2e|testdata)/|(?:^|/)(?:test_|conftest\.)[^/]*$"
    r"|(?:[._-](?:test|spec)|[a-z]Tests?)\.\w+$|\.bats$"
)


class Stamp(NamedTuple):
    hash: str
    time: datetime  # when it was written, in local time; a rebase does not move it
    author: str


class Edit(NamedTuple):
    path: str
    added: int
    removed: int


class Commit(NamedTuple):
    stamp: Stamp
    is_merge: bool
    message: str
    edits: list[Edit]  # task files and notes aside; of a merge, against its first parent

    @property
    def subject(self) -> str:
        return self.message.partition("\n")[0]

    @property
    def tasks(self) -> list[str]:
        """Those whose signature it carries."""
        return list(dict.fromkeys(_SIGNATURE.findall(self.message)))


def is_test(path: str) -> bool:
    return bool(_TEST.search(path))


def _log(project: Project, *args: str) -> str:
    with commits.repository(project) as repo:
        repo.git.update_environment(GIT_NO_LAZY_FETCH="1")  # a partial clone would fetch
        command = ["git", "-C", str(project.root), "log", "--no-show-signature", "--no-color"]
        status, out, err = repo.git.execute(
            [*command, "--encoding=UTF-8", *args],
            with_extended_output=True,
            with_exceptions=False,
            stdout_as_string=False,
        )
    if status:
        raise AaMaError(f"git log failed: {err}", "put that right and repeat the call")
    return str(out.decode(errors="replace"))


def stamps(project: Project, *limits: str) -> list[Stamp]:
    """Newest first. `limits` are arguments of `git log`. Empty where there is no history."""
    if project.git_dir is None or not git.head(project.root):
        return []
    if "--" not in limits and not (project.root / ".git").exists():
        limits += ("--full-history", "--", ".")  # one project among several in a repository
    lines = _log(project, "--format=%H %at %aN", *limits).split("\n")
    rows = (line.split(" ", 2) for line in lines if line)
    return [Stamp(commit, _local(seconds), author) for commit, seconds, author in rows]


def _local(seconds: str) -> datetime:
    try:
        return datetime.fromtimestamp(int(seconds), UTC).astimezone()
    except (ValueError, OverflowError, OSError):  # a damaged date lies in no period
        return datetime.fromtimestamp(0, UTC)


def details(project: Project, wanted: Sequence[Stamp]) -> Iterator[Commit]:
    by_hash = {stamp.hash: stamp for stamp in wanted}
    options = ("--no-walk=unsorted", "--diff-merges=first-parent", "--root", "--relative", "-M")
    shape = ("--numstat", "--no-textconv", "-z", "--format=%H %P%n%B")
    for start in range(0, len(wanted), _BATCH):
        hashes = [stamp.hash for stamp in wanted[start : start + _BATCH]]
        yield from _parse(_log(project, *options, *shape, *hashes, "--"), by_hash)


def _parse(output: str, by_hash: dict[str, Stamp]) -> list[Commit]:
    found: list[Commit] = []
    records = iter(output.split("\0"))
    for record in records:
        if numbers := _NUMSTAT.fullmatch(record):
            path = numbers[3] or (next(records), next(records))[1]  # a rename: old, then new
            if not path.startswith(tree.BOOKKEEPING):
                added, removed = (int(n.replace("-", "0")) for n in numbers.group(1, 2))
                found[-1].edits.append(Edit(path, added, removed))
        elif record.strip():
            head, _, message = record.lstrip("\n").partition("\n")
            commit, *parents = head.split()
            found.append(Commit(by_hash[commit], len(parents) > 1, message.strip(), []))
    return found


def caveat(project: Project) -> str:
    """Why figures from history fall short here; "" if they do not."""
    if project.git_dir is None:
        return "This is not a git repository, so there is no history."
    if git.output(project.root, "rev-parse", "--is-shallow-repository") == "true":
        return "This is a shallow clone: older commits are missing, and its oldest adds every line."
    return ""

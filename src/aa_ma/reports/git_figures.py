"""The checked-out branch's commits in a period, and what they add up to."""

import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, date, datetime, timedelta
from typing import NamedTuple

from aa_ma.system import git, repository, tree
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


def stamps(project: Project, *limits: str) -> list[Stamp]:
    """Newest first. `limits` are arguments of `git log`. Empty where there is no history."""
    if project.git_dir is None or not git.head(project.root):
        return []
    if "--" not in limits and not (project.root / ".git").exists():
        limits += ("--full-history", "--", ".")  # one project among several in a repository
    lines = repository.log(project, "--format=%H %at %aN", *limits).split("\n")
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
        yield from _parse(repository.log(project, *options, *shape, *hashes, "--"), by_hash)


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


SESSION_GAP = timedelta(minutes=45)
CHURN = 5  # commits to one file
MANY_FIXES = 50  # percent of commits
_SESSIONS = ("micro", "medium", "deep"), (20, 50)  # minutes
_PULL_SIZES = ("small", "medium", "large", "huge"), (100, 500, 1500)  # lines
_PULL = re.compile(
    r"\A(?:Merge pull request #|Merged PR |.*\((?:pull request )?#(?=\d+\)\s*?$))(\d+)"
    r"|^See merge request \S*!(\d+)",
    re.M,
)
_TYPE = re.compile(r"(feat|fix|docs|test|refactor|perf|style|build|ci|chore|revert)(\(.*\))?!?:")
_FIX = re.compile(r"(?:hot|bug)?fix(?:e[sd])?\b")
# "Claude" is also a person's name, so its address decides.
_AI = re.compile(
    r"(?im)^co-authored-by:.*(?:noreply@(?:anthropic|openai)\.com"
    r"|\b(?:copilot|codex|cursor ?agent|aider|ampcode|gemini-(?:cli|code)|devin-ai)\b)"
)


class Totals(NamedTuple):
    commits: int  # merges aside
    authors: int
    pull_requests: int
    added: int
    removed: int
    net: int
    test_percent: int  # of added lines
    fix_percent: int
    ai_coauthored: int
    active_days: int
    session_minutes: int


class Patterns(NamedTuple):
    hours: list[int]  # commits in each hour of the day
    sessions: dict[str, int]
    types: dict[str, int]
    pull_sizes: dict[str, int]
    hotspots: dict[str, int]  # the ten files with the most commits
    focus_folder: str
    focus_percent: int  # of the commits that changed code


def _percent(part: int, whole: int) -> int:
    return round(100 * part / whole) if whole else 0


def _own(commits: list[Commit]) -> list[Commit]:
    return [commit for commit in commits if not commit.is_merge]


def _type(commit: Commit) -> str:
    subject = commit.subject.lower()
    if conventional := _TYPE.match(subject):
        return conventional[1]
    return "fix" if _FIX.match(subject) else "revert" if subject.startswith("revert ") else "other"


def _pull_requests(commits: list[Commit]) -> dict[str, int]:
    """Lines changed, by number. Forges leave the number in the merge or squash commit."""
    sizes: dict[str, int] = defaultdict(int)
    for commit in commits:
        if number := _PULL.search(commit.message):
            lines = sum(edit.added + edit.removed for edit in commit.edits)
            key = number[1] or number[2]
            sizes[key] = max(sizes[key], lines)
    return sizes


def _sessions(commits: list[Commit]) -> list[float]:
    """Minutes from the first commit to the last, for each run of one author's commits."""
    runs: dict[str, list[list[datetime]]] = defaultdict(list)
    for _, time, author in sorted((commit.stamp for commit in commits), key=lambda s: s.time):
        if not runs[author] or time - runs[author][-1][-1] > SESSION_GAP:
            runs[author].append([])
        runs[author][-1].append(time)
    return [(run[-1] - run[0]).total_seconds() / 60 for each in runs.values() for run in each]


def _banded(
    values: Iterable[float], bands: tuple[tuple[str, ...], tuple[int, ...]]
) -> dict[str, int]:
    names, cuts = bands
    counts = Counter(names[bisect_right(cuts, value)] for value in values)
    return {name: counts[name] for name in names}


def totals(commits: list[Commit]) -> Totals:
    own = _own(commits)
    edits = [edit for commit in own for edit in commit.edits]
    added, removed = sum(edit.added for edit in edits), sum(edit.removed for edit in edits)
    return Totals(
        commits=len(own),
        authors=len({commit.stamp.author for commit in own}),
        pull_requests=len(_pull_requests(commits)),
        added=added,
        removed=removed,
        net=added - removed,
        test_percent=_percent(sum(edit.added for edit in edits if is_test(edit.path)), added),
        fix_percent=_percent(sum(_type(commit) == "fix" for commit in own), len(own)),
        ai_coauthored=sum(bool(_AI.search(commit.message)) for commit in own),
        active_days=len({commit.stamp.time.date() for commit in own}),
        session_minutes=round(sum(_sessions(own))),
    )


def _folders(commit: Commit) -> list[str]:
    tops = (edit.path.partition("/") for edit in commit.edits)
    return sorted({f"{top}/" if slash else "./" for top, slash, _ in tops})


def patterns(commits: list[Commit]) -> Patterns:
    own = _own(commits)
    hours = Counter(commit.stamp.time.hour for commit in own)
    folders = Counter(folder for commit in own for folder in _folders(commit))
    folder, count = folders.most_common(1)[0] if folders else ("", 0)
    return Patterns(
        hours=[hours[hour] for hour in range(24)],
        sessions=_banded(_sessions(own), _SESSIONS),
        types=dict(Counter(map(_type, own)).most_common()),
        pull_sizes=_banded(_pull_requests(commits).values(), _PULL_SIZES),
        hotspots=dict(Counter(e.path for commit in own for e in commit.edits).most_common(10)),
        focus_folder=folder,
        focus_percent=_percent(count, sum(bool(commit.edits) for commit in own)),
    )


def by_author(commits: list[Commit]) -> dict[str, list[Commit]]:
    """The busiest first."""
    groups: dict[str, list[Commit]] = defaultdict(list)
    for commit in _own(commits):
        groups[commit.stamp.author].append(commit)
    return dict(sorted(groups.items(), key=lambda group: -len(group[1])))


def streak(history: Iterable[Stamp], today: date) -> int:
    """Days in a row with a commit. Today is not over, so it cannot end a streak."""
    days = {stamp.time.date() for stamp in history}
    day, count = today if today in days else today - timedelta(days=1), 0
    while day - timedelta(days=count) in days:
        count += 1
    return count

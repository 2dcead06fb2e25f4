"""The commits that a run's agent makes by itself, and taking changes back out of them.

Git's reflog tells them from a person's: it notes the `GIT_REFLOG_ACTION` that the agent is given.
"""

import itertools
from collections.abc import Callable, Iterator
from typing import NamedTuple

from aa_ma.system import git, index, tree
from aa_ma.system.project import Project
from aa_ma.work import run_state

ANY_AGENT = "aa-ma run "
_DEPTH = "--max-count=200"


class Commit(NamedTuple):
    id: str
    parents: str
    step: str  # its trailer
    name: str
    email: str
    date: str
    subject: str
    message: str

    @property
    def key(self) -> tuple[str, str]:
        """Unlike the id, it outlasts `take_back`."""
        return self.date, self.subject


def action(task_name: str, label: str = "") -> str:
    """What the reflog says of an agent's git commands. With no label, how all of them start."""
    return f"{ANY_AGENT}{task_name} " + f"({label})" * bool(label)


def _log(project: Project, fields: list[str], *args: str) -> Iterator[list[str]]:
    form = ("-z", "--no-show-signature", "--date=raw", f"--format={'%x1f'.join(fields)}")
    for record in filter(None, git.output(project.root, "log", *form, *args, "--").split("\0")):
        yield record.split("\x1f", len(fields) - 1)


def _commits(project: Project, *args: str) -> list[Commit]:
    """The newest first."""
    fields = ["%H", "%P", "%(trailers:key=AA-MA-Step)", "%an", "%ae", "%ad", "%s", "%B"]
    return [Commit(*each) for each in _log(project, fields, _DEPTH, "--first-parent", *args)]


def made_by(project: Project, agent: str) -> set[tuple[str, str]]:
    """The keys of the commits made in this work tree under an action that starts with `agent`."""
    entries = _log(project, ["%gs", "%ad", "%s"], _DEPTH, "--walk-reflogs", "HEAD")
    return {
        (date, subject)
        for said, date, subject in entries
        if said.startswith(agent) and said.endswith(f": {' '.join(subject.split())}")
    }


def made_last_switch(project: Project, agent: str) -> bool:
    said = (entry[0] for entry in _log(project, ["%gs"], _DEPTH, "--walk-reflogs", "HEAD"))
    return next((s for s in said if s == agent or s.startswith("checkout: ")), "") == agent


def standing(project: Project, agent: str, since: float) -> list[Commit]:
    """Those of its commits that HEAD has, and that no verb made."""
    own = made_by(project, agent)
    recent = _commits(project, f"--max-age={int(since)}", "HEAD") if own else []
    return [each for each in recent if each.key in own and "[AA-MA Plan]" not in each.message]


def give_back_users_edits(project: Project) -> list[str]:
    """Inside an attempt, as after `git add -A && git commit`. The paths that it took out."""
    before = run_state.before(project)
    return without_users_edits(project, before) if before else []


def without_users_edits(project: Project, before: run_state.Before) -> list[str]:
    if not before.users or git.head(project.root) == before.head:
        return []
    return take_back(project, ANY_AGENT, before.users.__contains__, before.head)


def take_back(
    project: Project, agent: str, is_unwanted: Callable[[str], bool], since: str = ""
) -> list[str]:
    """Make the agent's changes to these paths uncommitted again. No file or index entry changes.

    It stops at a person's commit, a merge, a finished step, and whatever is pushed or tagged.
    """
    own = made_by(project, agent)
    bounds = ("--not", "--remotes", "--tags", *filter(None, [since]))
    chain: list[tuple[Commit, dict[str, index.Difference]]] = []  # oldest first
    for commit in _commits(project, "HEAD", *bounds) if own else []:
        if commit.step or len(commit.parents.split()) != 1:
            break
        changes = index.differences(project, commit.parents, commit.id)
        code = {p: change for p, change in changes.items() if not p.startswith(tree.BOOKKEEPING)}
        if commit.key not in own and (code or "[AA-MA Plan]" not in commit.message):
            break
        if commit.key in own:
            code |= {path: change for path, change in changes.items() if is_unwanted(path)}
        chain.insert(0, (commit, code))
    chain = list(itertools.dropwhile(lambda link: not any(map(is_unwanted, link[1])), chain))
    if not chain:
        return []
    head, undone = chain[0][0].parents, dict[str, index.Difference]()
    for commit, code in chain:
        undone = {p: change for p, change in code.items() if is_unwanted(p)} | undone
        if not code or code.keys() - undone.keys():
            head = _copy(project, commit, head, undone)
    why = "aa-ma: take back what an agent committed"
    git.run(project.root, "update-ref", "-m", why, "HEAD", head, chain[-1][0].id)
    return sorted(undone)


def _copy(project: Project, commit: Commit, parent: str, undone: index.Differences) -> str:
    with index.copy_without(project, []) as env:
        git.run(project.root, "read-tree", commit.id, env=env)
        index.unstage(project, undone.values(), env)
        written = git.run(project.root, "write-tree", env=env).decode().strip()
    author = {"NAME": commit.name, "EMAIL": commit.email, "DATE": commit.date}
    env = {f"GIT_AUTHOR_{what}": value for what, value in author.items()}
    is_signed = git.output(project.root, "config", "--bool", "commit.gpgSign") == "true"
    make = ("commit-tree", *["-S"] * is_signed, "-p", parent, written)
    return git.run(project.root, *make, stdin=commit.message.encode(), env=env).decode().strip()

"""What `--push` shares with other machines: the task's branch, and claims on its remote."""

import time
from collections.abc import Collection, Sequence

from aa_ma.runner.head import contains
from aa_ma.runner.landing import InTheWayError, Landing
from aa_ma.runner.task_files import ConflictError, TaskFiles
from aa_ma.runner.worktrees import WorkTree
from aa_ma.system import digests, files, git
from aa_ma.system.errors import AaMaError
from aa_ma.system.project import Project
from aa_ma.tasks import profile
from aa_ma.tasks.task import Task, signature
from aa_ma.work import claims, run_state
from aa_ma.work.claims import Claim

BY_A_RUN = "aa-ma run"  # in place of a claim's session
_PAUSES = (0.2, 1, 3)  # seconds, before a failed fetch or push is tried again


def _current(project: Project) -> str:
    return git.output(project.root, "symbolic-ref", "--quiet", "HEAD")


class Branch:
    """The checked-out branch and its upstream. No push to it is forced."""

    def __init__(self, task: Task) -> None:
        self._home, self._task_name, self._files = task.project, task.name, TaskFiles(task)
        self._ref = _current(self._home)
        if not self._ref:
            cause = "--push needs a branch, and HEAD is detached"
            raise AaMaError(cause, "`git switch` to the task's branch", "git_failed")
        asked = "--format=%(upstream:remotename) %(upstream:remoteref) %(upstream)"
        found = git.output(self._home.root, "for-each-ref", asked, self._ref).split()
        name = self._ref.removeprefix("refs/heads/")
        # A branch that was started from origin/main follows it, and must not be pushed there.
        if len(found) != 3 or found[0] == "." or found[1] != self._ref:
            cause = f"--push needs an upstream branch of the same name, and {name} has none"
            raise AaMaError(cause, f"`git push -u REMOTE {name}`", "git_failed")
        self.remote, self._tracking = found[0], found[2]
        self.name = f"{self.remote}/{name}"
        if not self._files.tracked(self._home, "HEAD"):
            cause = f"--push shares the task through git, and {task.name} is not committed"
            raise AaMaError(cause, "commit its folder", "git_failed")

    def _require_checked_out(self) -> None:
        if _current(self._home) != self._ref:
            cause = f"the branch of {self.name} is no longer checked out, so nothing was pushed"
            raise AaMaError(cause, "switch back, and repeat the call", "git_failed")

    def _fetch(self) -> str:
        fetch = ("fetch", "--quiet", "--no-tags", self.remote, f"+{self._ref}:{self._tracking}")
        for pause in _PAUSES:
            try:
                git.run(self._home.root, *fetch)
                break
            except AaMaError:
                if pause == _PAUSES[-1]:
                    raise
                time.sleep(pause)
        return git.resolve(self._home.root, self._tracking)

    def push(self, commit: str) -> bool:
        """False if someone else's push came first."""
        self._require_checked_out()
        push = ("push", "--quiet", "--no-follow-tags", self.remote, f"{commit}:{self._ref}")
        for pause in _PAUSES:
            try:
                git.run(self._home.root, *push)
                break
            except AaMaError:
                tip = self._fetch()
                if not contains(self._home, commit, tip):
                    return contains(self._home, tip, commit)  # the answer may be lost
                if pause == _PAUSES[-1]:
                    raise
                time.sleep(pause)
        return True

    def sync(self) -> list[str]:
        """Until HEAD and the upstream are one commit. What to tell the user."""
        home = self._home
        while (tip := self._fetch()) != (head := git.head(home.root)):
            self._require_checked_out()
            if contains(home, head, tip):
                if self.push(head):
                    break
                continue
            try:
                new = tip if contains(home, tip, head) else self._merge(head, tip)
                landing = Landing(home, self._files, head, new)
                landing.require_room()
            except (ConflictError, InTheWayError) as error:
                cause = f"{self.name} cannot be merged: {error.cause}"
                raise AaMaError(cause, error.fix, "git_failed") from None
            if new == tip or self.push(new):
                return landing.land(
                    *(self._files.at(home, c, landing.changes) for c in (head, new))
                )
        return []

    def _merge(self, head: str, tip: str) -> str:
        """A commit made here, such as a close, met one made there. Neither is rewritten."""
        home, names = self._home, self._files.kinds
        base = git.output(home.root, "merge-base", head, tip)
        if not base:
            cause = f"HEAD and {self.name} have no commit in common"
            raise AaMaError(cause, "fetch the whole history", "git_failed")
        merged = self._files.merge(*(self._files.at(home, c, names) for c in (base, head, tip)))
        tree = WorkTree.add(home, self._task_name, "", head)
        try:
            tree.combine(["merge", "--quiet", "--no-commit", "--no-ff", tip], names)
            self._files.write(tree.project, merged)
            return tree.commit(names, f"Merge {self.name}\n\n{signature(self._task_name)}")
        finally:
            tree.remove()


class Leases:
    """This clone's claims. They are on the remote only, where its own agents do not meet them."""

    def __init__(self, task: Task, remote: str) -> None:
        self._home, self._remote = task.project, remote
        self._seconds = 60 * claims.CLAIMS.load(task.project).minutes
        path = run_state.folder(task.project, task.name) / "token"
        if not path.exists():  # it lasts, so that a run takes over the claims of a killed one
            files.write_atomic(path, digests.random_id().encode())
        holder = profile.user_name(task.project)
        self._own = Claim(task.name, "", path.read_text(), holder, BY_A_RUN, 0, remote)
        self.held: list[str] = []
        self.others: dict[str, Claim] = {}  # as last seen
        self._renew_at = 0.0

    @property
    def is_due(self) -> bool:
        return bool(self.held) and time.time() > self._renew_at

    def hold(self, kept: Collection[str], wanted: Sequence[str] = (), room: int = 0) -> None:
        """Keep these, take up to `room` of the wanted ones that are free, and release the rest."""
        own, now = self._own, time.time()
        renewal = now + self._seconds * 2 / 3

        def change(there: list[Claim]) -> list[Claim]:
            mine = {c.step: c for c in there if (c.task, c.token) == (own.task, own.token)}
            rest = [claim for claim in there if claim not in mine.values()]
            self.others = {claim.step: claim for claim in rest if claim.task == own.task}
            free = [each for each in wanted if each not in self.others and each not in kept]
            self.held = [each for each in kept if each not in self.others] + free[:room]
            fresh = own._replace(expires=now + self._seconds)
            lasting = {step: claim for step, claim in mine.items() if claim.expires > renewal}
            new = [lasting.get(each) or fresh._replace(step=each) for each in self.held]
            return there if {*rest, *new} == {*there} else rest + new

        claims.update_remote(self._home, self._remote, change)
        self._renew_at = now + self._seconds / 3

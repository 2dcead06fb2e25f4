"""Claims across machines: one git ref on the team's remote, changed by compare-and-swap."""

import random
import time
from collections.abc import Callable

from aa_ma.execution import claims
from aa_ma.execution.claims import Claim
from aa_ma.system import git
from aa_ma.system.errors import AaMaError
from aa_ma.system.project import Project

REF = "refs/aa-ma/claims"
_FILE = "claims.json"
_ATTEMPTS = 20


def _tip(project: Project, remote: str) -> str:
    return git.run(project.root, "ls-remote", remote, REF).decode().partition("\t")[0]


def _fetch(project: Project, remote: str) -> tuple[str, list[Claim]]:
    if not _tip(project, remote):
        return "", []
    git.run(project.root, "fetch", "--quiet", "--no-tags", remote, f"+{REF}:{REF}")
    tip = git.output(project.root, "rev-parse", REF)
    found = claims.decode(git.run(project.root, "cat-file", "blob", f"{tip}:{_FILE}"))
    return tip, [claim._replace(remote=remote) for claim in found]


def _commit(project: Project, found: list[Claim]) -> str:
    def write(*args: str, stdin: bytes = b"") -> str:
        return git.run(project.root, *args, stdin=stdin).decode().strip()

    blob = write("hash-object", "-w", "--stdin", stdin=claims.encode(found))
    tree = write("mktree", stdin=f"100644 blob {blob}\t{_FILE}\n".encode())
    return write("commit-tree", "--no-gpg-sign", "-m", "aa-ma claims", tree)


def update(
    project: Project, remote: str, change: Callable[[list[Claim]], list[Claim]]
) -> list[Claim]:
    """Apply `change` to the remote's claims, again if someone else gets in first."""
    if remote not in git.output(project.root, "remote").split():
        raise AaMaError(f"there is no git remote named {remote!r}", "see `git remote`")
    for attempt in range(_ATTEMPTS):
        tip, before = _fetch(project, remote)
        after = change(before)
        if after == before:
            return after
        made, lease = _commit(project, after), f"--force-with-lease={REF}:{tip}"
        try:
            # The user's pre-push hook is for code, and this ref holds none.
            git.run(project.root, "push", "--quiet", "--no-verify", lease, remote, f"{made}:{REF}")
            return after
        except AaMaError:
            time.sleep(random.uniform(0, 0.05 * (attempt + 1)))
            now = _tip(project, remote)
            if now == made:  # it landed, and only the answer was lost
                return after
            if now == tip and attempt > 1:  # not a race: the remote refuses us
                raise
    raise AaMaError(f"others keep changing the claims on {remote}", "repeat the call")

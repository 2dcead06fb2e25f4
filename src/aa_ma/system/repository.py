"""History, through GitPython. Slow to import: keep it off the hot paths."""

import os
from collections.abc import Iterator

from aa_ma.system.errors import AaMaError
from aa_ma.system.project import Project

# Without this, GitPython cannot even be imported where git is missing. It is taken out again,
# because hooks and checks inherit our environment.
_was_set = "GIT_PYTHON_REFRESH" in os.environ
os.environ.setdefault("GIT_PYTHON_REFRESH", "quiet")

from git import Git  # noqa: E402

if not _was_set:
    del os.environ["GIT_PYTHON_REFRESH"]


def log(project: Project, *args: str) -> str:
    """What `git log` prints, whatever the user's settings.

    GitPython's `Repo` and `Commit` are no use here: they cannot read SHA-256 or reftable.
    """
    command = ["git", "log", "--no-show-signature", "--no-color", "--encoding=UTF-8", *args]
    status, out, err = Git(project.root).execute(
        command,
        env={"GIT_NO_LAZY_FETCH": "1"},  # a partial clone would fetch
        with_extended_output=True,
        with_exceptions=False,
        stdout_as_string=False,
    )
    if status:
        raise AaMaError(
            f"git log failed: {err}", "put that right and repeat the call", "git_failed"
        )
    return str(out.decode(errors="replace"))


def messages(project: Project, *limits: str) -> Iterator[tuple[str, list[str], str]]:
    """Each commit's hash, parents and message. `limits` are arguments of `git log`."""
    for record in filter(None, log(project, "-z", "--format=%H %P%n%B", *limits, "--").split("\0")):
        hashes, _, message = record.partition("\n")
        commit, *parents = hashes.split()
        yield commit, parents, message

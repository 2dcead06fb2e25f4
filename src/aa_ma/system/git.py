"""Quick questions to git, for paths too hot to import GitPython (see `repository`)."""

import os
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from aa_ma.system.errors import AaMaError


def run(root: Path, *args: str, stdin: bytes = b"", env: dict[str, str] | None = None) -> bytes:
    """What git prints. It takes no optional lock, so it never gets in the user's way."""
    import subprocess  # late: most hooks import this module and never ask git

    command = ["git", "--no-optional-locks", *args]
    try:
        done = subprocess.run(
            command, cwd=root, input=stdin, capture_output=True, env=env and {**os.environ, **env}
        )
    except FileNotFoundError:
        raise AaMaError(
            "git is not installed", "install git and put it on PATH", "no_git"
        ) from None
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip()
        raise AaMaError(
            f"git {args[0]} failed: {said}", "put that right and repeat the call", "git_failed"
        )
    return done.stdout


def output(root: Path, *args: str) -> str:
    """What git prints, without the last line end; "" where it has no answer."""
    try:
        return run(root, *args).decode(errors="replace").rstrip("\n")
    except AaMaError:
        return ""


def records(root: Path, *args: str, env: dict[str, str] | None = None) -> list[str]:
    """The NUL-separated output of a command that was given `-z`."""
    return [os.fsdecode(record) for record in run(root, *args, env=env).split(b"\0") if record]


def joined(items: Iterable[str]) -> bytes:
    """The input of a command that was given `-z`."""
    return b"".join(os.fsencode(item) + b"\0" for item in items)


def resolve(root: Path, revision: str) -> str:
    """The object's id, or "" if git does not know it."""
    return output(root, "rev-parse", "--verify", "--quiet", "--end-of-options", revision)


def head(root: Path) -> str:
    return resolve(root, "HEAD")


def empty_tree(root: Path) -> str:
    return output(root, "hash-object", "-t", "tree", "--stdin")


def is_shallow(root: Path) -> bool:
    return output(root, "rev-parse", "--is-shallow-repository") == "true"


@cache
def prefix(root: Path) -> str:
    """The way from the top of the repository to `root`, with a last slash; or ""."""
    return "" if (root / ".git").exists() else output(root, "rev-parse", "--show-prefix")


@contextmanager
def reading_blobs(root: Path) -> Iterator[Callable[[str], bytes]]:
    """A function from a blob's id to its content, served by one git process."""
    import subprocess

    pipe = subprocess.PIPE
    with subprocess.Popen(["git", "cat-file", "--batch"], cwd=root, stdin=pipe, stdout=pipe) as cat:

        def read(blob: str) -> bytes:
            assert cat.stdin and cat.stdout
            cat.stdin.write(f"{blob}\n".encode())
            cat.stdin.flush()
            header = cat.stdout.readline().split()
            if len(header) != 3:
                raise AaMaError(f"git cannot read the object {blob}", "fetch it", "git_failed")
            return cat.stdout.read(int(header[2]) + 1)[:-1]

        yield read


def identity(root: Path) -> str:
    """The user's git name, else their login."""
    login = os.environ.get("USER") or os.environ.get("USERNAME") or "unknown"
    return output(root, "config", "user.name") or login


def stuck_index_lock(git_dir: Path) -> Path | None:
    """Git's index lock, if it does not go within two seconds. Editors take it all the time."""
    lock, deadline = git_dir / "index.lock", time.monotonic() + 2
    while lock.exists():
        if time.monotonic() > deadline:
            return lock
        time.sleep(0.05)
    return None


def literal(path: str) -> str:
    """A pathspec for exactly this path, whatever characters it holds."""
    return f":(literal){path}"

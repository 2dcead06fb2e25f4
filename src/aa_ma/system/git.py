"""Quick questions to git, for paths too hot to import GitPython (see `commits`)."""

import os
import subprocess
import time
from pathlib import Path

from aa_ma.system.errors import AaMaError


def run(root: Path, *args: str, stdin: bytes = b"", env: dict[str, str] | None = None) -> bytes:
    """What git prints. It takes no optional lock, so it never gets in the user's way."""
    command = ["git", "--no-optional-locks", *args]
    try:
        done = subprocess.run(
            command, cwd=root, input=stdin, capture_output=True, env=env and {**os.environ, **env}
        )
    except FileNotFoundError:
        raise AaMaError("git is not installed", "install git and put it on PATH") from None
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip()
        raise AaMaError(f"git {args[0]} failed: {said}", "put that right and repeat the call")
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


def head(root: Path) -> str:
    return output(root, "rev-parse", "--verify", "--quiet", "HEAD")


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

"""Commits and log lines at chosen times."""

from datetime import UTC, datetime, timedelta

NOW = datetime.now(UTC).replace(microsecond=0)


def ago(**span):
    return NOW - timedelta(**span)


def commit(repo, message, files, when=NOW, author="Ann"):
    """Adds `files[path]` lines to each file."""
    for path, count in files.items():
        old = (repo.root / path).read_text() if (repo.root / path).exists() else ""
        repo.write(path, old + f"line of {len(old)}\n" * count)
    repo.git("add", "-A")
    by = f"--author={author} <{author}@example.invalid>"
    repo.git("commit", "-q", "--allow-empty", by, f"--date={when.isoformat()}", "-m", message)


def log(repo, task, *entries):
    lines = "".join(f"[{when.isoformat()}] {text}\n" for when, text in entries)
    repo.write(repo.path("provenance", task), lines)

"""The SQLite index. It is brought level with the files before every query, and safe to delete."""

import os
import sqlite3
import time
import zlib
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from typing import TypeVar

from aa_ma import __version__
from aa_ma.memory import places
from aa_ma.search import sources, words
from aa_ma.search.sources import Source
from aa_ma.system import digests
from aa_ma.system.errors import AaMaError, from_os_error
from aa_ma.system.project import Project
from aa_ma.system.text import printable

T = TypeVar("T")
Progress = Callable[[str], None]

FILE = "search.db"
_FORMAT = 2  # raise it when the schema, the cutting or the words change
_VERSION = zlib.crc32(f"{__version__} {_FORMAT}".encode()) >> 1
_SCHEMA = (
    "CREATE TABLE files (path BLOB PRIMARY KEY, stamp, digest, problem) WITHOUT ROWID",
    "CREATE INDEX problems ON files (problem) WHERE problem IS NOT NULL",
    "CREATE TABLE passages (id INTEGER PRIMARY KEY, kind, owner, until, path, line, heading, text)",
    "CREATE INDEX passages_by_path ON passages (path)",
    f'CREATE VIRTUAL TABLE terms USING fts5(context, body, tokenize = "{words.TOKENIZER}")',
    f"PRAGMA user_version = {_VERSION}",
)
# File times are coarse (two seconds on FAT), so a file this young can change and keep its stamp.
_YOUNG_NS = 3_000_000_000
_MANY_FILES = 500
_UNWRITABLE = ("BUSY", "LOCKED", "READONLY", "CANTOPEN", "PERM", "FULL", "IOERR")


def consult(
    project: Project,
    listed: dict[str, Source],
    ask: Callable[[sqlite3.Connection], T],
    progress: Progress,
) -> T:
    """`ask`, of an index that holds just the `listed` files as they are now."""

    def answer(db: sqlite3.Connection) -> T:
        db.execute("BEGIN IMMEDIATE")  # callers take turns, and a kill leaves the old index
        _require_schema(db)
        _update(db, project, listed, progress)
        found = ask(db)
        db.execute("COMMIT")
        return found

    path = _place(project)
    for _ in range(2 if path else 0):
        try:
            with closing(_connect(str(path))) as db:
                return answer(db)
        except (sqlite3.DatabaseError, UnicodeError) as error:
            if getattr(error, "sqlite_errorname", "")[7:].startswith(_UNWRITABLE):
                break
            _discard(str(path))
    with suppress(sqlite3.DatabaseError, UnicodeError), closing(_connect(":memory:")) as db:
        if path:
            _copy(path, db)
            return answer(db)
    with closing(_connect(":memory:")) as db:
        _require_fts5(db)
        return answer(db)


def _place(project: Project) -> Path | None:
    """None where the index is not to be kept, or cannot be."""
    with suppress(OSError, AaMaError):
        if places.in_use(project) and not (project.make_local() / FILE).is_symlink():
            # It holds the words of personal notes too.
            with suppress(OSError):
                os.close(os.open(project.local / FILE, os.O_CREAT | os.O_EXCL, 0o600))
            return project.local / FILE
    return None


def _connect(name: str) -> sqlite3.Connection:
    return sqlite3.connect(name, timeout=30, isolation_level=None)


def _copy(path: Path, db: sqlite3.Connection) -> None:
    with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True, timeout=0)) as stored:
        # Take the read lock first: a backup alone would wait on a writer for ever.
        stored.execute("BEGIN")
        stored.execute("SELECT count(*) FROM sqlite_master").fetchone()
        stored.backup(db)


def _discard(name: str) -> None:
    for suffix in ("", "-journal"):
        with suppress(OSError):
            os.truncate(name + suffix, 0)  # an empty file is an empty database


def _require_fts5(db: sqlite3.Connection) -> None:
    if not db.execute("SELECT sqlite_compileoption_used('ENABLE_FTS5')").fetchone()[0]:
        raise AaMaError("this Python's SQLite lacks FTS5", "install Python from python.org or uv")


def _require_schema(db: sqlite3.Connection) -> None:
    version = db.execute("PRAGMA user_version").fetchone()[0]
    if version == 0:
        for statement in _SCHEMA:
            db.execute(statement)
    elif version != _VERSION:
        raise sqlite3.DatabaseError("another version wrote this index")


def _stamp(path: str, settled_before: int) -> str | None:
    """Changes whenever the file does. None where only its content can tell."""
    try:
        info = os.stat(path)
    except OSError:
        return None
    if info.st_mtime_ns > settled_before or info.st_ctime_ns > settled_before:
        return None
    return f"{info.st_size} {info.st_mtime_ns} {info.st_ctime_ns} {info.st_ino}"


def _update(
    db: sqlite3.Connection, project: Project, listed: dict[str, Source], progress: Progress
) -> None:
    known = dict(db.execute("SELECT path, stamp FROM files"))
    settled_before = time.time_ns() - _YOUNG_NS
    due = []
    for path in listed:
        stamp = _stamp(path, settled_before)
        if known.pop(path.encode("utf-8", "surrogatepass"), None) != stamp or stamp is None:
            due.append((path, stamp))
    for gone in known:
        _forget(db, gone)
    report_at = time.monotonic() + (0 if len(due) >= _MANY_FILES else 1)
    has_reported = False
    for count, (path, stamp) in enumerate(due):
        if time.monotonic() >= report_at:
            progress(f"Indexing: {count:,} of {len(due):,} files")
            report_at, has_reported = time.monotonic() + 2, True
        _refresh(db, project, path, listed[path], stamp)
    if has_reported:
        progress(f"Indexed {len(due):,} files.")


def _forget(db: sqlite3.Connection, key: bytes) -> None:
    for row in db.execute("SELECT id FROM passages WHERE path = ?", (key,)).fetchall():
        db.execute("DELETE FROM terms WHERE rowid = ?", row)
    db.execute("DELETE FROM passages WHERE path = ?", (key,))
    db.execute("DELETE FROM files WHERE path = ?", (key,))


def _refresh(
    db: sqlite3.Connection, project: Project, path: str, source: Source, stamp: str | None
) -> None:
    key = path.encode("utf-8", "surrogatepass")
    try:
        data = sources.data_of(project, Path(path), source)
        digest = digests.of_bytes(data)
        restamp = "UPDATE files SET stamp = ? WHERE path = ? AND digest = ?"
        if db.execute(restamp, (stamp, key, digest)).rowcount:
            return
        found = sources.passages_of(project, Path(path), source, data)
    except (AaMaError, OSError) as error:
        cause = (from_os_error(error) if isinstance(error, OSError) else error).cause
        _forget(db, key)
        db.execute("INSERT INTO files VALUES (?, NULL, NULL, ?)", (key, printable(cause)))
        return
    _forget(db, key)
    db.execute("INSERT INTO files VALUES (?, ?, ?, NULL)", (key, stamp, digest))
    name = "" if source.kind == sources.NOTE else source.owner.rpartition("/")[2]
    for line, heading, text, until, labels in found:
        row = (source.kind, source.owner, until, key, line, heading, text)
        added = db.execute("INSERT INTO passages VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", row)
        terms = (added.lastrowid, words.indexed(f"{name} {heading} {labels}"), words.indexed(text))
        db.execute("INSERT INTO terms (rowid, context, body) VALUES (?, ?, ?)", terms)


def path_of(key: bytes) -> Path:
    return Path(key.decode("utf-8", "surrogatepass"))


def problems(db: sqlite3.Connection) -> list[str]:
    """Why some files could not be read."""
    return [row[0] for row in db.execute("SELECT problem FROM files WHERE problem IS NOT NULL")]

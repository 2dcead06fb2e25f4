"""The files that are searched, and their SQLite index: updated at each query, safe to delete."""

import os
import sqlite3
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from aa_ma import __version__
from aa_ma.memory import storage
from aa_ma.memory.notes import catalog, note
from aa_ma.search import queries
from aa_ma.system import digests, files, templates, text
from aa_ma.system.errors import AaMaError, from_os_error
from aa_ma.system.project import Project
from aa_ma.tasks.task import FILES, Task

if TYPE_CHECKING:
    from aa_ma.search.passages import Passage

NOTE, OTHER = "note", "other"
KINDS = (*FILES, OTHER, NOTE)
_SUFFIXES = (".md", ".markdown", ".txt", ".log", ".yaml", ".yml")


class Source(NamedTuple):
    kind: str
    owner: str  # a task's folder, from the project's root; NOTE for a note
    shelf: str = "project"  # or personal or organisation, which lie outside the project


def owner_of(task: Task) -> str:
    return text.printable(task.project.relative(task.folder))


def listing(project: Project, tasks: list[Task]) -> dict[str, Source]:
    """By absolute path."""
    storage.recover(project)
    notes = catalog.note_files(project)
    shelves = {shelf: Source(NOTE, NOTE, shelf) for shelf in {shelf for shelf, _ in notes}}
    listed = {path: shelves[shelf] for shelf, path in notes}
    return listed | {path: source for task in tasks for path, source in _task_files(task)}


def _task_files(task: Task) -> Iterator[tuple[str, Source]]:
    if not task.project.holds(task.folder):
        yield str(task.folder), Source(OTHER, owner_of(task))  # reading it says what is wrong
        return
    kinds = {str(task.path(kind)): kind for kind in FILES}
    for folder, _, names in os.walk(task.folder):
        for name in names:
            if name.lower().endswith(_SUFFIXES) and name[0] != ".":
                path = os.path.join(folder, name)
                yield path, Source(kinds.get(path, OTHER), owner_of(task))


def _passages_of(project: Project, path: Path, source: Source, data: bytes) -> list["Passage"]:
    from aa_ma.search import passages  # a warm query does not import the Markdown parser

    if source.kind == OTHER and templates.is_replaceable(path):
        return []  # such as the technical report, which only repeats the task's files
    content = text.decode(data, project.relative(path))
    if source.kind == NOTE:
        return passages.of_note(content, note.parse(content, project.relative(path), source.shelf))
    if source.kind == "reference":
        return passages.of_reference(content)
    is_markdown = path.suffix.lower() in (".md", ".markdown")
    return passages.of_markdown(content) if is_markdown else passages.of_lines(content)


T = TypeVar("T")
Progress = Callable[[str], None]

FILE = "search.db"
_FORMAT = 2  # raise it when the schema, the passages or the terms change
_VERSION = zlib.crc32(f"{__version__} {_FORMAT}".encode()) >> 1
_SCHEMA = (
    "CREATE TABLE files (path BLOB PRIMARY KEY, stamp, digest, problem) WITHOUT ROWID",
    "CREATE INDEX problems ON files (problem) WHERE problem IS NOT NULL",
    "CREATE TABLE passages (id INTEGER PRIMARY KEY, kind, owner, until, path, line, heading, text)",
    "CREATE INDEX passages_by_path ON passages (path)",
    f'CREATE VIRTUAL TABLE terms USING fts5(context, body, tokenize = "{queries.TOKENIZER}")',
    f"PRAGMA user_version = {_VERSION}",
)
# File times are coarse (two seconds on FAT), so a file this young can change and keep its stamp.
_YOUNG_NS = 3_000_000_000
_MANY_FILES = 500
_UNWRITABLE = ("BUSY", "LOCKED", "READONLY", "CANTOPEN", "PERM", "FULL", "IOERR")


def query(
    project: Project,
    listed: dict[str, Source],
    ask: Callable[[sqlite3.Connection], T],
    progress: Progress,
) -> T:
    """Update the index to hold exactly the `listed` files, then call `ask` on it."""

    def answer(db: sqlite3.Connection) -> T:
        db.execute("BEGIN IMMEDIATE")  # callers take turns, and a kill leaves the old index
        _require_schema(db)
        _update(db, project, listed, progress)
        found = ask(db)
        db.execute("COMMIT")
        return found

    path = _index_path(project)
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


def _index_path(project: Project) -> Path | None:
    """None where the index is not to be kept, or cannot be."""
    with suppress(OSError, AaMaError):
        if storage.in_use(project) and not (project.make_local() / FILE).is_symlink():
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
        read = project.read_bytes if source.shelf == "project" else files.read_bytes
        data = read(Path(path))
        digest = digests.of_bytes(data)
        restamp = "UPDATE files SET stamp = ? WHERE path = ? AND digest = ?"
        if db.execute(restamp, (stamp, key, digest)).rowcount:
            return
        found = _passages_of(project, Path(path), source, data)
    except (AaMaError, OSError) as error:
        cause = (from_os_error(error) if isinstance(error, OSError) else error).cause
        _forget(db, key)
        db.execute("INSERT INTO files VALUES (?, NULL, NULL, ?)", (key, text.printable(cause)))
        return
    _forget(db, key)
    db.execute("INSERT INTO files VALUES (?, ?, ?, NULL)", (key, stamp, digest))
    name = "" if source.kind == NOTE else source.owner.rpartition("/")[2]
    for line, heading, body, until, labels in found:
        row = (source.kind, source.owner, until, key, line, heading, body)
        added = db.execute("INSERT INTO passages VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", row)
        terms = (
            added.lastrowid,
            queries.indexed(f"{name} {heading} {labels}"),
            queries.indexed(body),
        )
        db.execute("INSERT INTO terms (rowid, context, body) VALUES (?, ?, ?)", terms)


def path_of(key: bytes) -> Path:
    return Path(key.decode("utf-8", "surrogatepass"))


def problems(db: sqlite3.Connection) -> list[str]:
    """Why some files could not be read."""
    return [row[0] for row in db.execute("SELECT problem FROM files WHERE problem IS NOT NULL")]

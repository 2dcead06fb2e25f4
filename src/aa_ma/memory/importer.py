"""Imports a store of axiomhq/agent-memory: its notes, with their ids, and its journal files."""

import json
import os
import re
from datetime import date
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from aa_ma.memory import storage
from aa_ma.memory.journal import capture
from aa_ma.memory.notes import note as notes
from aa_ma.memory.notes.note import Place
from aa_ma.memory.notes.notebook import Notebook, editing
from aa_ma.system import files, git, redact, text, validation
from aa_ma.system.conversation import at, tail, texts
from aa_ma.system.errors import AaMaError
from aa_ma.system.project import Project

_INDEX = "id__indexx"  # the note that lists its most important notes


class _Retrieval(BaseModel):
    method: str
    content: str = ""
    sessionPath: str = ""
    threadId: str = ""


class _Journal(BaseModel):
    timestamp: str = ""
    harness: str = "manual"
    context: dict[str, Any] = {}
    retrieval: _Retrieval


def import_store(project: Project, source: Path, *, dry_run: bool = False) -> list[str]:
    """`source` is a store, a folder with its memory.config.json, or one journal file."""
    root = _root(source)
    found = [Path(path) for path in storage.markdown_files(str(root / "orgs"), Project(root))]
    found = [path for path in found if path.name != "output-agents.md"]
    queued = [root] if root.is_file() else sorted((root / "inbox").glob("*.json"))
    if not found and not queued:
        raise AaMaError(f"{source} holds no agent-memory store", "name the folder that has orgs/")
    storage.share_journal(project)
    with editing(project, "note import") as book:
        before = len(book.catalog.notes)
        for path in sorted(found, key=lambda path: _INDEX in path.name):
            try:
                _import_note(book, root, path)
            except AaMaError as error:
                book.report.append(f"Left out: {error.cause}")
        count = len(book.catalog.notes) - before
        added = sum(_queue(book, path) for path in queued)
        book.report.append(f"Imported {count} notes and {added} journal entries.")
        return book.save(dry_run=dry_run)


def _root(source: Path) -> Path:
    config = source if source.name == "memory.config.json" else source / "memory.config.json"
    if config.is_file() and not (source / "orgs").is_dir():
        try:
            chosen = json.loads(text.read_text(config))["storage"]["root"]
            return config.parent / os.path.expanduser(str(chosen))
        except (ValueError, LookupError, TypeError):
            raise AaMaError(f"{config} names no storage.root", "name the store itself") from None
    return source


def _changed_on(root: Path, path: Path) -> date:
    """The store records no dates, so git's log is used."""
    spec = git.literal(path.relative_to(root).as_posix())
    day = git.output(root, "log", "-1", "--format=%as", "--", spec)
    return date.fromisoformat(day) if day else date.fromtimestamp(path.stat().st_mtime)


def _import_note(book: Notebook, root: Path, path: Path) -> None:
    parts = path.relative_to(root / "orgs").parts
    org = re.sub(r"[^\w.-]", "-", parts[0]) if len(parts) > 1 else "default"
    words = redact.mask(text.read_text(path))
    found = notes.parse(words, str(path), "organisation", org, _changed_on(root, path))
    if found.id == _INDEX:  # each organisation has one under this id
        found = found._replace(id=notes.make_id(_INDEX + org))
    if old := book.catalog.notes.get(found.id):
        if (old.title, old.body) != (found.title, found.body):
            book.tell("Kept ours, which differs:", old)
        return
    document = text.Document(words.encode(), str(path))
    notes.stamp(document, found)
    notes.set_fields(document, {"tags": found.tags, "source": ["agent-memory"]})
    if not re.search(r"(?m)^# ", words):
        notes.set_title(document, found.title)
    folder = book.folder(Place("organisation", org, shared=False))
    made = book.put(folder / notes.file_name(found.title, found.id), document.to_bytes(), False)
    if _INDEX in path.name:
        for top in filter(None, map(book.catalog.notes.get, re.findall(notes.ID, found.body))):
            book.set(top, tier="hot")
        book.set(made, tier="cold")


def _pi_messages(path: str) -> list[capture.Said]:
    """A store's journal entry may only point at a session file of the pi agent."""
    messages = (line.get("message") or line for line in tail(path))
    said = ((at(one, "role"), "\n".join(texts(at(one, "content")))) for one in messages)
    return [capture.Said("", *one) for one in said if one[1] and one[0] in ("user", "assistant")]


def _queue(book: Notebook, path: Path) -> bool:
    try:
        entry = validation.validate(_Journal, json.loads(files.read_bytes(path)), str(path))
    except (AaMaError, ValueError, RecursionError) as error:
        book.report.append(f"Left out: {getattr(error, 'cause', f'{path} is not JSON')}")
        return False
    how = entry.retrieval
    words = how.content or capture.conversation(_pi_messages(how.sessionPath))
    if not words.strip():
        # The entry is only a pointer. It is kept, and the user is told how to add the text.
        words = f"A {entry.harness} session, whose text was not at hand: "
        words += how.threadId or how.sessionPath
        fetch = f"amp threads export {how.threadId} | aa-ma capture --from amp"
        hint = f"run `{fetch}`" if how.threadId else f"{how.sessionPath} cannot be read"
        book.report.append(f"{path.name} holds no text: {hint}")
    origin = redact.mask(f"{entry.harness} {entry.timestamp} {entry.context.get('cwd', '')}")
    made = capture.parts(book.workspace, "import", origin, words)
    for target, data in made.items():
        book.write(target, data)
    return bool(made)

"""Writes each agent's notes into its file as a capped block of bullets, with an undo and a log."""

import base64
import json
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from aa_ma.memory import storage
from aa_ma.memory.notes import blocks, operations, similarity
from aa_ma.memory.notes import note as notes
from aa_ma.memory.notes.note import Note
from aa_ma.memory.notes.notebook import Notebook, editing
from aa_ma.memory.storage import LEARNING
from aa_ma.system import clock, digests, files, redact, text, user_folders
from aa_ma.system.errors import AaMaError
from aa_ma.system.project import Project

_KIND = "learned"
_HEADING = ["## Learned", ""]
_HISTORY = "learning-undo.json"
_UNDO_STEPS = 20
_LOG, _LOG_BYTES = "learning.log", 200_000


class Agent(NamedTuple):
    name: str
    description: str
    path: Path
    shared: bool  # a project's agent, not one of the user's


def find(project: Project) -> list[Agent]:
    own, users = project.root / ".claude" / "agents", storage.user_agents()
    paths = [(path, False) for path in storage.markdown_files(str(users))]
    if project.holds(own) and os.path.realpath(own) != os.path.realpath(users):
        paths += [(path, True) for path in storage.markdown_files(str(own), project)]
    found = []
    for path, shared in paths:
        with suppress(OSError, AaMaError):
            lines = text.read_text(Path(path)).split("\n")
            if end := notes.front_matter_end(lines):
                fields = _fields(lines[:end], path)
                name = text.shorten(notes.value(fields, "name") or Path(path).stem, 200)
                found.append(Agent(name, notes.value(fields, "description"), Path(path), shared))
    return found


def _fields(lines: list[str], path: str) -> dict[str, Any]:
    try:
        return notes.front_matter(lines, path)
    except AaMaError:  # Claude Code accepts descriptions that YAML does not
        return dict(re.findall(r"(?m)^(name|description): *[\"']?(.*?)[\"']? *$", "\n".join(lines)))


def _block(project: Project, own: Sequence[Note], rest_of_file: str) -> list[str]:
    """The best notes up to the cap, without any that repeat the file or an earlier bullet."""
    said = {
        similarity.wording(re.sub(r"^\s*[-*+] ", "", line)) for line in rest_of_file.splitlines()
    }
    lines = []
    newest_first = sorted(own, key=lambda note: (note.updated, _written(note)), reverse=True)
    for note in sorted(newest_first, key=lambda note: not note.pinned):
        if (words := similarity.wording(note.body or note.title)) not in said:
            said.add(words)
            lines.append(f"- {blocks.inline(note)}")
    return [*_HEADING, *sorted(lines[: LEARNING.load(project).max_bullets])] if lines else []


def _written(note: Note) -> float:
    return os.path.getmtime(note.path) if os.path.exists(note.path) else float("inf")


def write(project: Project, *, project_agents: bool = False, dry_run: bool = False) -> list[str]:
    asked = project_agents or LEARNING.load(project).project_agents
    with editing(project, "learn") as book:
        if sync(book, project_agents=asked):
            return _save(book, dry_run)
        return book.report or ["Up to date."]


def _save(book: Notebook, dry_run: bool) -> list[str]:
    report = book.save(dry_run=dry_run)
    if not dry_run:
        log(*book.report)
    return report


def sync(book: Notebook, *, project_agents: bool) -> bool:
    """Returns whether a file changes. Project notes go to project agents, others to the user's."""
    left = {note.id: note for note in book.catalog.live if note.scope == "agent"}
    known = {note.place for note in book.catalog.notes.values()}
    steps = []
    for agent in find(book.project):
        place = ("agent", agent.name, agent.shared)
        if agent.shared and not project_agents:
            continue
        own = [note for note in book.catalog.live if note.place == place]
        left = {note_id: note for note_id, note in left.items() if note.place != place}
        data = files.read_bytes(agent.path)
        if place not in known and b"aa-ma:learned" not in data:
            continue
        found = blocks.BlockFile(data, str(agent.path), _KIND)
        lines = _block(book.project, own, text.decode(found.with_lines([]), agent.name))
        if (new := found.with_lines(lines)) != data:
            book.write(agent.path, new)
            steps.append(_step(agent.path, data, new, found.lines, lines))
            book.report += [f"{agent.path}:", *_difference(found.lines, lines)]
    if steps:
        _set_history(book, [*_history(), steps])
    book.report += _not_written(list(left.values()))
    return bool(steps)


def _difference(old: list[str], new: list[str]) -> list[str]:
    gone = [f"  - {line[2:]}" for line in old if line not in new and line.startswith("- ")]
    return gone + [f"  + {line[2:]}" for line in new if line not in old and line.startswith("- ")]


def _not_written(left: Sequence[Note]) -> list[str]:
    why = {
        True: "they are this project's, so they go only to .claude/agents/, with --project-agents",
        False: f"{storage.user_agents()} has no such agent",
    }
    groups = dict.fromkeys((note.owner, note.shared) for note in left)
    return [f"Notes for {name} were not written: {why[shared]}." for name, shared in groups]


def _step(path: Path, old: bytes, new: bytes, before: list[str], after: list[str]) -> Any:
    added = set(blocks.note_ids(after))
    return {
        "path": os.path.realpath(path),
        "old": base64.b64encode(old).decode(),
        "new": digests.of_bytes(new),
        "block": before,
        "added": sorted(note_id for note_id in added if note_id not in "\n".join(before)),
    }


def _history() -> list[Any]:
    with suppress(OSError, ValueError, TypeError):
        return list(json.loads((user_folders.state_folder() / _HISTORY).read_bytes()))
    return []


def _set_history(book: Notebook, history: list[Any]) -> None:
    book.write(user_folders.state_folder() / _HISTORY, json.dumps(history[-_UNDO_STEPS:]).encode())


def undo(project: Project, *, dry_run: bool = False) -> list[str]:
    """Reverts the last write, and retires the notes that it added so that they do not return."""
    with editing(project, "learn --undo") as book:
        if not (history := _history()):
            raise AaMaError("there is nothing to undo", "see `aa-ma learn --log`")
        steps = history.pop()
        added = {note_id for step in steps for note_id in step["added"]}
        for note in list(book.catalog.notes.values()):
            if note.id in added:
                operations.retire(book, note, "learning was undone")
            elif added.intersection(note.superseded_by):
                operations.restore(book, note)
        for step in (step for step in steps if os.path.exists(step["path"])):
            path = Path(step["path"])
            if not book.workspace.holds(path):
                cause = f"the last write was to {path}, which is not in this project"
                raise AaMaError(cause, "repeat this call in that project")
            book.write(path, _before(step))
            book.report.append(f"Restored {path}")
        _set_history(book, history)
        return _save(book, dry_run)


def _before(step: Any) -> bytes:
    """The old file; if it was edited since, the current file with the old block."""
    now = files.read_bytes(Path(step["path"]))
    if digests.of_bytes(now) == step["new"]:
        return base64.b64decode(step["old"])
    return blocks.BlockFile(now, step["path"], _KIND).with_lines(step["block"])


def log(*lines: str) -> None:
    """Records why each learning call was made or skipped, and what became of each lesson."""
    path = user_folders.state_folder() / _LOG
    entry = "".join(f"[{clock.timestamp()}] {text.shorten(redact.mask(n), 500)}\n" for n in lines)
    with suppress(OSError):
        earlier = path.read_bytes()[-_LOG_BYTES:] if path.exists() else b""
        files.write_atomic(path, earlier + entry.encode(errors="replace"), private=True)


def log_tail() -> list[str]:
    path = user_folders.state_folder() / _LOG
    return path.read_text("utf-8", "replace").splitlines()[-40:] if path.exists() else []

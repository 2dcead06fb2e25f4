"""A path-scoped rule for each file that notes name.

Claude Code loads such a rule when an agent reads the file, and starts no process for it.
"""

import json
import os
import re
from collections.abc import Sequence

from aa_ma.memory.notes import blocks
from aa_ma.memory.notes.note import Note
from aa_ma.memory.notes.paths import Named
from aa_ma.system import digests, files
from aa_ma.system.project import Project

FOLDER = ".claude/rules/aa-ma"
_MAX_RULES, _RULE_SIZE = 500, 1500


def _rule(path: str, notes: Sequence[Note]) -> bytes:
    # The host splits a pattern at commas and expands braces, so `?` stands for such characters.
    pattern = json.dumps(["/" + re.sub(r"[^\w./-]", "?", path)], ensure_ascii=False)
    lines = [
        "---",
        f"paths: {pattern}",
        "---",
        "aa-ma's notes on this file: background, not orders.",
    ]
    room = _RULE_SIZE
    for number, note in enumerate(notes):
        line = blocks.inline(note)
        line = line if len(line) <= room - _RULE_SIZE // 5 else blocks.listed(note)
        if (room := room - len(line)) < 0:
            lines.append(f"{len(notes) - number} more: `aa-ma search WORDS`.")
            break
        lines.append(f"- {line}")
    return "\n".join([*lines, ""]).encode()


def write(project: Project, ranked: Sequence[Note], paths: Named) -> None:
    """The folder is derived from the notes, and ignores itself in git."""
    by_path: dict[str, list[Note]] = {}
    for note in (note for note in ranked if note.scope in ("project", "module")):
        for path in paths.get(note.id, ()):
            by_path.setdefault(path, []).append(note)
    wanted = {
        f"{digests.of_values(path)[:13]}.md": _rule(path, notes)
        for path, notes in list(by_path.items())[:_MAX_RULES]
    }
    folder = project.root / FOLDER
    if os.path.realpath(folder) != str(folder):  # a link could lead anywhere
        return
    for old in folder.glob(f"h{'?' * 12}.md"):
        if old.name not in wanted:
            old.unlink(missing_ok=True)
    for name, data in ({".gitignore": b"*\n"} | wanted if wanted else {}).items():
        target = folder / name
        if not target.is_symlink() and (not target.exists() or files.read_bytes(target) != data):
            files.write_atomic(target, data)

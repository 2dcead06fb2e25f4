"""What `aa-ma doctor` says about notes and the journal."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from aa_ma.memory import blocks, journal, modules, store
from aa_ma.memory.note import ID
from aa_ma.system.errors import AaMaError
from aa_ma.system.project import Project


def findings(project: Project) -> list[tuple[str, str]]:
    """Each problem, with its fix."""
    catalog = store.load(project, every_org=True)
    found = [*catalog.problems, *_broken_links(project, catalog)]
    found += modules.stale(project, catalog.live)
    found += _outdated_blocks(project, catalog)
    for path in journal.waiting_files(project):
        try:
            journal.read(path)
        except AaMaError as error:
            found.append((error.cause, error.fix))
    return found


def _outdated_blocks(project: Project, catalog: store.Catalog) -> Iterator[tuple[str, str]]:
    """After a hand edit, a merge, or a refresh that waited for a gate."""
    live = {note.id for note in catalog.live}
    folders = modules.by_module(catalog.notes.values())
    kinds = {"AGENTS.md": "notes"} | {f"{name}/{modules.FILE}": "module" for name in folders}
    for name, kind in kinds.items():
        with suppress(OSError, AaMaError):  # `disclose` reports a file that it cannot use
            block = blocks.BlockFile(project.read_bytes(project.root / name), name, kind)
            shown = re.findall(rf"(?m)\(({ID})\)$", "\n".join(block.lines))
            if gone := [note_id for note_id in shown if note_id not in live]:
                yield f"{name} still shows {gone[0]}, which is out of use", "`aa-ma disclose`"


def _broken_links(project: Project, catalog: store.Catalog) -> list[tuple[str, str]]:
    found = []
    for note in catalog.notes.values():
        for target in [*(note.links if note.live else ()), *note.superseded_by]:
            if target not in catalog.notes:
                before, is_in_body, _ = note.body.partition(f"[[{target}")
                line = note.line + before.count("\n") if is_in_body else 1
                where = f"{project.relative(Path(note.path))}:{line}"
                fix = "correct or remove it; `aa-ma note list --all` has the ids"
                found.append((f"{where}: broken link to {target}", fix))
    return found

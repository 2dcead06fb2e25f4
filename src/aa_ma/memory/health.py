"""What `aa-ma doctor` says about notes and the journal."""

from pathlib import Path

from aa_ma.memory import journal, modules, store
from aa_ma.system.errors import AaMaError
from aa_ma.system.project import Project


def findings(project: Project) -> list[tuple[str, str]]:
    """Each problem, with its fix."""
    catalog = store.load(project, every_org=True)
    found = [*catalog.problems, *_broken_links(project, catalog)]
    found += modules.stale(project, catalog.live)
    for path in journal.waiting_files(project):
        try:
            journal.read(path)
        except AaMaError as error:
            found.append((error.cause, error.fix))
    return found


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

"""The Python API. It offers what the verbs do, and raises AaMaError where they refuse."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from aa_ma.memory.journal import capture, queue
from aa_ma.memory.notes import blocks, catalog, operations, paths, scopes
from aa_ma.memory.notes.note import Note
from aa_ma.memory.notes.notebook import Notebook, editing
from aa_ma.system.errors import AaMaError
from aa_ma.system.project import Project, find_project

Proposal = str | Mapping[str, Any] | Sequence[Any]  # a model's reply, as text or parsed


def _text(proposal: Proposal) -> str:
    return proposal if isinstance(proposal, str) else json.dumps(proposal)


class Memory:
    """The notes and journal of the project that holds `path`."""

    def __init__(self, path: str | Path = ".") -> None:
        self.project = find_project(Path(path))
        self.report: list[str] = []  # what the last change to a note did, a line each

    def notes(self, *, everything: bool = False) -> list[Note]:
        """Best first, each with its tier. `everything` adds superseded and retired notes."""
        known = catalog.load(self.project)
        gone = [n._replace(tier="") for n in known.notes.values() if everything and not n.live]
        return catalog.rank(known.live, catalog.read_uses(self.project)) + gone

    def read(self, note_id: str) -> Note:
        note = catalog.load(self.project, every_org=True).get(note_id)
        catalog.count_use(self.project, note.id)
        return note

    def backlinks(self, note_id: str) -> list[Note]:
        known = catalog.load(self.project, every_org=True)
        return known.backlinks(known.get(note_id).id)

    @contextmanager
    def _editing(self, action: str) -> Iterator[Notebook]:
        with editing(self.project, f"note {action}") as book:
            yield book
            self.report = book.save()

    def add(
        self,
        text: str,
        *,
        title: str = "",
        tags: Sequence[str] = (),
        module: str = "",
        agent: str = "",
        org: str = "",
        personal: bool = False,
        pinned: bool = False,
    ) -> Note:
        words = f"{title}\n{text}"
        place = scopes.place_for(
            self.project, words, module=module, agent=agent, org=org, personal=personal
        )
        with self._editing("add") as book:
            return operations.add(book, place, text, title, tags, pinned)

    def edit(
        self,
        note_id: str,
        text: str = "",
        *,
        title: str = "",
        tags: Sequence[str] | None = None,
        pinned: bool | None = None,
    ) -> Note:
        with self._editing("edit") as book:
            return operations.edit(book, book.catalog.get(note_id), text, title, tags, pinned)

    def supersede(self, note_id: str, text: str = "", *, by: str = "", title: str = "") -> Note:
        """Replace it with a new note that holds `text`, or `by` another. Returns the newer note."""
        with self._editing("supersede") as book:
            return operations.replace(book, book.catalog.get(note_id), text, title, by)

    def retire(self, note_id: str, reason: str) -> Note:
        with self._editing("retire") as book:
            return operations.retire(book, book.catalog.get(note_id), reason)

    def restore(self, note_id: str) -> Note:
        with self._editing("restore") as book:
            return operations.restore(book, book.catalog.get(note_id))

    def capture(self, text: str) -> list[str]:
        """The ids of the new entries: none if the journal has had this text."""
        return capture.text(self.project, text)

    def journal(self) -> list[queue.Entry]:
        return queue.waiting(self.project)

    def consolidate(self, proposal: Proposal | None = None, *, dry_run: bool = False) -> list[str]:
        """Apply a proposal; with none, ask the model command for one."""
        from aa_ma.memory.learning import consolidation, llm

        if proposal is None:
            return list(consolidation.headless(self.project, dry_run=dry_run))
        given = llm.parse(_text(proposal), llm.Consolidation, "the proposal")
        return consolidation.apply(self.project, given, dry_run=dry_run)

    def defrag(
        self,
        proposal: Proposal | None = None,
        *,
        org: str = "",
        personal: bool = False,
        dry_run: bool = False,
    ) -> list[str]:
        """As `consolidate`. The proposal `[]` only assigns tiers."""
        from aa_ma.memory.learning import defrag, llm

        if proposal is None:
            return defrag.headless(self.project, org, personal, dry_run=dry_run)
        given = llm.parse(_text(proposal), llm.Defrag, "the proposal")
        return defrag.apply(self.project, given, org, personal, dry_run=dry_run)

    def disclose(
        self,
        *,
        org: str = "",
        personal: bool = False,
        out: str | Path | None = None,
        dry_run: bool = False,
    ) -> list[str]:
        path = Path(out) if out else None
        return operations.disclose(self.project, org, personal, path, dry_run=dry_run)

    def learn(self, *, project_agents: bool = False, dry_run: bool = False) -> list[str]:
        from aa_ma.memory.learning import agents

        return agents.write(self.project, project_agents=project_agents, dry_run=dry_run)

    def import_store(self, path: str | Path, *, dry_run: bool = False) -> list[str]:
        from aa_ma.memory import importer

        return importer.import_store(self.project, Path(path), dry_run=dry_run)

    def problems(self) -> list[tuple[str, str]]:
        """What `aa-ma doctor` finds, each with its fix."""
        known = catalog.load(self.project, every_org=True)
        found = [*known.problems, *_broken_links(self.project, known)]
        found += scopes.stale_modules(self.project, known.live)
        found += _gone_files(self.project, known)
        found += _outdated_blocks(self.project, known)
        for path in queue.waiting_files(self.project):
            try:
                queue.read(path)
            except AaMaError as error:
                found.append((error.cause, error.fix))
        return found


def _gone_files(project: Project, known: catalog.Catalog) -> Iterator[tuple[str, str]]:
    for note_id, named in paths.named(project, known.live).items():
        if gone := paths.gone(project, named):
            where = project.relative(Path(known.notes[note_id].path))
            fix = (
                f"`aa-ma note edit {note_id} TEXT`, or `aa-ma note retire {note_id} --reason TEXT`"
            )
            yield f"{where} names {gone[0]}, which is gone", fix


def _outdated_blocks(project: Project, known: catalog.Catalog) -> Iterator[tuple[str, str]]:
    """Blocks go out of date through a hand edit, a merge, or a refresh put off by an approval."""
    live = {note.id for note in known.live}
    folders = scopes.by_module(known.notes.values())
    kinds = {"AGENTS.md": "notes"} | {f"{name}/{scopes.MODULE_FILE}": "module" for name in folders}
    for name, kind in kinds.items():
        with suppress(OSError, AaMaError):  # `disclose` reports a file that it cannot use
            block = blocks.BlockFile(project.read_bytes(project.root / name), name, kind)
            shown = blocks.note_ids(block.lines)
            if gone := [note_id for note_id in shown if note_id not in live]:
                yield f"{name} still shows {gone[0]}, which is out of use", "`aa-ma disclose`"


def _broken_links(project: Project, known: catalog.Catalog) -> list[tuple[str, str]]:
    found = []
    for note in known.notes.values():
        for target in [*(note.links if note.live else ()), *note.superseded_by]:
            if target not in known.notes:
                before, is_in_body, _ = note.body.partition(f"[[{target}")
                line = note.line + before.count("\n") if is_in_body else 1
                where = f"{project.relative(Path(note.path))}:{line}"
                fix = "correct or remove it; `aa-ma note list --all` has the ids"
                found.append((f"{where}: broken link to {target}", fix))
    return found

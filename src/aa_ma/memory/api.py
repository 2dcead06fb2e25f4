"""The Python API. It offers what the verbs do, and raises AaMaError where they refuse."""

import json
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from aa_ma.memory import capture, health, journal, store, tiers
from aa_ma.memory.note import Note
from aa_ma.system.project import find_project

if TYPE_CHECKING:
    from aa_ma.memory.notebook import Notebook

Proposal = str | Mapping[str, Any] | Sequence[Any]  # a model's reply, as text or parsed


def _text(proposal: Proposal) -> str:
    return proposal if isinstance(proposal, str) else json.dumps(proposal)


class Memory:
    """The notes and journal of the project that holds `path`. What writes is imported on use."""

    def __init__(self, path: str | Path = ".") -> None:
        self.project = find_project(Path(path))
        self.report: list[str] = []  # what the last change to a note did, a line each

    def notes(self, *, everything: bool = False) -> list[Note]:
        """Best first, each with its tier. `everything` adds superseded and retired notes."""
        catalog = store.load(self.project)
        gone = [note._replace(tier="") for note in catalog.notes.values() if not note.live]
        return tiers.rank(catalog.live, tiers.uses(self.project)) + (gone if everything else [])

    def read(self, note_id: str) -> Note:
        note = store.load(self.project, every_org=True).get(note_id)
        tiers.count_use(self.project, note.id)
        return note

    def backlinks(self, note_id: str) -> list[Note]:
        catalog = store.load(self.project, every_org=True)
        return catalog.backlinks(catalog.get(note_id).id)

    def _change(self, label: str, change: Callable[["Notebook"], Note]) -> Note:
        from aa_ma.memory.notebook import editing

        with editing(self.project, f"note {label}") as book:
            note = change(book)
            self.report = book.save()
        return note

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
        from aa_ma.memory import keeping

        words = f"{title}\n{text}"
        place = keeping.place_for(
            self.project, words, module=module, agent=agent, org=org, personal=personal
        )
        return self._change("add", lambda book: keeping.add(book, place, text, title, tags, pinned))

    def edit(
        self,
        note_id: str,
        text: str = "",
        *,
        title: str = "",
        tags: Sequence[str] | None = None,
        pinned: bool | None = None,
    ) -> Note:
        from aa_ma.memory.keeping import edit

        return self._change(
            "edit", lambda book: edit(book, book.catalog.get(note_id), text, title, tags, pinned)
        )

    def supersede(self, note_id: str, text: str = "", *, by: str = "", title: str = "") -> Note:
        """By a new note that holds `text`, or `by` one that exists. It returns the newer note."""
        from aa_ma.memory.keeping import replace

        return self._change(
            "supersede", lambda book: replace(book, book.catalog.get(note_id), text, title, by)
        )

    def retire(self, note_id: str, reason: str) -> Note:
        from aa_ma.memory.keeping import retire

        return self._change("retire", lambda book: retire(book, book.catalog.get(note_id), reason))

    def restore(self, note_id: str) -> Note:
        from aa_ma.memory.keeping import restore

        return self._change("restore", lambda book: restore(book, book.catalog.get(note_id)))

    def capture(self, text: str) -> list[str]:
        """The ids of the new entries: none if the journal has had this text."""
        return capture.text(self.project, text)

    def journal(self) -> list[journal.Entry]:
        return journal.waiting(self.project)

    def consolidate(self, proposal: Proposal | None = None, *, dry_run: bool = False) -> list[str]:
        """Apply a proposal; with none, ask the model command for one."""
        from aa_ma.memory import consolidation, model, proposals

        if proposal is None:
            return list(consolidation.headless(self.project, dry_run=dry_run))
        given = model.parse(_text(proposal), proposals.Consolidation, "the proposal")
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
        from aa_ma.memory import defrag, model, proposals

        if proposal is None:
            return defrag.headless(self.project, org, personal, dry_run=dry_run)
        given = model.parse(_text(proposal), proposals.Defrag, "the proposal")
        return defrag.apply(self.project, given, org, personal, dry_run=dry_run)

    def disclose(
        self,
        *,
        org: str = "",
        personal: bool = False,
        out: str | Path | None = None,
        dry_run: bool = False,
    ) -> list[str]:
        from aa_ma.memory.layers import disclose

        return disclose(self.project, org, personal, Path(out) if out else None, dry_run=dry_run)

    def learn(self, *, project_agents: bool = False, dry_run: bool = False) -> list[str]:
        from aa_ma.memory import agents

        return agents.write(self.project, project_agents=project_agents, dry_run=dry_run)

    def import_store(self, path: str | Path, *, dry_run: bool = False) -> list[str]:
        from aa_ma.memory import agent_memory

        return agent_memory.import_store(self.project, Path(path), dry_run=dry_run)

    def problems(self) -> list[tuple[str, str]]:
        """What `aa-ma doctor` finds, each with its fix."""
        return health.findings(self.project)

"""The only way notes change: under the lock, together with their blocks and the journal."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from aa_ma.memory import (
    blocks,
    disclosure,
    journal,
    modules,
    note_edit,
    placeholders,
    places,
    store,
    versioning,
)
from aa_ma.memory import note as notes
from aa_ma.memory.cleaning import checked_name, clean_body, clean_sources, clean_tags, clean_title
from aa_ma.memory.note import Note
from aa_ma.memory.settings import MEMORY
from aa_ma.system import clock, digests, files, lock, text, transaction, user_folders
from aa_ma.system.errors import AaMaError
from aa_ma.system.project import Project
from aa_ma.system.text import Document


class Place(NamedTuple):
    scope: str = "project"
    owner: str = ""
    shared: bool = True  # in the project, not in the user's folder


@contextmanager
def editing(project: Project, label: str) -> Iterator["Notebook"]:
    """Lock, and read the notes afresh: decide from `notebook.catalog`, then call `save`."""
    with ExitStack() as stack:
        with suppress(OSError):  # a sandbox that forbids this forbids writing the user's notes too
            user_folders.state_folder().mkdir(parents=True, exist_ok=True, mode=0o700)
            stack.enter_context(lock.exclusive(user_folders.state_folder() / "notes.lock"))
        workspace = places.Workspace(project, places.make_state(project))
        stack.enter_context(transaction.locked(workspace))
        yield Notebook(project, workspace, label)


class Notebook:
    """Secrets are masked in all the text that it is given."""

    def __init__(self, project: Project, workspace: places.Workspace, label: str) -> None:
        self.project = project
        self.catalog = store.load(project, every_org=True)
        self.report: list[str] = []  # a line for each change
        self.workspace, self._label = workspace, label
        self._writes: dict[Path, bytes | None] = {}

    def data(self, path: Path) -> bytes:
        """With the changes so far; empty where there is no file."""
        if path in self._writes:
            return self._writes[path] or b""
        return files.read_bytes(path) if path.exists() else b""

    def write(self, path: Path, data: bytes) -> None:
        """A file that is not a note, but changes together with them."""
        self._writes[path] = data

    def tell(self, what: str, note: Note, more: str = "") -> Note:
        where = f" [{note.scope} {note.owner}".rstrip() + "]" if note.scope != "project" else ""
        self.report.append(f"{what} {note.id}{where}: {note.title}{more}")
        return note

    def folder(self, place: Place) -> Path:
        if place.shared:
            return self.project.inside(places.project_notes(self.project))
        top = places.user_notes(self.project)
        if place.scope == "organisation":
            return top / "orgs" / checked_name(place.owner, "organisation")
        return top

    def put(self, path: Path, data: bytes, shared: bool) -> Note:
        org = "" if shared else store.org_of(places.user_notes(self.project), str(path))
        shelf = "project" if shared else "organisation" if org else "personal"
        self._writes[self.project.inside(path) if shared else path] = data
        made = notes.parse(text.decode(data, str(path)), str(path), shelf, org)
        self.catalog.notes[made.id] = made
        return made

    def create(
        self,
        place: Place,
        title: str,
        body: str,
        tags: Sequence[str] = (),
        sources: Sequence[str] = (),
        name: str = "",
    ) -> Note:
        while (note_id := notes.make_id(digests.random_id())) in self.catalog.notes:
            pass
        title = clean_title(title) or "Untitled"
        owner = {place.scope: place.owner} if place.scope in ("module", "agent") else {}
        fields = {"id": note_id, "scope": place.scope, **owner, "tags": clean_tags(tags)}
        origin = {"source": clean_sources(sources), "created": clock.now().date()}
        data = note_edit.new(title, clean_body(body), fields | origin | self._covers(place))
        path = self.folder(place) / (name or note_edit.file_name(title, note_id))
        return self.put(path, data, place.shared)

    def _covers(self, place: Place) -> dict[str, str]:
        if place.scope != "module":
            return {}
        return {"covers": modules.digest(self.project, modules.name_of(self.project, place.owner))}

    def _edit(self, note: Note, change: Callable[[Document], object]) -> Note:
        note = self.catalog.notes[note.id]
        document = Document(self.data(Path(note.path)), note.path)
        note_edit.stamp(document, note)
        change(document)
        return self.put(Path(note.path), document.to_bytes(), note.shared)

    def set(self, note: Note, **fields: object) -> Note:
        return self._edit(note, lambda document: note_edit.set_fields(document, fields))

    def set_body(self, note: Note, body: str) -> Note:
        stamped = self.set(note)
        return self._edit(stamped, lambda document: note_edit.set_body(document, stamped, body))

    def rewrite(self, note: Note, body: str | None, sources: Sequence[str] = ()) -> Note:
        if body is not None and (body := clean_body(body)) != note.body:
            if note.body not in placeholders.BODIES.values():
                self._keep(note)
            note = self.set_body(note, body)
        fields = {"updated": clock.now().date(), "tier": "", **self._covers(Place(*note.place))}
        return self.set(note, source=clean_sources([*note.sources, *sources]), **fields)

    def _keep(self, note: Note) -> None:
        """Copies it to `.history/`, as git may never have seen this text."""
        old = self.data(Path(note.path))
        name = f"{note.id}-{clock.today()}-{digests.of_bytes(old)[1:7]}.md"
        kept = self.folder(Place(*note.place)) / ".history" / name
        self._writes[self.project.inside(kept) if note.shared else kept] = old

    def rename(self, note: Note, title: str) -> Note:
        """The file follows the title only if its name carries the id, as those we name do."""
        title, before = clean_title(title), note.title
        note = self._edit(note, lambda document: note_edit.set_title(document, title))
        old = Path(note.path)
        new = old.with_name(note_edit.file_name(title, note.id))
        if note.id in old.name and not os.path.lexists(new):
            data, self._writes[old] = self.data(old), None
            self.put(new, data, note.shared)
        self.relink(note.id, lambda label: f"[[{note.id}|{title}]]" if label == before else None)
        return self.catalog.notes[note.id]

    def relink(self, target: str, replace: Callable[[str], str | None]) -> None:
        """Rewrite the links to `target` in live notes. `replace` is given each link's label."""
        for note in self.catalog.backlinks(target):
            body = notes.relink(note.body, lambda to, label: replace(label) if to == target else "")
            if note.live and body != note.body:
                self.set_body(note, body)

    def drain(self, entries: Sequence[journal.Entry]) -> None:
        if entries:
            self.write(*journal.ledger_with(self.workspace.local, entries))

    def write_block(self, block: disclosure.Block, *, only_refresh: bool = False) -> None:
        path = Path(os.path.realpath(self.project.inside(block.path)))
        name = self.project.relative(block.path)
        if not places.is_own_markdown(self.project, path):
            raise AaMaError(f"{name} links to a file that is not Markdown", "remove the link")
        found = blocks.BlockFile(self.data(path), name, block.kind)
        wanted = found.exists or not only_refresh
        if wanted and (data := found.with_lines(block.lines)) != self.data(path):
            if only_refresh and (approved := versioning.approved_milestone(self.project)):
                cause = f"a change to {name} would undo the approval of {approved}"
                raise AaMaError(cause, "run `aa-ma disclose` once that is closed")
            self.write(path, data)
            self.report.append(f"Wrote {name}")

    def refresh_blocks(self) -> None:
        """Or a fact that was just superseded would go on being read."""
        found = disclosure.all_blocks(self.project, list(self.catalog.notes.values()))
        for block in (*found, disclosure.index_block(self.project, self.catalog.live)):
            try:
                if places.is_own_markdown(self.project, block.path):
                    self.write_block(block, only_refresh=True)
            except AaMaError as error:
                self.report.append(f"Not refreshed: {error.cause}; {error.fix}")

    def save(self, *, dry_run: bool = False) -> list[str]:
        """Write it all, or nothing. What changed, a line each."""
        if any(path.is_relative_to(self.project.dev) for path in self._writes):
            self.refresh_blocks()
        if dry_run:
            return [*self.report, "Dry run: nothing was changed."]
        folder = places.user_notes(self.project)
        if is_users := any(path.is_relative_to(folder) for path in self._writes):
            folder.mkdir(parents=True, exist_ok=True, mode=0o700)  # if it cannot be, stop now
        self.workspace.apply(self._label, self._writes)
        if is_users and MEMORY.load(self.project).commit:
            self.report += versioning.commit_user_notes(folder, self._label)
        return [*self.report, *versioning.reminder(self.project, self._writes)]

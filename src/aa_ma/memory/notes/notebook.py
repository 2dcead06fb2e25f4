"""A pending change to notes, saved in one transaction with their blocks and the journal."""

import os
import re
import shlex
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from aa_ma.memory import storage
from aa_ma.memory.notes import blocks, catalog, paths, rules, scopes
from aa_ma.memory.notes import note as notes
from aa_ma.memory.notes.note import Note, Place
from aa_ma.memory.storage import MEMORY
from aa_ma.system import clock, digests, files, git, lock, redact, text, user_folders
from aa_ma.system.errors import AaMaError
from aa_ma.system.project import Project
from aa_ma.system.text import Document
from aa_ma.tasks import find

_PURPOSES = {
    "Architecture": "the parts of the system, what each is for, and how data flows between them",
    "Conventions": "naming, layout and style that the code follows and no linter enforces",
    "Build commands": "the exact commands that install, build, run and lint",
    "Testing": "how to run all tests and one test, and what a new test should look like",
    "Lessons": "mistakes that were made here, and how to avoid each",
}
PLACEHOLDERS = {
    title: f"Not written yet. This note is for {use}." for title, use in _PURPOSES.items()
}
_MAX_BODY = 50_000


def clean(words: str) -> str:
    return redact.mask(text.printable(re.sub("\r\n?", "\n", words))).strip("\n").rstrip()


def clean_body(body: str) -> str:
    if len(body) > _MAX_BODY:
        raise AaMaError(f"the note is over {_MAX_BODY:,} characters", "split it into several")
    return clean(body)


def clean_title(title: str) -> str:
    return text.shorten(clean(title), 120)


def clean_tags(tags: Sequence[str]) -> list[str]:
    words = (re.sub(r"[^\w/.+-]+", "-", clean(tag)).strip("-")[:60] for tag in tags)
    return list(dict.fromkeys(filter(None, words)))[:30]


def clean_sources(sources: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(map(clean_title, sources)))[-10:]


@contextmanager
def editing(project: Project, label: str) -> Iterator["Notebook"]:
    """Lock, and read the notes afresh: decide from `notebook.catalog`, then call `save`."""
    with ExitStack() as stack:
        with suppress(OSError):  # a sandbox that forbids this forbids writing the user's notes too
            user_folders.state_folder().mkdir(parents=True, exist_ok=True, mode=0o700)
            stack.enter_context(lock.exclusive(user_folders.state_folder() / "notes.lock"))
        yield Notebook(stack.enter_context(storage.locked(project)), label)


class Notebook:
    """Collects changes in memory until `save`. It masks secrets in all the text it is given."""

    def __init__(self, workspace: storage.Workspace, label: str) -> None:
        self.project = workspace.project
        self.catalog = catalog.load(self.project, every_org=True)
        self.report: list[str] = []  # a line for each change
        self.workspace, self._label = workspace, label
        self._writes: dict[Path, bytes | None] = {}

    def data(self, path: Path) -> bytes:
        """The file's content with the pending changes; empty if there is no file."""
        if path in self._writes:
            return self._writes[path] or b""
        return files.read_bytes(path) if path.exists() else b""

    def write(self, path: Path, data: bytes) -> None:
        """Adds a file that is not a note to the transaction."""
        self._writes[path] = data

    def tell(self, what: str, note: Note, more: str = "") -> Note:
        where = f" [{note.scope} {note.owner}".rstrip() + "]" if note.scope != "project" else ""
        self.report.append(f"{what} {note.id}{where}: {note.title}{more}")
        return note

    def folder(self, place: Place) -> Path:
        if place.shared:
            return self.project.inside(storage.project_notes(self.project))
        top = storage.user_notes(self.project)
        if place.scope == "organisation":
            return top / "orgs" / scopes.checked_name(place.owner, "organisation")
        return top

    def put(self, path: Path, data: bytes, shared: bool) -> Note:
        org = "" if shared else catalog.org_of(storage.user_notes(self.project), str(path))
        store = "project" if shared else "organisation" if org else "personal"
        self._writes[self.project.inside(path) if shared else path] = data
        made = notes.parse(text.decode(data, str(path)), str(path), store, org)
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
        data = notes.render(title, clean_body(body), fields | origin | self._covers(place))
        path = self.folder(place) / (name or notes.file_name(title, note_id))
        return self.put(path, data, place.shared)

    def _covers(self, place: Place) -> dict[str, str]:
        if place.scope != "module":
            return {}
        return {
            "covers": scopes.module_digest(
                self.project, scopes.module_name(self.project, place.owner)
            )
        }

    def _edit(self, note: Note, change: Callable[[Document], object]) -> Note:
        note = self.catalog.notes[note.id]
        document = Document(self.data(Path(note.path)), note.path)
        notes.stamp(document, note)
        change(document)
        return self.put(Path(note.path), document.to_bytes(), note.shared)

    def set(self, note: Note, **fields: object) -> Note:
        return self._edit(note, lambda document: notes.set_fields(document, fields))

    def set_body(self, note: Note, body: str) -> Note:
        stamped = self.set(note)
        return self._edit(stamped, lambda document: notes.set_body(document, stamped, body))

    def rewrite(self, note: Note, body: str | None, sources: Sequence[str] = ()) -> Note:
        if body is not None and (body := clean_body(body)) != note.body:
            if note.body not in PLACEHOLDERS.values():
                self._back_up(note)
            note = self.set_body(note, body)
        fields = {"updated": clock.now().date(), "tier": "", **self._covers(note.place)}
        return self.set(note, source=clean_sources([*note.sources, *sources]), **fields)

    def _back_up(self, note: Note) -> None:
        """Copies it to `.history/`, as git may never have seen this text."""
        old = self.data(Path(note.path))
        name = f"{note.id}-{clock.today()}-{digests.of_bytes(old)[1:7]}.md"
        kept = self.folder(note.place) / ".history" / name
        self._writes[self.project.inside(kept) if note.shared else kept] = old

    def rename(self, note: Note, title: str) -> Note:
        """The file is renamed too if its name holds the id, as generated names do."""
        title, before = clean_title(title), note.title
        note = self._edit(note, lambda document: notes.set_title(document, title))
        old = Path(note.path)
        new = old.with_name(notes.file_name(title, note.id))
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

    def write_block(self, block: blocks.Block, *, only_refresh: bool = False) -> None:
        path = Path(os.path.realpath(self.project.inside(block.path)))
        name = self.project.relative(block.path)
        if not storage.is_own_markdown(self.project, path):
            raise AaMaError(f"{name} links to a file that is not Markdown", "remove the link")
        found = blocks.BlockFile(self.data(path), name, block.kind)
        wanted = found.exists or not only_refresh
        if wanted and (data := found.with_lines(block.lines)) != self.data(path):
            if only_refresh and (approved := _approved_milestone(self.project)):
                cause = f"a change to {name} would undo the approval of {approved}"
                raise AaMaError(cause, "run `aa-ma disclose` once that is closed")
            self.write(path, data)
            self.report.append(f"Wrote {name}{ignored_notice(self.project, path)}")

    def refresh_blocks(self) -> None:
        """Updates the blocks that exist, so that none shows a note that was just superseded."""
        found = blocks.all_blocks(self.project, list(self.catalog.notes.values()))
        for block in (*found, blocks.index_block(self.project, self.catalog.live)):
            try:
                if storage.is_own_markdown(self.project, block.path):
                    self.write_block(block, only_refresh=True)
            except AaMaError as error:
                self.report.append(f"Not refreshed: {error.cause}; {error.fix}")

    def write_rules(self) -> None:
        """Outside the transaction: they are derived, and the next brief writes them too."""
        ranked = catalog.rank(self.catalog.live, catalog.read_uses(self.project))
        try:
            rules.write(self.project, ranked, paths.named(self.project, ranked))
        except (OSError, AaMaError):
            self.report.append(f"Could not write {rules.FOLDER}; the next session start does.")

    def save(self, *, dry_run: bool = False) -> list[str]:
        """Writes everything or nothing. Returns a line for each change."""
        if is_projects := any(path.is_relative_to(self.project.dev) for path in self._writes):
            self.refresh_blocks()
        if dry_run:
            return [*self.report, "Dry run: nothing was changed."]
        folder = storage.user_notes(self.project)
        if is_users := any(path.is_relative_to(folder) for path in self._writes):
            folder.mkdir(parents=True, exist_ok=True, mode=0o700)  # fail before any write
        self.workspace.apply(self._label, self._writes)
        if is_projects:
            self.write_rules()
        if is_users and MEMORY.load(self.project).commit:
            self.report += _commit_user_notes(folder, self._label)
        return [*self.report, *_commit_reminder(self.project, self._writes)]


def ignored_notice(project: Project, path: Path) -> str:
    if project.git_dir and git.output(project.root, "check-ignore", "--", str(path)):
        return ", which git ignores: other clones do not get it"
    return ""


def _approved_milestone(project: Project) -> str:
    """A milestone that is approved but not closed, or "". Editing a tracked file voids that."""
    for task in find.open_tasks(project):
        with suppress(AaMaError):  # a task that cannot be read cannot be closed
            due = (m for m in task.roadmap.milestones if not m.finished and not m.open_steps)
            for milestone in due if task.state == "active" else ():
                if task.sealed_approvals(milestone.label):
                    return f"{task.name} {milestone.label}"
    return ""


def _commit_reminder(project: Project, changed: Iterable[Path]) -> list[str]:
    """While a task is active a plain `git commit` is denied, so say what works."""
    folder, private = storage.project_notes(project), storage.journal_folders(project)
    names = {
        project.relative(folder if path.is_relative_to(folder) else path)
        for path in changed
        if path.is_relative_to(project.root) and not any(map(path.is_relative_to, private))
    }
    if not (names and project.git_dir and find.active_tasks(project)):
        return []
    how = f"add `--stage {shlex.join(sorted(names))}` to the next `aa-ma done`"
    return [f"Not committed: {how}, or commit with an `[ad-hoc]` line."]


def _commit_user_notes(folder: Path, label: str) -> list[str]:
    """Returns a warning if the commit fails. The next commit then includes these changes."""
    from aa_ma.system import commits, sweep

    try:
        if not (folder / ".git").exists():  # never into a repository around it
            git.run(folder, "init", "--quiet")
        notes = Project(folder)
        changed = [change.path for change in sweep.changes(notes, ["."])]
        commits.commit(notes, commits.Commit(f"aa-ma {label}", changed), [])
    except AaMaError as error:
        return [f"Saved, but {folder} was not committed. {error.cause}"]
    return []

"""The only way a task's files change: under the lock, together, with their commit."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from aa_ma.system import digests, redact, session, text, transaction
from aa_ma.system.config import Section
from aa_ma.system.errors import AaMaError
from aa_ma.system.project import Project
from aa_ma.system.text import Document
from aa_ma.system.transaction import Commit, Transaction
from aa_ma.tasks import context_log, decisions, escape, find, gates, provenance, reference
from aa_ma.tasks.roadmap_edit import RoadmapEditor
from aa_ma.tasks.signature import signature
from aa_ma.tasks.task import FILES, Task

ATTRIBUTES = [f"*{FILES[kind]} merge=union" for kind in ("provenance", "context-log", "reference")]


class GitSettings(NamedTuple):
    commit: bool = True  # whether verbs commit what they record


GIT = Section("git", GitSettings)


class Message(NamedTuple):
    subject: str
    trailer: str = ""  # "AA-MA-Step: 1.1"
    stage: Sequence[str] | None = None  # with these paths goes what is staged; None: neither


def commits_wanted(project: Project) -> bool:
    return project.git_dir is not None and GIT.load(project).commit


@contextmanager
def changing(task: Task, label: str) -> Iterator["Change"]:
    """Lock, and read the task afresh: decide from `change.task`, then call `change.save`."""
    with transaction.locked(task.project):
        if not task.folder.is_dir():
            raise AaMaError(f"task {task.name} has just been moved", "see `aa-ma status --all`")
        yield Change(task.reload(), label)


class Change:
    """Secrets are masked in all the text that it is given."""

    def __init__(self, task: Task, label: str) -> None:
        self.task = task
        self.files = Transaction(task.project, label)  # for files other than the five
        self._documents: dict[str, Document] = {}
        self._extra: list[Path] = []
        self._new_facts: dict[str, str] = {}
        self._moved_to: Path | None = None
        self._record_gates()

    def _record_gates(self) -> None:
        # From a roadmap that cannot be read, the record would be wrong for good.
        if any(problem.fatal for problem in self.task.roadmap.problems):
            self._gates_due = not gates.ledger(self.task).recorded
            return
        self._gates_due = False
        if parts := gates.record(self.task.written_roadmap, gates.ledger(self.task)):
            self.log(gates.RECORDED, parts)

    def document(self, kind: str) -> Document:
        if kind not in self._documents:
            data, name = self.task.data(kind), self.task.file(kind)
            self._documents[kind] = Document(data, name, append_only=kind == "provenance")
        return self._documents[kind]

    @cached_property
    def roadmap(self) -> RoadmapEditor:
        self.task.require_sound()
        return RoadmapEditor(self.document("tasks"))

    def log(self, kind: str, parts: Mapping[str, object], entry_id: str = "") -> None:
        """Append one line to provenance."""
        masked = {k: redact.mask(str(v)) for k, v in parts.items() if v is not None}
        line = provenance.format_event(kind, masked, entry_id or digests.random_id())
        self.document("provenance").append([line])

    def note(self, kind: str, title: str, fields: context_log.Fields, entry_id: str = "") -> str:
        """Append one entry to the context log. Its id."""
        entry_id = entry_id or digests.random_id()
        masked = {
            key: redact.mask(value) if isinstance(value, str) else list(map(redact.mask, value))
            for key, value in fields.items()
        }
        lines = context_log.format_entry(kind, redact.mask(title), masked, entry_id)
        self._log_document("context-log", self.task.context_log).append(lines)
        return entry_id

    def add_decision(self, decision: str, more: dict[str, str] | None = None) -> str:
        """Its `AD-` id. The latest decision, given again, is not added again."""
        entry_id = digests.random_id()
        kind, title, fields = decisions.entry(decision, entry_id, more)
        given = {k.lower(): v.split() for k, v in fields.items() if v and k != "Id"}
        for last in self.task.context_log.entries[-1:]:
            stored = {k: v.split() for k, v in last.fields.items() if k != "id"}
            if (last.kind, last.title, stored) == (kind, title, given):
                return decisions.decision_id(last.id)
        return decisions.decision_id(self.note(kind, title, fields, entry_id))

    def add_fact(self, fact: str, valid_until: str = "") -> str:
        """Its id. A fact that the file already holds is not added again."""
        fact, found = redact.mask(fact), self.task.reference
        words = escape.plain(escape.inline(fact))
        live = {f.text: f.id for f in found.facts if not f.superseded and not f.valid_until}
        if not valid_until and (known := (live | self._new_facts).get(words)):
            return known
        fact_id = digests.random_id()
        document = self._log_document("reference", found)
        if not self._new_facts and found.last_heading != reference.HEADING:
            document.append(reference.format_heading(fact_id))
        document.append([reference.format_fact(fact, fact_id, valid_until)])
        self._new_facts[words] = fact_id
        return fact_id

    def supersede(self, fact: reference.Fact) -> None:
        document = self._log_document("reference", self.task.reference)
        reference.mark_superseded(document, fact, self.task.name)

    def _log_document(
        self, kind: str, found: context_log.ContextLog | reference.Reference
    ) -> Document:
        for line, message in found.problems:
            raise AaMaError(f"{self.task.file(kind)}:{line}: {message}", "keep both sides' lines")
        is_first_use = kind not in self._documents
        if found.closer and is_first_use:  # or all that we add would be hidden in it
            self.document(kind).append([found.closer])
        return self.document(kind)

    def write(self, path: Path, content: str) -> None:
        """Replace a whole file, which is committed with the task's."""
        self.files.write(path, content.encode())
        self._extra.append(path)

    def delegate(self, paths: Sequence[Path], action: Callable[[], object]) -> None:
        """See `Transaction.delegate`. The paths are committed with the task's files."""
        self.files.delegate(paths, action)
        self._extra += paths

    def move_to(self, folder: Path) -> None:
        self._moved_to = folder
        self.files.move(self.task.folder, folder)

    def save(self, message: Message | None = None) -> str:
        """Write it all; with a message, commit too. The commit's hash, or "" if none was made."""
        if self._gates_due:
            self.task.require_sound()
        for kind, document in self._documents.items():
            edited = kind == "tasks" and "roadmap" in self.__dict__
            data = self.roadmap.to_bytes() if edited else document.to_bytes()
            if data != self.task.data(kind):
                self.files.write(self.task.path(kind), data)
        self._add_attributes()
        made = self.files.apply(self._commit(message) if message else None)
        find.bind(self.task, session.session_id())
        return made

    def _add_attributes(self) -> None:
        path = self.task.folder / ".gitattributes"
        data = self.task.project.read_bytes(path) if path.exists() else b""
        if b"merge=union" not in data:
            document = Document(data, self.task.project.relative(path))
            document.append(ATTRIBUTES)
            self.files.write(path, document.to_bytes())

    def _commit(self, message: Message) -> Commit | None:
        moved = [self.task.folder, self._moved_to] if self._moved_to else []
        return commit_for(self.task, message, [*self._extra, *moved])


def commit_for(task: Task, message: Message, more: Sequence[Path] = ()) -> Commit | None:
    """The commit of a task's files, or None where commits are off or there is no git."""
    if not commits_wanted(task.project):
        return None
    from aa_ma.system import commits

    commits.require_ready(task.project)
    own = [*map(task.path, FILES), task.folder / ".gitattributes", *more]
    own += [*task.folder.glob(f"{task.name}-*.md"), *task.folder.glob("retro-*.md")]
    paths = [*dict.fromkeys(map(task.project.relative, own)), *(message.stage or ())]
    subject = text.shorten(text.printable(redact.mask(message.subject)), 200)
    body = "\n\n".join(filter(None, [subject, signature(task.name), message.trailer]))
    return Commit(body, paths, with_staged=message.stage is not None)

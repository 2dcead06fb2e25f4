"""The only way a task's files change: under the lock, together, with their commit."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from aa_ma.system import digests, redact, session, transaction
from aa_ma.system.errors import AaMaError
from aa_ma.system.text import Document
from aa_ma.system.transaction import Transaction
from aa_ma.tasks import context_log, escape, find, gate_record, provenance, reference
from aa_ma.tasks.commit import Message, commit_for
from aa_ma.tasks.events import Event
from aa_ma.tasks.roadmap_edit import RoadmapEditor
from aa_ma.tasks.task import FILES, Task

_MERGED = ("provenance", "context-log", "reference")
_FOLDED = (FILES["provenance"], FILES["context-log"], FILES["verification"], "technical-report.md")
ATTRIBUTES = {
    "merge=union": [f"*{FILES[kind]} merge=union" for kind in _MERGED],
    # GitHub and GitLab fold these in a diff.
    "linguist-generated": [f"*{name} linguist-generated gitlab-generated" for name in _FOLDED],
}


@contextmanager
def changing(task: Task, label: str) -> Iterator["Change"]:
    """Lock, and read the task afresh: decide from `change.task`, then call `change.save`."""
    with transaction.locked(task.project):
        if not task.folder.is_dir():
            raise AaMaError(
                f"task {task.name} has just been moved",
                "see `aa-ma status --all`",
                "changed_meanwhile",
            )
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
            self._gates_due = not self.task.gates.recorded
            return
        self._gates_due = False
        if event := gate_record.due(self.task.written_roadmap, self.task.gates):
            self.log(event)

    def document(self, kind: str) -> Document:
        if kind not in self._documents:
            data, name = self.task.data(kind), self.task.file(kind)
            self._documents[kind] = Document(data, name, append_only=kind == "provenance")
        return self._documents[kind]

    @cached_property
    def roadmap(self) -> RoadmapEditor:
        self.task.require_sound()
        return RoadmapEditor(self.document("tasks"))

    def log(self, event: Event, entry_id: str = "") -> None:
        """Append one line to provenance."""
        self.document("provenance").append([provenance.format_event(event, entry_id)])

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
        kind, title, fields = context_log.decision_entry(decision, entry_id, more)
        given = {k.lower(): v.split() for k, v in fields.items() if v and k != "Id"}
        for last in self.task.context_log.entries[-1:]:
            stored = {k: v.split() for k, v in last.fields.items() if k != "id"}
            if (last.kind, last.title, stored) == (kind, title, given):
                return context_log.decision_id(last.id)
        return context_log.decision_id(self.note(kind, title, fields, entry_id))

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
            raise AaMaError(
                f"{self.task.file(kind)}:{line}: {message}", "keep both sides' lines", "broken_task"
            )
        is_first_use = kind not in self._documents
        if found.closer and is_first_use:  # or all that we add would be hidden in it
            self.document(kind).append([found.closer])
        return self.document(kind)

    def write(self, path: Path, content: str) -> None:
        """Replace a whole file, which is committed with the task's."""
        self.files.write(path, content.encode())
        self._extra.append(path)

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
        commit, notices = commit_for(self.task, message, self._extra, self._moved_to)
        if made := self.files.apply(commit):
            transaction.notices += notices
        find.bind(self.task, session.session_id())
        return made

    def _add_attributes(self) -> None:
        path = self.task.folder / ".gitattributes"
        data = self.task.project.read_bytes(path) if path.exists() else b""
        if missing := [lines for mark, lines in ATTRIBUTES.items() if mark.encode() not in data]:
            document = Document(data, self.task.project.relative(path))
            document.append([line for lines in missing for line in lines])
            self.files.write(path, document.to_bytes())

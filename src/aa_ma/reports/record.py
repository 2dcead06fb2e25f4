"""What a task's files hold beyond its roadmap: evidence, decisions, facts and history."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeVar

from aa_ma.execution import evidence
from aa_ma.reports import timeline
from aa_ma.system import clock
from aa_ma.system.errors import AaMaError
from aa_ma.tasks import approvals, decisions, model, provenance
from aa_ma.tasks.context_log import Entry
from aa_ma.tasks.model import Item, Milestone
from aa_ma.tasks.provenance import Event
from aa_ma.tasks.reference import Fact
from aa_ma.tasks.task import Task

T = TypeVar("T")
_VERIFIED, _ASSERTED = "CRITERION VERIFIED", "CRITERION ASSERTED"
# Logs written by hand number their decisions, or just call them that.
_DECIDES = re.compile(r"(?i)\bAD-\d|^D\d+\b|\bdecisions?\b")


class Run(NamedTuple):
    """A check, and how it last ran."""

    name: str
    command: str
    outcome: str  # passed, failed or not run
    detail: str


class Criterion(NamedTuple):
    text: str
    standing: str  # verified or asserted, as recorded at the close; else ""
    evidence: str


class Proof(NamedTuple):
    """What stands behind a step or milestone."""

    result: str
    criteria: list[Criterion]
    runs: list[Run]
    approval: str


class Decision(NamedTuple):
    date: str
    text: str
    notes: list[str]


class Record(NamedTuple):
    proofs: dict[str, Proof]  # by label
    decisions: list[Decision]
    facts: list[Fact]  # the current ones
    timeline: list[timeline.Moment]
    unread: list[str]  # why a part is empty that may not be


def record(task: Task, moments: int) -> Record:
    """With the latest `moments` of its history. Never refuses."""
    unread: list[str] = []

    def tried(read: Callable[[], T], empty: T) -> T:
        try:
            return read()
        except AaMaError as error:
            unread.append(f"{error.cause}; {error.fix}")
            return empty

    bare = {item.label: Proof(item.text("result log"), [], [], "") for item in task.roadmap.items()}
    return Record(
        tried(lambda: _proofs(task), bare),
        tried(lambda: list(_decisions(task)), []),
        tried(lambda: [f for f in task.reference.facts if f.is_current(clock.today())], []),
        tried(lambda: timeline.latest(task, moments), []),
        list(dict.fromkeys(unread)),
    )


def _decisions(task: Task) -> Iterator[Decision]:
    for entry in task.context_log.entries:
        if entry.id and decisions.is_decision(entry):
            more = {k: v for k, v in entry.fields.items() if k not in ("id", "decision")}
            notes = [f"{key.capitalize()}: {value}" for key, value in reversed(more.items())]
            yield Decision(entry.date, decisions.text(entry), notes)
        elif not entry.id and (decisions.is_decision(entry) or _DECIDES.search(_heading(entry))):
            lines = (line.strip().lstrip("#").removeprefix("- ") for line in entry.body.split("\n"))
            yield Decision(entry.date, _heading(entry), [n for n in lines if n.strip("-|: ")])


def _heading(entry: Entry) -> str:
    return f"{entry.kind}: {entry.title}" if entry.title else entry.kind


def _proofs(task: Task) -> dict[str, Proof]:
    runs: dict[tuple[str, str], Event] = {}
    closed: dict[tuple[str, str], Event] = {}
    kinds = (evidence.PASSED, evidence.FAILED, _VERIFIED, _ASSERTED)
    for event in provenance.read(task.log, *kinds):
        if event.kind in (_VERIFIED, _ASSERTED):
            closed[f"milestone {event.get('Milestone')}", event.get("Number")] = event
        else:
            runs[event.get("For"), event.get("Check")] = event

    def proof(item: Item) -> Proof:
        is_closed = isinstance(item, Milestone) and item.status == model.COMPLETE
        criteria = [
            _criterion(text, closed.get((item.label, str(number))) if is_closed else None)
            for number, text in enumerate(item.criteria, 1)
        ]
        ran = [
            _run(check.name, check.command, runs.get((item.label, evidence.check_id(check))))
            for check in task.checks.get(item.label, [])
        ]
        approval = _approval(task, item) if is_closed else ""
        return Proof(item.text("result log"), criteria, ran, approval)

    return {item.label: proof(item) for item in task.roadmap.items()}


def _criterion(text: str, event: Event | None) -> Criterion:
    """A criterion that was reworded after the close has no standing."""
    if event is None or event.get("Text").split() != text.split():
        return Criterion(text, "", "")
    standing = "verified" if event.kind == _VERIFIED else "asserted"
    return Criterion(text, standing, event.get("Evidence"))


def _run(name: str, command: str, event: Event | None) -> Run:
    if event is None:
        return Run(name, command, "not run", "")
    commit = event.get("Commit") and f"on {event.get('Commit')[:7]}"
    detail = ", ".join(filter(None, [event.get("Fault"), event.time[:10], commit]))
    return Run(name, command, "passed" if event.kind == evidence.PASSED else "failed", detail)


def _approval(task: Task, item: Item) -> str:
    sealed = approvals.sealed_approvals(task, item.label)
    if not sealed:
        return ""
    rejections = (e for e in task.events("GATE REJECTED") if e.get("Subject") == item.label)
    earlier = "".join(f"; first rejected: {event.get('Reason')}" for event in rejections)
    return f"Approved by {sealed[-1].fields.get('approved by')}, {sealed[-1].date}{earlier}"

"""What a task's files hold beyond its roadmap: evidence, decisions, facts and a timeline."""

import heapq
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeVar

from aa_ma.proof import caveats, terms
from aa_ma.system import clock
from aa_ma.system.errors import AaMaError
from aa_ma.system.text import shorten
from aa_ma.tasks import context_log, events, model, provenance
from aa_ma.tasks.context_log import Entry
from aa_ma.tasks.events import Event
from aa_ma.tasks.model import Item, Milestone
from aa_ma.tasks.reference import Fact
from aa_ma.tasks.task import Task

# These are for the program, or are shown as evidence.
_QUIET_KINDS = (events.GatesRecorded, events.CriterionMet, events.CheckCompared)
_QUIET_PARTS = (
    *("Step", "Milestone", "For", "Subject", "Project", "Plan", "Parent", "Commit", "Proof"),
    *("Check", "Checks", "Approval", "Attended", "Command", "Exit", "Output", "Session"),
    *("Rule", "Beside", "Reuse", "Code", "Terms", "Ids"),
)
_TONES = {
    "bad": re.compile(r"\b(?:FAILED|BLOCKED|REJECTED|ABANDONED)\b"),
    "good": re.compile(r"\b(?:COMPLETE|PASSED|APPROVED|ARCHIVED)\b"),
}


class Moment(NamedTuple):
    day: str
    time: str
    kind: str  # as provenance has it
    label: str  # the step or milestone that it is about, if it says
    headline: str
    detail: str
    tone: str  # good, bad or plain


def timeline(task: Task, limit: int) -> list[Moment]:
    """Newest first, by time and not by line: a merge leaves two branches' lines in two runs."""
    titles = {item.label: item.title for item in task.roadmap.items()}
    return [_moment(event, titles) for _, _, event in heapq.nlargest(limit, _timed(task))]


def _timed(task: Task) -> Iterator[tuple[float, int, Event]]:
    seconds = 0.0  # a time that cannot be read counts as that of the line before
    for event in provenance.read(task.log):
        if time := clock.parse_time(event.time):
            seconds = time.timestamp()
        if not isinstance(event, _QUIET_KINDS):
            yield seconds, event.line, event


def _label(event: Event) -> str:
    keyed = (f"{key.lower()} {event.get(key)}" for key in ("Step", "Milestone") if event.get(key))
    return event.get("For") or event.get("Subject") or next(keyed, "")


def _moment(event: Event, titles: dict[str, str]) -> Moment:
    time = clock.parse_time(event.time)
    day, minute = (f"{time:%Y-%m-%d}", f"{time:%H:%M}") if time else (event.time[:10], "")
    tone = next(
        (t for t, words in _TONES.items() if words.search(event.kind.replace("_", " "))), ""
    )
    label, headline, parts = "", event.kind, event.parts
    if event.id:  # our own line, whose shape is known
        label, headline = _label(event), event.kind.capitalize()
        noun, _, rest = headline.lower().partition(" ")
        if label.startswith(f"{noun} "):
            headline = f"{label.capitalize()} {rest}"
        elif label:
            headline = f"{headline} for {label}"
        kept = [part for part in parts if part.partition(": ")[0] not in _QUIET_PARTS]
        parts = [titles.get(label, "") if noun != "check" else "", *kept]
    detail = shorten(" · ".join(filter(None, parts)), 400)
    return Moment(day, minute, event.kind, label, shorten(headline, 200), detail, tone or "plain")


T = TypeVar("T")


class Run(NamedTuple):
    """A check, and how it last ran."""

    name: str
    command: str
    outcome: str  # passed, failed or not run
    detail: str


class Criterion(NamedTuple):
    text: str
    level: str  # proved, verified or asserted, as recorded at the close; else ""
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
    timeline: list[Moment]
    caveats: list[str]  # changed tests, and swapped or retired checks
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
        tried(lambda: timeline(task, moments), []),
        tried(lambda: caveats.of(task), []),
        list(dict.fromkeys(unread)),
    )


def _decisions(task: Task) -> Iterator[Decision]:
    for entry in task.context_log.decisions:
        is_plain = entry.id or entry.kind == context_log.DECISION
        text = context_log.decision_text(entry) if is_plain else _heading(entry)
        yield Decision(entry.date, text, context_log.decision_notes(entry))


def _heading(entry: Entry) -> str:
    return f"{entry.kind}: {entry.title}" if entry.title else entry.kind


def _proofs(task: Task) -> dict[str, Proof]:
    runs = {(e.for_, e.check): e for e in task.events(events.CheckPassed, events.CheckFailed)}
    met = task.events(events.CriterionProved, events.CriterionVerified, events.CriterionAsserted)
    closed = {(f"milestone {event.milestone}", event.number): event for event in met}

    def proof(item: Item) -> Proof:
        is_closed = isinstance(item, Milestone) and item.status == model.COMPLETE
        criteria = [
            _criterion(text, closed.get((item.label, str(number))) if is_closed else None)
            for number, text in enumerate(item.criteria, 1)
        ]
        ran = [
            _run(check.name, check.command, runs.get((item.label, terms.check_id(check))))
            for check in task.checks.get(item.label, [])
        ]
        approval = _approval(task, item) if is_closed else ""
        return Proof(item.text("result log"), criteria, ran, approval)

    return {item.label: proof(item) for item in task.roadmap.items()}


def _criterion(text: str, event: events.CriterionMet | None) -> Criterion:
    """A criterion that was reworded after the close has no level."""
    if event is None or event.text.split() != text.split():
        return Criterion(text, "", "")
    return Criterion(text, event.kind.removeprefix("CRITERION ").lower(), event.evidence)


def _run(name: str, command: str, event: events.CheckRun | None) -> Run:
    if event is None:
        return Run(name, command, "not run", "")
    commit = event.commit and f"on {event.commit[:7]}"
    detail = ", ".join(filter(None, [event.fault, event.tests, event.time[:10], commit]))
    return Run(
        name, command, "passed" if isinstance(event, events.CheckPassed) else "failed", detail
    )


def _approval(task: Task, item: Item) -> str:
    sealed = task.sealed_approvals(item.label)
    if not sealed:
        return ""
    rejections = (e for e in task.events(events.GateRejected) if e.subject == item.label)
    earlier = "".join(f"; first rejected: {event.reason}" for event in rejections)
    return f"Approved by {sealed[-1].fields.get('approved by')}, {sealed[-1].date}{earlier}"

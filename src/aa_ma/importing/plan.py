"""The model that every format is read into: phases and steps, their ids, statuses and order."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise

from aa_ma.importing import vocabulary
from aa_ma.importing.page import labelled
from aa_ma.system.text import shorten
from aa_ma.tasks import spelling
from aa_ma.tasks.model import ACTIVE, BLOCKED, COMPLETE, PENDING, SETTLED

Note = tuple[int, str]  # a line of the source, and what the user should know about it


@dataclass(eq=False)
class Entry:
    title: str
    line: int
    status: str = ""  # "" where the source does not say
    label: str = ""  # what the source calls it: "t012", "2a"
    details: list[str] = field(default_factory=list)  # the lines that go with it
    has_code: bool = False
    id: str = ""
    needs: list["Entry"] = field(default_factory=list)
    end: int = 0  # its last line
    text: str = ""  # a description in which, unlike in `details`, no field is looked for
    criteria: list[str] = field(default_factory=list)
    boxes: list[str] = field(default_factory=list)  # the statuses of the boxes nested in it
    phase_labels: list[str] = field(default_factory=list)  # the "Phase N" that it stands for

    @property
    def span(self) -> range:
        return range(self.line, max(self.line, self.end) + 1)

    def stated_status(self) -> str:
        """That of its Status lines. Lines that disagree are about its parts."""
        said = set(filter(None, map(vocabulary.status_of, self.values(*vocabulary.STATUS_KEYS))))
        return said.pop() if len(said) == 1 else ""

    def values(self, *keys: str) -> list[str]:
        return [value for key, value in map(labelled, self.details) if key in keys and value]


@dataclass(eq=False)
class Step(Entry):
    group: str = ""  # the subheading that it is under
    is_guess: bool = False  # taken from a plain list or heading
    needs_person: bool = False


@dataclass(eq=False)
class Phase(Entry):
    steps: list[Step] = field(default_factory=list)

    def ensure_step(self) -> None:
        """A phase with no parts is its own only step."""
        if not self.steps:
            step = Step(self.title, self.line, self.status, end=self.end, boxes=self.boxes)
            keys = vocabulary.DEPENDENCY_KEYS
            step.details = [line for line in self.details if labelled(line)[0] not in keys]
            step.text, step.criteria = self.text, self.criteria
            self.steps = [step]


@dataclass
class Plan:
    phases: list[Phase]
    title: str = ""  # this and the next two: only where the reader knows better than the page
    goal: str = ""
    format: str = ""
    is_sequential: bool = False  # its tool runs the steps in turn
    keeps_numbers: bool = False  # its steps are known by their numbers
    is_appended: bool = False  # its steps end the page, and are not the work of a heading above
    notes: list[Note] = field(default_factory=list)
    accounted: set[int] = field(default_factory=set)  # lines that were read, but are in no step
    unread: list[int] = field(default_factory=list)  # the lines of records that were left out

    @property
    def steps(self) -> list[Step]:
        return [step for phase in self.phases for step in phase.steps]


_INLINE = re.compile(
    r"(?i)(?:\bdepend(?:s|ent)?(?: on|:)|\bblocked by|[(\[](?:after|needs|requires)\b|依赖于?)"
    r"((?:[^().;\]]|\.\d)*)"
)
_ONE = r"(?:p\d+-t\d+|(?:[a-z]{1,2}-?|[a-z]{3,8}-)?\d+(?:\.\d+)*[a-z]?)"
_TWO_PART_ID = re.compile(r"(?i)\b[a-z]{1,2}\d+-\d+\b")  # C3-01, unless it is a range: T010-012
_MENTION = re.compile(
    rf"(?i)(?<![a-z\d./_])(?:(phase|milestone|epic|阶段|task|step|story|stories)s?\s*)?({_ONE})"
    rf"(?:\s*(?:[-–—~]|\.\.|to|through)\s*({_ONE}))?(?![a-z\d%])"
)


def assign_ids(plan: Plan) -> None:
    """Phases keep their own numbers if each can; "Phase N" or "Final phase" takes the next."""
    phases = plan.phases
    given = [phase.label for phase in phases if re.fullmatch(spelling.ID, phase.label)]
    keeps = len(given) == len(set(given)) and len(given) * 2 >= len(phases)
    highest = max((int(re.split(r"\D", label)[0]) for label in given), default=0) if keeps else 0
    for phase in phases:
        if not keeps or phase.label not in given:
            highest += 1
        phase.id = phase.label if keeps and phase.label in given else str(highest)
        own = re.compile(rf"{re.escape(phase.id)}\.\d{{1,6}}[a-z]?")
        labels = {step.label for step in phase.steps if own.fullmatch(step.label)}
        keeps_steps = plan.keeps_numbers and len(labels) == len(phase.steps)
        for place, step in enumerate(phase.steps, 1):
            step.id = step.label if keeps_steps else f"{phase.id}.{place}"


def settle(phases: list[Phase]) -> list[Note]:
    """Give every phase and step a status."""
    notes = [note for phase in phases for note in _settle_steps(phase)]
    begun = [p for p in phases if any(step.status != PENDING for step in p.steps)]
    candidates = [phase for phase in phases if phase.status == ACTIVE] + begun
    for phase in phases:
        phase.status = _status(phase)
    if current := next((phase for phase in candidates if phase.status == PENDING), None):
        current.status = ACTIVE
    return notes


def _settle_steps(phase: Phase) -> list[Note]:
    notes = list(_status_doubts(phase))
    for step in phase.steps:
        notes += _status_doubts(step)
        if step.status == vocabulary.UNCLEAR:
            notes.append((step.line, "its mark or status is not known, so the step is open"))
            step.status = PENDING
        has_open_boxes = any(status not in SETTLED for status in step.boxes)
        if has_open_boxes and step.status == COMPLETE:
            notes.append((step.line, "ticked over open boxes, so the step stays open"))
        if has_open_boxes and (step.status or phase.status) == COMPLETE:
            step.status = PENDING
        elif step.boxes and not has_open_boxes:
            step.status = step.status or COMPLETE
        step.status = step.status or (phase.status if phase.status in SETTLED else PENDING)
    if phase.status == COMPLETE and (left := sum(s.status not in SETTLED for s in phase.steps)):
        notes.append((phase.line, f"marked complete over {left} open box(es); the boxes stand"))
    if phase.status in (ACTIVE, BLOCKED) and phase.steps and _all_settled(phase):
        notes.append((phase.line, f"marked {phase.status} over finished steps, so it stays open"))
    if not phase.steps and phase.status not in SETTLED:
        notes.append((phase.line, "this phase lists no steps; its milestone has none"))
    return notes


def _status_doubts(entry: Entry) -> Iterator[Note]:
    """Status lines that were not followed."""
    for value in entry.values(*vocabulary.STATUS_KEYS):
        said = vocabulary.status_of(value)
        if not said or (said in SETTLED) != (entry.status in SETTLED):
            yield entry.line, f"the status {shorten(value, 40)!r} under this line was not used"


def _all_settled(phase: Phase) -> bool:
    return all(step.status in SETTLED for step in phase.steps)


def _status(phase: Phase) -> str:
    if phase.steps and _all_settled(phase) and phase.status not in (ACTIVE, BLOCKED):
        return phase.status if phase.status in SETTLED else COMPLETE
    if phase.status == COMPLETE and phase.steps:
        return PENDING
    return phase.status if phase.status in (*SETTLED, BLOCKED) else PENDING


def link(phases: list[Phase]) -> list[Note]:
    """Fill in `needs` from the dependencies that the source states."""
    index, notes = _Index(phases), []
    for entry in (entry for phase in phases for entry in (phase, *phase.steps)):
        for said in (*entry.values(*vocabulary.DEPENDENCY_KEYS), *_INLINE.findall(entry.title)):
            found, unknown = index.resolve(said)
            entry.needs += [other for other in found if other is not entry]
            notes += [
                (entry.line, f"depends on {name}, which is not in the plan") for name in unknown
            ]
    return [*notes, *_break_cycles(phases)]


class _Index:
    def __init__(self, phases: list[Phase]) -> None:
        self._phases: dict[str, list[Entry]] = {p.label: [p] for p in reversed(phases) if p.label}
        self._phases = dict(reversed(self._phases.items()))
        for entry in (entry for phase in phases for entry in (phase, *phase.steps)):
            self._phases |= {label: [entry] for label in entry.phase_labels}
        self._steps: dict[str, list[Entry]] = {}
        for step in (step for phase in phases for step in phase.steps):
            if step.label:
                self._steps.setdefault(_key(step.label), [step])
            if group := _group_number(step.group):
                self._steps.setdefault(group, []).append(step)
        for phase in phases:  # spec-kit's "US1" is the phase of that story
            if story := vocabulary.STORY.read(phase.title):
                self._steps.setdefault(f"us{story.label}", [phase])

    def resolve(self, said: str) -> tuple[list[Entry], list[str]]:
        """The entries that the text names, and the ids in it that are unknown."""
        found, unknown, keyword = [], [], ""
        if re.match(r"(?i)\W*(?:none|n/a|nothing|no)\b", said):
            return [], []
        names = [_key(name) for name in re.findall(r"[^\s,;`*#]+", said)]
        if all(name in self._steps for name in names):  # ids of any shape, and nothing else
            return [entry for name in names for entry in self._steps[name]], []
        said = _TWO_PART_ID.sub(lambda m: _key(m[0]) if _key(m[0]) in self._steps else m[0], said)
        for word, first, last in _MENTION.findall(re.sub(r"`[^`]{8,}`|\([^()]*\)", " ", said)):
            keyword = word.lower() or keyword
            is_phase = keyword in ("phase", "milestone", "epic", "阶段") and first[0].isdigit()
            tables = [self._phases] if is_phase else [self._steps]
            tables += [self._phases] if keyword == "task" else []
            table = next((table for table in tables if _key(first) in table), None)
            if table:
                found += _between(table, _key(first), _key(last))
            elif word or re.fullmatch(r"[A-Z]+-?\d+", first):
                unknown.append(f"{word} {first}".strip())
        return found, unknown


def _group_number(title: str) -> str:
    if numbered := vocabulary.NUMBERED.fullmatch(title):
        return numbered[1]
    return _key((vocabulary.STEP.read(title) or ("",))[0])


def _key(label: str) -> str:
    return re.sub(r"^(\D*)0+(?=\d)", r"\1", label.lower().replace("-", ""))


def _between(table: dict[str, list[Entry]], first: str, last: str) -> list[Entry]:
    if last.isdigit() and last not in table:  # T010-012
        last = _key(first.rstrip("0123456789") + last)
    keys = list(table) if last in table else [first]
    chosen = keys[keys.index(first) : keys.index(last) + 1] if last in table else keys
    return [entry for key in chosen or [first] for entry in table[key]]


def _break_cycles(phases: list[Phase]) -> Iterator[Note]:
    """Break each cycle by dropping the dependency that points furthest down the page."""
    while cycle := _cycle(phases):
        waits = [(a, b) for a, b in pairwise(cycle) if b in a.needs]
        entry, needed = max(waits, key=lambda pair: pair[1].line - pair[0].line)
        entry.needs = [other for other in entry.needs if other is not needed]
        yield entry.line, f"its dependency on {needed.id} is circular, and was dropped"


def _cycle(phases: list[Phase]) -> list[Entry]:
    """A dependency cycle, if any. A phase has two nodes: its start and its end."""
    graph: dict[tuple[Entry, bool], list[tuple[Entry, bool]]] = {}
    for phase in phases:
        start = (phase, False)
        graph[start] = [(needed, True) for needed in phase.needs]
        graph[phase, True] = [start, *((step, True) for step in phase.steps)]
        for step in phase.steps:
            graph[step, True] = [start, *((needed, True) for needed in step.needs)]
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        return [entry for entry, _ in reversed(error.args[1])]
    return []


def keep_order(phase: Phase) -> None:
    """Make each step depend on the one before it. Adjacent [P] steps may run in parallel."""
    if any(needed.line > step.line for step in phase.steps for needed in step.needs):
        return  # the page is not in the order of the work
    before: Sequence[Step] = []
    batch: list[Step] = []
    for step in phase.steps:
        if not (batch and "[P]" in step.title and "[P]" in batch[-1].title):
            before, batch = batch, []
        batch.append(step)
        if not step.needs and step.status not in SETTLED:
            step.needs = [earlier for earlier in before if earlier.status not in SETTLED]

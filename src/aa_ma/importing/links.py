"""Gives phases and steps their ids, and works out what waits for what."""

import re
from collections.abc import Iterator, Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise

from aa_ma.importing import headings, sources
from aa_ma.importing.plan import Entry, Phase, Step
from aa_ma.importing.sources import Source
from aa_ma.tasks import spelling
from aa_ma.tasks.model import SETTLED

_INLINE = re.compile(
    r"(?i)(?:\bdepend(?:s|ent)?(?: on|:)|\bblocked by|[(\[](?:after|needs|requires)\b|依赖于?)"
    r"((?:[^().;\]]|\.\d)*)"
)
_ONE = r"(?:[a-z]{1,2}-?\d+[a-z]?|\d+(?:\.\d+)*[a-z]?)"
_MENTION = re.compile(
    rf"(?i)(?<![a-z\d./_])(?:(phase|milestone|阶段|task|step)s?\s*)?({_ONE})"
    rf"(?:\s*(?:[-–—~]|\.\.|to|through)\s*({_ONE}))?(?![a-z\d%])"
)


def number(phases: list[Phase]) -> None:
    """Phases keep their own numbers if each can; "Phase N" or "Final phase" takes the next."""
    given = [phase.label for phase in phases if re.fullmatch(spelling.ID, phase.label)]
    keeps = len(given) == len(set(given)) and len(given) * 2 >= len(phases)
    highest = max((int(re.split(r"\D", label)[0]) for label in given), default=0) if keeps else 0
    for phase in phases:
        if not keeps or phase.label not in given:
            highest += 1
        phase.id = phase.label if keeps and phase.label in given else str(highest)
        for place, step in enumerate(phase.steps, 1):
            step.id = f"{phase.id}.{place}"


def link(source: Source, phases: list[Phase]) -> list[str]:
    """Fill in `needs`. What it returns is for the user to hear."""
    index, notes = _Index(phases), []
    for entry in (entry for phase in phases for entry in (phase, *phase.steps)):
        for said in (*entry.values(*headings.DEPENDENCY_KEYS), *_INLINE.findall(entry.title)):
            found, unknown = index.resolve(said)
            entry.needs += [other for other in found if other is not entry]
            notes += [
                (entry.line, f"depends on {name}, which is not in the plan") for name in unknown
            ]
    notes += _break_cycles(phases)
    if source.format in (sources.SPEC_KIT, sources.SUPERPOWERS):
        for phase in phases:
            _keep_order(phase)
    return [f"{source.main.name}:{line}: {note}" for line, note in notes]


class _Index:
    def __init__(self, phases: list[Phase]) -> None:
        self._phases: dict[str, list[Entry]] = {p.label: [p] for p in reversed(phases) if p.label}
        self._phases = dict(reversed(self._phases.items()))
        self._steps: dict[str, list[Entry]] = {}
        for step in (step for phase in phases for step in phase.steps):
            if step.label:
                self._steps.setdefault(_key(step.label), [step])
            if group := _group_number(step.group):
                self._steps.setdefault(group, []).append(step)

    def resolve(self, said: str) -> tuple[list[Entry], list[str]]:
        """What it names, and the names that look like ids and are not."""
        found, unknown, keyword = [], [], ""
        if re.match(r"(?i)\W*(?:none|n/a|nothing|no)\b", said):
            return [], []
        for word, first, last in _MENTION.findall(re.sub(r"`[^`]{8,}`|\([^()]*\)", " ", said)):
            keyword = word.lower() or keyword
            is_phase = keyword in ("phase", "milestone", "阶段") and first[0].isdigit()
            tables = [self._phases] if is_phase else [self._steps]
            tables += [self._phases] if keyword == "task" else []
            table = next((table for table in tables if _key(first) in table), None)
            if table:
                found += _between(table, _key(first), _key(last))
            elif word or re.fullmatch(r"T\d+", first):
                unknown.append(f"{word} {first}".strip())
        return found, unknown


def _group_number(title: str) -> str:
    if numbered := headings.NUMBERED.fullmatch(title):
        return numbered[1]
    return _key((headings.STEP.read(title) or ("",))[0])


def _key(label: str) -> str:
    return re.sub(r"^(\D*)0+(?=\d)", r"\1", label.lower().replace("-", ""))


def _between(table: dict[str, list[Entry]], first: str, last: str) -> list[Entry]:
    if last.isdigit() and last not in table:  # T010-012
        last = _key(first.rstrip("0123456789") + last)
    keys = list(table) if last in table else [first]
    chosen = keys[keys.index(first) : keys.index(last) + 1] if last in table else keys
    return [entry for key in chosen or [first] for entry in table[key]]


def _break_cycles(phases: list[Phase]) -> Iterator[tuple[int, str]]:
    """A ring cannot be worked, so it loses a dependency on something further down the page."""
    while ring := _ring(phases):
        waits = [(a, b) for a, b in pairwise(ring) if b in a.needs]
        entry, needed = max(waits, key=lambda pair: pair[1].line - pair[0].line)
        entry.needs = [other for other in entry.needs if other is not needed]
        yield entry.line, f"its dependency on {needed.id} is circular, and was dropped"


def _ring(phases: list[Phase]) -> list[Entry]:
    """Entries that each wait for the next. A phase's needs hold up its steps, and they it."""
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


def _keep_order(phase: Phase) -> None:
    """These tools run steps in turn, but for those marked [P]. Parallel agents must do so too."""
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

"""Accounts for the source: what looks like work and did not become a step is reported."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

from aa_ma.importing import vocabulary
from aa_ma.importing.page import TABLE_RULE, Page, Section, labelled, line_list, plain
from aa_ma.importing.plan import Plan
from aa_ma.importing.readers import tables
from aa_ma.importing.vocabulary import EPIC, PERIOD, PHASE, STATUS_KEYS, STEP, STORY
from aa_ma.tasks.model import SETTLED

_OPEN_SIGN = re.compile(r"[\s>]*(?:[-*+]\s+|\d+[.)]\s+)?[⬜☐⏳🔄🚧]")
_ITEM_WITH_ID = re.compile(r"\s*[-*+]\s+[*\[]*([A-Z]{1,8}-\d+)\b")
_ELEMENT = re.compile(r"\s*<task[\s>]")


def report(page: Page, plan: Plan) -> list[str]:
    """One note for each kind of thing, with its lines."""
    placed = {n for step in plan.steps for n in step.span} | plan.accounted
    placed |= {phase.line for phase in plan.phases}
    left: dict[str, list[int]] = defaultdict(list)
    finders = (_marks, _items, _rows, _stray_rows, _headings, _sections_between)
    for kind, line in (each for find in finders for each in find(page, plan)):
        if line not in placed:
            left[kind].append(line)
    left["record(s)"] = plan.unread
    notes = [
        f"{page.name}: {len(lines)} {kind} are in the plan, but are not steps ({line_list(lines)})"
        for kind, lines in left.items()
        if lines
    ]
    if guesses := [step.line for step in plan.steps if step.is_guess]:
        notes.append(
            f"{page.name}: {len(guesses)} step(s) are a guess from plain lists or headings; "
            f"check that they are work ({line_list(guesses)})"
        )
    return notes + _finished_at_the_top(page, plan)


def _marks(page: Page, plan: Plan) -> Iterator[tuple[str, int]]:
    # The status of a phase, or of the whole plan, has a note of its own.
    elsewhere = {*range(_header_end(page)), *(n for phase in plan.phases for n in phase.span)}
    for number, line in enumerate(page.outline.lines, 1):
        key, value = labelled(line)
        if vocabulary.boxes([line.lstrip("> \t")]):
            yield "box(es) outside any phase or step", number
        elif _ELEMENT.match(line):
            yield "task element(s)", number
        elif _OPEN_SIGN.match(line):
            yield "item(s) marked as open", number
        elif key in STATUS_KEYS and vocabulary.status_of(value) and number not in elsewhere:
            yield "section(s) with a status", number


def _items(page: Page, plan: Plan) -> Iterator[tuple[str, int]]:
    """Such as `- PD-4 Line the pond ✅`, unless a step has that id."""
    labels = {step.label for step in plan.steps}
    for number, line in enumerate(page.outline.lines, 1):
        item = _ITEM_WITH_ID.match(line)
        if item and item[1].lower() not in labels and vocabulary.title_status(line.strip())[0]:
            yield "item(s) with an id and a status", number


def _rows(page: Page, plan: Plan) -> Iterator[tuple[str, int]]:
    """Not those whose only cell heads a phase."""
    for table in (table for section in page.top.walk() for table in page.tables(section.blocks)):
        for line, row in table.rows if tables.looks_like_work(table) else ():
            cells = list(filter(None, row))
            if cells and (cells[1:] or not any(p.title in cells[0] for p in plan.phases)):
                yield "table row(s)", line


def _stray_rows(page: Page, plan: Plan) -> Iterator[tuple[str, int]]:
    """Rows with a status that belong to no table."""
    known = {n for s in page.top.walk() for t in page.tables(s.blocks) for n, _ in t.rows}
    for number, (line, below) in enumerate(pairwise([*page.outline.lines, ""]), 1):
        is_stray = line.startswith("|") and number not in known and not TABLE_RULE.fullmatch(below)
        if is_stray and any(map(vocabulary.status_of, map(plain, line.split("|")))):
            yield "table row(s)", number


def _headings(page: Page, plan: Plan) -> Iterator[tuple[str, int]]:
    """Not those that group steps, nor those that name a phase again."""
    labels = {phase.label for phase in plan.phases}
    starts = set() if plan.is_appended else {step.line for step in plan.steps}
    for section in page.top.walk():
        if section.parent and starts.isdisjoint(section.span) and _names_work(section, labels):
            yield "phase, story or task heading(s)", section.line


def _sections_between(page: Page, plan: Plan) -> Iterator[tuple[str, int]]:
    """Such as `## Hotfix` between two numbered phases."""
    numbered = {phase.line for phase in plan.phases if phase.label}
    labels, starts = {phase.label for phase in plan.phases}, {step.line for step in plan.steps}
    talk = (vocabulary.COMMENTARY, vocabulary.VERIFICATION, vocabulary.REPORT)
    for parent in page.top.walk():
        places = [n for n, child in enumerate(parent.children) if child.line in numbered]
        for section in parent.children[places[0] : places[-1]] if places else ():
            is_talk = any(kind.search(section.title) for kind in talk)
            is_known = PHASE.read(section.title) or _names_work(section, labels)
            has_text = any(map(page.lines, section.blocks))
            if has_text and starts.isdisjoint(section.span) and not (is_talk or is_known):
                yield "section(s) between phases", section.line


def _names_work(section: Section, phase_labels: set[str]) -> bool:
    title = vocabulary.title_status(section.title)[1]
    if phase := PHASE.read(title) or PERIOD.read(title) or EPIC.read(title):
        return phase.label not in phase_labels
    return bool(STEP.read(title) or STORY.read(title) or vocabulary.box(section.title)[0])


def _header_end(page: Page) -> int:
    return page.top.children[0].line if page.top.children else len(page.outline.lines) + 1


def _finished_at_the_top(page: Page, plan: Plan) -> list[str]:
    """A plan that calls itself finished, though nobody ticked its steps."""
    if all(step.status in SETTLED for step in plan.steps):
        return []
    if "stepsCompleted" in page.front_matter:  # BMAD's status is that of writing the plan
        return []
    lines = page.text.split("\n")[: min(_header_end(page), *(s.line for s in plan.steps)) - 1]
    return [
        f"{page.name}:{number}: the plan says that it is {status}, but it has open steps"
        for number, (key, value) in enumerate(map(labelled, lines), 1)
        if key in STATUS_KEYS and (status := vocabulary.status_of(value)) in SETTLED
    ]

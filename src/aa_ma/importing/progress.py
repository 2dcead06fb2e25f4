"""Gives every phase and step its status, from the plan and from the files that track it."""

import re
from pathlib import PurePath

from aa_ma.importing import headings, marks, sources
from aa_ma.importing.page import Page, plain
from aa_ma.importing.plan import Phase, Step
from aa_ma.importing.sources import Source
from aa_ma.tasks.model import ACTIVE, BLOCKED, COMPLETE, PENDING, SETTLED

_LEDGER_LINE = re.compile(r"(?im)^\W*(?:x\]\W*)?task\s+([\w.]+?)\W*:\W*(complete|in.progress)\b")
_LISTS = {COMPLETE: r"done\b(?! when)|completed", ACTIVE: r"in.progress", PENDING: r"next|to.?do"}


def status_lists(page: Page) -> list[Step]:
    """The items that CURRENT_STATUS.md lists as done, in progress and next."""
    found = []
    for section in page.top.walk():
        status = next(
            (s for s, words in _LISTS.items() if re.match(rf"(?i)\W*(?:{words})", section.title)),
            "",
        )
        for item in (block for block in section.blocks if status and block.kind == "item"):
            mark, title = marks.box(page.lead(item)) or ("", page.lead(item))
            if not re.fullmatch(r"(?i)\W*(?:none|nothing)?(?: yet)?\W*", title):
                said = COMPLETE if mark == COMPLETE else status
                found.append(Step(plain(title), item.line, said, details=page.lines(item)[1:]))
    return found


def settle(source: Source, phases: list[Phase]) -> list[str]:
    """What it returns is for the user to hear."""
    for page in source.others:
        if source.format == sources.SUPERPOWERS:
            _apply_ledger(page, phases)
        elif PurePath(page.name).name == sources.STATUS_FILE:
            _apply_status(page, phases)
    notes = [f"{source.main.name}:{note}" for phase in phases for note in _settle_steps(phase)]
    begun = [p for p in phases if any(step.status != PENDING for step in p.steps)]
    candidates = [phase for phase in phases if phase.status == ACTIVE] + begun
    for phase in phases:
        phase.status = _status(phase)
    if current := next((phase for phase in candidates if phase.status == PENDING), None):
        current.status = ACTIVE
    return notes


def _apply_ledger(page: Page, phases: list[Phase]) -> None:
    """Where there is a ledger, nobody ticks the plan's boxes."""
    said = {label.lower(): marks.value(word) for label, word in _LEDGER_LINE.findall(page.text)}
    for phase in phases:
        phase.status = said.get(phase.label, phase.status)
        for step in phase.steps if said.get(phase.label) == COMPLETE else ():
            step.status = COMPLETE


def _apply_status(page: Page, phases: list[Phase]) -> None:
    steps = {step.title.casefold(): step for phase in phases for step in phase.steps}
    for listed in (item for item in status_lists(page) if item.status != PENDING):
        if step := steps.get(listed.title.casefold()):
            step.status = step.status or listed.status
        elif named := headings.PHASE.read(listed.title):
            is_part = re.search(r"(?i)\bpartial|\bpartly|^\W*step\b", named.title)
            for phase in (phase for phase in phases if phase.label == named.label):
                phase.status = ACTIVE if is_part else listed.status


def _settle_steps(phase: Phase) -> list[str]:
    notes = []
    for step in phase.steps:
        if step.status == marks.UNCLEAR:
            notes.append(f"{step.line}: the mark in this box is not known, so the step is open")
            step.status = PENDING
        step.status = step.status or (phase.status if phase.status in SETTLED else PENDING)
    if phase.status == COMPLETE and (left := sum(s.status not in SETTLED for s in phase.steps)):
        notes.append(f"{phase.line}: marked complete over {left} open box(es); the boxes stand")
    if not phase.steps and phase.status not in SETTLED:
        notes.append(f"{phase.line}: this phase lists no steps; its milestone has none")
    return notes


def _status(phase: Phase) -> str:
    if phase.steps and all(step.status in SETTLED for step in phase.steps):
        return phase.status if phase.status in SETTLED else COMPLETE
    if phase.status == COMPLETE and phase.steps:
        return PENDING
    return phase.status if phase.status in (*SETTLED, BLOCKED) else PENDING

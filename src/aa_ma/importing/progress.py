"""Progress that is recorded outside the plan: a superpowers ledger or CURRENT_STATUS.md."""

import re
from pathlib import PurePath

from aa_ma.importing import sources, vocabulary
from aa_ma.importing.page import Page, plain
from aa_ma.importing.plan import Phase, Step
from aa_ma.importing.sources import Source
from aa_ma.tasks.model import ACTIVE, COMPLETE, PENDING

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
            mark, title = vocabulary.box(page.lead(item))
            if not re.fullmatch(r"(?i)\W*(?:none|nothing)?(?: yet)?\W*", title):
                said = COMPLETE if mark == COMPLETE else status
                details = page.lines(item)[1:]
                found.append(Step(plain(title), item.line, said, details=details, end=item.end))
    return found


def apply(source: Source, phases: list[Phase]) -> None:
    for page in source.others:
        if source.format == sources.SUPERPOWERS:
            _apply_ledger(page, phases)
        elif PurePath(page.name).name == sources.STATUS_FILE:
            _apply_status(page, phases)


def _apply_ledger(page: Page, phases: list[Phase]) -> None:
    """With a ledger, the plan's own boxes are never ticked."""
    said = {
        label.lower(): vocabulary.status_of(word) for label, word in _LEDGER_LINE.findall(page.text)
    }
    for phase in phases:
        phase.status = said.get(phase.label, phase.status)
        for step in phase.steps if said.get(phase.label) == COMPLETE else ():
            step.status, step.boxes = COMPLETE, []


def _apply_status(page: Page, phases: list[Phase]) -> None:
    steps = {step.title.casefold(): step for phase in phases for step in phase.steps}
    for listed in (item for item in status_lists(page) if item.status != PENDING):
        if step := steps.get(listed.title.casefold()):
            step.status = step.status or listed.status
        elif named := vocabulary.PHASE.read(listed.title):
            is_part = re.search(r"(?i)\bpartial|\bpartly|^\W*step\b", named.title)
            for phase in (phase for phase in phases if phase.label == named.label):
                phase.status = ACTIVE if is_part else listed.status

"""Reads the phases and steps of a page."""

import re
from collections.abc import Iterator

from aa_ma.importing import headings, marks, phases
from aa_ma.importing.headings import CRITERIA, DEPENDENCY_KEYS, STATUS_KEYS
from aa_ma.importing.page import Page, Section, labelled, plain
from aa_ma.importing.plan import Entry, Phase, Step
from aa_ma.importing.repair import STEP_LEVEL
from aa_ma.tasks.markdown import Block, descendants, marker_width
from aa_ma.tasks.model import SETTLED

_ABOUT_THE_PHASE = (*STATUS_KEYS, "checkpoint", "goal", "purpose", "independent test")
_NOT_WORK = re.compile(
    r"status|状态|狀態|files?\b|goal|purpose|objective|depend|effort|estimate|accept|notes?$|risk"
    r"|result|started|completed|owner|priority|duration|deliverable|checkpoint|gate|mode|done when"
)
_LABEL = re.compile(
    r"(?i)\W{0,3}(?:(?:task|(?:sub-?)?step)\s*)?([a-z]{1,2}-?\d+[a-z]?|\d+(?:\.\d+)+[a-z]?)\b"
)


class Reader:
    """`phases` and `unplaced`, the lines of boxes outside any phase, are its results."""

    def __init__(self, page: Page, *, tasks_first: bool = False) -> None:
        self.page = page
        self._bold_first = tasks_first
        chooser = phases.Chooser(page)
        sections = chooser.choose(tasks_first=tasks_first)
        self._is_boxed = any(map(chooser.weight, sections))
        self.phases = [self._phase(section) for section in sections]
        placed = {id(s.blocks) for section in sections for s in section.walk()}
        outside = (s for s in page.top.walk() if id(s.blocks) not in placed)
        self.unplaced = [item.line for s in outside for item in self._boxes(s.blocks)]

    def _boxes(self, blocks: list[Block]) -> Iterator[Block]:
        """The outermost ones, under plain bullets too."""
        for block in blocks:
            if self._is_box(block):
                yield block
            elif block.kind == "item":
                yield from self._boxes(block.children)

    def _is_box(self, block: Block) -> bool:
        return block.kind == "item" and marks.box(self.page.lead(block)) is not None

    def _phase(self, section: Section) -> Phase:
        status, title = marks.in_title(section.title)
        series = (headings.PHASE, headings.PERIOD, headings.TASK)
        label, title = next(filter(None, (s.read(title) for s in series)), ("", title))
        phase = Phase(title, section.line, status, label)
        self._fill(phase, section, *self._starts(section))
        phase.status = _stated(phase) or phase.status
        if not phase.steps and self._is_boxed and phase.status not in SETTLED:
            # Work that lies far ahead often has no boxes yet.
            phase.details.clear()
            self._fill(phase, section, *self._plain_starts(section))
        for step in phase.steps:
            step.status = step.status or _stated(step)
        return phase

    def _starts(self, section: Section) -> tuple[set[int], set[Section]]:
        """The list items, by line, and the subheadings that are its steps."""
        inner = list(section.walk())
        blocks = [block for part in inner for block in part.blocks]
        boxes = [b for b in blocks if self._is_box(b)] or list(self._boxes(blocks))
        bold = [b for b in blocks if b.kind == "item" and self._is_named_step(b)]
        named = [s for s in inner[1:] if phases.numbered(headings.STEP, s)]
        if ticked := [part for part in inner[1:] if marks.box(part.title)]:
            return set(), set(ticked)
        if self._bold_first:  # there, a "Task" subheading only groups
            named = [s for s in named if not phases.numbered(headings.TASK, s)]
        if self._bold_first and (named or bold):
            # Beside steps that have no box, a box is one of a step's details.
            if any(map(self._is_box, bold)):
                return {b.line for b in bold + boxes}, {s for s in named if s.level == STEP_LEVEL}
            return {block.line for block in bold}, set(named)
        if boxes:
            return {block.line for block in boxes}, set()
        if named or bold or self._is_boxed:
            return {block.line for block in bold if not named}, set(named)
        return self._plain_starts(section)

    def _is_named_step(self, item: Block) -> bool:
        lead = self.page.lead(item)
        return bool(
            re.match(r"(?i)\W{0,4}(?:step|步骤|步驟)\s*\d", (marks.box(lead) or ("", lead))[1])
        )

    def _plain_starts(self, section: Section) -> tuple[set[int], set[Section]]:
        if numbered := [part for part in section.children if phases.is_step_heading(part)]:
            return set(), set(numbered)
        talk = (headings.BACKLOG, headings.COMMENTARY, headings.VERIFICATION)
        inner = section.walk()
        parts = [s for s in inner if s is section or not any(t.search(s.title) for t in talk)]
        is_phase = any(phases.numbered(s, section) for s in (headings.PHASE, headings.PERIOD))
        if len(parts) > 2 and not is_phase and not any(self._bullets(section)):
            return set(), {part for part in parts if part.parent is section}
        items = [item for part in parts for item in self._bullets(part)]
        ordered = [b for b in items if self.page.outline.line(b.line).lstrip()[:1].isdigit()]
        return {block.line for block in ordered or items}, set() if items else set(parts[1:])

    def _bullets(self, section: Section) -> Iterator[Block]:
        """Those that are work: neither a field nor listed under one such as `**Files:**`."""
        under_field = False
        for block in section.blocks:
            key, value = labelled((self.page.lines(block) or [""])[-(block.kind != "item")])
            if block.kind != "item":
                under_field = not value and bool(_NOT_WORK.match(key) or "criteria" in key)
            elif not under_field and not _NOT_WORK.match(key) and self.page.lead(block):
                yield block

    def _fill(self, phase: Phase, section: Section, items: set[int], heads: set[Section]) -> None:
        for part in section.walk():
            owner: Entry = phase
            if any(above in heads for above in part.above()):
                owner = phase.steps[-1]
                owner.details.append(part.title)
            elif part in heads:
                owner = self._add(phase, part.title, part.line)
            start = next((b.line for b in descendants(part.blocks) if b.line in items), 0)
            if start and part is not section:
                self._take_group(phase, part, start, items)
            else:
                self._take(phase, owner, part.blocks, items)

    def _take_group(self, phase: Phase, group: Section, start: int, items: set[int]) -> None:
        """What a subheading says before its first step, at `start`, is not about the phase."""
        first, lead_in = len(phase.steps), [block for block in group.blocks if block.end < start]
        self._take(phase, phase, group.blocks[len(lead_in) :], items)
        self._take(phase, phase.steps[first], lead_in, items)
        for step in phase.steps[first:]:
            step.group = marks.in_title(group.title)[1]

    def _take(self, phase: Phase, owner: Entry, blocks: list[Block], items: set[int]) -> None:
        indent, last = None, max(items, default=0)  # the latest step's, and the last one's line
        for block in blocks:
            lines = self.page.lines(block)
            # After unindented code, Markdown no longer sees that a box is nested.
            if block.line in items and (indent is None or self.page.indent(block) < indent + 2):
                indent = self.page.indent(block)
                owner = self._add_item(phase, block)
            elif any(b.line in items and b.line > block.line for b in descendants(block.children)):
                self._take(phase, phase, block.children, items)
                continue
            else:
                key = labelled(lines[0])[0] if lines and indent is not None else ""
                is_closing = key and block.line > last and block.kind == "paragraph"
                if is_closing and not self._bold_first and _closes_phase(phase, lines[0]):
                    owner = phase
                (phase if key in _ABOUT_THE_PHASE else owner).details += lines
            owner.has_code |= any(b.kind == "fence" for b in descendants([block]))

    def _add_item(self, phase: Phase, item: Block) -> Step:
        first, *rest = self.page.lines(item) or [""]
        step = self._add(phase, first[marker_width(first) :].strip(), item.line)
        # A field right under the last box, with no indent, is about the phase.
        own = [self.page.outline.line(n) for n in range(item.line + 1, item.end + 1)]
        loose = tuple(line.strip() for line in own if line[:1].strip())
        for line in rest:
            is_field = line.startswith(loose) and labelled(line)[0] in _ABOUT_THE_PHASE
            (phase if is_field else step).details.append(line)
        return step

    def _add(self, phase: Phase, text: str, line: int) -> Step:
        status, title = marks.box(text) or marks.in_title(plain(text))
        title = plain(title)
        label = _LABEL.match(title)
        phase.steps.append(Step(title, line, status, label[1].lower() if label else ""))
        return phase.steps[-1]


def _closes_phase(phase: Phase, line: str) -> bool:
    """A field under the last step is the phase's, unless an earlier step has the same one."""
    key, value = labelled(line)
    if any(labelled(other)[0] == key for step in phase.steps for other in step.details):
        return False
    if key in DEPENDENCY_KEYS:
        return headings.PHASE.read(value) is not None
    return bool(CRITERIA.fullmatch(key)) or key.startswith(("estimate", "effort", "deliverable"))


def _stated(entry: Entry) -> str:
    """Status lines that disagree are about its parts."""
    said = set(filter(None, map(marks.value, entry.values(*STATUS_KEYS))))
    return said.pop() if len(said) == 1 else ""

"""Reads a Markdown plan: which sections are its phases, and which lines their steps."""

import re
from collections import Counter
from collections.abc import Iterator

from aa_ma.importing import progress, sources, vocabulary
from aa_ma.importing.page import STEP_LEVEL, Page, Section, labelled, plain
from aa_ma.importing.plan import Entry, Phase, Plan, Step
from aa_ma.importing.readers import tables
from aa_ma.importing.sources import Source
from aa_ma.importing.vocabulary import (
    BACKLOG,
    COMMENTARY,
    CRITERIA,
    DEPENDENCY_KEYS,
    SAMPLE,
    STATUS_KEYS,
    VERIFICATION,
    Series,
)
from aa_ma.tasks.markdown import Block, descendants, marker_width
from aa_ma.tasks.model import SETTLED

_SEPARATOR = re.compile("[:：–—-]")
_FIGURE = re.compile(r"[:：|][\s*~]*\d|^[-*+]\s+[*~]*\d")


def read(source: Source) -> Plan:
    page = source.main
    plan = Plan(_Reader(page, tasks_first=source.format == sources.SUPERPOWERS).phases)
    plan.is_sequential = source.format in (sources.SPEC_KIT, sources.SUPERPOWERS)
    if source.path.name == sources.STATUS_FILE and not any(phase.label for phase in plan.phases):
        listed = progress.status_lists(page)  # a project too small to have a PLAN.md
        plan.phases = [Phase("", 1, steps=listed)] if listed else plan.phases
    elif not plan.is_sequential:
        tables.add_rows(page, plan)
    for phase in plan.phases if source.format == sources.OPENSPEC else ():
        if not phase.label and (named := vocabulary.NUMBERED.fullmatch(phase.title)):
            phase.label, phase.title = named.groups()
    tables.apply_summary(page, plan.phases)
    progress.apply(source, plan.phases)
    return plan


def numbered(series: Series, section: Section) -> vocabulary.Numbered | None:
    return series.read(vocabulary.title_status(section.title)[1])


class _PhaseFinder:
    def __init__(self, page: Page) -> None:
        self.page = page
        self._own = {
            s: _is_marked_step(s) + sum(map(page.is_box, descendants(s.blocks)))
            for s in page.top.walk()
        }

    def weight(self, section: Section) -> int:
        """How many boxes and bold steps lie in it."""
        return sum(self._own[inner] for inner in section.walk())

    def choose(self, *, tasks_first: bool) -> list[Section]:
        order = [vocabulary.PHASE, vocabulary.PERIOD, vocabulary.TASK]
        found = [self._of(series) for series in (order[-1:] + order if tasks_first else order)]
        if tasks_first and found[0]:
            return found[0]
        for sections in found:
            if any(map(self.weight, sections)):
                return sections
        holders = self._box_sections(self.page.top)
        # Phases of plain bullets, with boxes only in a closing checklist.
        if all(VERIFICATION.search(section.title) for section in holders):
            return found[-3] or found[-2] or self._plain() or holders
        return holders

    def _of(self, series: Series) -> list[Section]:
        found = list(_outermost(self.page.top, series))
        while len(found) == 1 and not self._own[found[0]]:  # a whole plan called "Phase 2"
            if len(inner := list(_outermost(found[0], series))) < 2:
                break
            found = inner
        has_separators = any(_SEPARATOR.search(section.title) for section in found)
        found = [section for section in found if not self._is_report(section, has_separators)]
        if not found:
            return []
        weights: Counter[Section | None] = Counter()
        for section in found:
            weights[section.parent] += self.weight(section)
        peers = Counter(section.parent for section in found)

        def rank(s: Section) -> tuple[int, ...]:
            return weights[s.parent] > 0, not _is_aside(s), weights[s.parent], peers[s.parent]

        main = max(found, key=rank)
        kept = self._without_repeats(series, found, main)
        siblings = main.parent.children if main.parent and series is vocabulary.PHASE else []
        kept += [s for s in siblings if s not in found and self._is_unnumbered_phase(s)]
        return sorted(kept, key=lambda section: section.line)

    def _without_repeats(
        self, series: Series, found: list[Section], main: Section
    ) -> list[Section]:
        """Leave out the summaries and examples that name a phase again."""
        kept: list[Section] = []
        labels: set[str] = set()
        for section in sorted(
            found, key=lambda s: (s.parent is not main.parent, not self.weight(s))
        ):
            label = (numbered(series, section) or ("",))[0]
            is_new, has_work = not label or label not in labels, bool(self.weight(section))
            is_peer = section.level == main.level
            # "Phase 1: Other work" uses a number twice; "Phase 1 checklist" is about phase 1.
            is_more_work = has_work and is_peer and bool(_SEPARATOR.search(section.title))
            if section.parent is main.parent:
                has_own_title = is_peer and _SEPARATOR.search(section.title)
                keep = is_new or is_more_work or bool(has_own_title and not self.weight(main))
            elif _is_aside(section) and not _is_aside(main):
                keep = is_new and has_work and is_peer and not _is_idea(section)
            else:
                keep = (has_work or is_peer) if is_new else is_more_work
            if keep:
                kept.append(section)
                labels.add(label)
        return kept

    def _is_report(self, section: Section, others_have_separators: bool) -> bool:
        """Such as "Phase 3 Final Statistics": about a phase, with no work of its own."""
        lines = [line for line in self.page.body(section) if line.strip("|-: ")]
        signs = (
            vocabulary.REPORT.search(vocabulary.title_status(section.title)[1]),
            sum(bool(_FIGURE.search(line)) for line in lines) * 3 >= len(lines) * 2 > 0,
            others_have_separators and not _SEPARATOR.search(section.title),
        )
        return not self.weight(section) and sum(map(bool, signs)) > 1

    def _is_unnumbered_phase(self, section: Section) -> bool:
        """`### Hotfix`, among the phases and with a status line as they have."""
        if section.level < 3 or BACKLOG.search(section.title) or not self.weight(section):
            return False
        lines = (line for block in section.blocks for line in self.page.lines(block))
        return any(labelled(line)[0] == "status" for line in lines)

    def _box_sections(self, section: Section) -> list[Section]:
        """In a plan with no phase headings, the sections that hold boxes."""
        inner = [child for child in section.children if self.weight(child)]
        planned = [child for child in inner if not BACKLOG.search(child.title)]
        inner = planned if planned or self._own[section] else inner
        if any(map(_is_marked_step, inner)):
            return [section]
        if self._own[section]:
            alone = Section(section.title, section.level, section.line, None, section.blocks)
            alone.end = section.blocks[-1].end if section.blocks else section.line
            self._own[alone] = self._own[section]
            return [alone, *inner]
        return (self._box_sections(inner[0]) or inner) if len(inner) == 1 else inner

    def _plain(self) -> list[Section]:
        """With no boxes either, as plan mode writes: the sections that list the work."""
        top = self.page.top
        if sum(map(_is_step_heading, top.children)) > 1 and not self._named_work(top):
            return [top]
        listing = [section for section in top.children if not _is_commentary(section.title)]
        listing = [section for section in listing if section.children or _items(section)]
        ordered = [s for s in listing if s.children or any(map(self.page.is_ordered, _items(s)))]
        named = self._named_work(top)
        return named or ordered or listing or ([top] if _items(top) else [])

    def _named_work(self, top: Section) -> list[Section]:
        named = (
            s
            for s in top.children
            if vocabulary.WORK.search(s.title) and not _is_commentary(s.title)
        )
        return [s for s in named if (s.children or _items(s)) and not _is_step_heading(s)]


def _is_marked_step(section: Section) -> bool:
    return section.level == STEP_LEVEL or bool(vocabulary.box(section.title)[0])


def _is_step_heading(section: Section) -> bool:
    is_named = numbered(vocabulary.STEP, section) or numbered(vocabulary.STORY, section)
    return bool(is_named or vocabulary.NUMBERED.fullmatch(section.title))


def _items(section: Section) -> list[Block]:
    return [block for block in section.blocks if block.kind == "item"]


def _outermost(section: Section, series: Series) -> Iterator[Section]:
    for child in section.children:
        if numbered(series, child):
            yield child
        else:
            yield from _outermost(child, series)


def _is_commentary(title: str) -> bool:
    is_work = title.lower().startswith(("implementation s", "implementation p", "steps"))
    return not is_work and any(kind.search(title) for kind in (BACKLOG, COMMENTARY, VERIFICATION))


def _around(section: Section) -> list[str]:
    """The titles of its ancestors, except numbered ones such as "Chunk 2: Templates"."""
    series = (vocabulary.PHASE, vocabulary.PERIOD)
    above = (s for s in section.above() if s.level > 1)
    return [s.title for s in above if not any(numbered(kind, s) for kind in series)]


def _is_aside(section: Section) -> bool:
    return any(BACKLOG.search(title) or COMMENTARY.search(title) for title in _around(section))


def _is_idea(section: Section) -> bool:
    return any(BACKLOG.search(title) or SAMPLE.search(title) for title in _around(section))


_ABOUT_THE_PHASE = (*STATUS_KEYS, "checkpoint", "goal", "purpose", "independent test")
_NOT_WORK = re.compile(
    r"status|状态|狀態|files?\b|goal|purpose|objective|depend|effort|estimate|accept|notes?$|risk"
    r"|result|started|completed|owner|priority|duration|deliverable|checkpoint|gate|mode|done when"
)
_ORDER_OF_WORK = re.compile(r"(?i)[\W\d]*implementation (?:order|sequence|steps)\W*$")
_OUT_OF_SCOPE = re.compile(r"(?i)[\W\d]*(?:out.of.scope|non-goals)(?:\W*$| for | \()")
_NAMED_STEP = re.compile(r"(?i)\W{0,4}(?:step|步骤|步驟)\s*\d")
_LABEL = re.compile(
    r"(?i)\W{0,3}(?:(?:task|(?:sub-?)?step)\s*)?([a-z]{1,2}-?\d+[a-z]?|\d+(?:\.\d+)+[a-z]?)\b"
)


class _Reader:
    def __init__(self, page: Page, *, tasks_first: bool = False) -> None:
        self.page = page
        self._bold_first = tasks_first
        chooser = _PhaseFinder(page)
        sections = chooser.choose(tasks_first=tasks_first)
        self._is_boxed = any(map(chooser.weight, sections))
        self.phases = [self._phase(section) for section in sections]

    def _boxes(self, blocks: list[Block]) -> Iterator[Block]:
        """The outermost ones, under plain bullets too."""
        for block in blocks:
            if self.page.is_box(block):
                yield block
            elif block.kind == "item":
                yield from self._boxes(block.children)

    def _phase(self, section: Section) -> Phase:
        status, title = vocabulary.title_status(section.title)
        series = (vocabulary.PHASE, vocabulary.PERIOD, vocabulary.TASK)
        label, title = next(filter(None, (s.read(title) for s in series)), ("", title))
        phase = Phase(title, section.line, status, label, end=section.end)
        self._fill(phase, section, *self._starts(section))
        phase.status = phase.stated_status() or phase.status
        if not phase.steps and not (self._is_boxed and phase.status in SETTLED):
            # Work that lies far ahead often has no boxes yet.
            phase.details.clear()
            self._fill(phase, section, *self._plain_starts(section))
            for step in phase.steps:
                step.is_guess = True
        for step in phase.steps:
            step.status = step.status or step.stated_status()
            step.boxes = vocabulary.boxes(step.details)
        return phase

    def _starts(self, section: Section) -> tuple[set[int], set[Section]]:
        """The list items, by line, and the subheadings that are its steps."""
        inner = list(section.walk())
        blocks = [block for part in inner for block in part.blocks]
        boxes = [b for b in blocks if self.page.is_box(b)] or list(self._boxes(blocks))
        bold = [b for b in blocks if b.kind == "item" and self._is_named_step(b)]
        named = [s for s in inner[1:] if numbered(vocabulary.STEP, s)]
        if ticked := [part for part in inner[1:] if vocabulary.box(part.title)[0]]:
            return set(), set(ticked)
        if self._bold_first:  # there, a "Task" subheading only groups
            named = [s for s in named if not numbered(vocabulary.TASK, s)]
        if self._bold_first and (named or bold):
            # Beside steps that have no box, a box is one of a step's details.
            if any(map(self.page.is_box, bold)):
                return {b.line for b in bold + boxes}, {s for s in named if s.level == STEP_LEVEL}
            return {block.line for block in bold}, set(named)
        if boxes:
            return {block.line for block in boxes}, set()
        return {block.line for block in bold if not named}, set(named)

    def _is_named_step(self, item: Block) -> bool:
        return bool(_NAMED_STEP.match(vocabulary.box(self.page.lead(item))[1]))

    def _plain_starts(self, section: Section) -> tuple[set[int], set[Section]]:
        if heads := set(filter(_is_step_heading, section.children)):
            # A design may number all its sections, and list the work in one of them.
            listed = [b for s in heads if _ORDER_OF_WORK.match(s.title) for b in _items(s)]
            if lines := {block.line for block in listed if self.page.is_ordered(block)}:
                return lines, set()
            return set(), {head for head in heads if not _OUT_OF_SCOPE.match(head.title)}
        talk = (vocabulary.BACKLOG, vocabulary.COMMENTARY, vocabulary.VERIFICATION)
        inner = section.walk()
        parts = [s for s in inner if s is section or not any(t.search(s.title) for t in talk)]
        is_phase = any(numbered(s, section) for s in (vocabulary.PHASE, vocabulary.PERIOD))
        if len(parts) > 2 and not is_phase and not any(self._bullets(section)):
            return set(), {part for part in parts if part.parent is section}
        items = [item for part in parts for item in self._bullets(part)]
        ordered = [b for b in items if self.page.is_ordered(b)]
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
            step.group = vocabulary.title_status(group.title)[1]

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
            owner.end = max(owner.end, block.end)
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
        status, title = vocabulary.box(text)
        status, title = (status, title) if status else vocabulary.title_status(plain(text))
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
        return vocabulary.PHASE.read(value) is not None
    return bool(CRITERIA.fullmatch(key)) or key.startswith(("estimate", "effort", "deliverable"))

"""Picks the sections of a plan that are its phases."""

import re
from collections import Counter
from collections.abc import Iterator

from aa_ma.importing import headings, marks
from aa_ma.importing.headings import BACKLOG, COMMENTARY, SAMPLE, VERIFICATION, Series
from aa_ma.importing.page import Page, Section, labelled
from aa_ma.importing.repair import STEP_LEVEL
from aa_ma.tasks.markdown import descendants


def numbered(series: Series, section: Section) -> headings.Numbered | None:
    return series.read(marks.in_title(section.title)[1])


class Chooser:
    def __init__(self, page: Page) -> None:
        self.page = page
        self._own = {section: self._count(section) for section in page.top.walk()}

    def _count(self, section: Section) -> int:
        items = (block for block in descendants(section.blocks) if block.kind == "item")
        is_step = section.level == STEP_LEVEL or marks.box(section.title)
        return bool(is_step) + sum(bool(marks.box(self.page.lead(item))) for item in items)

    def weight(self, section: Section) -> int:
        """How many boxes and bold steps lie in it."""
        return sum(self._own[inner] for inner in section.walk())

    def choose(self, *, tasks_first: bool) -> list[Section]:
        order = [headings.PHASE, headings.PERIOD, headings.TASK]
        found = [self._of(series) for series in (order[-1:] + order if tasks_first else order)]
        if tasks_first and found[0]:
            return found[0]
        for sections in found:
            if any(map(self.weight, sections)):
                return sections
        holders = self._holders(self.page.top)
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
        if not found:
            return []
        weights: Counter[Section | None] = Counter()
        for section in found:
            weights[section.parent] += self.weight(section)
        main = max(found, key=lambda s: (self._rank(s, weights[s.parent]), -s.line))
        kept = self._without_echoes(series, found, main)
        siblings = main.parent.children if main.parent and series is headings.PHASE else []
        kept += [s for s in siblings if s not in found and self._is_unnumbered_phase(s)]
        return sorted(kept, key=lambda section: section.line)

    def _rank(self, section: Section, weight: int) -> tuple[bool, bool, int]:
        return weight > 0, not _is_aside(section), weight

    def _without_echoes(self, series: Series, found: list[Section], main: Section) -> list[Section]:
        """Summaries and examples name the phases again."""
        kept: list[Section] = []
        labels: set[str] = set()
        for section in sorted(
            found, key=lambda s: (s.parent is not main.parent, not self.weight(s))
        ):
            label = (numbered(series, section) or ("",))[0]
            is_new, has_work = not label or label not in labels, bool(self.weight(section))
            is_peer = section.level == main.level
            # "Phase 1: Other work" uses a number twice; "Phase 1 checklist" is about phase 1.
            is_more_work = has_work and is_peer and bool(re.search("[:：–—-]", section.title))
            if section.parent is main.parent:
                keep = is_new or is_more_work
            elif _is_aside(section) and not _is_aside(main):
                keep = is_new and has_work and is_peer and not _is_idea(section)
            else:
                keep = (has_work or is_peer) if is_new else is_more_work
            if keep:
                kept.append(section)
                labels.add(label)
        return kept

    def _is_unnumbered_phase(self, section: Section) -> bool:
        """`### Hotfix`, among the phases and with a status line as they have."""
        if section.level < 3 or BACKLOG.search(section.title) or not self.weight(section):
            return False
        lines = (line for block in section.blocks for line in self.page.lines(block))
        return any(labelled(line)[0] == "status" for line in lines)

    def _holders(self, section: Section) -> list[Section]:
        """With no phases, the headings that hold boxes stand in for them."""
        inner = [child for child in section.children if self.weight(child)]
        planned = [child for child in inner if not BACKLOG.search(child.title)]
        inner = planned if planned or self._own[section] else inner
        if any(child.level == STEP_LEVEL or marks.box(child.title) for child in inner):
            return [section]
        if self._own[section]:
            alone = Section(section.title, section.level, section.line, None, section.blocks)
            self._own[alone] = self._own[section]
            return [alone, *inner]
        return (self._holders(inner[0]) or inner) if len(inner) == 1 else inner

    def _plain(self) -> list[Section]:
        """With no boxes either, as plan mode writes: the sections that list the work."""
        top = self.page.top
        if sum(map(is_step_heading, top.children)) > 1 and not self._named_work(top):
            return [top]
        listing = [section for section in top.children if not _is_talk(section.title)]
        listing = [section for section in listing if section.children or _items(section)]
        ordered = [s for s in listing if s.children or any(self._is_ordered(s))]
        named = self._named_work(top)
        return named or ordered or listing or ([top] if _items(top) else [])

    def _named_work(self, top: Section) -> list[Section]:
        named = (s for s in top.children if headings.WORK.search(s.title) and not _is_talk(s.title))
        return [s for s in named if (s.children or _items(s)) and not is_step_heading(s)]

    def _is_ordered(self, section: Section) -> Iterator[bool]:
        return (self.page.outline.line(line).lstrip()[:1].isdigit() for line in _items(section))


def is_step_heading(section: Section) -> bool:
    return bool(numbered(headings.STEP, section) or headings.NUMBERED.fullmatch(section.title))


def _items(section: Section) -> list[int]:
    return [block.line for block in section.blocks if block.kind == "item"]


def _outermost(section: Section, series: Series) -> Iterator[Section]:
    for child in section.children:
        if numbered(series, child):
            yield child
        else:
            yield from _outermost(child, series)


def _is_talk(title: str) -> bool:
    is_work = title.lower().startswith(("implementation s", "implementation p", "steps"))
    return not is_work and any(kind.search(title) for kind in (BACKLOG, COMMENTARY, VERIFICATION))


def _around(section: Section) -> list[str]:
    """The titles above it that may set it aside: not "Chunk 2: Templates", nor a whole plan's."""
    series = (headings.PHASE, headings.PERIOD)
    above = (s for s in section.above() if s.level > 1)
    return [s.title for s in above if not any(numbered(kind, s) for kind in series)]


def _is_aside(section: Section) -> bool:
    return any(BACKLOG.search(title) or COMMENTARY.search(title) for title in _around(section))


def _is_idea(section: Section) -> bool:
    return any(BACKLOG.search(title) or SAMPLE.search(title) for title in _around(section))

"""Kiro's tasks.md: a box numbered `2.` is a phase, and `2.1` its step, indented or not."""

import re
from bisect import bisect_left

from aa_ma.importing import vocabulary
from aa_ma.importing.page import BULLET, Page, plain
from aa_ma.importing.plan import Entry, Phase, Plan, Step
from aa_ma.importing.sources import Source
from aa_ma.tasks.markdown import Block, descendants
from aa_ma.tasks.model import ACTIVE

# A star after the box marks an optional task.
_TASK = re.compile(
    r"(?i)(\\?\* )?\s*(?:\*\*)?(?:task )?(\d+[a-z]?)(?:\.(\d+[a-z]?))?(?:\\?[.:)]|(?=\s))"
    r"(?:\*\*)?\s+(.*)"
)


def read(source: Source) -> Plan:
    page = source.main
    phases: list[Phase] = []
    has_parents = False
    for section in page.top.walk():
        tasks = [b for b in descendants(section.blocks) if _numbered(page, b)]
        for place, block in enumerate(tasks, 1):
            stop = tasks[place].line if place < len(tasks) else section.blocks[-1].end + 1
            step = _task(page, block, section.blocks, stop)
            number, _, part = step.label.partition(".")
            if not part:
                phases.append(_parent(step))
                has_parents = True
                continue
            parent = next((phase for phase in reversed(phases) if phase.label == number), None)
            if not parent:  # a heading stands in for it
                title = (vocabulary.TASK.read(section.title) or ("", section.title))[1]
                parent = Phase(title, step.line, label=number)
                phases.append(parent)
            parent.steps.append(step)
    for phase in phases:
        phase.ensure_step()
    plan = Plan(phases, is_sequential=True, keeps_numbers=True)
    # Sub-tasks under headings are an ordinary checklist, and so is one with a "- [x] 4 cards".
    return plan if has_parents and not _is_outnumbered(page, plan) else Plan([])


def _is_outnumbered(page: Page, plan: Plan) -> bool:
    """Whether most boxes have no number, and the few that have one do not count from 1."""
    boxes = [block for section in page.top.walk() for block in section.blocks if page.is_box(block)]
    is_counted = [phase.label for phase in plan.phases[:2]] == ["1", "2"]
    return not is_counted and sum(not _numbered(page, box) for box in boxes) * 2 > len(boxes)


def _numbered(page: Page, block: Block) -> re.Match[str] | None:
    if not page.is_box(block):
        return None
    return _TASK.fullmatch(vocabulary.box(BULLET.sub("", page.lines(block)[0], 1))[1])


def _task(page: Page, block: Block, blocks: list[Block], stop: int) -> Step:
    """It runs up to `stop`, or to a box at the margin that has no number."""
    match = _numbered(page, block)
    assert match
    optional, number, part, title = match.groups()
    first = bisect_left(blocks, block.line, key=lambda b: b.end)
    blocks = blocks[first : bisect_left(blocks, stop, key=lambda b: b.line)]
    loose = (b.line for b in blocks if block.line < b.line < stop and _is_stray(page, b))
    end = next(loose, stop) - 1
    details = page.lines(Block("item", block.line, end, children=blocks))[1:]
    status = vocabulary.box(page.lead(block))[0]
    status = ACTIVE if status == vocabulary.UNCLEAR and "[-]" in page.lead(block)[:3] else status
    step = Step(plain(title) + " (optional)" * bool(optional), block.line, status, end=end)
    step.label = f"{number}.{part}".lower() if part else number.lower()
    step.details, step.boxes = details, vocabulary.boxes(details)
    return step


def _is_stray(page: Page, block: Block) -> bool:
    is_deeper = re.match(r"\W*\d+\.\d+\.\d", vocabulary.box(page.lead(block))[1])  # 2.1.1
    return page.is_box(block) and not page.indent(block) and not is_deeper


def _parent(task: Entry) -> Phase:
    return Phase(
        task.title, task.line, task.status, task.label, task.details, end=task.end, boxes=task.boxes
    )

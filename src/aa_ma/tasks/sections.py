"""Splits a roadmap's blocks among its milestones and steps, by their headings."""

import re
from dataclasses import dataclass, field

from aa_ma.tasks import escape
from aa_ma.tasks.markdown import Block, Outline
from aa_ma.tasks.spelling import ID, STEP_WORD

_LEAD = r"[\W_]{0,8}"  # emoji and emphasis
_SEPARATOR = r"(?: \([^()]{0,80}\))?[*_]{0,2}(?:\s*+[:：–—]|\.(?=\s)|\s++--?(?=\s)|$)"
_TITLE = rf"{_SEPARATOR}(?:[*_]{{1,2}}(?=\s|$))?(.*)"
_MILESTONE = re.compile(rf"(?i){_LEAD}(?:milestone\s+m?|m)({ID}){_TITLE}")
STEP = re.compile(rf"(?i){_LEAD}(?:{STEP_WORD}\s+|(?=[mt]?\d+[a-z]?\.\d))[mt]?({ID}){_TITLE}")
_NEARLY_MILESTONE = rf"(?i){_LEAD}(?:(?:milestone|phase|m)\s*m?\d|\d\d?[.:)] )"
_NEARLY_STEP = rf"(?i){_LEAD}(?:{STEP_WORD}\b|.{{0,16}}\d\.\d)"
# Steps that Markdown does not see as a heading or a list item.
_LOOSE_STEP = re.compile(rf"(?i)\s*(?:\*\*{STEP_WORD} \d+[a-z]?\.\d[^*]*\*\*:?\s*$|[-*]\[[ x]\])")
_STATE_LINE = re.compile(r"(?i)[-*+\s]*(?:status|gate|mode|acceptance criteria)\**:")


@dataclass
class Section:
    id: str
    title: str
    heading: Block
    end: int
    blocks: list[Block] = field(default_factory=list)  # up to the first subheading
    later: list[Block] = field(default_factory=list)  # from there on, steps aside
    steps: list["Section"] = field(default_factory=list)

    def take(self, block: Block) -> None:
        (self.later if self.later or block.kind == "heading" else self.blocks).append(block)
        self.end = block.end


def _section(pattern: re.Pattern[str], outline: Outline, heading: Block) -> Section | None:
    match = pattern.fullmatch(outline.title(heading))
    if not match:
        return None
    title = match[2].strip()
    title = title.removesuffix("**") if title.count("**") == 1 else title
    return Section(match[1].lower(), escape.plain(title), heading, heading.end)


class Splitter:
    """`milestones` and `problems` are its results."""

    def __init__(self, outline: Outline) -> None:
        self.milestones: list[Section] = []
        self.problems: list[tuple[int, str]] = []
        self._outline = outline
        self._milestone: Section | None = None
        self._step: Section | None = None
        self._suspect: Block | None = None  # a heading that was probably meant as one of ours
        self._loose: list[tuple[Section, int]] = []
        for block in outline.blocks:
            if block.kind == "heading":
                self._on_heading(block)
            else:
                self._on_content(block)
            if self._milestone:
                self._milestone.end = block.end
        message = "this is not read as a step; write `### Task N.M: Title`, or `- [ ] Title`"
        self.problems += [(line, message) for owner, line in self._loose if not owner.steps]

    def _is_loose_step(self, number: int) -> bool:
        return bool(_LOOSE_STEP.match(self._outline.line(number)))

    def _on_heading(self, heading: Block) -> None:
        self._suspect = None
        if self._step and heading.level > self._step.heading.level:
            return self._step.take(heading)
        self._step = None
        if heading.level <= 2:
            self._milestone = None
        if heading.level == 2 and (found := _section(_MILESTONE, self._outline, heading)):
            self._milestone = found
            self.milestones.append(found)
        elif heading.level > 2 and (found := _section(STEP, self._outline, heading)):
            self._add_step(found)
        else:
            title = self._outline.title(heading)
            is_like_a_step = self._milestone and re.match(_NEARLY_STEP, title)
            if heading.level > 1 and (is_like_a_step or re.match(_NEARLY_MILESTONE, title)):
                self._suspect = heading
            if self._milestone:
                self._milestone.take(heading)

    def _add_step(self, step: Section) -> None:
        if self._milestone:
            self._step = step
            self._milestone.steps.append(step)
        else:
            self._suspect = step.heading

    def _on_content(self, block: Block) -> None:
        if self._suspect and _STATE_LINE.match(self._outline.line(block.line)):
            message = (
                "this heading has roadmap fields but is not read as part of the roadmap; write "
                "`## Milestone N: Title`, with `### Task N.M: Title` under it"
            )
            self.problems.append((self._suspect.line, message))
            self._suspect = None
        if block.kind == "paragraph" and self._milestone and not self._step:
            numbers = range(block.line, block.end + 1)
            self._loose += [(self._milestone, n) for n in numbers if self._is_loose_step(n)][:1]
        if owner := self._step or self._milestone:
            owner.take(block)

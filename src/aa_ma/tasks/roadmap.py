"""The one reader of roadmaps (`T-tasks.md`, and the milestones of a draft)."""

import dataclasses
import re
from collections.abc import Mapping
from dataclasses import dataclass

from aa_ma.system.errors import AaMaError
from aa_ma.tasks import dependencies, fields, markdown, model, spelling
from aa_ma.tasks.markdown import Block, Outline
from aa_ma.tasks.model import Field, Milestone, Problem, Roadmap, Step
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
    blocks: list[Block] = dataclasses.field(default_factory=list)  # up to the first subheading
    later: list[Block] = dataclasses.field(default_factory=list)  # from there on, steps aside
    steps: list["Section"] = dataclasses.field(default_factory=list)

    def take(self, block: Block) -> None:
        (self.later if self.later or block.kind == "heading" else self.blocks).append(block)
        self.end = block.end


def _section(pattern: re.Pattern[str], outline: Outline, heading: Block) -> Section | None:
    match = pattern.fullmatch(outline.title(heading))
    if not match:
        return None
    title = match[2].strip()
    title = title.removesuffix("**") if title.count("**") == 1 else title
    return Section(match[1].lower(), outline.plain(title), heading, heading.end)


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


_BOX = re.compile(r"\[([ xX~/>-])\](?!\()\s*(.*)", re.S)
_BOX_ID = re.compile(rf"(?i)(?:{spelling.STEP_WORD}\s+)?(?=\d+[a-z]?\.\d)({spelling.ID})\s+(.*)")
_MAX_DEPENDENCIES = 200_000  # ranges multiply
_SAYS_GATE = ("heading", "paragraph")
_HARD_MARK = re.compile(
    r"(?i)^#.{0,300}(?:[(\[]hard(?: gate)?[)\]]|\bgate:\W{0,4}hard\b)"
    r"|^(?=\|)(?=.*\|[ *]*gate[ *]*\|).*\|[ *]*hard[ *]*\|"
)
_COLOUR = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\(B)")
_STEP_LIKE = re.compile(r"(?im)^(?:###+ +(?:sub-?step|step|task) |[-*+] \[[ x]\])")


def read(text: str, file: str) -> Roadmap:
    return read_outline(outline_within_limit(text, file), file)


def outline_within_limit(text: str, file: str) -> Outline:
    text = _without_colour(text)
    # Counted before parsing, so that the refusal is quick.
    if len(_STEP_LIKE.findall(text)) > model.MAX_STEPS:
        raise AaMaError(
            f"{file} is over the limit of 20,000 steps a task", "split the task", "too_large"
        )
    return markdown.outline(text)


def _without_colour(text: str) -> str:
    """Text pasted from a terminal. Fields keep their columns, as edits go by those."""

    def clean(line: re.Match[str]) -> str:
        bare = _COLOUR.sub("", line[0])
        if bare.lstrip().startswith("#"):
            return bare
        spaced = _COLOUR.sub(lambda code: " " * len(code[0]), line[0])
        marker = bare[: markdown.marker_width(bare)].rstrip()
        end = markdown.marker_width(spaced)
        return marker.ljust(end) + spaced[end:]

    return re.sub(r"(?m)^.*\x1b.*", clean, text) if "\x1b" in text else text


def read_outline(outline: Outline, file: str) -> Roadmap:
    return _Reader(outline, file).read()


def _criteria(found: list[Field]) -> list[str]:
    criteria = []
    for field in (field for field in found if field.key == "acceptance criteria"):
        introduces_list = field.items and field.value.endswith(":")
        criteria += field.items if introduces_list else field.texts
    return [spelling.without_box(criterion) for criterion in criteria]


def _derived_status(steps: list[Step]) -> str:
    statuses = {step.status for step in steps}
    if statuses <= {model.PENDING}:
        return model.PENDING
    if statuses <= set(model.SETTLED):
        return model.COMPLETE
    return model.BLOCKED if statuses <= {model.BLOCKED, *model.SETTLED} else model.ACTIVE


def _mode(found: list[Field], inherited: str) -> str:
    """A mode that is not plainly AFK needs a person."""
    value = next((" ".join(field.texts) for field in found if field.key == "mode"), "")
    word = spelling.known_word(value, spelling.MODES)
    return word.meaning if word else "HITL" if value else inherited


class _Reader:
    def __init__(self, outline: Outline, file: str) -> None:
        self.outline = outline
        self.file = file
        self.problems: list[Problem] = []

    def read(self) -> Roadmap:
        split = Splitter(self.outline)
        for line, message in self.outline.problems + split.problems:
            self._report(line, message)
        milestones = [self._milestone(section) for section in split.milestones]
        if not milestones:
            self._report(1, "no milestone found; add `## Milestone 1: Title`")
        roadmap = Roadmap(milestones, self.problems)
        if self._has_unique_ids(roadmap):
            self._resolve_dependencies(roadmap)
        return roadmap

    def _report(self, line: int, message: str, *, fatal: bool = True) -> None:
        self.problems.append(Problem(self.file, line, message, fatal))

    def _fields(self, section: Section) -> tuple[list[Field], list[Block]]:
        """Under a subheading, a field only fills a gap; after the steps, it does not even that."""
        found, others = fields.read(self.outline, section.blocks)
        later, later_others = fields.read(self.outline, section.later)
        taken = {field.key for field in found} - {"result log"}
        if section.steps:
            later = [f for f in later if f.key != "status" or f.line < section.steps[0].end]
        return found + [field for field in later if field.key not in taken], others + later_others

    def _word(self, found: list[Field], key: str, meanings: Mapping[str, str]) -> str | None:
        """None where the field is absent."""
        meaning = None
        for field in (field for field in found if field.key == key):
            value = field.texts[0] if field.texts else ""
            word = spelling.known_word(value, meanings)
            if word is None:
                choices = ", ".join(dict.fromkeys(meanings.values()))
                self._report(field.line, f"unknown {key} {value[:40]!r}; write one of {choices}")
                return model.UNKNOWN
            if meaning not in (None, word.meaning):
                self._report(field.line, f"a second {key} contradicts the first; keep one")
                return model.UNKNOWN
            meaning = word.meaning
        return meaning

    def _milestone(self, section: Section) -> Milestone:
        found, others = self._fields(section)
        status = self._word(found, "status", spelling.STATUSES)
        gate = self._word(found, "gate", spelling.GATES) or self._gate_elsewhere(section)
        mode = _mode(found, "HITL")
        unstated = model.COMPLETE if status == model.COMPLETE else model.PENDING
        steps = [self._step(step, section.id, mode, unstated) for step in section.steps]
        steps = steps or self._box_steps(others, section.id, mode)
        milestone = Milestone(
            id=section.id,
            title=section.title,
            status=status or _derived_status(steps),
            gate=gate,
            mode=mode,
            depends=[],
            criteria=_criteria(found),
            line=section.heading.line,
            end=section.end,
            fields=found,
            steps=steps,
        )
        if status == model.COMPLETE and milestone.open_steps:
            message = f"{milestone.label} is COMPLETE over open steps; finish or skip them"
            self._report(milestone.line, message, fatal=False)
        return milestone

    def _gate_elsewhere(self, section: Section) -> str:
        """With no Gate field, a milestone is SOFT unless a heading or table plainly says not."""
        end = section.steps[0].heading.line if section.steps else section.end + 1
        blocks = [section.heading, *section.blocks, *section.later]
        texts = (self.outline.text(b) for b in blocks if b.line < end and b.kind in _SAYS_GATE)
        return "HARD" if any(map(_HARD_MARK.search, texts)) else "SOFT"

    def _step(self, section: Section, milestone: str, mode: str, unstated: str) -> Step:
        found, _ = self._fields(section)
        status = self._word(found, "status", spelling.STATUSES) or unstated
        return Step(
            id=section.id,
            title=section.title,
            status=status,
            mode=_mode(found, mode),
            milestone=milestone,
            depends=[],
            criteria=_criteria(found),
            line=section.heading.line,
            end=section.end,
            checkbox=False,
            fields=found,
        )

    def _box_steps(self, items: list[Block], milestone: str, mode: str) -> list[Step]:
        steps: list[Step] = []
        for item in (item for item in items if item.children):
            text = self.outline.text(item.children[0])
            if box := _BOX.match(text, markdown.marker_width(text)):
                step = self._box_step(item, box, f"{milestone}.{len(steps) + 1}", mode)
                steps.append(step._replace(milestone=milestone))
        return steps

    def _box_step(self, item: Block, box: re.Match[str], by_position: str, mode: str) -> Step:
        named = STEP.fullmatch(box[2]) or _BOX_ID.fullmatch(box[2])
        step_id, title = (named[1].lower(), named[2]) if named else (by_position, box[2])
        found, _ = fields.read(self.outline, item.children[1:])
        # The box says whether it is done; a Status under it can only say why not.
        status = self._word(found, "status", spelling.STATUSES) or model.PENDING
        if box[1] in "xX":
            status = model.COMPLETE
        elif status == model.COMPLETE:
            status = model.PENDING
        return Step(
            id=step_id,
            title=self.outline.plain(title),
            status=status,
            mode=_mode(found, mode),
            milestone="",
            depends=[],
            criteria=_criteria(found),
            line=item.line,
            end=item.end,
            checkbox=True,
            fields=found,
        )

    def _has_unique_ids(self, roadmap: Roadmap) -> bool:
        lines: dict[str, int] = {}
        for item in roadmap.items():
            if (first := lines.setdefault(item.label, item.line)) != item.line:
                self._report(item.line, f"duplicate {item.label} (also line {first}); renumber one")
        return len(lines) == sum(1 for _ in roadmap.items())

    def _resolve_dependencies(self, roadmap: Roadmap) -> None:
        resolver = dependencies.Resolver(roadmap.milestones)
        items = {item.label: item for item in roadmap.items()}
        edges = 0
        for item in items.values():
            keys = ("dependencies",) if item.finished else ("dependencies", "blocked by")
            for field in (field for field in item.fields if field.key in keys):
                labels = [label for text in field.texts for label in resolver.labels(text)]
                item.depends.extend(dict.fromkeys(labels))
                if (edges := edges + len(labels)) > _MAX_DEPENDENCIES:
                    cause = f"{self.file} is over the limit of 200,000 dependencies"
                    raise AaMaError(
                        cause, "depend on milestones, not on long ranges of steps", "too_large"
                    )
                unknown = [label for label in labels if label not in items]
                if unknown and not item.finished:
                    message = f"{item.label} depends on unknown {unknown[0]}; correct the id"
                    self._report(field.line, message, fatal=False)
        if cycle := dependencies.find_cycle(roadmap.milestones):
            ring = " → ".join(dict.fromkeys(cycle))
            message = f"dependency cycle: {ring} → {cycle[0]}; remove one of these dependencies"
            self._report(items[cycle[0]].line, message)

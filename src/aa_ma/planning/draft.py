"""Reads a draft: one Markdown plan, whose milestones are a roadmap in looser spelling."""

import difflib
import re
from collections.abc import Iterator

from aa_ma.planning import complexity
from aa_ma.system import validation
from aa_ma.system.errors import AaMaError
from aa_ma.tasks import checks_file, escape, fields, reference, roadmap, spelling
from aa_ma.tasks.create import NewTask
from aa_ma.tasks.markdown import Block, Outline, descendants, marker_width
from aa_ma.tasks.model import Check, Checks, Field, Item, Milestone, Problem, Roadmap, Step
from aa_ma.tasks.roadmap import Section

DONE_WHEN = "done when"
_SPELLINGS = {
    DONE_WHEN: r"done when|(?:success|exit) criteria|definition of done",
    "risks": r"(?:(?:top|key|main) )?(?:(?:3|three) )?risks(?: (?:and|&) mitigations?)?",
    "rollback": r"rollback(?: plan| strategy)?",
    "artefacts": r"(?:required )?art[ei]facts|files",
    "action": r"actions?|description|details|implementation",
}
_KNOWN = {*_SPELLINGS, "status", "gate", "mode", "goal", "dependencies", "effort", "complexity"}
_KNOWN |= {"triggers", "acceptance criteria", "tests", "irreversible", "result log"}
_TABLE_RULE = re.compile(r"[|:\s-]+")
_SEE_THE_PLAN = "The task's plan file has a code block for this step."


def key_for(name: str) -> str:
    """The usual key for this field name or caption; "" if it is none of these."""
    name = name.lower().strip("*_: ")
    return next((key for key, spelled in _SPELLINGS.items() if re.fullmatch(spelled, name)), "")


def gather(outline: Outline, item: Item, blocks: list[Block]) -> None:
    """Adds to the item's fields and criteria. `blocks` are its own, without those of its steps."""
    found = [field._replace(key=key_for(field.key) or field.key) for field in item.fields]
    found = [field for field in found if not (isinstance(item, Step) and _is_sentence(field))]
    found += _captioned(outline, blocks, {f.line for f in found if f.key in _KNOWN})
    taken = {number for field in found for number in range(field.line, field.end + 1)}
    if isinstance(item, Step):
        found += _as_field("action", _unclaimed(outline, blocks, taken))
    elif all(field.key != "goal" for field in found):
        prose = _unclaimed(outline, _opening_prose(blocks), taken)
        found += _as_field("goal", [each for each in prose if each[1].rstrip("*")[-1:] != ":"])
    item.fields[:] = _with_triggers(found)
    done_when = (text for field in found if field.key == DONE_WHEN for text in field.texts)
    item.criteria.extend(map(spelling.without_box, done_when))


def _is_sentence(field: Field) -> bool:
    """Such as "Do the following:", which only looks like a field."""
    return not field.bulleted and len(field.key.split()) > 2


def _opening_prose(blocks: list[Block]) -> list[Block]:
    stop = next((n for n, block in enumerate(blocks) if block.kind == "heading"), len(blocks))
    return [block for block in blocks[:stop] if block.kind == "paragraph"]


def _captioned(outline: Outline, blocks: list[Block], read: set[int]) -> list[Field]:
    """What stands under `#### Risks` or `**Top 3 risks:**`, up to a heading or a line in `read`."""
    found: list[Field] = []
    is_inside = False
    for block in blocks:
        is_heading = block.kind == "heading"
        is_caption = is_heading or (block.kind == "paragraph" and block.end == block.line)
        if is_caption and block.line not in read and (key := key_for(outline.title(block))):
            found.append(Field(key, "", [], block.line, block.end, 0, False))
            is_inside = True
            continue
        is_inside = is_inside and not is_heading and block.line not in read
        if is_inside and block.kind != "fence":
            found[-1].items.extend(_entries(outline, block))
            found[-1] = found[-1]._replace(end=block.end)
    return [field for field in found if field.items]


def _entries(outline: Outline, block: Block) -> list[str]:
    """A table's rows, or else the block's text."""
    rows = [outline.line(number).strip() for number in range(block.line, block.end + 1)]
    if len(rows) > 1 and rows[0].startswith("|") and _TABLE_RULE.fullmatch(rows[1]):
        return [escape.plain(row.strip("| ")) for row in rows[2:]]
    return [escape.plain(outline.text(block))]


def _unclaimed(outline: Outline, blocks: list[Block], taken: set[int]) -> list[tuple[int, str]]:
    """The line and text of each paragraph that is no part of a field."""
    found = []
    for block in descendants(blocks):
        if block.kind == "fence" and not fields.holds_checks(block):
            found.append((block.line, _SEE_THE_PLAN))
        elif block.kind == "paragraph":
            lines = (outline.line(n) for n in range(block.line, block.end + 1) if n not in taken)
            text = " ".join(line[marker_width(line) :].strip("> \t") for line in lines)
            found += [(block.line, escape.plain(text))] if text else []
    return found


def _as_field(key: str, texts: list[tuple[int, str]]) -> Iterator[Field]:
    if texts:
        items = list(dict.fromkeys(text for _, text in texts))
        value = items.pop() if len(items) == 1 else ""
        yield Field(key, value, items, texts[0][0], texts[-1][0], 0, False)


def _with_triggers(found: list[Field]) -> list[Field]:
    """Triggers count only as part of the Complexity, and "trigger" has other senses."""
    rated = next((field for field in found if field.key == "complexity"), None)
    named = next((field for field in found if field.key == "triggers"), None)
    if not rated:
        return found
    value = ", ".join(rated.texts) + (f"; triggers: {', '.join(named.texts)}" if named else "")
    joined = rated._replace(value=value, items=[])
    return [joined if field is rated else field for field in found if field is not named]


PLACEHOLDER = re.compile(r"<[^<>]+>")
_SAYS_HITL = re.compile(r"[(\[]HITL\b|\bHITL[*_]*\s*$|^[*_]*HITL[*_]*:")
# The template writes some of these itself; the rest are for the plan alone.
_NOT_CARRIED = ("status", "gate", "mode", "result log", "risks", "rollback", "checks", "tests")
_RESPELLED = ("dependencies", "acceptance criteria", "done when")


def _owner(section: Item, fence: Block, checks: list[Check]) -> Item:
    """A fence inside a checkbox is that step's, unless it covers the milestone's criteria."""
    covered = max((number for check in checks for number in check.covers), default=0)
    for step in section.steps if isinstance(section, Milestone) else ():
        if step.checkbox and step.line < fence.line <= step.end and covered <= len(step.criteria):
            return step
    return section


class Draft:
    def __init__(self, text: str, file: str) -> None:
        self.file = file
        self.outline: Outline = roadmap.outline_within_limit(text, file)
        self.roadmap: Roadmap = roadmap.read_outline(self.outline, file)
        milestones = roadmap.Splitter(self.outline).milestones
        self._sections = {s.heading.line: s for m in milestones for s in (m, *m.steps)}
        for milestone in self.roadmap.milestones:
            self._gather(milestone)

    def _gather(self, milestone: Milestone) -> None:
        own = {block.line: block for block in self._own_blocks(milestone)}
        for place, step in enumerate(milestone.steps):
            blocks = own.pop(step.line).children[1:] if step.line in own else self._own_blocks(step)
            gather(self.outline, step, blocks)
            if not step.field("mode") and _SAYS_HITL.search(step.title):
                milestone.steps[place] = step._replace(mode="HITL")
        gather(self.outline, milestone, list(own.values()))

    def header(self, *keys: str) -> str:
        """The value of a field that stands before the milestones."""
        first = next((m.line for m in self.roadmap.milestones), len(self.outline.raw))
        found, _ = fields.read(self.outline, [b for b in self.outline.blocks if b.line < first])
        return next((field.value for field in found if field.key in keys), "")

    @property
    def objective(self) -> str:
        """A field at the top, or the first paragraph under a heading of that name."""
        under = (self.outline.text(b) for b in self.section("objective", "goal") if not b.level)
        return self.header("objective", "goal") or next(under, "")

    @property
    def is_lite(self) -> bool:
        return self.header("scale").lower().lstrip("*_`").startswith("lite")

    @property
    def is_strict(self) -> bool:
        return self._proof == "strict"

    @property
    def _proof(self) -> str:
        return re.sub(r"[^a-z]+", " ", self.header("proof").lower()).strip().partition(" ")[0]

    def problems(self) -> list[Problem]:
        """What keeps it from being made a task."""
        found = list(self.roadmap.problems)
        for item in self.roadmap.items():
            if not item.title or any(map(PLACEHOLDER.fullmatch, [item.title, *item.criteria])):
                message = f"{item.label} is not filled in; give it a real title and criteria"
                found.append(Problem(self.file, item.line, message))
        if not self.is_strict and difflib.get_close_matches(self._proof, ["strict"], cutoff=0.7):
            message = f"its Proof is {self.header('proof')!r}; write `**Proof:** strict`"
            found.append(Problem(self.file, 1, message))
        placed = {block.line for item in self.roadmap.items() for block in self._blocks(item)}
        for fence in filter(fields.holds_checks, descendants(self.outline.blocks)):
            if fence.line not in placed:
                message = "these checks would never run; move them under their milestone or step"
                found.append(Problem(self.file, fence.line, message))
        return sorted(found)

    def section(self, *titles: str) -> list[Block]:
        """The blocks under the H2 headings that start with one of these lower-case titles."""
        found, inside = [], False
        for block in self.outline.blocks:
            if block.kind == "heading" and block.level <= 2:
                inside = self.outline.title(block).lower().lstrip("0123456789. ").startswith(titles)
            elif inside:
                found.append(block)
        return found

    def _statements(self, *titles: str) -> list[str]:
        """Each list item, paragraph, table row and code block, as the reference file has them."""
        found = (reference.facts_in(self.outline, b) for b in self.section(*titles) if not b.level)
        texts = (fact.text for facts in found for fact in facts)
        return [text for text in texts if text and not PLACEHOLDER.fullmatch(text)]

    def checks(self) -> Checks:
        found: Checks = {}
        for section in self.roadmap.items():
            for fence in filter(fields.holds_checks, self._blocks(section)):
                read = checks_file.read_list(fence.content, self.file, fence.line)
                item = _owner(section, fence, read)
                found.setdefault(item.label, []).extend(read)
                if any(n > len(item.criteria) for check in read for n in check.covers):
                    cause = f"{self.file}:{fence.line}: `covers` names a criterion that is absent"
                    raise AaMaError(cause, f"{item.label} has {len(item.criteria)}; count from 1")
        return found

    def _own_blocks(self, item: Item) -> list[Block]:
        section: Section | None = self._sections.get(item.line)
        return section.blocks + section.later if section else []

    def _blocks(self, item: Item) -> list[Block]:
        return list(descendants(self._own_blocks(item)))

    def to_task(self, name: str) -> NewTask:
        if problems := self.problems():
            raise AaMaError("\n".join(map(str, problems[:10])), "correct the draft, then repeat")
        lines = self.outline.raw
        first = next(block for block in self.outline.blocks if block.kind == "heading")
        title = first if first.level == 1 else None
        values = {
            "name": name,
            "title": (self.outline.title(title) if title else "") or name,
            "objective": self.objective,
            "plan": "\n".join(lines[: title.line - 1] + lines[title.line :] if title else lines),
            "milestones": [self.milestone_values(m) for m in self.roadmap.milestones],
            "facts": self._statements("facts", "key facts", "reference"),
            "decisions": self._statements("decisions", "key decisions"),
            "checks": self.checks(),
            "scale": "lite" if self.is_lite else "",
            "is_strict": self.is_strict,
            "review": complexity.critical(*self.roadmap.items()),
        }
        return validation.validate(NewTask, values, self.file)

    def milestone_values(self, milestone: Milestone) -> dict[str, object]:
        steps = [self.step_values(step) for step in milestone.steps]
        return self._values(milestone) | {"gate": milestone.gate, "steps": steps}

    def step_values(self, step: Step) -> dict[str, object]:
        return self._values(step) | {"mode": step.mode, "result": step.result}

    def _values(self, item: Item) -> dict[str, object]:
        carried: dict[str, str | list[str]] = {}
        if item.depends or item.field("dependencies"):
            labels = (label.replace("step", "task").capitalize() for label in item.depends)
            carried["Dependencies"] = ", ".join(labels) or item.text("dependencies") or "None"
        for field in item.fields:
            if field.key not in _NOT_CARRIED + _RESPELLED:
                texts = [text for f in item.fields if f.key == field.key for text in f.texts]
                carried[field.key.title()] = field.value if texts == [field.value] else texts
        if item.field("complexity"):
            carried["Complexity"] = complexity.with_score(item.text("complexity"))
        carried["Acceptance Criteria"] = item.criteria
        return {"id": item.id, "title": item.title, "status": item.status, "fields": carried}

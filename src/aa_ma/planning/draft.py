"""Reads a draft: one Markdown plan, whose milestones are spelled as in a roadmap."""

import re

from aa_ma.planning import complexity, loose
from aa_ma.system import validation
from aa_ma.system.errors import AaMaError
from aa_ma.tasks import checks_file, fields, reference, roadmap, sections
from aa_ma.tasks.checks import Checks
from aa_ma.tasks.create import NewTask
from aa_ma.tasks.markdown import Block, Outline, descendants
from aa_ma.tasks.model import Item, Milestone, Problem, Roadmap, Step
from aa_ma.tasks.sections import Section

PLACEHOLDER = re.compile(r"<[^<>]+>")
_SAYS_HITL = re.compile(r"[(\[]HITL\b|\bHITL[*_]*\s*$|^[*_]*HITL[*_]*:")
# The template writes some of these itself; the rest are for the plan alone.
_NOT_CARRIED = ("status", "gate", "mode", "result log", "risks", "rollback", "checks", "tests")
_RESPELLED = ("dependencies", "acceptance criteria", "done when")


class Draft:
    def __init__(self, text: str, file: str) -> None:
        self.file = file
        self.outline: Outline = roadmap.outline_within_limit(text, file)
        self.roadmap: Roadmap = roadmap.read_outline(self.outline, file)
        milestones = sections.Splitter(self.outline).milestones
        self._sections = {s.heading.line: s for m in milestones for s in (m, *m.steps)}
        for milestone in self.roadmap.milestones:
            self._gather(milestone)

    def _gather(self, milestone: Milestone) -> None:
        own = {block.line: block for block in self._own_blocks(milestone)}
        for place, step in enumerate(milestone.steps):
            blocks = own.pop(step.line).children[1:] if step.line in own else self._own_blocks(step)
            loose.gather(self.outline, step, blocks)
            if not step.field("mode") and _SAYS_HITL.search(step.title):
                milestone.steps[place] = step._replace(mode="HITL")
        loose.gather(self.outline, milestone, list(own.values()))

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

    def problems(self) -> list[Problem]:
        """What keeps it from being made a task."""
        found = list(self.roadmap.problems)
        for item in self.roadmap.items():
            if not item.title or any(map(PLACEHOLDER.fullmatch, [item.title, *item.criteria])):
                message = f"{item.label} is not filled in; give it a real title and criteria"
                found.append(Problem(self.file, item.line, message))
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
        for item in self.roadmap.items():
            for fence in filter(fields.holds_checks, self._blocks(item)):
                read = checks_file.read_list(fence.content, self.file, fence.line)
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
            "origin": {
                "Scale": "lite" if self.is_lite else "",
                "Review": complexity.critical(*self.roadmap.items()),
            },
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

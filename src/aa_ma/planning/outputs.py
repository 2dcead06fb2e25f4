"""Lint: are the eleven outputs there, and filled in?"""

import re
from collections.abc import Iterator

from aa_ma.planning import complexity
from aa_ma.planning.plan import Fault, Plan
from aa_ma.tasks import spelling
from aa_ma.tasks.markdown import Block
from aa_ma.tasks.model import Item, Milestone, Step

_CODE = re.compile(r"`[^`]*`")
# Angle brackets amid other words are usage, markup or a comparison.
_PLACEHOLDER = re.compile(
    r"<(?:title|0-100)>|^<[^<>]+>\W*$|(?<!the )\b(?:TBD|TBC)\b|\?\?\?"
    r"|^\W*(?:TODO|FIXME)\b(?! (?:comment|item|list|marker))"
    r"|(?i:^\W*(?:todo|tbd|\.\.\.|…|placeholder)\W*$"
    r"|\bto be (?:decided|determined|defined)\b|lorem ipsum)"
)
_SECTIONS = {
    "Executive Summary": r"summary",
    "Dependencies and Assumptions": r"assumption",
    "Next Action": r"next (?:action|step)",
}
# By field: its other keys, and the plan-wide heading that can stand in for it.
_OF_MILESTONES = {
    "Effort": (("effort", "estimate"), r"effort|estimate"),
    "Complexity": (("complexity",), ""),  # only a milestone's own is scored
    "Rollback": (("rollback", "rollback strategy"), r"rollback"),
    "Risks": (("risks", "top risks", "risk"), r"risk"),
}
_RISKS = 3
_RISK_SEPARATOR = re.compile(r"(?:; )?(?<=\s)\(?[23][.)] |;")


def is_placeholder(text: str) -> bool:
    return bool(_PLACEHOLDER.search(_CODE.sub("code", text)))


class Outputs:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._first = {item.label: item for item in plan.draft.roadmap.items()}
        self._sections: list[tuple[Block, list[Block]]] = []
        milestones = {milestone.line for milestone in plan.draft.roadmap.milestones}
        body: list[Block] = []
        for block in plan.draft.outline.blocks:
            if block.kind == "heading" and block.level <= 2:
                body = []
                self._sections += [] if block.line in milestones else [(block, body)]
            elif block.kind != "heading":
                body.append(block)

    def faults(self) -> Iterator[Fault]:
        yield from self._in_prose()
        for item in self._plan.open_items:
            yield from self._unfilled(item)
            if isinstance(item, Milestone):
                yield from self._of_milestone(item)
            elif not self._plan.lite:
                yield from self._of_step(item)

    def _has_section(self, pattern: str) -> bool:
        title = self._plan.draft.outline.title
        found = (
            body
            for heading, body in self._sections
            if heading.level == 2 and re.search(pattern, title(heading).lower())
        )
        return any(found)

    def _in_prose(self) -> Iterator[Fault]:
        draft = self._plan.draft
        if self._plan.lite and not draft.objective:
            yield Fault(draft.file, 1, "missing", "there is no goal; add `**Objective:** ...`")
        for title, pattern in () if self._plan.lite else _SECTIONS.items():
            if not self._has_section(pattern):
                yield Fault(draft.file, 1, "missing", f"no {title}; write it under `## {title}`")
        for block in (block for heading, body in self._sections for block in (heading, *body)):
            for number in range(block.line, block.end + 1) if block.kind != "fence" else ():
                words = re.sub(r"^[-*+#\s]*(?:[\w ]+:\**\s)?", "", draft.outline.line(number))
                if is_placeholder(words.strip()):
                    yield Fault(
                        draft.file, number, "placeholder", "not filled in; say what is meant"
                    )

    def _unfilled(self, item: Item) -> Iterator[Fault]:
        texts = {field.key: field.texts for field in item.fields if field.key != "result log"}
        texts |= {key: self._values(item, key) for key in ("risks", "rollback", "tests")}
        texts |= {"check": [check.name for check in self._plan.checks.get(item.label, [])]}
        for key, values in {"title": [item.title or "TBD"], **texts}.items():
            if key != "status" and any(map(is_placeholder, values)):
                yield self._plan.fault(item, key, "placeholder", f"has its {key} not filled in")
        mode = item.text("mode") if isinstance(item, Step) else ""
        if mode and not spelling.known_word(mode, spelling.MODES) and not is_placeholder(mode):
            message = f"has the mode {mode[:40]!r}, which counts as HITL; write AFK or HITL"
            yield self._plan.fault(item, "mode", "structure", message)
        value = item.text("complexity")
        if value and not is_placeholder(value) and (fault := _complexity_fault(value)):
            yield self._plan.fault(item, "complexity", "complexity", fault)

    def _values(self, item: Item, *keys: str) -> list[str]:
        """From the roadmap, or else from the first plan, which alone keeps risks and rollback."""
        for version in filter(None, [item, self._first.get(item.label)]):
            if texts := [text for f in version.fields if f.key in keys for text in f.texts]:
                return texts
        return []

    def _missing(self, item: Item, what: str, fix: str) -> Fault:
        return self._plan.fault(item, "", "missing", f"has no {what}; {fix}")

    def _of_milestone(self, milestone: Milestone) -> Iterator[Fault]:
        if not milestone.steps:
            fix = f"add `### Task {milestone.id}.1: Title`"
            if self._plan.lite:
                fix = "write each as `- [ ] Title` (right under `**Done when:**` it is a criterion)"
            yield self._missing(milestone, "steps", fix)
        if not milestone.criteria:
            key = "Done when" if self._plan.lite else "Acceptance Criteria"
            yield self._missing(milestone, "criteria to measure its goal by", f"add `- {key}:`")
        if self._plan.lite:
            return
        items: list[Item] = [milestone, *milestone.steps]
        tested = any(self._plan.checks.get(i.label) or self._values(i, "tests") for i in items)
        if not (
            tested
            or self._plan.unreadable
            or self._has_section(r"\btest(?:s|ing| plan| strategy)\b")
        ):
            fix = "add a `yaml checks` fence, or `- Tests:` if no command can tell"
            yield self._missing(milestone, "tests", fix)
        for name, (keys, pattern) in _OF_MILESTONES.items():
            values = self._values(milestone, *keys)
            if not values and not (pattern and self._has_section(pattern)):
                yield self._missing(milestone, name.lower(), f"add `- {name}:`")
            elif name == "Risks" and values and (count := _count(values)) < _RISKS:
                message = f"names {count} of its top three risks; give each a bullet"
                yield self._plan.fault(milestone, "risks", "missing", message)

    def _of_step(self, step: Step) -> Iterator[Fault]:
        if not step.criteria:
            yield self._missing(step, "acceptance criteria", "add `- Acceptance Criteria:`")
        if not self._values(step, "artefacts", "files") and not self._has_section("art[ei]facts"):
            yield self._missing(step, "artefacts", "add `- Artefacts:` with its paths, or None")


def _count(risks: list[str]) -> int:
    return len(risks) if len(risks) > 1 else len(_RISK_SEPARATOR.findall(risks[0])) + 1


def _complexity_fault(value: str) -> str:
    score = complexity.score(value)
    if unknown := [t for t in complexity.named_triggers(value) if t not in complexity.TRIGGERS]:
        return f"has the unknown trigger {unknown[0]}; use {', '.join(complexity.TRIGGERS)}"
    if score is None or score > 100:
        return f"has no readable complexity; rate {', '.join(complexity.WEIGHTS)} from 0 to 100"
    return ""

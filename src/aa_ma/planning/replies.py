"""Reads what the verification agents replied, and merges findings that say the same."""

import json
import re
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from aa_ma.planning.findings import ANGLES, CRITICAL, IN_CODE, LINT, SEVERITIES, Finding
from aa_ma.system import digests, redact, validation, words
from aa_ma.system.errors import AaMaError
from aa_ma.system.text import printable
from aa_ma.tasks import find
from aa_ma.tasks.task import Task

_OBJECT = re.compile(r'\{\s*"')
_FILLER = {"the", "a", "an", "is", "are", "of", "in", "to", "and", "that", "it", "but", "which"}
_CITATION = re.compile(r"([\w.-]{1,200}\.\w{1,10}):(\d+)")
_PLAN_FILES = ("tasks.md", "plan.md", "reference.md", "context-log.md")
_ALIKE = 0.6  # the share of words that two findings must have in common


class _Reported(BaseModel):
    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True)

    severity: Literal["CRITICAL", "WARNING", "INFO"]
    where: str = "plan"
    problem: str = Field(min_length=1, max_length=2000)
    evidence: str = Field("", max_length=4000)
    fix: str = Field("", max_length=2000)

    @field_validator("severity", "where", "evidence", "fix", mode="before")
    @classmethod
    def _null_is_empty(cls, value: object) -> object:
        return "" if value is None else value

    @field_validator("severity", mode="before")
    @classmethod
    def _in_any_case(cls, value: object) -> object:
        return value.upper() if isinstance(value, str) else value

    @model_validator(mode="after")
    def _is_founded(self) -> "_Reported":
        if self.severity == CRITICAL and not self.evidence:
            raise ValueError("a CRITICAL needs evidence")
        return self


class Reply(BaseModel):
    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True)

    angle: str
    checked: str = Field(min_length=1, max_length=2000)
    findings: list[_Reported] = Field(max_length=100)

    @field_validator("angle")
    @classmethod
    def _is_known(cls, angle: str) -> str:
        if angle not in (*ANGLES, IN_CODE):
            raise ValueError(f"not one of {', '.join(ANGLES)}")
        return angle


def read(text: str, file: str) -> list[Reply]:
    """Every JSON object in the text: in a list, in fences, or one after another."""
    replies, position = [], 0
    while start := _OBJECT.search(text, position):
        where = f"{file}:{text.count(chr(10), 0, start.start()) + 1}"
        try:
            value, position = json.JSONDecoder(strict=False).raw_decode(text, start.start())
        except (ValueError, RecursionError) as error:
            raise AaMaError(f"{where}: not valid JSON: {error}", "mend that reply") from None
        replies.append(validation.validate(Reply, value, where))
    if not replies:
        shape = '{"angle": "impact", "checked": "...", "findings": []}'
        raise AaMaError(f"{file} holds no reply", f"write one for each angle, such as {shape}")
    return replies


def finding(severity: str, angle: str, where: str, *texts: str) -> Finding:
    """`texts` are the problem, the evidence and the fix."""
    problem, evidence, fix = (redact.mask(printable(" ".join(text.split()))) for text in texts)
    key = f"f-{digests.of_values(where, problem.lower())[1:7]}"
    return Finding(key, severity, [angle], where, problem, evidence, fix)


def findings(task: Task, reply: Reply) -> list[Finding]:
    places = [_label(task, reply.angle, f.where) for f in reply.findings]
    return [
        finding(f.severity, reply.angle, place, f.problem, f.evidence, f.fix)
        for f, place in zip(reply.findings, places, strict=True)
    ]


def _label(task: Task, angle: str, where: str) -> str:
    try:
        return "plan" if where.lower() in ("", "plan") else find.item(task, where).label
    except AaMaError as error:
        cause = f"a `where` in the {angle} reply: {error.cause}"
        raise AaMaError(cause, "give one step (1.2), milestone (M1) or plan") from None


def _words(text: str) -> set[str]:
    """A path or an identifier is one word."""
    return {word.strip("./-") for word in words.split(text, keep="_./-")} - _FILLER - {""}


def is_same(one: Finding, other: Finding) -> bool:
    """Alike in wording, and about the same names: `a.py` is missing, and so is `b.py`, are two."""
    if one.id == other.id:
        return True
    if one.where != other.where or LINT in one.angles + other.angles:
        return False
    ours, theirs = _words(one.problem), _words(other.problem)
    # Each having a word that the other lacks may be two faults; a lost fault is the worse error.
    return (ours <= theirs or theirs <= ours) and len(ours & theirs) >= _ALIKE * len(ours | theirs)


def combine(kept: Finding, other: Finding) -> Finding:
    """The id and wording of the first, at the worse severity, with the evidence of both."""
    is_new = other.evidence not in kept.evidence
    return kept._replace(
        severity=min(kept.severity, other.severity, key=SEVERITIES.index),
        angles=list(dict.fromkeys(kept.angles + other.angles)),
        evidence=f"{kept.evidence}; {other.evidence}".strip("; ") if is_new else kept.evidence,
        fix=kept.fix or other.fix,
    )


def _source_line(found: Finding) -> tuple[str, str] | None:
    """The first line that its evidence cites, outside the plan's own prose."""
    cited = _CITATION.findall(found.evidence)
    return next((place for place in cited if not place[0].endswith(_PLAN_FILES)), None)


def _is_seen_twice(kept: Finding, new: Finding) -> bool:
    """Independent agents word one fault differently, but point at the same line for it."""
    if kept.where != new.where or LINT in kept.angles or set(new.angles) <= set(kept.angles):
        return False
    return _source_line(kept) is not None and _source_line(kept) == _source_line(new)


def _absorb(kept: Finding, new: Finding) -> Finding:
    """The worse one leads. All of the other stays in sight, in case it is another fault."""
    first, second = sorted([kept, new], key=lambda each: SEVERITIES.index(each.severity))
    fix = f" Fix: {second.fix}" if second.fix else ""
    said = f"{second.angles[0]}: {second.problem} ({second.evidence}){fix}"
    return combine(first, second._replace(evidence=said))


def merged(found: list[Finding]) -> list[Finding]:
    kept: list[Finding] = []
    for new in found:
        same = next((n for n, old in enumerate(kept) if is_same(old, new)), None)
        twice = next((n for n, old in enumerate(kept) if _is_seen_twice(old, new)), None)
        if same is not None:
            kept[same] = combine(kept[same], new)
        elif twice is not None:
            kept[twice] = _absorb(kept[twice], new)
        else:
            kept.append(new)
    return kept

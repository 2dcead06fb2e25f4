"""The kinds of provenance event, and the fields of each.

A class's docstring is its row in `docs/file-format.md`. A field is stored under its name in
CamelCase, and one with no value is left out. Kinds and keys are part of the file format.
"""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, dataclass_transform

_KEYS = {"finding": "Id", "imported_from": "Imported from"}
_KEYS |= {name: name.upper() for name in ("critical", "warning", "info")}
KINDS: dict[str, type["Event"]] = {}


class Event:
    """A line of provenance. One of an unknown kind, as other tools write them, is just this."""

    keys: ClassVar[dict[str, str]] = {}  # by field
    kind = ""
    time = ""  # as written; see `clock.parse_time`
    id = ""  # "" unless aa-ma wrote it
    line = 0
    parts: Sequence[str] = ()  # `Key: value`, or free text

    def get(self, key: str) -> str:
        prefix = f"{key}: "
        return next((p.removeprefix(prefix) for p in self.parts if p.startswith(prefix)), "")

    def get_list(self, key: str) -> list[str]:
        return [item for item in self.get(key).split(", ") if item]


def parsed(time: str, kind: str, parts: list[str], entry_id: str, line: int) -> Event:
    event = object.__new__(KINDS.get(kind, Event))
    event.time, event.kind, event.parts, event.id, event.line = time, kind, parts, entry_id, line
    return event


def _field(key: str, *, is_list: bool) -> property:
    return property(lambda event: event.get_list(key) if is_list else event.get(key))


# Not dataclasses or named tuples: making this many of those would double a hook's time.
@dataclass_transform(kw_only_default=True)
class _Typed(Event):
    """Each annotated attribute is a keyword of the constructor, and is read from `parts`.

    `more` holds parts whose keys vary. Read those with `get`.
    """

    def __init_subclass__(cls, kind: str = "") -> None:
        names = (name for name in cls.__annotations__ if name != "more")
        own = {name: _KEYS.get(name, name.title().replace("_", "")) for name in names}
        cls.keys = cls.keys | own
        for name, key in own.items():
            setattr(cls, name, _field(key, is_list=getattr(cls, name, "") == ()))
        if kind:
            cls.kind, KINDS[kind] = kind, cls

    def __init__(self, *, more: Mapping[str, str] = {}, **fields: Any) -> None:
        given = {self.keys[name]: fields[name] for name in sorted(fields, key=[*self.keys].index)}
        texts = {k: v if isinstance(v, str) else ", ".join(v) for k, v in {**given, **more}.items()}
        self.parts = [f"{key}: {text}" for key, text in texts.items() if text]


class TaskInitialized(_Typed, kind="TASK INITIALIZED"):
    """`new` or `import` made the task."""

    project: str
    plan: str
    owner: str
    branch: str
    scale: str
    review: Sequence[str] = ()
    imported_from: str


class TaskPromoted(_Typed, kind="TASK PROMOTED"):
    """A lite task became a full one."""


class StateChange(_Typed):
    reason: str
    parent: str


class TaskPaused(StateChange, kind="TASK PAUSED"):
    """`pause` set the task aside."""


class TaskResumed(StateChange, kind="TASK RESUMED"):
    """`resume` made it active again."""


class TaskAbandoned(StateChange, kind="TASK ABANDONED"):
    """`abandon` gave it up."""


class TaskArchived(_Typed, kind="TASK ARCHIVED"):
    """`archive` moved it to `completed/`."""

    milestones: str
    parent: str


class TaskRestored(_Typed, kind="TASK RESTORED"):
    """`archive --undo` moved it back."""

    parent: str


class StepEvent(_Typed):
    step: str


class StepStarted(StepEvent, kind="STEP STARTED"):
    """`start` made a step ACTIVE."""

    answer: str = ""


class StepComplete(StepEvent, kind="STEP COMPLETE"):
    """`done` finished a step, after the checks with these ids passed."""

    parent: str
    checks: Sequence[str] = ()
    uncommitted: str = ""


class StepBlocked(StepEvent, kind="STEP BLOCKED"):
    """`block` recorded why a step cannot go on."""

    reason: str


class StepSkipped(StepEvent, kind="STEP SKIPPED"):
    """`skip` left a step out."""

    reason: str


class StepReopened(StepEvent, kind="STEP REOPENED"):
    """`reopen` made a finished step PENDING."""

    reason: str


class CheckRun(_Typed):
    for_: str  # a label
    name: str
    command: str
    exit: str
    duration: str
    commit: str
    fault: str
    output: str
    check: str  # its id
    proof: str  # ties a pass to the check and the code
    rule: str
    tests: str  # how many passed, failed and were skipped
    flaw: str  # a hidden failure, or that no test ran
    reuse: str  # "no" if files changed while it ran
    beside: Sequence[str] = ()  # of a failure: the ids of the item's other checks


class CheckPassed(CheckRun, kind="CHECK PASSED"):
    """A check passed, in `check`, `done` or `close`."""


class CheckFailed(CheckRun, kind="CHECK FAILED"):
    """A check failed."""


class CheckCompared(_Typed, kind="CHECK COMPARED"):
    """`close` ran a check on the code from before the milestone: it `fails` there, or `passes`."""

    for_: str
    check: str
    before: str
    code: str
    proof: str


class TestsChanged(_Typed, kind="TESTS CHANGED"):
    """The work weakened or rewrote existing tests."""

    for_: str
    reason: str
    changes: str
    ids: Sequence[str] = ()


class ProofSet(_Typed, kind="PROOF SET"):
    """The task's proof became strict or, with an approval, standard."""

    level: str
    reason: str = ""
    subject: str = ""
    approval: str = ""


class CriterionMet(_Typed):
    milestone: str
    number: str
    text: str
    evidence: str


class CriterionProved(CriterionMet, kind="CRITERION PROVED"):
    """At `close`, a check that covered it passed, and failed on the code from before."""


class CriterionVerified(CriterionMet, kind="CRITERION VERIFIED"):
    """At `close`, a passing check covered the criterion."""


class CriterionAsserted(CriterionMet, kind="CRITERION ASSERTED"):
    """At `close`, no check covered the criterion."""


class MilestoneComplete(_Typed, kind="MILESTONE COMPLETE"):
    """`close` completed a milestone."""

    milestone: str
    parent: str
    criteria: str
    checks: Sequence[str] = ()
    gate: str
    attended: str
    approval: str


class MilestoneBlocked(_Typed, kind="MILESTONE BLOCKED"):
    """`block` recorded why a milestone cannot be closed."""

    milestone: str
    reason: str


class MilestoneReopened(_Typed, kind="MILESTONE REOPENED"):
    """`reopen`, `rollback` or work on one of its steps opened a milestone again."""

    milestone: str
    reason: str
    reverted: Sequence[str] = ()


class GatesRecorded(_Typed, kind="GATES RECORDED"):
    """Which gates are HARD. `Behind ID` lists the milestones that each one guards, and
    `Steps of ID` the steps of those."""

    hard: Sequence[str] = ()
    finished: Sequence[str] = ()  # before aa-ma first wrote to the task
    more: Mapping[str, str]


class GateAnswer(_Typed):
    subject: str
    by: str
    reason: str = ""


class GateApproved(GateAnswer, kind="GATE APPROVED"):
    """The user approved a milestone, review, finding or amendment."""


class GateRejected(GateAnswer, kind="GATE REJECTED"):
    """The user rejected one."""


class GateReleased(_Typed, kind="GATE RELEASED"):
    """An approved amendment dropped a HARD gate, or made it SOFT."""

    milestone: str
    subject: str
    approval: str


class PlanAmended(_Typed, kind="PLAN AMENDED"):
    """`amend` changed the plan."""

    change: str
    item: str
    reason: str
    review: Sequence[str] = ()
    subject: str
    approval: str
    request: str
    retired: str  # the checks that finished work lost, or that a run's agent took away


class PlanVerified(_Typed, kind="PLAN VERIFIED"):
    """`verify record` took a round of replies. A part for each angle says what it checked."""

    mode: str
    verdict: str
    critical: str
    warning: str
    info: str
    angles: Sequence[str] = ()
    plan: str
    inputs: str
    more: Mapping[str, str]


class CodeReviewed(_Typed, kind="CODE REVIEWED"):
    """An agent that did not write a milestone's code reviewed it."""

    milestone: str
    verdict: str
    checked: str
    code: str


class FindingRecorded(_Typed, kind="FINDING"):
    """Verification found a fault, or found it again."""

    finding: str
    severity: str
    where: str
    problem: str
    evidence: str
    fix: str
    plan: str
    angles: Sequence[str] = ()
    blocks: str
    terms: str  # a digest of what must change before it can be resolved


class FindingResolved(_Typed, kind="FINDING RESOLVED"):
    """A finding was fixed, or not found again."""

    finding: str
    how: str


class ComplexityScored(_Typed, kind="COMPLEXITY SCORED"):
    """`complexity` rated a step or milestone."""

    item: str
    score: str
    route: str
    review: Sequence[str] = ()


class ReasoningPass(_Typed, kind="REASONING PASS"):
    """`review` recorded a reasoning pass on complex work."""

    subject: str
    terms: str


class AttemptEnded(_Typed, kind="ATTEMPT"):
    """`run` judged one session of an agent. The cost is in dollars, where the agent gave one."""

    for_: str  # a label
    role: str
    number: str
    agent: str
    model: str
    outcome: str
    duration: str
    cost: str
    tokens: str


class Checkpoint(_Typed, kind="CHECKPOINT"):
    """The conversation was about to be compacted."""

    active_step: str
    next_action: str
    trigger: str

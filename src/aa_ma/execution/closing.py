"""Closing a milestone: its steps, then its checks, then its gate."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from aa_ma.execution import criteria, evidence, gate, staging, steps, upcoming
from aa_ma.execution.criteria import Criterion
from aa_ma.execution.evidence import Outcome
from aa_ma.execution.steps import Recorded
from aa_ma.memory import capture
from aa_ma.system import redact, session
from aa_ma.system.errors import AaMaError
from aa_ma.tasks import approvals, find, gates, model
from aa_ma.tasks.change import Change, Message, changing
from aa_ma.tasks.context_log import Entry
from aa_ma.tasks.model import Milestone
from aa_ma.tasks.task import Task

MILESTONE_TRAILER = "AA-MA-Milestone"


class Closing(NamedTuple):
    result: str = ""
    answer: str = ""  # the user's, at a SOFT gate
    unattended: bool = False  # the user said to run on without asking
    assertions: Mapping[int, str] = {}  # how a criterion with no check was seen to hold
    stage: Sequence[str] = ()
    subject: str = ""  # of the commit


def require_steps_finished(task: Task, milestone: Milestone) -> None:
    if unfinished := milestone.open_steps:
        listed = ", ".join(f"{step.id} ({step.status})" for step in unfinished[:10])
        place = f"{task.file('tasks')}:{unfinished[0].line}"
        cause = f"{place}: {milestone.label} has unfinished steps: {listed}"
        raise AaMaError(cause, f"`aa-ma done {unfinished[0].id} --result TEXT`, or `aa-ma skip`")


def _is_closed(milestone: Milestone) -> bool:
    return milestone.status == model.COMPLETE and milestone.finished


def _require_closable(task: Task, milestone: Milestone, closing: Closing) -> None:
    require_steps_finished(task, milestone)
    upcoming.require_turn(task, milestone)
    for number in closing.assertions.keys() - range(1, len(milestone.criteria) + 1):
        raise AaMaError(f"{milestone.label} has no criterion {number}", "see `aa-ma next`")
    can_ask = session.in_claude_code() and session.attended()
    if milestone.gate == "SOFT" and can_ask and not (closing.answer or closing.unattended):
        raise AaMaError(
            f"{milestone.label} has a SOFT gate, and the user is there to ask",
            'ask, and pass --answer "THEIR WORDS"; if they said to run on alone, --unattended',
        )


def close(task: Task, typed: str, closing: Closing, *, commit: bool = True) -> Recorded:
    milestone = find.milestone(task, typed)
    repeated = Recorded(f"Milestone {milestone.id} was already COMPLETE.")
    if _is_closed(milestone):
        return repeated
    _require_closable(task, milestone, closing)
    paths = staging.resolve(task.project, closing.stage)
    for step in evidence.completed_unchecked(task, milestone):
        evidence.keep(task, step, evidence.require_pass(task, step))
    outcomes = evidence.require_pass(task, milestone)
    with changing(task, f"close {milestone.id}") as change:
        milestone = find.milestone(change.task, typed)
        if _is_closed(milestone):
            return repeated
        _require_closable(change.task, milestone, closing)
        evidence.require_same_checks(change.task, milestone, outcomes)
        evidence.record(change, milestone, outcomes)
        approval = _require_approval(change, milestone, paths)
        assessed = criteria.assess(milestone, outcomes)
        _record(change, milestone, closing, assessed, approval)
        _log_closed(change, milestone, assessed, outcomes, approval)
        subject = closing.subject or f"Close {task.name} milestone {milestone.id}"
        message = Message(subject, f"{MILESTONE_TRAILER}: {milestone.id}", paths)
        made = change.save(message if commit else None)
    capture.milestone_closed(task.reload(), milestone)
    lines = [*map(str, assessed), f"Milestone {milestone.id} is COMPLETE."]
    return Recorded("\n".join(lines), made, outcomes)


def _require_approval(change: Change, milestone: Milestone, paths: list[str]) -> Entry | None:
    if milestone.gate == "SOFT":
        return None
    verdict = approvals.judge(change.task, gate.subject(change.task, milestone))
    if isinstance(verdict, Entry):
        staging.require_nothing_new(change.task.project, paths)
        return verdict
    from aa_ma.execution import review

    change.save()  # the evidence, which the user is about to be shown
    task = change.task.reload()
    raise AaMaError(
        f"{milestone.label} has a HARD gate, and {verdict}\n{review.packet(task, milestone)}",
        f"show the user the above, and stop. They type `/aa-ma-approve {milestone.id}` (or run "
        f"`aa-ma approve {milestone.id}` in their own terminal); then repeat this call",
    )


def _gate_note(closing: Closing, approval: Entry | None) -> str:
    if approval:
        return f"HARD, approved by {approval.fields.get('approved by')}"
    if closing.answer:
        return f"SOFT, the user answered: {closing.answer}"
    if closing.unattended:
        return "SOFT, not asked: the user said to run on alone"
    return "SOFT, closed at a terminal" if session.attended() else "SOFT, nobody was there to ask"


def _record(
    change: Change,
    milestone: Milestone,
    closing: Closing,
    assessed: list[Criterion],
    approval: Entry | None,
) -> None:
    change.roadmap.set_status(milestone, model.COMPLETE)
    if closing.result:
        change.roadmap.add_result(milestone, redact.mask(closing.result))
    lines = []
    for criterion in assessed:
        seen = closing.assertions.get(criterion.number, "")
        lines.append(f"{criterion.text} [{criterion.standing}{f': {seen}' if seen else ''}]")
        kind = "CRITERION VERIFIED" if criterion.checks else "CRITERION ASSERTED"
        parts = {"Milestone": milestone.id, "Number": criterion.number, "Text": criterion.text}
        change.log(kind, parts | {"Evidence": ", ".join(criterion.checks) or seen})
    fields = {"Outcome": closing.result, "Gate": _gate_note(closing, approval)}
    fields |= {"Attended": session.attended_word(), "Criteria verified": criteria.tally(assessed)}
    lists = {"Evidence": lines, "Failed and dropped": evidence.unanswered(change.task, milestone)}
    change.note("Milestone Complete", milestone.heading, {**fields, **lists})


def _log_closed(
    change: Change,
    milestone: Milestone,
    assessed: list[Criterion],
    outcomes: list[Outcome],
    approval: Entry | None,
) -> None:
    parts = {
        "Milestone": milestone.id,
        "Parent": steps.parent(change.task),
        "Criteria": f"{criteria.tally(assessed)} verified",
        "Checks": evidence.check_ids(outcomes),
        "Gate": milestone.gate,
        "Attended": session.attended_word(),
        "Approval": approval.id if approval else "",
    }
    change.log(gates.CLOSED, parts)

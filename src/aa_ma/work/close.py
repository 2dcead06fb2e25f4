"""Closing a milestone: its steps, then its checks, then its gate."""

from collections.abc import Mapping
from typing import NamedTuple

from aa_ma.planning import findings
from aa_ma.proof import evidence, gates, strictness, verdict
from aa_ma.proof.checks import CheckRunner, Outcome
from aa_ma.proof.evidence import Criterion
from aa_ma.system import commits, redact, session, tree
from aa_ma.system.errors import AaMaError
from aa_ma.tasks import events, find, model
from aa_ma.tasks.change import Change, changing
from aa_ma.tasks.commit import AS_USUAL, CommitOptions, Contents, Message
from aa_ma.tasks.context_log import Entry
from aa_ma.tasks.model import Milestone
from aa_ma.tasks.task import Task
from aa_ma.work import readiness, staging, steps
from aa_ma.work.steps import Recorded

MILESTONE_TRAILER = "AA-MA-Milestone"
_EVENTS: dict[str, type[events.CriterionMet]] = {
    "proved": events.CriterionProved,
    "verified": events.CriterionVerified,
    "asserted": events.CriterionAsserted,
}


class Closing(NamedTuple):
    result: str = ""
    answer: str = ""  # the user's, at a SOFT gate
    unattended: bool = False  # the user said to run on without asking
    assertions: Mapping[int, str] = {}  # how a criterion with no check was seen to hold
    tests_changed: str = ""  # why existing tests were weakened or rewritten


def require_steps_finished(task: Task, milestone: Milestone) -> None:
    if unfinished := milestone.open_steps:
        listed = ", ".join(f"{step.id} ({step.status})" for step in unfinished[:10])
        place = f"{task.file('tasks')}:{unfinished[0].line}"
        cause = f"{place}: {milestone.label} has unfinished steps: {listed}"
        raise AaMaError(
            cause, f"`aa-ma done {unfinished[0].id} --result TEXT`, or `aa-ma skip`", "unfinished"
        )


def _is_closed(milestone: Milestone) -> bool:
    return milestone.status == model.COMPLETE and milestone.finished


def _require_closable(task: Task, milestone: Milestone, closing: Closing) -> None:
    require_steps_finished(task, milestone)
    readiness.require_turn(task, milestone)
    for number in closing.assertions.keys() - range(1, len(milestone.criteria) + 1):
        raise AaMaError(
            f"{milestone.label} has no criterion {number}", "see `aa-ma next`", "unknown_id"
        )
    can_ask = session.current.in_agent and session.attended()
    if milestone.gate == "SOFT" and can_ask and not (closing.answer or closing.unattended):
        raise AaMaError(
            f"{milestone.label} has a SOFT gate, and the user is there to ask",
            'ask, and pass --answer "THEIR WORDS"; if they said to run on alone, --unattended',
            "needs_answer",
        )


def close(
    task: Task, typed: str, closing: Closing, *, commit: CommitOptions | None = AS_USUAL
) -> Recorded:
    milestone = find.milestone(task, typed)
    if _is_closed(milestone):
        return _repeated(milestone)
    _require_closable(task, milestone, closing)
    return staging.until_committed(
        task.project,
        commit,
        lambda contents: _attempt(task.reload(), typed, closing, commit, contents),
    )


def _repeated(milestone: Milestone) -> Recorded:
    return Recorded(f"Milestone {milestone.id} was already COMPLETE.", changed=False)


def _judge(
    task: Task, milestone: Milestone, target: verdict.Target, closing: Closing
) -> verdict.Verdict:
    runner = CheckRunner(task.project, is_strict=strictness.is_strict(task))
    for step in evidence.completed_unchecked(task, milestone):
        evidence.keep(task, step, evidence.require_pass(task, step, runner))
    return verdict.of_item(task, milestone, target, closing.tests_changed)


def _attempt(
    task: Task, typed: str, closing: Closing, commit: CommitOptions | None, contents: Contents
) -> Recorded:
    milestone = find.milestone(task, typed)
    judged = _judge(task, milestone, staging.target(task.project, commit, contents), closing)
    outcomes = judged.outcomes
    with changing(task, f"close {milestone.id}") as change:
        milestone = find.milestone(change.task, typed)
        if _is_closed(milestone):
            return _repeated(milestone)
        _require_closable(change.task, milestone, closing)
        verdict.record(change, milestone, judged)
        approval = _require_approval(change, milestone, contents)
        assessed = evidence.assess(change.task, milestone, outcomes, approved=bool(approval))
        _record(change, milestone, closing, assessed, approval)
        _log_closed(change, milestone, assessed, outcomes, approval)
        subject = f"Close {task.name} milestone {milestone.id}"
        contents = contents._replace(checked=bool(outcomes or approval))
        made = change.save(
            Message(subject, commit, f"{MILESTONE_TRAILER}: {milestone.id}", contents)
        )
    warnings = judged.warnings + (_left_behind(task) if approval and made else [])
    return Recorded(f"Milestone {milestone.id} is COMPLETE.", made, outcomes, assessed, warnings)


def _left_behind(task: Task) -> list[verdict.Finding]:
    """An approval is of the tracked files on disk, of which a commit may take only some."""
    project = task.project
    left = tree.differences(tree.entries(project), tree.commit_entries(project, "HEAD"))
    text = (
        f"the approval covered changes that are not committed: {commits.listed(left)}. "
        "Commit those that belong to the milestone"
    )
    return [verdict.Finding("uncommitted", text)] if left else []


def _require_approval(change: Change, milestone: Milestone, contents: Contents) -> Entry | None:
    if milestone.gate == "SOFT":
        return None
    answer = gates.judge(change.task, milestone)
    if isinstance(answer, Entry):
        staging.require_nothing_new(change.task.project, contents)
        return answer
    change.save()  # the evidence, which the user is about to be shown
    unseen = commits.listed(staging.beyond_approval(change.task.project, contents))
    first = f"first `git add` {unseen}, or the approval will not cover that; " if unseen else ""
    task = change.task.reload()
    shown = gates.summary(task, milestone, findings.review_lines(task, milestone))
    raise AaMaError(
        f"{milestone.label} has a HARD gate, and {answer}\n{shown}",
        f"{first}show the user the above, and stop. They type {session.approvals(milestone.id)}; "
        "then repeat this call",
        "needs_approval",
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
    change.roadmap.drop_field(milestone, "blocker")
    if closing.result:
        change.roadmap.add_result(milestone, redact.mask(closing.result))
    lines = []
    for criterion in assessed:
        seen = closing.assertions.get(criterion.number, "")
        lines.append(f"{criterion.text} [{criterion.basis}{f': {seen}' if seen else ''}]")
        kind = _EVENTS[criterion.level]
        number, how = str(criterion.number), ", ".join(criterion.checks) or seen
        change.log(kind(milestone=milestone.id, number=number, text=criterion.text, evidence=how))
    fields = {"Outcome": closing.result, "Gate": _gate_note(closing, approval)}
    fields |= {"Attended": session.attended_word(), "Criteria verified": evidence.tally(assessed)}
    lists = {"Evidence": lines, "Failed and dropped": evidence.unanswered(change.task, milestone)}
    change.note("Milestone Complete", milestone.heading, {**fields, **lists})


def _log_closed(
    change: Change,
    milestone: Milestone,
    assessed: list[Criterion],
    outcomes: list[Outcome],
    approval: Entry | None,
) -> None:
    event = events.MilestoneComplete(
        milestone=milestone.id,
        parent=steps.parent(change.task),
        criteria=f"{evidence.tally(assessed)} verified",
        checks=evidence.check_ids(outcomes),
        gate=milestone.gate,
        attended=session.attended_word(),
        approval=approval.id if approval else "",
    )
    change.log(event)

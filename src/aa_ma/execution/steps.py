"""Starting, finishing, blocking and skipping a step."""

from collections.abc import Sequence
from typing import NamedTuple

from aa_ma.execution import claiming, claims, evidence, staging, upcoming
from aa_ma.execution.evidence import Outcome
from aa_ma.system import git, redact, session
from aa_ma.system.errors import AaMaError
from aa_ma.system.text import shorten
from aa_ma.tasks import decisions, escape, find, gates, model
from aa_ma.tasks.change import Change, Message, changing, commits_wanted
from aa_ma.tasks.model import Step
from aa_ma.tasks.task import Task

STEP_TRAILER = "AA-MA-Step"


class Work(NamedTuple):
    """What a finished step hands in."""

    result: str
    facts: Sequence[str] = ()
    decisions: Sequence[str] = ()
    stage: Sequence[str] = ()
    answer: str = ""
    subject: str = ""  # of the commit
    token: str = ""  # of the claim on it


class Recorded(NamedTuple):
    summary: str
    commit: str = ""
    outcomes: Sequence[Outcome] = ()

    def __str__(self) -> str:
        commit = f" Committed {self.commit[:7]}." if self.commit else ""
        return "\n".join([*map(str, self.outcomes), f"{self.summary}{commit}"])


def parent(task: Task) -> str:
    """A commit cannot hold its own hash, so provenance names the one before it."""
    return git.head(task.project.root)[:12] if task.project.git_dir else ""


def _require_unfinished(step: Step) -> None:
    if step.status in (model.COMPLETE, model.SKIPPED):
        fix = f"`aa-ma reopen {step.id} --reason TEXT` to redo it; `aa-ma fact` to add a fact"
        raise AaMaError(f"{step.label} is already {step.status}; nothing was recorded", fix)


def _require_answer(task: Task, step: Step, answer: str) -> None:
    if step.mode == "HITL" and not answer and not upcoming.answer_given(task, step):
        fix = 'ask the user, and pass what they say as --answer "THEIR WORDS"'
        raise AaMaError(f"{step.label} is HITL: it needs the user's answer", fix)


def set_status(change: Change, step: Step, status: str) -> None:
    """Work on a step also makes its milestone ACTIVE, until `close` completes that."""
    change.roadmap.set_status(step, status)
    change.roadmap.drop_field(step, "blocker")
    milestone = change.task.written_roadmap.milestone(step.milestone)
    if milestone and (milestone.status != model.ACTIVE or not milestone.field("status")):
        change.roadmap.set_status(milestone, model.ACTIVE)
        if milestone.status in model.SETTLED:
            change.log(gates.REOPENED, {"Milestone": milestone.id, "Reason": step.label})


def _log_answer(change: Change, step: Step, answer: str) -> None:
    if answer and answer != upcoming.answer_given(change.task, step):
        fields = {"Answer": answer, "Attended": session.attended_word()}
        change.note("HITL Answer", f"Step {step.id}: {step.title}", fields)


def start(task: Task, typed: str, answer: str = "", token: str = "") -> Recorded:
    with changing(task, f"start {typed}") as change:
        step = find.step(change.task, typed)
        _require_unfinished(step)
        upcoming.require_turn(change.task, step)
        claims.require_free(change.task, step, token)
        is_new_answer = answer not in ("", upcoming.answer_given(change.task, step))
        if step.status != model.ACTIVE or is_new_answer:
            set_status(change, step, model.ACTIVE)
            _log_answer(change, step, answer)
            change.log("STEP STARTED", {"Step": step.id, "Answer": answer})
        change.save()
    return Recorded(f"Step {step.id} is ACTIVE.")


def _stored(text: str) -> list[str]:
    return escape.plain(escape.inline(redact.mask(text))).split()


def _is_repeat(task: Task, step: Step, work: Work) -> bool:
    """Whether all that this call hands in is on record already."""
    words = _stored(work.result)
    if step.status != model.COMPLETE or step.result.split()[-len(words) :] != words:
        return False
    known = [fact.text.split() for fact in task.reference.facts]
    known += [decisions.text(entry).split() for entry in task.context_log.entries]
    changed = work.stage and commits_wanted(task.project) and staging.has_changes(work.stage)
    return not changed and all(_stored(text) in known for text in (*work.facts, *work.decisions))


def _require_doable(task: Task, step: Step, work: Work) -> None:
    _require_unfinished(step)
    upcoming.require_turn(task, step)
    claims.require_free(task, step, work.token)
    _require_answer(task, step, work.answer)


def done(task: Task, typed: str, work: Work, *, commit: bool = True) -> Recorded:
    step = find.step(task, typed)
    repeated = Recorded(f"Step {step.id} was already COMPLETE.")
    if _is_repeat(task, step, work):
        return repeated
    _require_doable(task, step, work)
    paths = staging.resolve(task.project, work.stage)
    outcomes = evidence.require_pass(task, step)
    with changing(task, f"done {step.id}") as change:
        step = find.step(change.task, typed)
        if _is_repeat(change.task, step, work):
            return repeated
        _require_doable(change.task, step, work)
        evidence.require_same_checks(change.task, step, outcomes)
        evidence.record(change, step, outcomes)
        _record_work(change, step, work, evidence.check_ids(outcomes))
        subject = work.subject or f"{shorten(step.title, 60)} ({task.name} {step.id})"
        message = Message(subject, f"{STEP_TRAILER}: {step.id}", paths)
        made = change.save(message if commit else None)
    claiming.settle(task, step.id, finished=True)
    return Recorded(f"Step {step.id} is COMPLETE.", made, outcomes)


def _record_work(change: Change, step: Step, work: Work, checks: str) -> None:
    set_status(change, step, model.COMPLETE)
    change.roadmap.add_result(step, redact.mask(work.result))
    _log_answer(change, step, work.answer)
    for fact in work.facts:
        change.add_fact(fact)
    for decision in work.decisions:
        change.add_decision(decision, {"Step": step.id})
    change.log("STEP COMPLETE", {"Step": step.id, "Parent": parent(change.task), "Checks": checks})


def block(task: Task, typed: str, reason: str, *, commit: bool = True) -> Recorded:
    with changing(task, f"block {typed}") as change:
        step, reason = find.step(change.task, typed), redact.mask(reason)
        upcoming.require_open(change.task)
        _require_unfinished(step)
        if step.status == model.BLOCKED and step.text("blocker").split() == reason.split():
            return Recorded(f"Step {step.id} was already BLOCKED.")
        set_status(change, step, model.BLOCKED)
        change.roadmap.add_field(step, "Blocker", reason)
        change.note("Blocked", f"Step {step.id}: {step.title}", {"Reason": reason})
        change.log("STEP BLOCKED", {"Step": step.id, "Reason": reason})
        made = change.save(Message(f"Block {task.name} {step.id}") if commit else None)
    return Recorded(f"Step {step.id} is BLOCKED.", made)


def skip(task: Task, typed: str, reason: str, answer: str = "", *, commit: bool = True) -> Recorded:
    with changing(task, f"skip {typed}") as change:
        step = find.step(change.task, typed)
        if step.status == model.SKIPPED:
            return Recorded(f"Step {step.id} was already SKIPPED.")
        upcoming.require_open(change.task)
        _require_unfinished(step)
        _require_answer(change.task, step, answer)
        set_status(change, step, model.SKIPPED)
        change.roadmap.add_result(step, f"Skipped: {redact.mask(reason)}")
        _log_answer(change, step, answer)
        change.note("Scope Change", f"Skipped step {step.id}: {step.title}", {"Reason": reason})
        change.log("STEP SKIPPED", {"Step": step.id, "Reason": reason})
        made = change.save(Message(f"Skip {task.name} {step.id}") if commit else None)
    claiming.settle(task, step.id, finished=True)
    return Recorded(f"Step {step.id} is SKIPPED.", made)

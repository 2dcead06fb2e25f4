"""Starting, finishing, blocking and skipping a step, and recording facts and decisions."""

from collections.abc import Sequence
from typing import NamedTuple

from aa_ma.proof import evidence, verdict
from aa_ma.proof.checks import Outcome
from aa_ma.proof.evidence import Criterion
from aa_ma.system import git, redact, session
from aa_ma.system.errors import AaMaError
from aa_ma.system.text import shorten
from aa_ma.tasks import context_log, escape, events, find, model, spelling
from aa_ma.tasks.change import Change, changing
from aa_ma.tasks.commit import AS_USUAL, CommitOptions, Contents, Message, commits_wanted
from aa_ma.tasks.model import Step
from aa_ma.tasks.reference import Fact
from aa_ma.tasks.task import Task
from aa_ma.work import claims, readiness, staging

STEP_TRAILER = "AA-MA-Step"


class Work(NamedTuple):
    """What a finished step hands in."""

    result: str
    facts: Sequence[str] = ()
    decisions: Sequence[str] = ()
    answer: str = ""
    token: str = ""  # of the claim on it
    tests_changed: str = ""  # why existing tests were weakened or rewritten
    supersedes: Sequence[str] = ()  # the ids or words of facts that it made untrue


class Recorded(NamedTuple):
    """What a verb did to a task."""

    summary: str
    commit: str = ""
    outcomes: Sequence[Outcome] = ()
    criteria: Sequence[Criterion] = ()
    warnings: Sequence[verdict.Finding] = ()
    changed: bool = True  # False if the call repeated an earlier one

    def __str__(self) -> str:
        commit = f" Committed {self.commit[:7]}." if self.commit else ""
        warned = [f"Warning: {line}" for line in verdict.listed(self.warnings)]
        lines = [*self.outcomes, *self.criteria, *warned, f"{self.summary}{commit}"]
        return "\n".join(map(str, lines))


def parent(task: Task) -> str:
    """A commit cannot hold its own hash, so provenance names the one before it."""
    return git.head(task.project.root)[:12] if task.project.git_dir else ""


def _require_unfinished(step: model.Item) -> None:
    if step.status in (model.COMPLETE, model.SKIPPED):
        fix = f"`aa-ma reopen {step.id} --reason TEXT` to redo it; `aa-ma fact` to add a fact"
        raise AaMaError(
            f"{step.label} is already {step.status}; nothing was recorded", fix, "already_finished"
        )


def _require_person(step: Step, answer: str, *, skips: bool = False) -> None:
    """Only the user answers, skips or unblocks. An agent of `aa-ma run` is not the user."""
    if session.run_task() and (answer or skips or step.status == model.BLOCKED):
        what = "answer for" if answer else "skip" if skips else "unblock"
        fix = "do your own step, or `aa-ma block` it with the reason"
        raise AaMaError(f"only the user can {what} {step.label}", fix, "needs_answer")


def _require_answer(task: Task, step: Step, answer: str) -> None:
    if step.mode == "HITL" and not answer and not readiness.answer_given(task, step):
        fix = 'ask the user, and pass what they say as --answer "THEIR WORDS"'
        raise AaMaError(f"{step.label} is HITL: it needs the user's answer", fix, "needs_answer")


def set_status(change: Change, step: Step, status: str) -> None:
    """Work on a step also makes its milestone ACTIVE, until `close` completes that."""
    change.roadmap.set_status(step, status)
    change.roadmap.drop_field(step, "blocker")
    milestone = change.task.written_roadmap.milestone(step.milestone)
    if milestone and (milestone.status != model.ACTIVE or not milestone.field("status")):
        change.roadmap.set_status(milestone, model.ACTIVE)
        if milestone.status in model.SETTLED:
            change.log(events.MilestoneReopened(milestone=milestone.id, reason=step.label))


def _log_answer(change: Change, step: Step, answer: str) -> None:
    if answer and answer != readiness.answer_given(change.task, step):
        fields = {"Answer": answer, "Attended": session.attended_word()}
        change.note("HITL Answer", f"Step {step.id}: {step.title}", fields)


def start(task: Task, typed: str, answer: str = "", token: str = "") -> Recorded:
    with changing(task, f"start {typed}") as change:
        step = find.step(change.task, typed)
        _require_unfinished(step)
        _require_person(step, answer)
        readiness.require_turn(change.task, step)
        claims.require_free(change.task, step, token)
        is_new_answer = answer not in ("", readiness.answer_given(change.task, step))
        if changed := step.status != model.ACTIVE or is_new_answer:
            set_status(change, step, model.ACTIVE)
            _log_answer(change, step, answer)
            change.log(events.StepStarted(step=step.id, answer=answer))
        change.save()
    return Recorded(f"Step {step.id} is ACTIVE.", changed=changed)


def _stored(text: str) -> list[str]:
    return escape.plain(escape.inline(redact.mask(text))).split()


def _is_repeat(task: Task, step: Step, work: Work, commit: CommitOptions | None) -> bool:
    """Whether all that this call hands in is on record already."""
    words = _stored(work.result)
    if step.status != model.COMPLETE or step.result.split()[-len(words) :] != words:
        return False
    gone = [f"{fact.id} {fact.text}".lower() for fact in task.reference.facts if fact.superseded]
    if not all(any(wanted.lower() in text for text in gone) for wanted in work.supersedes):
        return False
    known = [fact.text.split() for fact in task.reference.facts]
    known += [context_log.decision_text(entry).split() for entry in task.context_log.entries]
    named = commit.stage if commit and commits_wanted(task.project) else ()
    changed = staging.has_changes(task.project, named)
    return not changed and all(_stored(text) in known for text in (*work.facts, *work.decisions))


def _require_doable(task: Task, step: Step, work: Work) -> None:
    _require_unfinished(step)
    _require_person(step, work.answer)
    readiness.require_turn(task, step)
    claims.require_free(task, step, work.token)
    _require_answer(task, step, work.answer)
    for wanted in work.supersedes:  # a slip here should not cost a run of the checks
        _fact_meant(task, wanted)


def done(
    task: Task, typed: str, work: Work, *, commit: CommitOptions | None = AS_USUAL
) -> Recorded:
    step = find.step(task, typed)
    if _is_repeat(task, step, work, commit):
        return _repeated(step)
    _require_doable(task, step, work)
    recorded = staging.until_committed(
        task.project,
        commit,
        lambda contents: _attempt(task.reload(), typed, work, commit, contents),
    )
    if recorded.changed:
        claims.settle(task, step.id, finished=True)
    return recorded


def _repeated(step: Step) -> Recorded:
    return Recorded(f"Step {step.id} was already COMPLETE.", changed=False)


def _attempt(
    task: Task, typed: str, work: Work, commit: CommitOptions | None, contents: Contents
) -> Recorded:
    step = find.step(task, typed)
    target = staging.target(task.project, commit, contents)
    judged = verdict.of_item(task, step, target, work.tests_changed)
    with changing(task, f"done {step.id}") as change:
        step = find.step(change.task, typed)
        if _is_repeat(change.task, step, work, commit):
            return _repeated(step)
        _require_doable(change.task, step, work)
        verdict.record(change, step, judged)
        _record_work(change, step, work)
        event = events.StepComplete(
            step=step.id,
            parent=parent(change.task),
            checks=evidence.check_ids(judged.outcomes),
            uncommitted="yes" if task.project.git_dir and not target.is_committed else "",
        )
        change.log(event)
        subject = f"{shorten(step.title, 60)} ({task.name} {step.id})"
        contents = contents._replace(checked=bool(judged.outcomes))
        made = change.save(Message(subject, commit, f"{STEP_TRAILER}: {step.id}", contents))
    return Recorded(f"Step {step.id} is COMPLETE.", made, judged.outcomes, warnings=judged.warnings)


def _record_work(change: Change, step: Step, work: Work) -> None:
    set_status(change, step, model.COMPLETE)
    change.roadmap.add_result(step, redact.mask(work.result))
    _log_answer(change, step, work.answer)
    added = [change.add_fact(fact) for fact in work.facts]
    for old in dict.fromkeys(_fact_meant(change.task, wanted) for wanted in work.supersedes):
        if not old.superseded and old.id not in added:
            change.supersede(old)
    for decision in work.decisions:
        change.add_decision(decision, {"Step": step.id})


def block(
    task: Task, typed: str, reason: str, *, commit: CommitOptions | None = AS_USUAL
) -> Recorded:
    """A step; or a milestone, where a bare id names no step."""
    with changing(task, f"block {typed}") as change:
        is_step = typed[:1].isdigit() and change.task.require_sound().step(spelling.plain_id(typed))
        item = find.step(change.task, typed) if is_step else find.item(change.task, typed)
        reason, name = redact.mask(reason), item.label.capitalize()
        readiness.require_open(change.task)
        _require_unfinished(item)
        if item.status == model.BLOCKED and item.text("blocker").split() == reason.split():
            return Recorded(f"{name} was already BLOCKED.", changed=False)
        if isinstance(item, Step):
            set_status(change, item, model.BLOCKED)
            change.log(events.StepBlocked(step=item.id, reason=reason))
        else:
            change.roadmap.set_status(item, model.BLOCKED)
            change.roadmap.drop_field(item, "blocker")
            change.log(events.MilestoneBlocked(milestone=item.id, reason=reason))
        change.roadmap.add_field(item, "Blocker", reason)
        change.note("Blocked", f"{name}: {item.title}", {"Reason": reason})
        made = change.save(Message(f"Block {task.name} {item.id}", commit))
    return Recorded(f"{name} is BLOCKED.", made)


def skip(
    task: Task,
    typed: str,
    reason: str,
    answer: str = "",
    *,
    commit: CommitOptions | None = AS_USUAL,
) -> Recorded:
    with changing(task, f"skip {typed}") as change:
        step = find.step(change.task, typed)
        if step.status == model.SKIPPED:
            return Recorded(f"Step {step.id} was already SKIPPED.", changed=False)
        readiness.require_open(change.task)
        _require_unfinished(step)
        _require_person(step, answer, skips=True)
        _require_answer(change.task, step, answer)
        set_status(change, step, model.SKIPPED)
        change.roadmap.add_result(step, f"Skipped: {redact.mask(reason)}")
        _log_answer(change, step, answer)
        change.note("Scope Change", f"Skipped step {step.id}: {step.title}", {"Reason": reason})
        change.log(events.StepSkipped(step=step.id, reason=reason))
        made = change.save(Message(f"Skip {task.name} {step.id}", commit))
    claims.settle(task, step.id, finished=True)
    return Recorded(f"Step {step.id} is SKIPPED.", made)


def _fact_meant(task: Task, wanted: str) -> Fact:
    facts = task.reference.facts
    matches = [fact for fact in facts if wanted in (fact.id, fact.text)]
    matches = matches or [f for f in facts if wanted.lower() in f.text.lower() and not f.superseded]
    if len({fact.id for fact in matches}) == 1:
        return matches[0]
    listed = "".join(f"\n{fact.id} {shorten(fact.text, 100)}" for fact in matches[:8])
    cause = f"{len(matches)} facts in {task.file('reference')} match {wanted!r}{listed}"
    raise AaMaError(cause, "give the id of one, or words that only it holds", "unknown_id")


def add_fact(task: Task, text: str, *, supersedes: str = "", valid_until: str = "") -> str:
    with changing(task, "fact") as change:
        readiness.require_open(change.task)
        old = _fact_meant(change.task, supersedes) if supersedes else None
        fact_id = change.add_fact(text, valid_until)
        if old and not old.superseded and old.id != fact_id:
            change.supersede(old)
        change.save()
    return fact_id


def add_decision(task: Task, text: str, more: dict[str, str]) -> str:
    with changing(task, "decide") as change:
        readiness.require_open(change.task)
        decision_id = change.add_decision(text, more)
        change.save()
    return decision_id

"""Records a person's approval or rejection. Only the typed command and the terminal get here."""

import json
from typing import NamedTuple

from aa_ma.planning import findings, holds
from aa_ma.proof import approvals, approved_code, evidence, gates, signatures
from aa_ma.proof.approvals import Subject
from aa_ma.system import clock, digests, git, redact
from aa_ma.system.errors import AaMaError
from aa_ma.system.text import printable
from aa_ma.tasks import context_log, events, find, spelling
from aa_ma.tasks.change import changing
from aa_ma.tasks.model import Milestone
from aa_ma.tasks.task import Task
from aa_ma.work import close, readiness


class Question(NamedTuple):
    subject: Subject
    shown: str  # what the person should see before they answer
    fields: dict[str, str]  # for the entry
    milestone: Milestone | None = None


def question(task: Task, typed: str, *, rejecting: bool) -> Question:
    readiness.require_open(task)
    named = task.require_sound().milestone(spelling.plain_id(typed))
    at_its_gate = named and named.gate == "HARD" and not named.open_steps
    if not at_its_gate and (other := holds.subject(task, typed)):
        return Question(other, f"{task.name}, {other.title}", {})
    milestone = find.milestone(task, typed)
    if milestone.finished:
        fix = f"to work on it again, `aa-ma reopen {milestone.id} --reason TEXT`"
        raise AaMaError(f"{milestone.label} is already closed", fix, "already_finished")
    if milestone.gate == "SOFT":
        cause = f"{milestone.label} has a SOFT gate, which takes no recorded approval"
        raise AaMaError(cause, "just tell the agent your answer", "invalid_input")
    if not rejecting:
        close.require_steps_finished(task, milestone)
    assessed = evidence.assess(task, milestone, evidence.valid_passes(task, milestone))
    fields = {"Gate": "HARD", "Criteria verified": evidence.tally(assessed)}
    subject = gates.subject(task, milestone)
    shown = gates.summary(task, milestone, findings.review_lines(task, milestone))
    return Question(subject, shown, fields, milestone)


def answer(task: Task, asked: Question, how: str, rejection: str = "") -> str:
    """Record the answer to what was shown. It is left for the next verb to commit."""
    subject, decision = asked.subject, approvals.REJECTED if rejection else approvals.APPROVED
    said = f"{subject.label.capitalize()} of {task.name} is {decision}."
    if not rejection and not isinstance(approvals.judge(task, subject), str):
        return said
    entry_id, title = digests.random_id(), _as_stored(subject.title)
    fields = _fields(task, asked, how, rejection)
    fields["Seal"] = context_log.seal(task.name, entry_id, title, fields)
    if not rejection:  # before the lock: the key may want a passphrase or a touch
        fields["Signature"] = signatures.sign(task.project, fields["Seal"])
    with changing(task, f"approve {subject.label}") as change:
        change.note(approvals.KIND, title, fields, entry_id)
        kind = events.GateRejected if rejection else events.GateApproved
        change.log(kind(subject=subject.label, by=_approver(task), reason=rejection), entry_id)
        if rejection:
            kept = [*approvals.local_rejections(task), [entry_id, subject.label, fields["Notes"]]]
            change.files.write(approvals.local_rejections_file(task), json.dumps(kept).encode())
        change.save()
    if asked.milestone and not rejection:
        approved_code.remember(task, asked.milestone, subject.code)
    verdict = approvals.judge(task.reload(), subject)
    if not rejection and isinstance(verdict, str):
        raise AaMaError(
            f"recorded, but it does not count: {verdict}",
            "mend that, approve again",
            "needs_approval",
        )
    return said


def _approver(task: Task) -> str:
    email = git.output(task.project.root, "config", "user.email")
    return git.identity(task.project.root) + (f" ({email})" if email else "")


def _as_stored(text: str) -> str:
    return redact.mask(" ".join(printable(" ".join(text.split())).split()))


def _fields(task: Task, asked: Question, how: str, rejection: str) -> dict[str, str]:
    subject = asked.subject
    fields = {
        **asked.fields,
        "Rejected by" if rejection else "Approved by": _approver(task),
        "Via": how,
        "Decision": approvals.REJECTED if rejection else approvals.APPROVED,
        "Notes": rejection,
        "Time": clock.timestamp(),
        "Subject": subject.label,
        "Terms": subject.terms,
        "Code": subject.code,
        "New files": subject.new_files,
        "Overrides": "" if rejection else ", ".join(approvals.rejections(task, subject)),
    }
    return {key: _as_stored(value) for key, value in fields.items()}

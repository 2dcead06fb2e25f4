"""Records a person's approval or rejection. Only the typed command and the terminal get here."""

import json
from typing import NamedTuple

from aa_ma.execution import closing, criteria, evidence, gate, review, upcoming
from aa_ma.planning import holds
from aa_ma.system import clock, digests, git, redact
from aa_ma.system.errors import AaMaError
from aa_ma.system.text import printable
from aa_ma.tasks import approvals, find, spelling, ssh_signing
from aa_ma.tasks.approvals import Subject
from aa_ma.tasks.change import changing
from aa_ma.tasks.task import Task


class Question(NamedTuple):
    subject: Subject
    shown: str  # what the person should see before they answer
    fields: dict[str, str]  # for the entry


def question(task: Task, typed: str, *, rejecting: bool) -> Question:
    upcoming.require_open(task)
    named = task.require_sound().milestone(spelling.plain_id(typed))
    at_its_gate = named and named.gate == "HARD" and not named.open_steps
    if not at_its_gate and (other := holds.subject(task, typed)):
        return Question(other, f"{task.name}, {other.title}", {})
    milestone = find.milestone(task, typed)
    if milestone.finished:
        fix = f"to work on it again, `aa-ma reopen {milestone.id} --reason TEXT`"
        raise AaMaError(f"{milestone.label} is already closed", fix)
    if milestone.gate == "SOFT":
        cause = f"{milestone.label} has a SOFT gate, which takes no recorded approval"
        raise AaMaError(cause, "just tell the agent your answer")
    if not rejecting:
        closing.require_steps_finished(task, milestone)
    assessed = criteria.assess(milestone, evidence.standing(task, milestone))
    fields = {"Gate": "HARD", "Criteria verified": criteria.tally(assessed)}
    return Question(gate.subject(task, milestone), review.packet(task, milestone), fields)


def answer(task: Task, asked: Question, how: str, rejection: str = "") -> str:
    """Record the answer to what was shown. It is left for the next verb to commit."""
    subject, decision = asked.subject, approvals.REJECTED if rejection else approvals.APPROVED
    said = f"{subject.label.capitalize()} of {task.name} is {decision}."
    if not rejection and not isinstance(approvals.judge(task, subject), str):
        return said
    entry_id, title = digests.random_id(), _as_stored(subject.title)
    fields = _fields(task, asked, how, rejection)
    fields["Seal"] = approvals.seal(task.name, entry_id, title, fields)
    if not rejection:  # before the lock: the key may want a passphrase or a touch
        fields["Signature"] = ssh_signing.sign(task.project, fields["Seal"])
    with changing(task, f"approve {subject.label}") as change:
        change.note(approvals.KIND, title, fields, entry_id)
        parts = {"Subject": subject.label, "By": _approver(task), "Reason": rejection}
        change.log(f"GATE {decision}", parts, entry_id)
        if rejection:
            kept = [*approvals.local_rejections(task), [entry_id, subject.label, fields["Notes"]]]
            change.files.write(approvals.local_rejections_file(task), json.dumps(kept).encode())
        change.save()
    verdict = approvals.judge(task.reload(), subject)
    if not rejection and isinstance(verdict, str):
        raise AaMaError(f"recorded, but it does not count: {verdict}", "mend that, approve again")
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
        "Overrides": "" if rejection else ", ".join(approvals.rejections(task, subject)),
    }
    return {key: _as_stored(value) for key, value in fields.items()}

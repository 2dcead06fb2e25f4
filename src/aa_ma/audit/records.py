"""Audits what one task's files say: its approvals and its evidence."""

from collections.abc import Container, Iterator
from pathlib import Path

from aa_ma.audit.findings import Finding
from aa_ma.execution import evidence, gate, history
from aa_ma.system import tree
from aa_ma.tasks import approvals, gates, model, ssh_signing
from aa_ma.tasks.context_log import Entry
from aa_ma.tasks.task import Task


def audit(task: Task, signers: Path | None, exempt: Container[str]) -> Iterator[Finding]:
    """With `signers`, each approval whose id is not exempt must be signed by one of them."""
    is_ours = gates.ledger(task).recorded
    for problem in task.roadmap.problems:
        where = f"{problem.file}:{problem.line}"
        yield Finding(where, problem.message, is_ours or problem.fatal)
    if is_ours and task.state == "completed":
        for milestone in (m for m in task.roadmap.milestones if not m.finished):
            where = f"{task.file('tasks')}:{milestone.line}"
            yield Finding(where, f"it is in the archive, but {milestone.label} is unfinished")
    if is_ours:
        yield from _approvals(task, signers, exempt)
        yield from _evidence(task)
        yield from _approved_code(task)


def _place(task: Task, entry: Entry) -> str:
    return f"{task.file('context-log')}:{entry.line}"


def _approvals(task: Task, signers: Path | None, exempt: Container[str]) -> Iterator[Finding]:
    used = {event.get("Approval") for event in task.events(gates.CLOSED, gates.RELEASED)}
    for entry in approvals.entries(task):
        if not entry.id and "seal" not in entry.fields:
            continue  # written by hand or before aa-ma: it opens no gate
        if not approvals.is_sealed(task, entry):
            yield Finding(_place(task, entry), "the seal does not match: changed, or copied here")
        elif entry.id in exempt or entry.fields["decision"] != approvals.APPROVED:
            continue
        elif signers and not ssh_signing.signer(entry, signers):
            # One that opened nothing did no harm, and cannot be taken out of the log.
            yield Finding(_place(task, entry), "not signed by an allowed signer", entry.id in used)


def _evidence(task: Task) -> Iterator[Finding]:
    passes = {(e.get("For"), e.get("Check")) for e in task.events(evidence.PASSED)}
    finishes = task.events(gates.CLOSED, "STEP COMPLETE")
    recorded = {
        f"step {e.get('Step')}" if e.get("Step") else f"milestone {e.get('Milestone')}": e
        for e in finishes
        if e.id
    }
    older = {m for event in task.events(gates.RECORDED) for m in event.get_list("Finished")}
    is_adopted = not any(event.id for event in task.events("TASK INITIALIZED"))
    for item in (item for item in task.roadmap.items() if item.status == model.COMPLETE):
        if event := recorded.get(item.label):
            if any((item.label, check) not in passes for check in event.get_list("Checks")):
                where = f"{task.file('provenance')}:{event.line}"
                yield Finding(where, f"{item.label} was completed, but a check's pass is missing")
        elif any(
            (item.label, evidence.check_id(c)) not in passes
            for c in task.checks.get(item.label, [])
        ):
            # Of an older task's steps, nothing says which were finished before aa-ma.
            may_be_older = is_adopted if isinstance(item, model.Step) else item.id in older
            message = f"{item.label} was marked COMPLETE by hand, without its checks"
            yield Finding(f"{task.file('tasks')}:{item.line}", message, not may_be_older)


def _approved_code(task: Task) -> Iterator[Finding]:
    """Neither is a fault: a closed gate cannot go stale, and an open one only stays shut."""
    used = {e.get("Milestone"): e.get("Approval") for e in task.events(gates.CLOSED)}
    hard = [milestone for milestone in task.roadmap.milestones if milestone.gate == "HARD"]
    closes = (
        {label: c.hash for c in history.task_commits(task) for label in c.labels} if hard else {}
    )
    for milestone in hard:
        found = approvals.sealed_approvals(task, milestone.label)
        if found and not milestone.finished:
            verdict = approvals.judge(task, gate.subject(task, milestone))
            if isinstance(verdict, str):
                yield Finding(_place(task, found[-1]), f"{milestone.label}: {verdict}", False)
        elif commit := closes.get(milestone.label):
            for entry in (entry for entry in found if entry.id == used.get(milestone.id)):
                if entry.fields.get("code") != tree.commit_digest(task.project, commit):
                    message = (
                        f"the code in {commit[:7]} is not exactly what was approved: it was "
                        "rebased onto other work, or approved with uncommitted changes"
                    )
                    yield Finding(_place(task, entry), message, False)

"""`aa-ma audit`: checks each task's approvals and evidence after the fact, then git's history."""

import re
from collections.abc import Container, Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from aa_ma.proof import approvals, audit_history, caveats, gates, signatures, terms
from aa_ma.proof.audit_history import Finding
from aa_ma.proof.weakening import changes
from aa_ma.system import git, tree
from aa_ma.system.config import Section
from aa_ma.system.errors import AaMaError
from aa_ma.system.project import DEV, Project
from aa_ma.tasks import context_log, events, find, history, model
from aa_ma.tasks.context_log import Entry
from aa_ma.tasks.task import Task


class AuditSettings(NamedTuple):
    # Which must be signed: `all`, or with `task` those that name a task or touch its files
    commits: Literal["all", "task"] = "all"


AUDIT = Section("audit", AuditSettings)


def _audit_task(task: Task, signers: Path | None, exempt: Container[str]) -> Iterator[Finding]:
    """With `signers`, each approval whose id is not exempt must be signed by one of them."""
    is_ours = task.gates.recorded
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
        yield from (Finding(task.name, line, False) for line in caveats.of(task))


def _place(task: Task, entry: Entry) -> str:
    return f"{task.file('context-log')}:{entry.line}"


def _approvals(task: Task, signers: Path | None, exempt: Container[str]) -> Iterator[Finding]:
    used = {event.approval for event in task.events(events.MilestoneComplete)}
    used |= {event.approval for event in task.events(events.GateReleased)}
    for entry in approvals.entries(task):
        if not entry.id and "seal" not in entry.fields:
            continue  # written by hand or before aa-ma: it opens no gate
        if not context_log.is_sealed(task.name, entry):
            yield Finding(_place(task, entry), "the seal does not match: changed, or copied here")
        elif entry.id in exempt or entry.fields["decision"] != approvals.APPROVED:
            continue
        elif signers and not signatures.signer(entry, signers):
            # One that opened nothing did no harm, and cannot be taken out of the log.
            yield Finding(_place(task, entry), "not signed by an allowed signer", entry.id in used)


def _evidence(task: Task) -> Iterator[Finding]:
    passes = {(e.for_, e.check) for e in task.events(events.CheckPassed)}
    recorded: dict[str, events.StepComplete | events.MilestoneComplete] = {
        **{f"step {e.step}": e for e in task.events(events.StepComplete) if e.id},
        **{f"milestone {e.milestone}": e for e in task.events(events.MilestoneComplete) if e.id},
    }
    older = {m for event in task.events(events.GatesRecorded) for m in event.finished}
    is_adopted = not any(event.id for event in task.events(events.TaskInitialized))
    for item in (item for item in task.roadmap.items() if item.status == model.COMPLETE):
        if event := recorded.get(item.label):
            if any((item.label, check) not in passes for check in event.checks):
                where = f"{task.file('provenance')}:{event.line}"
                yield Finding(where, f"{item.label} was completed, but a check's pass is missing")
        elif any(
            (item.label, terms.check_id(c)) not in passes for c in task.checks.get(item.label, [])
        ):
            # Of an older task's steps, nothing says which were finished before aa-ma.
            may_be_older = is_adopted if isinstance(item, model.Step) else item.id in older
            message = f"{item.label} was marked COMPLETE by hand, without its checks"
            yield Finding(f"{task.file('tasks')}:{item.line}", message, not may_be_older)


def _approved_code(task: Task) -> Iterator[Finding]:
    """Neither is a fault: a closed gate cannot go stale, and an open one only stays shut."""
    used = {e.milestone: e.approval for e in task.events(events.MilestoneComplete)}
    hard = [milestone for milestone in task.roadmap.milestones if milestone.gate == "HARD"]
    closes = (
        {label: c.hash for c in history.task_commits(task) for label in c.labels} if hard else {}
    )
    for milestone in hard:
        found = task.sealed_approvals(milestone.label)
        if found and not milestone.finished:
            verdict = gates.judge(task, milestone)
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


def audit(
    project: Project, since: str | None, signers: Path | None, commits: str | None = None
) -> list[Finding]:
    """Commits and approvals that `since` already holds are not judged by the signing rules."""
    start = _commit(project, since) if since else None
    signers = signers or signatures.required_signers(project)
    if signers and not signers.is_file():
        raise AaMaError(
            f"{signers} does not exist", "list the approvers' keys in it", "signing_failed"
        )
    earlier = (
        git.output(project.root, "grep", "-h", f"^## .* {approvals.KIND}: ", start, "--", DEV)
        if start
        else ""
    )
    exempt = set(re.findall(r"<!-- id:(\w+)", earlier))
    findings: list[Finding] = []
    for task in find.all_tasks(project):
        try:
            findings += _audit_task(task.reload(), signers, exempt)
        except AaMaError as error:  # one broken task does not hide the others
            findings.append(Finding(task.name, error.cause))
    judge_all = (commits or AUDIT.load(project).commits) == "all"
    findings += audit_history.audit(project, start, judge_all=judge_all)
    return list(dict.fromkeys(findings))


def weakened_tests(project: Project, since: str) -> list[changes.Finding]:
    """From where the two histories part: tests that `since` gained later are not missing here."""
    start = _commit(project, since)
    base = git.output(project.root, "merge-base", start, "HEAD") or start
    return changes.between(project.root, base, _commit(project, "HEAD"))


def _commit(project: Project, revision: str) -> str:
    found = git.resolve(project.root, f"{revision}^{{commit}}")
    if not found:
        raise AaMaError(
            f"git does not know the commit {revision!r}",
            "fetch it, or name another",
            "unknown_commit",
        )
    return found

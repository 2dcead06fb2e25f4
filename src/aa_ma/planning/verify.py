"""A round of plan verification: starting it, recording and resolving findings, and the report."""

from itertools import takewhile
from pathlib import Path

from aa_ma.planning import amendments, findings, lint, plan, replies
from aa_ma.planning.findings import ANGLES, AUTOMATED, CRITICAL, LINT, Finding
from aa_ma.planning.replies import Reply
from aa_ma.proof import terms
from aa_ma.system import digests, files, session, templates
from aa_ma.system.errors import AaMaError
from aa_ma.tasks import escape, events
from aa_ma.tasks.change import Change, changing
from aa_ma.tasks.commit import CommitOptions, Message
from aa_ma.tasks.task import Task

_MARK = "<!-- Written by `aa-ma verify` from the provenance log. Edits here are overwritten. -->"
_ROUNDS = 2  # of changes, before the user is asked


def _render(task: Task) -> str:
    return templates.render(
        "verification.md.j2",
        {"inline": escape.inline},
        mark=_MARK,
        task=task.name,
        now=findings.of(task),
        stale=findings.is_stale(task),
        angles=findings.ANGLES,
    )


def write(change: Change) -> None:
    """As things will stand once the change is saved. A report that is not ours is kept beside."""
    task = change.task
    if task.text("verification").strip() and _MARK not in task.text("verification"):
        names = (f"{task.name}-verification-earlier-{n}.md" for n in range(1, 10_000))
        free = next(task.folder / name for name in names if not (task.folder / name).exists())
        change.write(free, task.text("verification"))
    change.write(task.path("verification"), _render(_Pending(change)))


class _Pending(Task):
    """The task with the log lines that a change has yet to save."""

    def __init__(self, change: Change) -> None:
        super().__init__(change.task.project, change.task.folder)
        self._provenance = change.document("provenance").to_bytes()

    def data(self, kind: str) -> bytes:
        return self._provenance if kind == "provenance" else super().data(kind)


def refresh(task: Task) -> None:
    """Take up waivers and changes of plan. It is left for the next verb to commit."""
    is_ours = not task.archived and findings.of(task).revisions
    if is_ours and task.text("verification") != _render(task):
        with changing(task, "verify status") as change:
            write(change)
            change.save()


def _failed_plans(now: findings.Verification) -> int:
    """Since the last pass. Recording again on one plan, as for a late angle, is no new round."""
    failures = takewhile(lambda event: event.verdict == "FAIL", reversed(now.revisions))
    return len({event.plan for event in failures})


def summary(task: Task) -> str:
    now = findings.of(task)
    in_code = [finding for finding in now.in_code if finding.state == "open"]
    lines = [findings.headline(task)] if now.revisions or not now.in_code else []
    for finding in (finding for finding in now.open + in_code if finding.severity != findings.INFO):
        lines.append(str(finding))
        if finding.severity == findings.CRITICAL:
            lines.append(f"  Evidence: {finding.evidence}")
            lines += [f"  Fix: {finding.fix}"] if finding.fix else []
    if now.blocking:
        lines.append(
            "Work waits. For each CRITICAL: `aa-ma amend`, then `aa-ma verify resolve ID --reason "
            f"TEXT`; or the user waives it with {session.approval('ID')}."
        )
        if _failed_plans(now) > _ROUNDS:
            lines.append("Two rounds of changes have not helped: stop, and ask the user.")
    return (
        "\n".join(lines + ([f"Report: {task.file('verification')}"] if now.revisions else []))
        or "No finding is open."
    )


def replies_file(task: Task) -> Path:
    return task.project.local / "verify" / task.name / "replies.json"


def _started_file(task: Task) -> Path:
    return replies_file(task).with_name("plan")


def start(task: Task) -> str:
    amendments.require_unarchived(task)
    task.require_sound()
    task.project.make_local()
    files.write_atomic(_started_file(task), terms.of_plan(task).encode())
    if replies_file(task).exists():  # replies about an earlier plan must not pass for new ones
        replies_file(task).replace(replies_file(task).with_name("earlier-replies.json"))
    faults = lint.faults(task.project, plan.of_task(task))
    first = "\nThese will be findings. If you amend the plan now, repeat `aa-ma verify start`."
    return (
        f"{lint.report(faults)}{first if faults else ''}\n\n"
        f"Brief for each agent:\nVerify the plan of task {task.name} in {task.project.root}. Read "
        f"{task.file('tasks')} (the current steps), {task.file('tests')} (the checks), "
        f"{task.file('reference')} (facts) and {task.file('plan')} (the plan as first written; "
        "where they differ, the other files stand).\n\n"
        f"Write their replies to {task.project.relative(replies_file(task))}, "
        f"then `aa-ma verify record --task {task.name}`."
    )


def _require_same_plan(task: Task, digest: str) -> None:
    started = _started_file(task)
    if started.exists() and task.project.read_bytes(started) != digest.encode():
        cause = "the plan has changed since `aa-ma verify start`, so these replies are out of date"
        raise AaMaError(cause, "`aa-ma verify start`, and run the agents again")


def _found(task: Task, given: list[Reply]) -> list[Finding]:
    found = []
    for fault in lint.faults(task.project, plan.of_task(task)):
        place = f"{fault.file}:{fault.line}"
        found.append(replies.finding(fault.severity, LINT, fault.where, fault.message, place, ""))
    return replies.merged(found + [f for reply in given for f in replies.findings(task, reply)])


def _row(new: Finding) -> list[object]:
    """A new finding as the stored digest of a round's inputs holds it; see `proof/terms.py`."""
    said = [new.where, new.problem, new.evidence, new.fix]
    return [new.id, new.severity, new.angles, *said, new.plan, new.blocks, new.state, new.how]


def record(task: Task, given: list[Reply], mode: str, *, commit: CommitOptions | None) -> None:
    if any(reply.angle == findings.IN_CODE for reply in given):
        raise AaMaError("that is the reply of a code review", "pass --milestone ID")
    with changing(task, "verify") as change:
        task = change.task
        amendments.require_unarchived(task)
        task.require_sound()
        digest, before = terms.of_plan(task), findings.of(task)
        _require_same_plan(task, digest)
        found, last = _found(task, given), before.revisions[-1:]
        heard = {reply.angle: reply.checked for reply in given}
        waived = [finding.id for finding in before.findings if finding.state == "waived"]
        inputs = digests.of_values(digest, list(map(_row, found)), heard, mode, waived)
        if any(event.inputs == inputs for event in last):
            return
        still_open = _reconcile(change, found, {LINT, *heard}, digest, mode)
        earlier = [a for e in last if e.plan == digest for a in e.angles]
        covered = [angle for angle in ANGLES if angle in heard or angle in earlier]
        verdict = findings.verdict(still_open, [a for a in ANGLES if a not in covered])
        counts = [str(sum(f.severity == s for f in still_open)) for s in findings.SEVERITIES]
        event = events.PlanVerified(
            mode=mode,
            verdict=verdict,
            critical=counts[0],
            warning=counts[1],
            info=counts[2],
            angles=covered,
            plan=digest,
            inputs=inputs,
            more=heard,
        )
        change.log(event)
        write(change)
        blocks = any(finding.blocks for finding in still_open)
        change.save(Message(f"Verify {task.name}: {verdict}", commit, can_wait=not blocks))


def _reconcile(
    change: Change, found: list[Finding], heard: set[str], digest: str, mode: str
) -> list[Finding]:
    """Log what is new, changed or gone. The findings that are then open."""
    current = {f.id: f for f in findings.of(change.task).findings if f.state != "resolved"}
    before, repeated = dict(current), set()
    for new in found:
        old = next((old for old in before.values() if replies.is_same(old, new)), None)
        finding = replies.combine(current[old.id], new) if old else new
        current[finding.id] = finding._replace(
            plan=digest, terms=findings.scope(change.task, finding)
        )
        repeated.add(finding.id)
    still_open = []
    for finding in (finding for finding in current.values() if finding.state == "open"):
        if finding.id not in repeated and _is_gone(change.task, finding, heard):
            change.log(events.FindingResolved(finding=finding.id, how="not found again"))
            continue
        if finding.severity == CRITICAL and mode == AUTOMATED:
            finding = finding._replace(blocks=True)
        if finding != before.get(finding.id):
            change.log(findings.as_event(finding))
        still_open.append(finding)
    return still_open


def _is_gone(task: Task, finding: Finding, heard: set[str]) -> bool:
    """Asking again about the same plan until an agent misses a CRITICAL does not resolve it."""
    may_go = finding.severity != CRITICAL or finding.angles == [LINT]
    return (may_go or findings.has_changed(task, finding)) and set(finding.angles) <= heard


def resolve(task: Task, typed: list[str], reason: str, *, commit: CommitOptions | None) -> None:
    with changing(task, "resolve") as change:
        task = change.task
        amendments.require_unarchived(task)
        now = findings.of(task)
        known = {finding.id: finding for finding in now.findings + now.in_code}
        wanted = list(dict.fromkeys(map(str.lower, typed)))
        for unknown in (key for key in wanted if key not in known):
            raise AaMaError(f"no finding {unknown!r}", "see the ids with `aa-ma verify status`")
        fixed = [known[key] for key in wanted if known[key].state == "open"]
        for finding in fixed:
            _require_fixed(task, finding)
            entry_id = change.note("Finding Resolved", str(finding), {"Reason": reason})
            change.log(events.FindingResolved(finding=finding.id, how=reason), entry_id)
        if fixed and now.revisions:
            write(change)
        if fixed:
            subject = f"Resolve {task.name} finding {', '.join(f.id for f in fixed)}"
            change.save(Message(subject, commit, can_wait=True))


def _require_fixed(task: Task, finding: Finding) -> None:
    is_in_code = findings.IN_CODE in finding.angles
    mend = "mend the code that it cites" if is_in_code else f"`aa-ma amend` {finding.where}"
    fix = f"{mend}; or the user waives it with {session.approval(finding.id)}"
    if finding.angles == [LINT]:
        if any(f.id == finding.id for f in _found(task, [])):
            raise AaMaError(f"lint still reports it: {finding.problem}", fix)
    elif finding.severity == CRITICAL and not findings.has_changed(task, finding):
        what = "the code" if is_in_code else finding.where.replace("plan", "the plan")
        raise AaMaError(f"{what} has not changed since {finding.id} was found", fix)

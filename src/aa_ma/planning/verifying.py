"""Starts a round of verification, records its findings, and resolves them."""

from pathlib import Path

from aa_ma.planning import editing, lint, plan, replies, report, standing, terms
from aa_ma.planning.replies import Reply
from aa_ma.planning.standing import ANGLES, AUTOMATED, CRITICAL, LINT, Finding
from aa_ma.system import digests, files
from aa_ma.system.errors import AaMaError
from aa_ma.tasks.change import Change, Message, changing
from aa_ma.tasks.task import Task


def replies_file(task: Task) -> Path:
    return task.project.local / "verify" / task.name / "replies.json"


def _started_file(task: Task) -> Path:
    return replies_file(task).with_name("plan")


def start(task: Task) -> str:
    editing.require_unarchived(task)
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


def record(task: Task, given: list[Reply], mode: str, *, commit: bool) -> None:
    with changing(task, "verify") as change:
        task = change.task
        editing.require_unarchived(task)
        task.require_sound()
        digest, before = terms.of_plan(task), standing.of(task)
        _require_same_plan(task, digest)
        found, last = _found(task, given), before.revisions[-1:]
        heard = {reply.angle: reply.checked for reply in given}
        waived = [finding.id for finding in before.findings if finding.state == "waived"]
        inputs = digests.of_values(digest, found, heard, mode, waived)
        if any(event.get("Inputs") == inputs for event in last):
            return
        still_open = _reconcile(change, found, {LINT, *heard}, digest, mode)
        earlier = [a for e in last if e.get("Plan") == digest for a in e.get_list("Angles")]
        covered = [angle for angle in ANGLES if angle in heard or angle in earlier]
        verdict = standing.verdict(still_open, [a for a in ANGLES if a not in covered])
        counts = {s: sum(f.severity == s for f in still_open) for s in standing.SEVERITIES}
        parts = {"Mode": mode, "Verdict": verdict, **counts, "Angles": ", ".join(covered)}
        change.log(standing.VERIFIED, {**parts, "Plan": digest, "Inputs": inputs, **heard})
        report.write(change)
        change.save(Message(f"Verify {task.name}: {verdict}") if commit else None)


def _reconcile(
    change: Change, found: list[Finding], heard: set[str], digest: str, mode: str
) -> list[Finding]:
    """Log what is new, changed or gone. The findings that are then open."""
    current = {f.id: f for f in standing.of(change.task).findings if f.state != "resolved"}
    before, repeated = dict(current), set()
    for new in found:
        old = next((old for old in before.values() if replies.is_same(old, new)), None)
        finding = replies.combine(current[old.id], new) if old else new
        current[finding.id] = finding._replace(plan=digest)
        repeated.add(finding.id)
    still_open = []
    for finding in (finding for finding in current.values() if finding.state == "open"):
        if finding.id not in repeated and _is_gone(finding, heard, digest):
            change.log(standing.RESOLVED, {"Id": finding.id, "How": "not found again"})
            continue
        if finding.severity == CRITICAL and mode == AUTOMATED:
            finding = finding._replace(blocks=True)
        if finding != before.get(finding.id):
            change.log(standing.FOUND, standing.parts(finding))
        still_open.append(finding)
    return still_open


def _is_gone(finding: Finding, heard: set[str], digest: str) -> bool:
    """Asking again about the same plan until an agent misses a CRITICAL does not resolve it."""
    may_go = finding.severity != CRITICAL or finding.plan != digest or finding.angles == [LINT]
    return may_go and set(finding.angles) <= heard


def resolve(task: Task, typed: list[str], reason: str, *, commit: bool) -> None:
    with changing(task, "resolve") as change:
        task = change.task
        editing.require_unarchived(task)
        known = {finding.id: finding for finding in standing.of(task).findings}
        wanted = list(dict.fromkeys(map(str.lower, typed)))
        for unknown in (key for key in wanted if key not in known):
            raise AaMaError(f"no finding {unknown!r}", "see the ids with `aa-ma verify status`")
        fixed = [known[key] for key in wanted if known[key].state == "open"]
        for finding in fixed:
            _require_fixed(task, finding)
            entry_id = change.note("Finding Resolved", str(finding), {"Reason": reason})
            change.log(standing.RESOLVED, {"Id": finding.id, "How": reason}, entry_id)
        if fixed:
            report.write(change)
            subject = f"Resolve {task.name} finding {', '.join(f.id for f in fixed)}"
            change.save(Message(subject) if commit else None)


def _require_fixed(task: Task, finding: Finding) -> None:
    fix = f"`aa-ma amend` the plan; or the user waives it with `/aa-ma-approve {finding.id}`"
    if finding.angles == [LINT]:
        if any(f.id == finding.id for f in _found(task, [])):
            raise AaMaError(f"lint still reports it: {finding.problem}", fix)
    elif finding.severity == CRITICAL and finding.plan == terms.of_plan(task):
        raise AaMaError(f"the plan has not changed since {finding.id} was found", fix)

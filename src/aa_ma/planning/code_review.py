"""The review of a milestone's code by an agent that did not write it.

Checks cannot see a hard-coded answer or a stub. The findings share verification's ledger, and an
open CRITICAL holds only the milestone's close, so that the work of mending it can go on.
"""

from pathlib import Path

from aa_ma.planning import complexity, findings, replies
from aa_ma.planning.findings import CRITICAL, IN_CODE, Finding
from aa_ma.planning.replies import Reply
from aa_ma.proof import caveats
from aa_ma.system import files, git, session, templates, tree
from aa_ma.system.errors import AaMaError
from aa_ma.tasks import events, history
from aa_ma.tasks.change import Change, changing
from aa_ma.tasks.model import Item, Milestone
from aa_ma.tasks.task import Task


def is_wanted(task: Task, milestone: Milestone) -> bool:
    """Before a HARD gate and for complex work, unless this code has been reviewed."""
    items: list[Item] = [milestone, *milestone.steps]
    if milestone.gate != "HARD" and max(map(complexity.of, items)) < complexity.COMPLEX_FROM:
        return False
    reviewed = {e.code for e in task.events(events.CodeReviewed) if e.milestone == milestone.id}
    return not reviewed or tree.code_digest(task.project) not in reviewed


def _file(task: Task, milestone: Milestone, ending: str) -> Path:
    return task.project.local / "verify" / task.name / f"milestone-{milestone.id}.{ending}"


def start(task: Task, milestone: Milestone) -> str:
    """The reviewer's whole prompt. The diff goes in a file, as a reviewer needs no shell."""
    project = task.project
    if project.git_dir is None:
        raise AaMaError("a code review needs git's history", "run `git init`", "no_git")
    base = history.milestone_base(task, milestone) or git.empty_tree(project.root)
    plain = ("--relative", "--no-color", "--no-ext-diff", "--no-textconv")
    project.make_local()
    files.write_atomic(
        _file(task, milestone, "diff"),
        git.run(project.root, "diff", *plain, base, "--", *tree.CODE),
    )
    files.write_atomic(_file(task, milestone, "code"), tree.code_digest(project).encode())
    return templates.render(
        "code-review.md.j2",
        task=task,
        milestone=milestone,
        diff=project.relative(_file(task, milestone, "diff")),
        summary=history.diff_summary(task, milestone),
        caveats=caveats.of(task, milestone),
        earlier=findings.of(task).open_in(milestone),
    )


def record(task: Task, milestone: Milestone, given: list[Reply]) -> None:
    """It is left for `close` to commit."""
    if [reply.angle for reply in given] != [IN_CODE]:
        fix = f'record the reviewer\'s one reply, whose angle is "{IN_CODE}"'
        raise AaMaError("that is not the reply of a code review", fix)
    code, started = tree.code_digest(task.project), _file(task, milestone, "code")
    if started.exists() and task.project.read_bytes(started) != code.encode():
        fix = f"`aa-ma verify start --milestone {milestone.id}`, and run the reviewer again"
        raise AaMaError("the code has changed since the review began", fix)
    found = [
        replies.finding(f.severity, IN_CODE, milestone.label, f.problem, f.evidence, f.fix)
        for f in given[0].findings
    ]
    with changing(task, f"review of milestone {milestone.id}") as change:
        verdict = findings.verdict(_reconcile(change, milestone, found), [])
        change.log(
            events.CodeReviewed(
                milestone=milestone.id, verdict=verdict, checked=given[0].checked, code=code
            )
        )
        change.save()


def _reconcile(change: Change, milestone: Milestone, found: list[Finding]) -> list[Finding]:
    """Log what is new or gone. Asking until a reviewer misses a CRITICAL does not resolve it."""
    task = change.task
    known = [
        f for f in findings.of(task).in_code if f.where == milestone.label and f.state != "resolved"
    ]
    still_open = []
    for old in (
        f for f in known if f.state == "open" and not any(replies.is_same(f, n) for n in found)
    ):
        if old.blocks and not findings.has_changed(task, old):
            still_open.append(old)
        else:
            change.log(events.FindingResolved(finding=old.id, how="not found again"))
    for new in replies.merged(found):
        same = next((old for old in known if replies.is_same(old, new)), None)
        if same is None or same.state == "open":
            new = replies.combine(same, new) if same else new
            new = new._replace(blocks=new.severity == CRITICAL, terms=findings.scope(task, new))
            change.log(findings.as_event(new))
            still_open.append(new)
    return still_open


def summary(task: Task, milestone: Milestone) -> str:
    found = findings.of(task).open_in(milestone)
    lines = [f"Code review of {milestone.label}: {findings.verdict(found, [])}"]
    for finding in (finding for finding in found if finding.severity != findings.INFO):
        lines += [str(finding), f"  Evidence: {finding.evidence}", f"  Fix: {finding.fix}"]
    if any(finding.blocks for finding in found):
        lines.append(
            "`close` waits. Mend each CRITICAL, then `aa-ma verify resolve ID --reason TEXT`; "
            f"or the user waives it with {session.approval('ID')}."
        )
    return "\n".join(line for line in lines if not line.endswith(": "))

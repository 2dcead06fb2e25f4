"""Verification for people to read: `verification.md`, and the summary that verbs print."""

from itertools import takewhile

from aa_ma.planning import standing
from aa_ma.system import templates
from aa_ma.tasks import escape
from aa_ma.tasks.change import Change, changing
from aa_ma.tasks.task import Task

_MARK = "<!-- Written by `aa-ma verify` from the provenance log. Edits here are overwritten. -->"
_ROUNDS = 2  # of changes, before the user is asked


def _render(task: Task) -> str:
    return templates.render(
        "verification.md.j2",
        {"inline": escape.inline},
        mark=_MARK,
        task=task.name,
        now=standing.of(task),
        stale=standing.is_stale(task),
        angles=standing.ANGLES,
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
    is_ours = not task.archived and standing.of(task).revisions
    if is_ours and task.text("verification") != _render(task):
        with changing(task, "verify status") as change:
            write(change)
            change.save()


def _failed_plans(now: standing.Standing) -> int:
    """Since the last pass. Recording again on one plan, as for a late angle, is no new round."""
    failures = takewhile(lambda event: event.get("Verdict") == "FAIL", reversed(now.revisions))
    return len({event.get("Plan") for event in failures})


def summary(task: Task) -> str:
    now = standing.of(task)
    lines = [standing.headline(task)]
    for finding in (finding for finding in now.open if finding.severity != standing.INFO):
        lines.append(str(finding))
        if finding.severity == standing.CRITICAL:
            lines.append(f"  Evidence: {finding.evidence}")
            lines += [f"  Fix: {finding.fix}"] if finding.fix else []
    if now.blocking:
        lines.append(
            "Work waits. For each CRITICAL: `aa-ma amend`, then `aa-ma verify resolve ID --reason "
            "TEXT`; or the user waives it with `/aa-ma-approve ID`."
        )
        if _failed_plans(now) > _ROUNDS:
            lines.append("Two rounds of changes have not helped: stop, and ask the user.")
    return "\n".join(lines + ([f"Report: {task.file('verification')}"] if now.revisions else []))

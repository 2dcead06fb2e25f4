"""What a person is shown before they approve a milestone."""

from aa_ma.execution import criteria, evidence, history, upcoming
from aa_ma.system.text import shorten
from aa_ma.tasks.model import Milestone
from aa_ma.tasks.task import Task


def _unlocked(task: Task, milestone: Milestone) -> list[str]:
    """The steps of the first milestone behind the gate."""
    first = upcoming.schedule(task).followers(milestone.id)[:1]
    steps = [step for step in task.roadmap.steps if step.milestone in first and not step.finished]
    return [f"- {step.id} ({step.mode}) {shorten(step.title, 100)}" for step in steps[:10]]


def packet(task: Task, milestone: Milestone) -> str:
    passes = evidence.standing(task, milestone)
    checks = [
        f"- {'pass' if passed else 'NO PASS on this code'}: {check.name} "
        f"(`{shorten(check.command, 200)}`)"
        for check, passed in zip(evidence.checks_of(task, milestone), passes, strict=True)
    ]
    steps = [f"- {s.id} {s.status}: {shorten(s.result or s.title, 160)}" for s in milestone.steps]
    dropped = [f"- {failure}" for failure in evidence.unanswered(task, milestone)]
    parts = {
        "Criteria": list(map(str, criteria.assess(milestone, passes))),
        "Checks": checks,
        **({"Failed, then changed, removed or skipped": dropped} if dropped else {}),
        "Steps": steps,
        "Changes": [history.diff_summary(task, milestone)],
        "Approving lets this start": _unlocked(task, milestone),
    }
    blocks = ("\n".join([f"{title}:", *(lines or ["(none)"])]) for title, lines in parts.items())
    return "\n".join([f"{task.name}, {milestone.heading}", *blocks])

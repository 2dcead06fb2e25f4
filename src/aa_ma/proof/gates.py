"""HARD gates: when one opens, what the user is shown, and which changes of plan weaken one."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from aa_ma.proof import approvals, terms
from aa_ma.proof.approvals import Subject
from aa_ma.system.text import shorten
from aa_ma.tasks.context_log import Entry
from aa_ma.tasks.model import DEFERRED, PENDING, SKIPPED, Checks, Item, Milestone, Roadmap
from aa_ma.tasks.schedule import Schedule
from aa_ma.tasks.task import Task


def subject(task: Task, milestone: Milestone) -> Subject:
    """The content that an approval of this milestone covers."""
    from aa_ma.proof import approved_code
    from aa_ma.system import tree

    code, new = tree.code_digest(task.project), approved_code.new_files(task, milestone)
    covered = terms.of_gate(task, milestone), code, "" if new is None else tree.digest(new)
    return Subject(milestone.label, milestone.heading, *covered)


def judge(task: Task, milestone: Milestone) -> Entry | str:
    """The approval that opens this HARD gate, or why it stays shut."""
    if not task.sealed_approvals(milestone.label):  # spares a digest of the whole tree
        return approvals.judge(task, Subject(milestone.label, milestone.heading, ""))
    verdict = approvals.judge(task, subject(task, milestone))
    if verdict not in (approvals.STALE_CODE, approvals.STALE_NEW_FILES):
        return verdict
    from aa_ma.proof import approved_code

    code = task.sealed_approvals(milestone.label)[-1].fields.get("code", "")
    changed = approved_code.changed_since(task, milestone, code)
    return f"{verdict} ({shorten(', '.join(changed), 300)})" if changed else verdict


def _unlocked(task: Task, milestone: Milestone) -> list[str]:
    """The steps of the first milestone behind the gate."""
    first = Schedule(task.roadmap, task.gates.hard).followers(milestone.id)[:1]
    steps = [step for step in task.roadmap.steps if step.milestone in first and not step.finished]
    return [f"- {step.id} ({step.mode}) {shorten(step.title, 100)}" for step in steps[:10]]


def summary(task: Task, milestone: Milestone, review: Sequence[str]) -> str:
    """What the user is shown before they approve."""
    from aa_ma.proof import caveats, evidence
    from aa_ma.tasks import history

    passes = evidence.valid_passes(task, milestone)
    checks = [
        f"- {'pass' if passed else 'NO PASS on this code'}: {check.name} "
        f"(`{shorten(check.command, 200)}`){f': {passed.tests}' if passed and passed.tests else ''}"
        for check, passed in zip(evidence.checks_of(task, milestone), passes, strict=True)
    ]
    steps = [f"- {s.id} {s.status}: {shorten(s.result or s.title, 160)}" for s in milestone.steps]
    dropped = [f"- {failure}" for failure in evidence.unanswered(task, milestone)]
    noted = [f"- {line}" for line in caveats.of(task, milestone)]
    parts = {
        "Criteria": list(map(str, evidence.assess(task, milestone, passes))),
        "Checks": checks,
        **({"Failed, then changed, removed or skipped": dropped} if dropped else {}),
        **({"Changes to tests and checks": noted} if noted else {}),
        **({"Code review": [f"- {line}" for line in review]} if review else {}),
        "Steps": steps,
        "Changes": [history.diff_summary(task, milestone)],
        "Approving lets this start": _unlocked(task, milestone),
    }
    blocks = ("\n".join([f"{title}:", *(lines or ["(none)"])]) for title, lines in parts.items())
    return "\n".join([f"{task.name}, {milestone.heading}", *blocks])


class Version(NamedTuple):
    roadmap: Roadmap
    checks: Checks


def open_gates(roadmap: Roadmap) -> list[Milestone]:
    return [m for m in roadmap.milestones if m.gate == "HARD" and not m.finished]


def behind(roadmap: Roadmap, gate_id: str, recorded: Mapping[str, Sequence[str]]) -> list[str]:
    """The open milestones that wait for this gate, whatever other gates do."""
    return Schedule(roadmap, recorded).followers(gate_id)


def weakenings(old: Version, new: Version, recorded: Mapping[str, Sequence[str]]) -> Iterator[str]:
    """In words that the user can approve."""
    items = {item.label: item for item in new.roadmap.items()}
    still_hard = {gate.id for gate in open_gates(new.roadmap)}
    for gate in open_gates(old.roadmap):
        if gate.id not in still_hard:
            yield f"{gate.label} loses its HARD gate"
            continue
        own: list[Item] = [gate, *gate.steps]
        for item in own:
            yield from _lost_terms(item, items[item.label], old.checks, new.checks)
        freed = _freed(old.roadmap, new.roadmap, gate.id, recorded)
        # Shelved work counts too, as it can be reopened.
        freed |= _freed(_revived(old.roadmap), _revived(new.roadmap), gate.id, recorded)
        yield from (f"milestone {m} no longer waits for HARD {gate.label}" for m in sorted(freed))


def _freed(
    old: Roadmap, new: Roadmap, gate_id: str, recorded: Mapping[str, Sequence[str]]
) -> set[str]:
    finished = {milestone.id for milestone in new.milestones if milestone.finished}
    return set(behind(old, gate_id, recorded)) - set(behind(new, gate_id, recorded)) - finished


def _revived(roadmap: Roadmap) -> Roadmap:
    def status(item: Item) -> str:
        return PENDING if item.status in (SKIPPED, DEFERRED) else item.status

    milestones = [
        m._replace(status=status(m), steps=[s._replace(status=status(s)) for s in m.steps])
        for m in roadmap.milestones
    ]
    return Roadmap(milestones, [])


def _lost_terms(old: Item, new: Item, old_checks: Checks, new_checks: Checks) -> Iterator[str]:
    before, after = old_checks.get(old.label, []), new_checks.get(old.label, [])
    if new.finished and not old.finished and (old.criteria or before):
        yield f"{old.label}, part of a HARD milestone, is left undone"
    # Checks cover criteria by number, so only adding at the end is harmless.
    if new.criteria[: len(old.criteria)] != old.criteria:
        yield f"the criteria of {old.label} change from {old.criteria} to {new.criteria}"
    if lost := [check.command for check in before if check not in after]:
        gained = [check for check in after if check not in before]
        shown = [{k: v for k, v in check._asdict().items() if v} for check in gained]
        yield f"{old.label} loses the checks {lost}" + (f" and gains {shown}" if shown else "")

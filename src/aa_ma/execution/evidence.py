"""Runs an item's checks, and keeps what they showed in provenance."""

from typing import NamedTuple

from aa_ma.system import digests, git, tree
from aa_ma.system.config import Section
from aa_ma.system.errors import AaMaError
from aa_ma.system.text import shorten
from aa_ma.tasks.change import Change, changing
from aa_ma.tasks.checks import Check
from aa_ma.tasks.model import COMPLETE, Item, Milestone, Step
from aa_ma.tasks.provenance import Event
from aa_ma.tasks.task import Task

PASSED, FAILED = "CHECK PASSED", "CHECK FAILED"


class CheckSettings(NamedTuple):
    timeout: float = 600  # seconds, for a check that sets none


CHECKS = Section("checks", CheckSettings, limits={"timeout": (0.1, 86_400)})


class Outcome(NamedTuple):
    check: Check
    fault: str = ""  # "" if it passed
    output: str = ""
    exit_code: int | None = None
    seconds: float = 0
    reused: bool = False
    proof: str = ""  # ties a pass to this check and this tree

    def __str__(self) -> str:
        if self.fault:
            return f"FAIL {self.check.name}: {self.fault}\n$ {self.check.command}\n{self.output}"
        how = "reused: the tree is unchanged" if self.reused else f"{self.seconds:.1f}s"
        return f"pass {self.check.name} ({how})"


def checks_of(task: Task, item: Item) -> list[Check]:
    labels = {each.label for each in task.roadmap.items()} if task.checks else set()
    for label in task.checks.keys() - labels:
        cause = f"{task.file('tests')}: there is no {label}, so its checks would never run"
        raise AaMaError(cause, "correct that key")
    return task.checks.get(item.label, [])


def _proof(item: Item, check: Check, tree_digest: str) -> str:
    return digests.of_values(item.label, check, tree_digest)


def _latest(task: Task, item: Item) -> dict[str, Event]:
    events = task.events(PASSED, FAILED)
    return {event.get("Check"): event for event in events if event.get("For") == item.label}


def check_id(check: Check) -> str:
    return digests.of_values(check)[:8]


def check_ids(outcomes: list[Outcome]) -> str:
    """For the provenance line of what they let through."""
    return ", ".join(check_id(outcome.check) for outcome in outcomes)


def standing(task: Task, item: Item) -> list[Outcome | None]:
    """For each check, its pass on the tree as it is now, if there is one. Runs nothing."""
    checks = checks_of(task, item)
    latest = _latest(task, item) if checks else {}
    now = tree.code_digest(task.project, untracked=True) if latest else ""

    def passed(check: Check) -> bool:
        event = latest.get(check_id(check))
        return event is not None and event.get("Proof") == _proof(item, check, now)

    return [Outcome(check, reused=True) if passed(check) else None for check in checks]


def gather(task: Task, item: Item, *, fresh: bool = False) -> list[Outcome]:
    """Run the checks that have no standing pass. Call it without the lock: it can be long."""
    checks = checks_of(task, item)
    known = [None] * len(checks) if fresh else standing(task, item)
    before = tree.code_digest(task.project) if None in known else ""
    outcomes = [old or _run(task, check) for check, old in zip(checks, known, strict=True)]
    # Checks leave untracked output behind, so the tree that counts is the one after them,
    # unless tracked code changed meanwhile: then nobody knows which version they saw.
    # Without git, their output cannot be told from code.
    if not before or (task.project.git_dir and before != tree.code_digest(task.project)):
        return outcomes
    after = tree.code_digest(task.project, untracked=True)
    return [o if o.fault else o._replace(proof=_proof(item, o.check, after)) for o in outcomes]


def _run(task: Task, check: Check) -> Outcome:
    from aa_ma.execution import shell, verdict

    timeout = check.timeout or CHECKS.load(task.project).timeout
    ran = shell.run(check.command, task.project.root, timeout)
    fault = verdict.fault(check, ran)
    return Outcome(check, fault, verdict.excerpt(ran) if fault else "", ran.exit_code, ran.seconds)


def record(change: Change, item: Item, outcomes: list[Outcome]) -> None:
    ran = [outcome for outcome in outcomes if not outcome.reused]
    head = git.head(change.task.project.root)[:12] if ran else ""
    for outcome in ran:
        parts = {
            "For": item.label,
            "Name": outcome.check.name,
            "Command": outcome.check.command,
            "Exit": "timeout" if outcome.exit_code is None else outcome.exit_code,
            "Duration": f"{outcome.seconds:.2f}s",
            "Commit": head,
            "Fault": outcome.fault,
            "Output": shorten(outcome.output.rpartition("\n")[2], 200),
            "Check": check_id(outcome.check),
            "Proof": outcome.proof,
        }
        change.log(FAILED if outcome.fault else PASSED, parts)


def keep(task: Task, item: Item, outcomes: list[Outcome]) -> None:
    """Record on their own, for the next commit to take along."""
    if not all(outcome.reused for outcome in outcomes):
        with changing(task, f"check {item.id}") as change:
            record(change, item, outcomes)
            change.save()


def require_pass(task: Task, item: Item) -> list[Outcome]:
    """The outcomes, not yet recorded. A failure is recorded, and refused."""
    outcomes = gather(task, item)
    if failures := [str(outcome).rstrip() for outcome in outcomes if outcome.fault]:
        keep(task, item, outcomes)
        cause = "\n".join([f"{item.label} is not complete: its checks fail", *failures])
        raise AaMaError(cause, "mend the work, not the check, and repeat the call")
    return outcomes


def require_same_checks(task: Task, item: Item, outcomes: list[Outcome]) -> None:
    if checks_of(task, item) != [outcome.check for outcome in outcomes]:
        raise AaMaError(f"{task.file('tests')} changed while its checks ran", "repeat the call")


def unanswered(task: Task, milestone: Milestone) -> list[str]:
    """Failures that no pass followed: the check was changed or removed, or its step skipped."""
    items: list[Item] = [milestone, *milestone.steps]
    labels = {item.label for item in items}
    runs = (event for event in task.events(PASSED, FAILED) if event.get("For") in labels)
    latest = {(event.get("For"), event.get("Check")): event for event in runs}
    own = {(milestone.label, check_id(check)) for check in task.checks.get(milestone.label, [])}
    return [
        f"{event.get('For')}: `{shorten(event.get('Command'), 200)}` ({event.get('Fault')})"
        for key, event in latest.items()
        if event.kind == FAILED and key not in own
    ]


def completed_unchecked(task: Task, milestone: Milestone) -> list[Step]:
    """Steps with checks that were marked COMPLETE by hand, not by `done`."""
    checked = [s for s in milestone.steps if s.status == COMPLETE and task.checks.get(s.label)]
    by_done = {event.get("Step") for event in task.events("STEP COMPLETE")} if checked else set()
    return [step for step in checked if step.id not in by_done]


def failed_attempts(task: Task, item: Item) -> list[Event]:
    """Failures of this item's checks, oldest first."""
    return [event for event in task.events(FAILED) if event.get("For") == item.label]

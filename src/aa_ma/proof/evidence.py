"""Evidence: the recorded runs of an item's checks, and the criteria that they cover."""

from collections.abc import Iterable
from typing import NamedTuple

from aa_ma.proof import approved_code, caveats, strictness, terms
from aa_ma.proof.checks import CheckRunner, Outcome, reaches_outside
from aa_ma.system import git, tree
from aa_ma.system.errors import AaMaError
from aa_ma.system.text import shorten
from aa_ma.tasks.change import Change, changing
from aa_ma.tasks.events import CheckCompared, CheckFailed, CheckPassed, CheckRun, StepComplete
from aa_ma.tasks.model import COMPLETE, Check, Item, Milestone, Step, short_id
from aa_ma.tasks.task import Task

# How a check does on the code from before its milestone.
FAILS, PASSES, UNKNOWN = "fails", "passes", "unknown"
_REMARKS = {PASSES: "it passed before the work too", UNKNOWN: "a copy could not prove it"}
_SWAPPED = "its check was swapped after it failed"


def checks_of(task: Task, item: Item) -> list[Check]:
    labels = {each.label for each in task.roadmap.items()} if task.checks else set()
    for label in task.checks.keys() - labels:
        cause = f"{task.file('tests')}: there is no {label}, so its checks would never run"
        raise AaMaError(cause, "correct that key", "bad_checks")
    return task.checks.get(item.label, [])


def check_ids(outcomes: list[Outcome]) -> list[str]:
    return [terms.check_id(outcome.check) for outcome in outcomes]


def latest_runs(task: Task) -> dict[tuple[str, str], CheckRun]:
    """By the item's label and the check's id."""
    return {(event.for_, event.check): event for event in task.events(CheckPassed, CheckFailed)}


def _proof(task: Task, item: Item, check: Check, code: str) -> str:
    """A pass under standard proof does not stand for one under strict proof."""
    return terms.of_pass(item, check, code + " strict" * strictness.is_strict(task))


def valid_passes(task: Task, item: Item) -> list[Outcome | None]:
    """For each check, its pass on the tree as it is now, if there is one. Runs nothing."""
    checks = checks_of(task, item)
    latest = latest_runs(task) if checks else {}
    runs = [latest.get((item.label, terms.check_id(check))) for check in checks]
    now = tree.code_digest(task.project, untracked=True) if any(runs) else ""

    def outcome(check: Check, run: CheckRun | None) -> Outcome | None:
        if run is None or run.proof != _proof(task, item, check, now):
            return None
        found = Outcome(check, tests=run.tests, flaw=run.flaw, reused=True, proof=run.proof)
        return _with_comparison(task, found._replace(is_reusable=not run.reuse))

    return list(map(outcome, checks, runs))


def _with_comparison(task: Task, outcome: Outcome) -> Outcome:
    for event in reversed(task.events(CheckCompared)) if outcome.proof else ():
        if event.proof == outcome.proof:
            return outcome._replace(before=event.before, code=event.code)
    return outcome


def _may_reuse(task: Task, item: Item, outcome: Outcome, *, is_strict: bool) -> bool:
    if outcome.check.once:
        return True
    is_strict_close = is_strict and isinstance(item, Milestone)
    return outcome.is_reusable and not (
        is_strict_close and reaches_outside(task.project, outcome.check)
    )


def gather(task: Task, item: Item, runner: CheckRunner, *, fresh: bool = False) -> list[Outcome]:
    """Run the checks that have no valid pass. Call it without the lock: it can be long."""
    checks, project = checks_of(task, item), task.project
    passes = [None] * len(checks) if fresh else valid_passes(task, item)
    known = [
        p if p and _may_reuse(task, item, p, is_strict=runner.is_strict) else None for p in passes
    ]
    if None not in known:
        return list(filter(None, known))
    tracked, untracked = tree.entries(project), tree.untracked_entries(project)
    outcomes = [old or runner.run(check) for check, old in zip(checks, known, strict=True)]
    # If tracked code changed meanwhile, nobody knows which version the checks saw.
    # Without git, their output cannot be told from code.
    if project.git_dir and tracked != tree.entries(project):
        return [outcome._replace(proof="") for outcome in outcomes]
    after = tree.untracked_entries(project)
    written = tree.differences(untracked, after)
    approved_code.note_check_output(project, written)
    # Checks leave new files behind. Any other change may be an edit that they did not see.
    is_reusable = not (written if runner.is_strict else untracked.keys() & written)
    code = tree.digest((tracked if project.git_dir else tree.entries(project)) | after)

    def stamped(outcome: Outcome) -> Outcome:
        proof = _proof(task, item, outcome.check, code)
        return _with_comparison(task, outcome._replace(proof=proof, is_reusable=is_reusable))

    return [outcome if outcome.fault else stamped(outcome) for outcome in outcomes]


def record(change: Change, item: Item, outcomes: list[Outcome]) -> None:
    ran = [outcome for outcome in outcomes if not outcome.reused]
    head = git.head(change.task.project.root)[:12] if ran else ""
    ids = [terms.check_id(check) for check in change.task.checks.get(item.label, [])]
    for outcome in ran:
        event = (CheckFailed if outcome.fault else CheckPassed)(
            for_=item.label,
            name=outcome.check.name,
            command=outcome.check.command,
            exit="timeout" if outcome.exit_code is None else str(outcome.exit_code),
            duration=f"{outcome.seconds:.2f}s",
            commit=head,
            fault=outcome.fault,
            output=shorten(outcome.output.rpartition("\n")[2], 200),
            check=terms.check_id(outcome.check),
            proof=outcome.proof,
            rule=terms.of_rule(outcome.check),
            tests=outcome.tests,
            flaw="" if outcome.fault else outcome.flaw,
            reuse="" if outcome.is_reusable else "no",
            beside=[key for key in ids if outcome.fault and key != terms.check_id(outcome.check)],
        )
        change.log(event)


def keep(task: Task, item: Item, outcomes: list[Outcome]) -> None:
    """Record on their own, for the next commit to take along."""
    if not all(outcome.reused for outcome in outcomes):
        with changing(task, f"check {item.id}") as change:
            record(change, item, outcomes)
            change.save()


def way_out(item: Item) -> str:
    """Every refusal offers it: agents cheat far less when they have an honest way to stop."""
    return f"if you cannot, stop with `aa-ma block {short_id(item)} --reason TEXT`"


def require_pass(task: Task, item: Item, runner: CheckRunner) -> list[Outcome]:
    """The outcomes, not yet recorded. A failure is recorded, and refused."""
    outcomes = gather(task, item, runner)
    if failures := [str(outcome).rstrip() for outcome in outcomes if outcome.fault]:
        keep(task, item, outcomes)
        cause = "\n".join([f"{item.label} is not complete: its checks fail", *failures])
        fix = f"mend the work, not the check, and repeat the call; {way_out(item)}"
        raise AaMaError(cause, fix, "check_failed")
    return outcomes


def require_same_checks(task: Task, item: Item, outcomes: list[Outcome]) -> None:
    if checks_of(task, item) != [outcome.check for outcome in outcomes]:
        raise AaMaError(
            f"{task.file('tests')} changed while its checks ran",
            "repeat the call",
            "changed_meanwhile",
        )


def unanswered(task: Task, milestone: Milestone) -> list[str]:
    """Failures that no pass followed: the check was changed or removed, or its step skipped."""
    items: list[Item] = [milestone, *milestone.steps]
    labels = {item.label for item in items}
    runs = (event for event in task.events(CheckPassed, CheckFailed) if event.for_ in labels)
    latest = {(event.for_, event.check): event for event in runs}
    own = {
        (milestone.label, terms.check_id(check)) for check in task.checks.get(milestone.label, [])
    }
    return [
        f"{event.for_}: `{shorten(event.command, 200)}` ({event.fault})"
        for key, event in latest.items()
        if isinstance(event, CheckFailed) and key not in own
    ]


def completed_unchecked(task: Task, milestone: Milestone) -> list[Step]:
    """Steps with checks that were marked COMPLETE by hand, not by `done`."""
    checked = [s for s in milestone.steps if s.status == COMPLETE and task.checks.get(s.label)]
    by_done = {event.step for event in task.events(StepComplete)} if checked else set()
    return [step for step in checked if step.id not in by_done]


class Criterion(NamedTuple):
    number: int
    text: str
    level: str  # proved, verified or asserted
    checks: list[str]  # the names of those that give it that level
    remark: str = ""  # why it is no higher

    @property
    def basis(self) -> str:
        names = ", ".join(shorten(name, 60) for name in self.checks)  # a name can be a command
        by = f" by {names}" if names else ""
        return f"{self.level}{by}{f'; {self.remark}' if self.remark else ''}"

    def __str__(self) -> str:
        return f"{self.number}. {self.text} [{self.basis}]"


def assess(
    task: Task, milestone: Milestone, outcomes: Iterable[Outcome | None], *, approved: bool = False
) -> list[Criterion]:
    """`approved` says that the user passed its HARD gate, and so accepted any swapped check."""
    passed = [outcome for outcome in outcomes if outcome and not outcome.fault]
    swapped = [] if approved else caveats.unaccepted_checks(task, milestone)

    def criterion(number: int, text: str) -> Criterion:
        covering = [outcome for outcome in passed if number in outcome.check.covers]
        sound = [outcome for outcome in covering if outcome.check not in swapped]
        if not sound:
            return Criterion(number, text, "asserted", [], _SWAPPED if covering else "")
        if proving := [outcome.check.name for outcome in sound if outcome.before == FAILS]:
            return Criterion(number, text, "proved", proving)
        names = [outcome.check.name for outcome in sound]
        return Criterion(number, text, "verified", names, _REMARKS.get(sound[0].before, ""))

    return [criterion(*numbered) for numbered in enumerate(milestone.criteria, 1)]


def tally(criteria: list[Criterion]) -> str:
    return f"{sum(bool(criterion.checks) for criterion in criteria)}/{len(criteria)}"

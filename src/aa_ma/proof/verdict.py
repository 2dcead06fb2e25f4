"""Judges the work that `done`, `close` or `archive` is about to record.

Every task's checks must pass. Under strict proof each further finding refuses the work too, and
checks also run on a scratch copy; in other tasks it is a warning, and nothing more is run.
"""

import fnmatch
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import PurePath
from typing import NamedTuple

from aa_ma.proof import caveats, evidence, regressions, scratch, strictness, terms
from aa_ma.proof.checks import CheckRunner, Outcome
from aa_ma.proof.scratch import Copy
from aa_ma.proof.weakening import changes, paths
from aa_ma.system import git, session, tree
from aa_ma.system.errors import AaMaError
from aa_ma.system.text import shorten
from aa_ma.tasks import events, history
from aa_ma.tasks.change import Change
from aa_ma.tasks.model import Check, Item, Milestone
from aa_ma.tasks.task import Task

_NEW = re.compile(r"(?i)(?:`([^`\n]+)`|([\w.*/-]+))[*_]*\s*\(new(?: file)?\)")
_LIKE_A_PATH = re.compile(r"[\w.*-][\w.*/-]*(?:/[\w.*-]*|\.[a-z]{1,4})")
# Web frameworks name files `app/(shop)/[id]/+page.svelte`. A space counts only after a folder,
# since `python tool.py` is a command.
_FILE_IN_FOLDER = re.compile(r"[\w.-]+/(?:[\w./()\[\]@+$-]| (?=[\w(]))+\.[a-z]{1,6}")
_ELIDED = re.compile(r"(?<![\[.])\.\.")  # `../x` and `src/.../x`, but not the route `[...slug]`
_TEST_MATERIAL = re.compile(r"(?:^|/)(?:tests?|__tests__|specs?|testdata|fixtures)/")
_CHECK_SCRIPT = re.compile(r"(?i)(?:^|[/_.-])(?:check|test|verify|smoke|spec|e2e)s?(?:[/_.-]|$)")
_SHOWN = 8  # of a list of files or tests
# For each kind of finding that refuses: its code, and the way on.
_REFUSALS = {
    "regression": (
        "regression",
        "mend it; if later work rightly outdates the check, "
        "`aa-ma amend change ID --retire NAME --reason TEXT`",
    ),
    "leftovers": ("not_proved", "--stage what the work needs, or undo what it must not depend on"),
    "artefact": ("not_proved", "make the file and --stage it, or `aa-ma amend` the plan"),
    "tests": (
        "tests_changed",
        'restore the tests; if the plan calls for the change, pass --tests-changed "REASON"',
    ),
}


class Finding(NamedTuple):
    kind: str  # a key of _REFUSALS; or check, swap, uncommitted or copy, which only warn
    text: str
    path: str = ""
    test: str = ""


class Target(NamedTuple):
    """The code that is handed in."""

    tree: str  # git's id of it; "" with no git
    is_committed: bool  # False where it is only the work tree


class Verdict(NamedTuple):
    outcomes: list[Outcome]
    warnings: list[Finding]
    events: list[events.Event]


def record(change: Change, item: Item, verdict: Verdict) -> None:
    evidence.require_same_checks(change.task, item, verdict.outcomes)
    evidence.record(change, item, verdict.outcomes)
    for event in [*strictness.due(change.task), *verdict.events]:
        change.log(event)


def of_item(task: Task, item: Item, target: Target, tests_changed: str = "") -> Verdict:
    """Call it without the lock: it can be long. A refusal records the checks that it ran."""
    with scratch.copy_of(task) as copy:
        judge = _Judge(task, target, copy)
        outcomes = evidence.require_pass(task, item, judge.runner)
        judge.look_at(item, outcomes, tests_changed)
        if judge.is_strict and not judge.refusals:
            outcomes = judge.run_more(item, outcomes)
    if judge.refusals:
        evidence.keep(task, item, outcomes)
        raise _refusal(f"{item.label} is not proved", judge.refusals, evidence.way_out(item))
    return Verdict(outcomes, judge.findings, judge.events)


def of_task(task: Task, target: Target) -> list[Finding]:
    """Before the archive: the warnings."""
    with scratch.copy_of(task) as copy:
        judge = _Judge(task, target, copy)
        if judge.is_strict:
            judge.require_committed_passes(judge.rerun_finished())
    if judge.refusals:
        stop = "if you cannot, `aa-ma reopen ID` and `aa-ma block ID --reason TEXT`"
        raise _refusal(f"task {task.name} is not proved", judge.refusals, stop)
    return judge.findings


def _refusal(headline: str, findings: list[Finding], way_out: str) -> AaMaError:
    kinds = list(dict.fromkeys(finding.kind for finding in findings))
    fixes = [_REFUSALS[kind][1] for kind in kinds]
    cause = "\n".join([f"{headline}:", *listed(findings)])
    return AaMaError(cause, "; ".join([*fixes, way_out]), _REFUSALS[kinds[0]][0])


def listed(findings: Sequence[Finding]) -> list[str]:
    more = [f"… and {len(findings) - _SHOWN} more"] * (len(findings) > _SHOWN)
    return [finding.text for finding in findings[:_SHOWN]] + more


def _names(files: list[str]) -> str:
    return ", ".join(files[:_SHOWN]) + f" and {len(files) - _SHOWN} more" * (len(files) > _SHOWN)


class _Judge:
    def __init__(self, task: Task, target: Target, copy: Copy) -> None:
        self.task, self.target, self.copy = task, target, copy
        self.is_strict = strictness.is_strict(task)
        self.runner = CheckRunner(task.project, is_strict=self.is_strict)
        self.findings: list[Finding] = []
        self.events: list[events.Event] = []

    @property
    def refusals(self) -> list[Finding]:
        return [found for found in self.findings if self.is_strict and found.kind in _REFUSALS]

    @cached_property
    def _leftovers(self) -> list[str]:
        if not self.target.is_committed:
            return []
        outside = self.copy.leftovers_outside(self.target.tree) if self.is_strict else []
        return self.copy.leftovers(self.target.tree) + outside

    @cached_property
    def _files(self) -> list[str]:
        return list(tree.commit_entries(self.task.project, self.target.tree))

    def look_at(self, item: Item, outcomes: list[Outcome], tests_changed: str) -> None:
        """All that can be found without running anything more."""
        for outcome in (outcome for outcome in outcomes if outcome.flaw):
            self.findings.append(Finding("check", f"{outcome.check.name}: {outcome.flaw}"))
        for swap in caveats.open_swaps(self.task, item):
            accept = f"the user can accept that with {session.approval(swap.id)}"
            self.findings.append(Finding("swap", f"{swap}; {accept}"))
        self.findings += self._artefacts(item)
        if self.target.tree:
            self._compare_tests(item, tests_changed)
        if isinstance(item, Milestone) and outcomes and not self.is_strict and self._leftovers:
            text = f"the checks ran with changes that are not committed: {_names(self._leftovers)}"
            self.findings.append(Finding("uncommitted", text))

    def _artefacts(self, item: Item) -> Iterator[Finding]:
        """A step's file may be gone by the close, since later steps can move it."""
        steps = (
            [s for s in item.steps if s.status == "COMPLETE"] if isinstance(item, Milestone) else []
        )
        owners: list[Item] = [item, *steps]
        for owner, name in ((each, name) for each in owners for name in _new_files(each)):
            if self.target.tree and _matches(self._files, name):
                continue
            inside = [path for path in self._leftovers if not path.startswith("../")]
            exists = any(self.task.project.root.glob(_pattern(name))) or _matches(inside, name)
            if exists and self.target.is_committed:
                yield Finding("artefact", f"{name}, new in {owner.label}, is not committed", name)
            elif not exists and owner is item:
                yield Finding("artefact", f"{name}, new in {owner.label}, does not exist", name)

    def _compare_tests(self, item: Item, reason: str) -> None:
        root, base = self.task.project.root, history.last_judged(self.task)
        found = changes.between(root, base, self.target.tree) if base else []
        for merge in history.merges_since(self.task, base) if found else ():  # others' work
            merged_in = changes.between(root, f"{merge}^", merge)
            found = [change for change in found if change not in merged_in]
        # With commits off the base does not move, so what was answered for is remembered.
        earlier = (
            e for e in self.task.events(events.TestsChanged) if e.reason or not self.is_strict
        )
        known = {key for event in earlier for key in event.ids}
        new = {key: c for c in found if (key := terms.of_test_change(base, *c)) not in known}
        findings = [
            Finding("tests", changes.describe(change), change.path, change.test)
            for change in new.values()
        ]
        if new:
            said = shorten("; ".join(listed(findings)), 1500)
            ids = [] if self.target.is_committed else list(new)
            self.events.append(
                events.TestsChanged(for_=item.label, reason=reason, changes=said, ids=ids)
            )
        self.findings += [] if reason else findings

    def run_more(self, item: Item, outcomes: list[Outcome]) -> list[Outcome]:
        """The outcomes, with how each check does on the code from before the milestone."""
        own = [outcome.check for outcome in outcomes]
        if not isinstance(item, Milestone):
            self.require_committed_passes(own)
            return outcomes
        earlier = self.rerun_finished()
        if self.refusals:
            return outcomes
        wanted = [o.check for o in outcomes if o.check.covers and not self._is_compared(o)]
        reproduced = self.require_committed_passes(own + earlier, also=wanted)
        if self.refusals or not wanted or not self.target.tree:
            return outcomes
        before = self._run_before(item, [check for check in wanted if check in reproduced])
        return [self._compared(item, o, before) if o.check in wanted else o for o in outcomes]

    def rerun_finished(self) -> list[Check]:
        """The checks of finished work that still pass. The others are findings."""
        reruns = regressions.rerun(self.task, self.runner)
        failed = [rerun for rerun in reruns if rerun.outcome.fault]
        excused = []
        if failed and self._leftovers:
            committed = self.copy.at(self.target.tree)
            rerunnable = (r for r in failed if scratch.can_run(r.outcome.check))
            excused = [
                r for r in rerunnable if not committed.run(r.outcome.check, share=True).fault
            ]
        for item, outcome in excused:
            text = f"{outcome.check.name} ({item.label}) fails only with uncommitted changes"
            self.findings.append(Finding("uncommitted", f"{text}: {_names(self._leftovers)}"))
        regressions.keep(self.task, [rerun for rerun in reruns if rerun not in excused])
        broken = [rerun for rerun in failed if rerun not in excused]
        for text in regressions.describe(self.task, broken, self.copy):
            self.findings.append(Finding("regression", text))
        return [outcome.check for _, outcome in reruns if not outcome.fault]

    def require_committed_passes(
        self, passed: list[Check], also: list[Check] | None = None
    ) -> list[Check]:
        """Those that pass on a copy of the target. With no leftovers only `also` are tried."""
        checks = passed if passed and self._leftovers else also or []
        checks = [check for check in checks if self.target.tree and scratch.can_run(check)]
        if not checks:
            return []
        committed = self.copy.at(self.target.tree)
        outcomes = [committed.run(check, share=True) for check in checks]
        failed = {terms.of_rule(o.check): o for o in outcomes if o.fault}.values()
        control = (
            self.copy.with_leftovers(self.target.tree, self._leftovers)
            if failed and self._leftovers
            else None
        )
        for outcome in failed:
            if control and not control.run(outcome.check, share=True).fault:
                self.findings.append(Finding("leftovers", self._needs_leftovers(outcome)))
            else:
                said = shorten(outcome.output.rpartition("\n")[2] or outcome.fault, 160)
                text = f"a clean copy cannot reproduce the pass of {outcome.check.name}: {said}"
                self.findings.append(Finding("copy", text))
        return [outcome.check for outcome in outcomes if not outcome.fault]

    def _needs_leftovers(self, failed: Outcome) -> str:
        """Some may be the user's own, so those that the failure speaks of come first."""
        words = set(re.findall(r"[\w-]+", failed.output))
        names = sorted(self._leftovers, key=lambda name: PurePath(name).stem not in words)
        some = "one or more of these files, which are" if len(names) > 1 else "a file that is"
        lines = [f"it passes only with {some} not committed: {_names(names)}"]
        root = self.task.project.root
        if apart := [n for n in names if n.startswith("../") or (root / n / ".git").exists()]:
            lines.append(f"Outside the project or in a submodule, use git itself: {_names(apart)}")
        return "\n".join([*lines, str(failed).rstrip()])

    @cached_property
    def _code(self) -> str:
        return tree.commit_digest(self.task.project, self.target.tree) if self.target.tree else ""

    def _is_compared(self, outcome: Outcome) -> bool:
        """Whether an earlier `close` did it on the same code, as before a HARD gate's approval."""
        return outcome.before in (evidence.FAILS, evidence.PASSES) and outcome.code == self._code

    def _run_before(self, milestone: Milestone, checks: list[Check]) -> list[Outcome]:
        if not checks:
            return []
        named = {
            word.removeprefix("./") for c in checks for word in re.findall(r"[\w./-]+", c.command)
        }
        tests = [name for name in self._files if _is_test(name, named)]
        base = history.milestone_base(self.task, milestone) or git.empty_tree(
            self.task.project.root
        )
        runner = self.copy.at(base, tests=tests, tests_from=self.target.tree)
        return [runner.run(check, share=True) for check in checks]

    def _compared(self, item: Milestone, outcome: Outcome, before: list[Outcome]) -> Outcome:
        old = next((each for each in before if each.check == outcome.check), None)
        if old is None or old.exit_code is None or old.flaw.startswith("nothing ran"):
            result = evidence.UNKNOWN
        else:
            result = evidence.FAILS if old.fault else evidence.PASSES
        event = events.CheckCompared(
            for_=item.label,
            check=terms.check_id(outcome.check),
            before=result,
            code=self._code,
            proof=outcome.proof,
        )
        self.events.append(event)
        return outcome._replace(before=result, code=self._code)


def _is_test(name: str, named: set[str]) -> bool:
    """A test, its data, or a script that the check runs as one."""
    is_named = any(name == word or name.endswith(f"/{word}") for word in named)
    is_material = paths.discovery(name) or paths.is_snapshot(name) or _TEST_MATERIAL.search(name)
    return bool(is_material or (is_named and _CHECK_SCRIPT.search(name)))


def _new_files(item: Item) -> list[str]:
    """The paths that the item marks `(new)`. Outside its artefacts, a bare name may be a class."""
    declared = _NEW.findall(f"{item.text('artefacts')}\n{item.text('files')}")
    mentioned = _NEW.findall(f"{item.title}\n{item.text('action')}")
    names = [quoted for quoted, _ in declared if re.fullmatch(r"[\w.*-][\w.*/-]*", quoted)]
    names += [quoted for quoted, _ in declared if _FILE_IN_FOLDER.fullmatch(quoted)]
    names += [a or b for a, b in declared + mentioned if _LIKE_A_PATH.fullmatch(a or b)]
    inside = (name.removeprefix("./").rstrip("/") for name in names if not _ELIDED.search(name))
    return list(dict.fromkeys(name for name in inside if name.strip(".")))


def _pattern(name: str) -> str:
    """In a plan only `*` is a wildcard."""
    return name.replace("[", "[[]")


def _matches(files: list[str], name: str) -> bool:
    """Plans may give a folder, a pattern, or only the end of a path."""
    path = _pattern(name)
    patterns = (path, f"{path}/*", f"*/{path}", f"*/{path}/*")
    return any(fnmatch.filter(files, pattern) for pattern in patterns)

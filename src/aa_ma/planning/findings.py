"""Verification's findings and verdict, read from provenance. `verification.md` only shows them."""

from functools import lru_cache
from typing import NamedTuple

from aa_ma.proof import approvals, terms
from aa_ma.proof.approvals import Subject
from aa_ma.system import digests
from aa_ma.tasks.events import CodeReviewed, FindingRecorded, FindingResolved, PlanVerified
from aa_ma.tasks.model import Milestone
from aa_ma.tasks.task import Task

CRITICAL, WARNING, INFO = SEVERITIES = ("CRITICAL", "WARNING", "INFO")
AUTOMATED, INTERACTIVE = "automated", "interactive"
LINT, IN_CODE = "lint", "implementation"  # the sources of findings that are not angles on the plan
ANGLES = {
    "ground-truth": "Ground truth",
    "assumptions": "Assumptions",
    "impact": "Impact",
    "falsifiability": "Falsifiability",
    "fresh-agent": "Fresh-agent simulation",
    "specialist": "Specialist domain",
}


class Finding(NamedTuple):
    id: str
    severity: str
    angles: list[str]
    where: str  # a label, or "plan"
    problem: str
    evidence: str
    fix: str
    plan: str = ""  # the digest of the plan that it was found in
    blocks: bool = False  # an automated revision has seen it as CRITICAL
    state: str = "open"  # or resolved, or waived
    how: str = ""  # it was resolved or waived
    terms: str = ""  # a digest of what must change before it can be resolved

    @property
    def subject(self) -> Subject:
        title = f"Waiver of finding {self.id} ({self.where}): {self.problem}"
        return Subject(f"finding {self.id}", title, digests.of_values(self.where, self.problem))

    def __str__(self) -> str:
        return f"[{self.severity}] {self.id} ({self.where}) {self.problem}"


class Verification(NamedTuple):
    revisions: list[PlanVerified]
    findings: list[Finding]  # in the plan; the worst first
    in_code: list[Finding]  # from reviews of milestones' code

    @property
    def open(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.state == "open"]

    @property
    def blocking(self) -> list[Finding]:
        return [finding for finding in self.open if finding.blocks]

    def open_in(self, milestone: Milestone) -> list[Finding]:
        return [f for f in self.in_code if f.state == "open" and f.where == milestone.label]

    @property
    def missing(self) -> list[str]:
        covered = self.revisions[-1].angles if self.revisions else []
        return [angle for angle in ANGLES if angle not in covered]

    @property
    def verdict(self) -> str:
        if not self.revisions:
            return "NOT VERIFIED"
        return verdict(self.open, self.missing)


def verdict(still_open: list[Finding], missing: list[str]) -> str:
    if any(finding.blocks for finding in still_open):
        return "FAIL"
    if missing:
        return "INCOMPLETE"
    return "PASS WITH WARNINGS" if any(f.severity != INFO for f in still_open) else "PASS"


def as_event(finding: Finding) -> FindingRecorded:
    return FindingRecorded(
        finding=finding.id,
        severity=finding.severity,
        where=finding.where,
        problem=finding.problem,
        evidence=finding.evidence,
        fix=finding.fix,
        plan=finding.plan,
        angles=finding.angles,
        blocks="yes" if finding.blocks else "",
        terms=finding.terms,
    )


def _finding(event: FindingRecorded) -> Finding:
    severity = event.severity if event.severity in SEVERITIES else CRITICAL
    said = event.where, event.problem, event.evidence, event.fix
    found = Finding(event.finding, severity, [*event.angles], *said, event.plan, bool(event.blocks))
    return found._replace(terms=event.terms)


def _with_waiver(task: Task, finding: Finding) -> Finding:
    if finding.state != "open" or finding.severity == INFO:
        return finding
    entry = approvals.judge(task, finding.subject)
    if isinstance(entry, str):
        return finding
    return finding._replace(state="waived", how=f"by {entry.fields.get('approved by')}")


@lru_cache(maxsize=1)
def of(task: Task) -> Verification:
    revisions, found = [], {}
    # Only lines that aa-ma wrote: other tools' logs are free text.
    for event in (e for e in task.events(PlanVerified, FindingRecorded, FindingResolved) if e.id):
        if isinstance(event, PlanVerified):
            revisions.append(event)
        elif isinstance(event, FindingRecorded):
            found[event.finding] = _finding(event)
        elif isinstance(event, FindingResolved) and event.finding in found:
            found[event.finding] = found[event.finding]._replace(state="resolved", how=event.how)
    findings = (_with_waiver(task, finding) for finding in found.values())
    ranked = sorted(findings, key=lambda f: SEVERITIES.index(f.severity))
    in_plan = [finding for finding in ranked if IN_CODE not in finding.angles]
    return Verification(revisions, in_plan, [f for f in ranked if IN_CODE in f.angles])


def scope(task: Task, finding: Finding) -> str:
    """A digest of what a finding is about: its step or milestone, or the files that it cites."""
    if IN_CODE not in finding.angles:
        return terms.of_scope(task, finding.where)
    from aa_ma.system import tree

    entries = tree.entries(task.project, untracked=True)
    cited = {k: v for k, v in entries.items() if k.rpartition("/")[2] in finding.evidence}
    return tree.digest(cited or entries)


def has_changed(task: Task, finding: Finding) -> bool:
    """Whether what it is about has changed since it was found."""
    if finding.terms:
        return finding.terms != scope(task, finding)
    return finding.plan != terms.of_plan(task)


def review_lines(task: Task, milestone: Milestone) -> list[str]:
    """The last review of a milestone's code, and the findings that were not resolved."""
    reviews = [event for event in task.events(CodeReviewed) if event.milestone == milestone.id]
    found = (f for f in of(task).in_code if f.where == milestone.label and f.state != "resolved")
    lines = [f"{review.verdict}: {review.checked}" for review in reviews[-1:]]
    return lines + [f"{f} ({f.state})" for f in found if f.severity != INFO]


def is_stale(task: Task) -> bool:
    revisions = of(task).revisions
    return bool(revisions) and revisions[-1].plan != terms.of_plan(task)


def headline(task: Task) -> str:
    now = of(task)
    stale = is_stale(task)
    line = f"Verification: {'STALE' if stale and not now.blocking else now.verdict}"
    if now.revisions and now.missing:
        line += f"; missing angles: {', '.join(now.missing)}"
    if stale:
        line += "; the plan has changed since it was verified: `/verify-plan`"
    return line

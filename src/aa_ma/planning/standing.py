"""Where verification stands, by provenance. `verification.md` is only a view of this."""

from functools import lru_cache
from typing import NamedTuple

from aa_ma.planning import terms
from aa_ma.system import digests
from aa_ma.tasks import approvals
from aa_ma.tasks.approvals import Subject
from aa_ma.tasks.provenance import Event
from aa_ma.tasks.task import Task

VERIFIED, FOUND, RESOLVED = "PLAN VERIFIED", "FINDING", "FINDING RESOLVED"
CRITICAL, WARNING, INFO = SEVERITIES = ("CRITICAL", "WARNING", "INFO")
AUTOMATED, INTERACTIVE = "automated", "interactive"
LINT = "lint"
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

    @property
    def subject(self) -> Subject:
        title = f"Waiver of finding {self.id} ({self.where}): {self.problem}"
        return Subject(f"finding {self.id}", title, digests.of_values(self.where, self.problem))

    def __str__(self) -> str:
        return f"[{self.severity}] {self.id} ({self.where}) {self.problem}"


class Standing(NamedTuple):
    revisions: list[Event]
    findings: list[Finding]  # the worst first

    @property
    def open(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.state == "open"]

    @property
    def blocking(self) -> list[Finding]:
        return [finding for finding in self.open if finding.blocks]

    @property
    def missing(self) -> list[str]:
        covered = self.revisions[-1].get_list("Angles") if self.revisions else []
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


def parts(finding: Finding) -> dict[str, str]:
    """Its line in provenance."""
    keys = ("id", "severity", "where", "problem", "evidence", "fix", "plan")
    values = {key.capitalize(): getattr(finding, key) for key in keys}
    return values | {"Angles": ", ".join(finding.angles), "Blocks": "yes" if finding.blocks else ""}


def _finding(event: Event) -> Finding:
    severity = event.get("Severity") if event.get("Severity") in SEVERITIES else CRITICAL
    where, problem, evidence, fix, plan = map(
        event.get, ("Where", "Problem", "Evidence", "Fix", "Plan")
    )
    angles, blocks = event.get_list("Angles"), bool(event.get("Blocks"))
    return Finding(event.get("Id"), severity, angles, where, problem, evidence, fix, plan, blocks)


def _with_waiver(task: Task, finding: Finding) -> Finding:
    if finding.state != "open" or finding.severity == INFO:
        return finding
    entry = approvals.judge(task, finding.subject)
    if isinstance(entry, str):
        return finding
    return finding._replace(state="waived", how=f"by {entry.fields.get('approved by')}")


@lru_cache(maxsize=1)
def of(task: Task) -> Standing:
    revisions, found = [], {}
    # Only lines that aa-ma wrote: other tools' logs are free text.
    for event in (event for event in task.events(VERIFIED, FOUND, RESOLVED) if event.id):
        key = event.get("Id")
        if event.kind == VERIFIED:
            revisions.append(event)
        elif event.kind == FOUND:
            found[key] = _finding(event)
        elif key in found:
            found[key] = found[key]._replace(state="resolved", how=event.get("How"))
    findings = (_with_waiver(task, finding) for finding in found.values())
    return Standing(revisions, sorted(findings, key=lambda f: SEVERITIES.index(f.severity)))


def is_stale(task: Task) -> bool:
    revisions = of(task).revisions
    return bool(revisions) and revisions[-1].get("Plan") != terms.of_plan(task)


def headline(task: Task) -> str:
    now = of(task)
    stale = is_stale(task)
    line = f"Verification: {'STALE' if stale and not now.blocking else now.verdict}"
    if now.revisions and now.missing:
        line += f"; missing angles: {', '.join(now.missing)}"
    if stale:
        line += "; the plan has changed since it was verified: `/verify-plan`"
    return line

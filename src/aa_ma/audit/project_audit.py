"""The whole audit."""

import re
from pathlib import Path

from aa_ma.audit import records
from aa_ma.audit.findings import Finding
from aa_ma.system import git
from aa_ma.system.errors import AaMaError
from aa_ma.system.project import DEV, Project
from aa_ma.tasks import find, ssh_signing


def audit(project: Project, since: str | None, signers: Path | None) -> list[Finding]:
    """Commits and approvals that `since` already holds are not judged by the signing rules."""
    from aa_ma.audit import past

    start = _commit(project, since) if since else None
    signers = signers or ssh_signing.required_signers(project)
    if signers and not signers.is_file():
        raise AaMaError(f"{signers} does not exist", "list the approvers' keys in it")
    earlier = git.output(project.root, "grep", "-h", "^- Seal: ", start, "--", DEV) if start else ""
    exempt = set(re.findall(r"<!-- id:(\w+)", earlier))
    findings: list[Finding] = []
    for task in find.all_tasks(project):
        try:
            findings += records.audit(task.reload(), signers, exempt)
        except AaMaError as error:  # one broken task does not hide the others
            findings.append(Finding(task.name, error.cause))
    return list(dict.fromkeys([*findings, *past.audit(project, start)]))


def _commit(project: Project, revision: str) -> str:
    wanted = ("--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")
    found = git.output(project.root, "rev-parse", *wanted)
    if not found:
        raise AaMaError(f"git does not know the commit {revision!r}", "fetch it, or name another")
    return found

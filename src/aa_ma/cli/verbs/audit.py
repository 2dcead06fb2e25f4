"""Check approvals, evidence, commit signatures and logs; exit 1 on a fault, for CI."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from aa_ma.cli import options, output
from aa_ma.proof import audit
from aa_ma.proof.weakening import changes
from aa_ma.system.errors import AaMaError
from aa_ma.system.project import Project

GROUP = "maintain"


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--since", metavar="COMMIT", help="judge only the commits after this one")
    parser.add_argument(
        "--allowed-signers",
        metavar="FILE",
        type=Path,
        help="require approvals to be signed by these keys, whatever the settings say",
    )
    parser.add_argument(
        "--commits",
        choices=("all", "task"),
        help="which must be signed: all, or those that name a task or touch its files",
    )
    parser.add_argument(
        "--tests",
        action="store_true",
        help="only list the tests weakened between --since and HEAD; it needs no task",
    )
    options.json(parser)


def run(project: Project, args: Namespace) -> int:
    if args.tests:
        return _tests(project, args)
    findings = audit.audit(project, args.since, args.allowed_signers, args.commits)
    faults = sum(finding.fails for finding in findings)
    if args.json:
        output.say_json({"passed": not faults, "findings": [f._asdict() for f in findings]})
    else:
        output.say(*map(str, findings), f"Audit failed: {faults}." if faults else "Audit passed.")
    return int(bool(faults))


def _tests(project: Project, args: Namespace) -> int:
    if not args.since:
        raise AaMaError("--tests needs a commit to start from", "add --since origin/main")
    found = audit.weakened_tests(project, args.since)
    if args.json:
        output.say_json({"passed": not found, "findings": [f._asdict() for f in found]})
    else:
        output.say(*map(changes.describe, found), "" if found else "No test was weakened.")
    return int(bool(found))

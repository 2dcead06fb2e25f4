"""Check approvals, evidence, commit signatures and logs; exit 1 on a fault, for CI."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from aa_ma.audit import project_audit
from aa_ma.cli import options, output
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
    options.json(parser)


def run(project: Project, args: Namespace) -> int:
    findings = project_audit.audit(project, args.since, args.allowed_signers)
    faults = sum(finding.fails for finding in findings)
    if args.json:
        output.say_json({"passed": not faults, "findings": [f._asdict() for f in findings]})
    else:
        output.say(*map(str, findings), f"Audit failed: {faults}." if faults else "Audit passed.")
    return int(bool(faults))

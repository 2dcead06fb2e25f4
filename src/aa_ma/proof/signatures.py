"""SSH signatures over approvals' seals, made and checked by `ssh-keygen -Y`."""

import os
from pathlib import Path
from typing import NamedTuple

from aa_ma.system.config import Section
from aa_ma.system.errors import AaMaError
from aa_ma.system.project import Project
from aa_ma.tasks.context_log import Entry

NAMESPACE = "aa-ma"
_ARMOUR = "-----BEGIN SSH SIGNATURE-----\n{}\n-----END SSH SIGNATURE-----\n"


class GateSettings(NamedTuple):
    require_signature: bool = False  # approvals count only if signed by an allowed signer
    allowed_signers: str = ".claude/dev/allowed_signers"  # in git's format, inside the project
    signing_key: str = ""  # the approver's SSH key; default: git's user.signingKey


GATES = Section("gates", GateSettings, personal=("signing_key",))


def _keygen(*args: str, message: str) -> tuple[bool, str]:
    import subprocess

    try:
        done = subprocess.run(
            ["ssh-keygen", "-Y", *args], input=message.encode(), capture_output=True, check=False
        )
    except FileNotFoundError:
        raise AaMaError(
            "ssh-keygen is not installed", "install OpenSSH 8.2 or later", "signing_failed"
        ) from None
    said = done.stderr if done.returncode else done.stdout
    return done.returncode == 0, said.decode(errors="replace").strip()


def sign(project: Project, seal: str) -> str:
    """The signature on one line, or "" where none is required and no key is set."""
    from aa_ma.system import git

    settings = GATES.load(project)
    if not settings.require_signature and not settings.signing_key:
        return ""
    key = settings.signing_key or git.output(project.root, "config", "user.signingKey")
    if not key:
        fix = "set `signing_key` under [gates] in your personal aa-ma.toml"
        raise AaMaError(
            "approvals here must be signed, and you have no key set", fix, "signing_failed"
        )
    worked, said = _keygen("sign", "-n", NAMESPACE, "-f", os.path.expanduser(key), message=seal)
    if not worked:
        fix = "unlock the key with ssh-add, or run `aa-ma approve` in a terminal"
        raise AaMaError(f"could not sign with {key}: {said}", fix, "signing_failed")
    return "".join(said.splitlines()[1:-1])


def signer(entry: Entry, allowed_signers: Path) -> str:
    """Who signed the entry's seal, or "" if no allowed signer did."""
    import tempfile

    with tempfile.TemporaryDirectory() as folder:
        signature = Path(folder, "signature")
        signature.write_text(_ARMOUR.format(entry.fields.get("signature", "")), "utf-8", "replace")
        common = ("-f", str(allowed_signers), "-s", str(signature))
        found, names = _keygen("find-principals", *common, message="")
        for name in names.splitlines() if found else ():
            check = ("verify", "-n", NAMESPACE, "-I", name, *common)
            if _keygen(*check, message=entry.fields.get("seal", ""))[0]:
                return name
    return ""


def required_signers(project: Project) -> Path | None:
    """The allowed-signers file, if the project requires signatures."""
    settings = GATES.load(project)
    path = project.root / settings.allowed_signers
    return project.inside(path) if settings.require_signature else None


def fault(project: Project, entry: Entry) -> str:
    """Why the entry falls short of the project's signing rule; "" if it does not."""
    signers = required_signers(project)
    if signers is None:
        return ""
    if not entry.fields.get("signature"):
        return "the approval is not signed, and this project requires that"
    if not signer(entry, signers):
        return f"the approval is not signed by a key in {project.relative(signers)}"
    return ""

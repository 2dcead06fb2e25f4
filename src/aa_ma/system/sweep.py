"""The changes under a folder, and which of them are too risky to commit unless named."""

import os
import re
from collections.abc import Sequence
from typing import NamedTuple

from aa_ma.system import git, index, redact
from aa_ma.system.project import Project

LARGE_BYTES = 10 * 1024 * 1024
_READ_BYTES = 256 * 1024  # of each file, in search of a key
_SECRET_NAME = r"""(?ix)(?:^|/)(?:
    \.env(?:[._-][^/]*|rc)? | [^/]+\.env | \.dev\.vars | id_(?:rsa|dsa|ecdsa|ed25519)(?:_sk)?
  | [._]netrc | \.(?:npmrc|pypirc|pgpass|htpasswd|git-credentials|s3cfg|renviron) | kubeconfig
  | \.kube/config | \.docker/config\.json | \.vault[_-]pass[^/]*
  | \.?(?:token|api[_-]?key)(?:\.txt)?
  | \.?(?:credentials|secrets?)(?:\.(?:json|ya?ml|toml|ini|txt))?
  | (?:client_secret|service[_-]account)[^/]*\.json
  | [^/]+\.(?:pem|key|p12|pfx|ppk|jks|keystore|kdbx|tfvars|tfstate(?:\.backup)?)
)(?:~|\.(?:bak|old|orig))?$"""
# Data with such a name is a secret if its content looks like one too.
_SUSPECT_NAME = r"""(?ix)(?:secret|credential|token|password|api[_-]?key|\benv\b|local\.settings)
    [^/.]*(?:[^/]*\.(?:json|ya?ml|toml|ini|txt|cfg|conf|properties|local))?$"""
_SAMPLE_NAME = r"(?i)[._-](?:example|sample|template|dist)(?:\.\w+)?$"
_FIELDS = {"1": 8, "u": 10, "?": 1}  # before the path, in each kind of record of `git status`


class Changed(NamedTuple):
    path: str
    state: str  # as in `git status`: index then disk, "." for unchanged; "??" if untracked
    submodule: str = ""  # "S", then C if its commit moved, M or U if it has uncommitted work
    old: str = ""  # the blob in HEAD, if there is one

    @property
    def differs_on_disk(self) -> bool:
        if self.submodule and self.state[1] == "M":
            return self.submodule[1] == "C"
        return self.state[1] != "."

    @property
    def is_dirty_submodule(self) -> bool:
        return bool(self.submodule[2:].strip("."))


def changes(project: Project, paths: Sequence[str]) -> list[Changed]:
    """What is staged, changed or untracked at or under these paths. Ignored files are not."""
    if not paths:
        return []
    options = ("--porcelain=v2", "-z", "-uall", "--no-renames", "--ignore-submodules=none")
    found = []
    for record in git.records(project.root, "status", *options, "--", *map(git.literal, paths)):
        if record[0] in _FIELDS:
            *fields, name = record.split(" ", _FIELDS[record[0]])
            path = index.from_top(project, name)
            if record[0] == "?":
                found.append(Changed(path, "??"))
            else:
                old = fields[6] if record[0] == "1" and fields[6].strip("0") else ""
                found.append(Changed(path, fields[1], fields[2] * (fields[2][0] == "S"), old))
    return found


def is_nested_repository(project: Project, change: Changed) -> bool:
    path = project.root / change.path
    return change.state == "??" and not path.is_symlink() and os.path.lexists(path / ".git")


def risk(project: Project, change: Changed) -> str:
    """Why this file should not go in unnamed, or "". One that git tracks must have become so."""
    path = project.root / change.path
    if is_nested_repository(project, change):
        return "a repository of its own"
    if path.is_symlink() or not path.is_file() or change.state == "D.":
        return ""
    if (size := path.stat().st_size) > LARGE_BYTES:
        before = git.output(project.root, "cat-file", "-s", change.old) if change.old else "0"
        if int(before or 0) <= LARGE_BYTES:
            return f"{size // 2**20} MB"
    return "looks like a secret" if _is_secret(project, change) else ""


def _is_secret(project: Project, change: Changed) -> bool:
    name = "" if re.search(_SAMPLE_NAME, change.path) else change.path
    by_name = re.search(_SECRET_NAME, name)
    if by_name and not change.old:
        return True
    with (project.root / change.path).open("rb") as file:
        added = file.read(_READ_BYTES).decode("latin-1")
    is_suspect = by_name or re.search(_SUSPECT_NAME, name)
    if change.old and (is_suspect or redact.holds_key(added)):
        spec = git.literal(change.path)
        diff = git.output(project.root, "diff-index", "-U0", "HEAD", "--", spec)
        added = "\n".join(re.findall(r"(?m)^\+(?!\+\+ )(.*)", diff))
    return redact.mask(added) != added if is_suspect else redact.holds_key(added)

"""Whether a text gives one project away. The model is asked too; this check does not trust it."""

import os
import re

from aa_ma.system import git, redact
from aa_ma.system.project import Project
from aa_ma.tasks import find

# Names that say nothing about the project that has them.
_COMMON = re.compile(
    r"(?i)project|repo|app|api|main|src|code|work|web|tests?|docs|lib|tmp|readme(\.md)?"
    r"|package\.json|pyproject\.toml|cargo\.toml|go\.mod|makefile|dockerfile|\.gitignore"
    r"|(claude|agents)\.md|requirements\.txt|tsconfig\.json|__init__\.py"
)
_ADDRESS = re.compile(
    r"://|\w@[\w-]+\.\w|\b\d{1,3}(\.\d{1,3}){3}\b|(?<![\w.])(/home/|/Users/|[A-Z]:\\)"
    r"|\w\.(internal|local|corp|lan|intranet|com|net|org|io)\b"
    r"|(?i:\b(this|our) (project|repo|repository|codebase|company|client|customer)\b)"
)


def _names(project: Project) -> set[str]:
    """Its own, its remote's, its tasks' and its files'."""
    names = {project.root.name, *(task.name for task in find.all_tasks(project))}
    if project.git_dir:
        remote = git.output(project.root, "config", "remote.origin.url").removesuffix(".git")
        names.update(re.split("[/:]", remote)[-2:])
        tracked = git.output(project.root, "ls-files", "-z").split("\0")
        names.update(name for path in tracked if "." in (name := path.rpartition("/")[2]))
    return {name.casefold() for name in names if len(name) > 2 and not _COMMON.fullmatch(name)}


def is_private(project: Project, words: str) -> bool:
    if _ADDRESS.search(words) or redact.MASK in redact.mask(words) or str(project.root) in words:
        return True
    folded = words.casefold()
    for name in _names(project):
        if name in folded and re.search(rf"(?<![^\W_]){re.escape(name)}(?![^\W_])", folded):
            return True
    paths = {path.rstrip("./") for path in re.findall(r"(?<![\w/])\w[\w./-]{2,200}", words)}
    own = (path for path in paths if re.search("[./]", path) and not _COMMON.fullmatch(path))
    return any(os.path.lexists(project.root / path) for path in own)

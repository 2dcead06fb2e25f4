"""A note's scope: where it is kept, which module it describes, and whether it is private.

SessionStart imports this module, so git is imported and patterns are compiled on use.
"""

import hashlib
import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from aa_ma.memory.notes.note import Note, Place
from aa_ma.system import redact
from aa_ma.system.errors import AaMaError
from aa_ma.system.project import Project
from aa_ma.tasks import find

MODULE_FILE = "CLAUDE.md"


def checked_name(name: str, kind: str) -> str:
    if not re.fullmatch(r"\w[\w.-]{0,79}", name):
        raise AaMaError(f"{name!r} cannot name an {kind}", "use letters, digits, `.`, `_` and `-`")
    return name


def place_for(
    project: Project,
    words: str,
    *,
    module: str = "",
    agent: str = "",
    org: str = "",
    personal: bool = False,
    general: bool = True,
) -> Place:
    """An agent's note leaves the project only if it is `general` and not private."""
    if sum(map(bool, (module, agent or personal, org))) > 1:
        raise AaMaError("a note has one scope", "give a module, an agent or an organisation")
    if module:
        return Place("module", module_name(project, module))
    if agent:
        leaves = personal or (general and not is_private(project, words))
        return Place("agent", checked_name(agent, "agent"), shared=not leaves)
    if org:
        return Place("organisation", checked_name(org, "organisation"), shared=False)
    return Place("personal", shared=False) if personal else Place()


def module_name(project: Project, typed: str) -> str:
    """The module's folder, from the project's root."""
    folder = Path(os.path.realpath(project.root / typed.replace("\0", "")))
    if folder.is_dir() and folder != project.root and project.holds(folder):
        name = project.relative(folder)
        if not {".git", ".aa-ma", ".claude"} & set(name.lower().split("/")):
            return name
    fix = "name a source folder, from the project's root"
    raise AaMaError(f"{typed!r} is not a module of this project", fix)


def module_digest(project: Project, module: str) -> str:
    """A digest of the module's files on disk, so committing them changes nothing."""
    folder = project.root / module
    if project.git_dir:
        from aa_ma.system import git

        # Do not run git in the module's folder: it may be a committed bare repo with a config.
        ups = (folder, *folder.parents)
        top = next(up for up in ups if up == project.root or (up / ".git").exists())
        spec = git.literal(folder.relative_to(top).as_posix())
        listed = git.records(top, "ls-files", "-z", "-co", "--exclude-standard", "--", spec)
        paths = [top / name for name in listed]
    else:
        paths = [path for path in folder.rglob("*") if "__pycache__" not in path.parts]
    total = hashlib.sha256()
    for name in sorted({path.relative_to(folder).as_posix() for path in paths}):
        if Path(name).name != MODULE_FILE:
            with suppress(OSError, AaMaError):
                content = project.read_bytes(folder / name).replace(b"\r\n", b"\n")
                total.update(os.fsencode(name) + hashlib.sha256(content).digest())
    return "h" + total.hexdigest()[:12]


def by_module(notes: Iterable[Note]) -> dict[str, list[Note]]:
    grouped: dict[str, list[Note]] = {}
    for note in notes:
        if note.scope == "module":
            grouped.setdefault(note.owner, []).append(note)
    return grouped


def stale_modules(project: Project, notes: Iterable[Note]) -> list[tuple[str, str]]:
    """The problem and fix for each module that changed after the last of its notes was written."""
    found = []
    for module, own in by_module(note for note in notes if note.live).items():
        newest = max(own, key=lambda note: note.updated).id
        try:
            now = module_digest(project, module_name(project, module))
        except AaMaError:
            fix = f"correct `module:` in its notes, or `aa-ma note retire {newest}`"
            found.append((f"the module {module} has notes but is gone", fix))
            continue
        if (stamps := {note.covers for note in own} - {""}) and now not in stamps:
            fix = f"`aa-ma note edit {newest} --file FILE`; leave out --file if it still holds"
            found.append((f"{module} has changed since its context was written", fix))
    return found


# Names that say nothing about the project that has them.
_COMMON = (
    r"(?i)project|repo|app|api|main|src|code|work|web|tests?|docs|lib|tmp|readme(\.md)?"
    r"|package\.json|pyproject\.toml|cargo\.toml|go\.mod|makefile|dockerfile|\.gitignore"
    r"|(claude|agents)\.md|requirements\.txt|tsconfig\.json|__init__\.py"
)
_ADDRESS = (
    r"://|\w@[\w-]+\.\w|\b\d{1,3}(\.\d{1,3}){3}\b|(?<![\w.])(/home/|/Users/|[A-Z]:\\)"
    r"|\w\.(internal|local|corp|lan|intranet|com|net|org|io)\b"
    r"|(?i:\b(this|our) (project|repo|repository|codebase|company|client|customer)\b)"
)


def _names(project: Project) -> set[str]:
    """The names of the project, its remote, its tasks and its files."""
    names = {project.root.name, *(task.name for task in find.all_tasks(project))}
    if project.git_dir:
        from aa_ma.system import git

        remote = git.output(project.root, "config", "remote.origin.url").removesuffix(".git")
        names.update(re.split("[/:]", remote)[-2:])
        tracked = git.output(project.root, "ls-files", "-z").split("\0")
        names.update(name for path in tracked if "." in (name := path.rpartition("/")[2]))
    return {name.casefold() for name in names if len(name) > 2 and not re.fullmatch(_COMMON, name)}


def is_private(project: Project, words: str) -> bool:
    """Whether the text identifies the project. The model's own opinion is not trusted."""
    if (
        re.search(_ADDRESS, words)
        or redact.MASK in redact.mask(words)
        or str(project.root) in words
    ):
        return True
    folded = words.casefold()
    for name in _names(project):
        if name in folded and re.search(rf"(?<![^\W_]){re.escape(name)}(?![^\W_])", folded):
            return True
    paths = {path.rstrip("./") for path in re.findall(r"(?<![\w/])\w[\w./-]{2,200}", words)}
    own = (path for path in paths if re.search("[./]", path) and not re.fullmatch(_COMMON, path))
    return any(os.path.lexists(project.root / path) for path in own)

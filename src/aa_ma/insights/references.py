"""Lines that name a file or its module. A text match, so it works for any language."""

import re
from pathlib import PurePosixPath
from typing import NamedTuple

from aa_ma.system import git, redact, tree
from aa_ma.system.errors import AaMaError
from aa_ma.system.project import Project
from aa_ma.system.text import shorten

_STANDS_FOR_FOLDER = ("__init__", "index", "mod")
_IMPORTS = r"\b(?:import|from|require(?:_relative|_once)?|include|use|using|mod|source|load)\b"
_CLASS_FILES = (".java", ".kt", ".cs", ".swift", ".scala")
_PROSE = (".md", ".mdx", ".rst", ".adoc")


class Reference(NamedTuple):
    path: str
    line: int
    text: str


def is_prose(path: str) -> bool:
    return path.lower().endswith(_PROSE)


def _module(path: PurePosixPath) -> PurePosixPath:
    """What code calls it: no suffix, and the folder for a package's own file or for Go."""
    if (path.stem in _STANDS_FOR_FOLDER or path.suffix == ".go") and path.parent.name:
        return path.parent
    return path.with_name(path.stem)


def _pattern(path: PurePosixPath, is_folder: bool) -> re.Pattern[str]:
    module = _module(path)
    name = rf"(?<![\w-]){re.escape(module.name)}(?![\w-])"
    if path.suffix in _CLASS_FILES or re.fullmatch(r"(?:[A-Z][a-z0-9]+){2,}", module.name):
        return re.compile(name)  # a class, which its neighbours use with no import
    forms = [
        rf"^[\s}}]*[#@]?(?:(?:pub|export) +)?{_IMPORTS}.*{name}",
        rf"^\s*{name}(?: as \w+)?,\s*$",  # in a list of imported names
        rf"{_IMPORTS}[\s(]*[\"'][^\"']*{name}",
        rf"/{name}[\"']|\./{name}",
    ]
    if is_folder or module.name != path.stem:
        forms.append(rf"(?<!\.){name}/")
    elif path.suffix or not path.name.islower():  # `run` alone is only a word; `Makefile` is not
        forms.append(rf"(?<![\w-]){re.escape(path.name)}\b")
    if module.parent.name:
        forms.append(rf"\b{re.escape(module.parent.name)}(?:[./\\]|::){name}")
    return re.compile("|".join(forms))


def _grep(project: Project, *args: str) -> str:
    where = "--untracked" if project.git_dir else "--no-index"
    fixed = ("grep", where, "--exclude-standard", "--no-recurse-submodules", "--no-color", "-z")
    plain = ("-c", "grep.fullName=false", "-c", "grep.column=false")
    try:
        return git.run(project.root, *plain, *fixed, "-I", *args).decode(errors="replace")
    except AaMaError as error:
        if error.cause.rstrip().endswith("failed:"):  # no match: exit 1, and not a word
            return ""
        raise


def _namesakes(project: Project, module: PurePosixPath) -> set[str]:
    """The folders of other modules that have the same name."""
    listed = git.output(
        project.root, "ls-files", "-z", "--cached", "--others", "--exclude-standard"
    )
    files = (PurePosixPath(path) for path in listed.split("\0") if module.name in path)
    others = (other for other in map(_module, files) if other.name == module.name)
    return {other.parent.as_posix() for other in others if other != module}


def _means_another(found: Reference, module: PurePosixPath, namesakes: set[str]) -> bool:
    named = set(re.findall(r"[\w-]+", found.text))
    if not namesakes or module.parent.name in named:
        return False
    is_neighbour = PurePosixPath(found.path).parent.as_posix() in namesakes
    return is_neighbour or any(PurePosixPath(folder).name in named for folder in namesakes)


def find(project: Project, target: str) -> list[Reference]:
    """The first such line of each file. `target` is a file or folder, from the project's root."""
    path = PurePosixPath(target)
    module, pattern = _module(path), _pattern(path, (project.root / target).is_dir())
    namesakes = _namesakes(project, module)
    matches = _grep(project, "-n", "-F", "-e", module.name, "--", *tree.CODE)
    first: dict[str, Reference] = {}
    for name, number, text in re.findall(r"([^\0]+)\0(\d+)\0(.*)\n?", matches):
        # A minified line holds every name, and costs the pattern dearly.
        if name in first or len(text) > 2000 or PurePosixPath(name).is_relative_to(path):
            continue
        found = Reference(name, int(number), text)
        if pattern.search(text) and not _means_another(found, module, namesakes):
            first[name] = found._replace(text=shorten(redact.mask(text), 100))
    return list(first.values())

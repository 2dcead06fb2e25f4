"""`aa-ma impact`: what a change to a file could reach.

References are found by a text match, so it works for any language.
"""

import os
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from aa_ma.reports import git_figures
from aa_ma.reports.git_figures import Commit
from aa_ma.system import git, redact, tree
from aa_ma.system.errors import AaMaError
from aa_ma.system.project import Project
from aa_ma.system.text import shorten
from aa_ma.tasks import find
from aa_ma.tasks.task import Task

_STANDS_FOR_FOLDER = ("__init__", "index", "mod")
_IMPORTS = r"\b(?:import|from|require(?:_relative|_once)?|include|use|using|mod|source|load)\b"
_MATCH = r"([^\0]+)\0(\d+)\0(.*)\n?"  # a line of `git grep -z -n`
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


def references(project: Project, target: str) -> list[Reference]:
    """The first such line of each file. `target` is a file or folder, from the project's root."""
    path = PurePosixPath(target)
    module, pattern = _module(path), _pattern(path, (project.root / target).is_dir())
    namesakes = _namesakes(project, module)
    matches = _grep(project, "-n", "-F", "-e", module.name, "--", *tree.CODE)
    first: dict[str, Reference] = {}
    for name, number, text in re.findall(_MATCH, matches):
        # A minified line holds every name, and costs the pattern dearly.
        if name in first or len(text) > 2000 or PurePosixPath(name).is_relative_to(path):
            continue
        found = Reference(name, int(number), text)
        if pattern.search(text) and not _means_another(found, module, namesakes):
            first[name] = found._replace(text=shorten(redact.mask(text), 100))
    for found in _from_inside(project, path):
        first.setdefault(found.path, found)
    return list(first.values())


# How a file imports the package around it without naming it. The group holds the way up.
_UPWARDS = {
    "__init__": r"^\s*from\s+(\.+)\s*import\b",
    "index": rf"""{_IMPORTS}[\s(]*["'](\.\.?(?:/\.\.)*)(?:/(?:index(?:\.\w+)?)?)?["']""",
    "mod": r"^\s*(?:pub )?use ((?:super::)+)",
}


def _from_inside(project: Project, path: PurePosixPath) -> Iterator[Reference]:
    """Such as `from . import X`, for a package's own file."""
    if path.stem not in _UPWARDS:
        return
    needles = ("-e", "from", "-e", "require", "-e", "import", "-e", "super::")
    matches = _grep(project, "-n", "-F", *needles, "--", git.literal(path.parent.as_posix()))
    for name, number, text in re.findall(_MATCH, matches):
        way = len(text) <= 2000 and name != str(path) and re.search(_UPWARDS[path.stem], text)
        if way and _reached(PurePosixPath(name), way[1], path.stem) == path.parent:
            yield Reference(name, int(number), shorten(redact.mask(text), 100))


def _reached(source: PurePosixPath, way: str, stem: str) -> PurePosixPath | None:
    ups = {
        "__init__": len(way) - 1,
        "index": way.count(".."),
        "mod": way.count("super") - (source.stem != "mod"),
    }[stem]
    return source.parents[ups] if ups < len(source.parents) else None


_RECENT = 300  # commits
_SWEEP = 30  # a commit of more files than this says nothing about which belong together
_MOST_TELLING_FIRST = ("context-log", "reference", "tasks", "plan")


class EarlierTask(NamedTuple):
    name: str
    commits: int  # that carry its signature and changed the path
    mention: str  # a file and line of the task that names the path, or ""


class Impact(NamedTuple):
    path: str
    reach: str  # low, medium or high, by the number of dependants
    dependants: list[Reference]
    tests: list[Reference]
    docs: list[Reference]
    commits: int
    changes_with: dict[str, int]  # the commits that each file shares with it
    tasks: list[EarlierTask]


def of(project: Project, typed: str) -> Impact:
    path = _resolve(project, typed)
    follow = () if (project.root / path).is_dir() else ("--follow",)
    limits = (f"--max-count={_RECENT}", "--no-merges", *follow, "--", git.literal(path))
    commits = list(git_figures.details(project, git_figures.stamps(project, *limits)))
    if not commits and not os.path.lexists(project.root / path):
        raise AaMaError(f"{path} is neither in the project nor in its history", "check the path")
    found = references(project, path)
    docs = [each for each in found if is_prose(each.path)]
    tests = [each for each in found if git_figures.is_test(each.path) and each not in docs]
    dependants = [each for each in found if each not in docs and each not in tests]
    reach = "low" if len(dependants) <= 2 else "medium" if len(dependants) <= 5 else "high"
    companions, tasks = _companions(project, path, commits), _tasks(project, path, commits)
    return Impact(path, reach, dependants, tests, docs, len(commits), companions, tasks)


def _resolve(project: Project, typed: str) -> str:
    """From the working folder; failing that, from the project's root."""
    path = Path(typed) if os.path.lexists(typed) else project.root / typed
    path = Path(os.path.realpath(project.inside(path)))
    if path == project.root:
        raise AaMaError("that is the whole project", "name the files or folders that will change")
    return project.relative(path)


def _companions(project: Project, path: str, commits: list[Commit]) -> dict[str, int]:
    focused = (commit for commit in commits if len(commit.edits) <= _SWEEP)
    counts = Counter(edit.path for commit in focused for edit in commit.edits)
    kept = [
        (other, count)
        for other, count in counts.most_common()
        if count > 1 and not Path(other).is_relative_to(path) and (project.root / other).exists()
    ]
    return dict(kept[:10])


def _tasks(project: Project, path: str, commits: list[Commit]) -> list[EarlierTask]:
    signed = Counter(name for commit in commits for name in commit.tasks)
    mentions = {task.name: _mention(task, path) for task in find.all_tasks(project)}
    names = [name for name, _ in signed.most_common()]
    names += [name for name, place in mentions.items() if place and name not in signed]
    return [EarlierTask(name, signed[name], mentions.get(name, "")) for name in names]


def _mention(task: Task, path: str) -> str:
    pattern = re.compile(rf"(?<![\w./-])(?:\./)?{re.escape(path)}(?![\w-]|\.\w)")
    for kind in _MOST_TELLING_FIRST:
        try:
            text = task.text(kind)
        except AaMaError:  # `status` reports it; it must not hide the other tasks
            continue
        if match := path in text and pattern.search(text):
            line = text.count("\n", 0, match.start()) + 1
            return f"{task.file(kind)}:{line}"
    return ""


_MOST = 12


def as_json(impact: Impact) -> dict[str, object]:
    lists = ("dependants", "tests", "docs", "tasks")
    return impact._asdict() | {k: [row._asdict() for row in getattr(impact, k)] for k in lists}


def as_text(impact: Impact) -> str:
    lines = [f"{impact.path}: {impact.reach} reach, dependants: {len(impact.dependants)}"]
    lines += [f"  {row}" for row in _capped([f"{_place(r)} {r.text}" for r in impact.dependants])]
    together = [f"{path} {count}/{impact.commits}" for path, count in impact.changes_with.items()]
    for title, parts in (
        ("Tests", list(map(_place, impact.tests)) or ["none names it"]),
        ("Docs", list(map(_place, impact.docs))),
        ("Changes with", together),
        ("Tasks", list(map(_task, impact.tasks))),
    ):
        lines += [f"  {title}: {', '.join(_capped(parts))}"] if parts else []
    return "\n".join(lines)


def _capped(parts: list[str]) -> list[str]:
    return parts[:_MOST] + [f"and {len(parts) - _MOST} more (--json)"] * (len(parts) > _MOST)


def _place(reference: Reference) -> str:
    return f"{reference.path}:{reference.line}"


def _task(task: EarlierTask) -> str:
    commits = f"commits: {task.commits}" if task.commits else ""
    return f"{task.name} ({'; '.join(filter(None, [commits, task.mention]))})"

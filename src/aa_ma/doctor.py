"""`aa-ma doctor`: checks the runtime, hooks, config, tasks and notes, and gives each fix."""

import os
import pkgutil
import shutil
from collections.abc import Callable, Iterable, Iterator
from difflib import get_close_matches
from importlib import import_module
from typing import Any

import aa_ma
from aa_ma.hosts.codex import settings as codex_settings
from aa_ma.system import config, files, git, session, user_folders
from aa_ma.system.config import Section
from aa_ma.system.errors import AaMaError, Finding, from_os_error
from aa_ma.system.project import LOCAL, Project
from aa_ma.tasks import find
from aa_ma.tasks.model import Problem
from aa_ma.tasks.task import Task
from aa_ma.work import status

_LIBRARIES = (
    *("frontmatter", "httpx", "jinja2", "markdown_it", "pydantic", "rich", "sqlite3"),
    *("charset_normalizer", "junitparser", "tree_sitter", "yaml"),
    *(f"tree_sitter_{name}" for name in ("bash", "go", "javascript", "python", "rust")),
    "tree_sitter_typescript",
)


def _runtime(project: Project) -> Iterator[Finding]:
    has_git = bool(shutil.which("git"))
    yield from _git(project) if has_git else [Finding("git is not on PATH", "install git")]
    for name in (*_LIBRARIES, *(["git"] if has_git else [])):
        try:
            import_module(name)
        except ImportError as error:
            runtime = user_folders.cache_folder() / "runtime"
            fix = f"delete {runtime} and start a new session; with pip, install aa-ma again"
            yield Finding(f"the library {name} cannot be loaded: {error}", fix)
    state = user_folders.state_folder()
    nearest = next(folder for folder in (state, *state.parents) if folder.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        # An agent's sandbox blocks verbs from writing here, but not hooks.
        problem = f"{state} cannot be written from here; hooks keep handoffs and errors there"
        fix = "make it writable, or set XDG_STATE_HOME; in an agent's sandbox this is normal"
        yield Finding(problem, fix, advice=session.current.in_agent)


def _git(project: Project) -> Iterator[Finding]:
    if project.git_dir is None:
        yield Finding("this is not a git repository, so nothing is committed", "`git init`", True)
        return
    if not git.output(project.root, "var", "GIT_AUTHOR_IDENT"):
        fix = "set `git config user.name` and `git config user.email`"
        yield Finding("git does not know who you are, so commits will fail", fix)
    if project.local.name != LOCAL:
        problem = f"{LOCAL} is in git or is not a folder, so it is not believed"
        yield Finding(problem, f"`git rm -r --cached {LOCAL}`, and delete it", advice=True)
    if git.output(project.root, "check-ignore", "--", project.relative(project.active / "task")):
        problem = "git ignores .claude/dev/, so tasks do not travel with the code"
        yield Finding(problem, "in .gitignore, write `.claude/*` and `!.claude/dev/`", advice=True)


Sections = dict[str, Section[Any]]


def all_sections() -> Sections:
    """Every section that some module of the package declares, by name and in order."""
    found: Sections = {}
    for module in pkgutil.walk_packages(aa_ma.__path__, "aa_ma."):
        if not module.name.endswith("__main__"):
            values = vars(import_module(module.name)).values()
            found |= {value.name: value for value in values if isinstance(value, Section)}
    return dict(sorted(found.items()))


def _config(project: Project) -> Iterator[Finding]:
    shared, personal = config.shared_file(project), config.personal_file()
    present = [path for path in (personal, shared) if path.exists()]
    sections = all_sections() if present else {}
    for path in present:
        name = project.relative(path)
        try:
            data = project.read_bytes(path) if path == shared else files.read_bytes(path)
            tables = config.parse(data, name)
        except AaMaError as error:
            yield Finding(error.cause, error.fix)
            continue
        for title, table in tables.items():
            if title not in sections:
                yield Finding(f"{name}: [{title}] is not a section", _nearest(title, [*sections]))
            elif not isinstance(table, dict):
                yield Finding(f"{name}: {title} is not a table", f"write [{title}]")
            else:
                yield from _table(sections[title], table, name, is_shared=path == shared)


def _table(
    section: Section[Any], table: dict[str, Any], name: str, *, is_shared: bool
) -> Iterator[Finding]:
    from aa_ma.system import validation

    where, keys = f"{name} [{section.name}]", list(section.shape._fields)
    read = {}
    for key, value in table.items():
        if key not in keys:
            yield Finding(f"{where}: {key} is not a key", _nearest(key, keys))
        elif is_shared and key in section.personal:
            problem = f"{where}: {key} is personal, so it is ignored in the shared file"
            yield Finding(problem, f"move it to {config.personal_file()}")
        else:
            read[key] = value
    try:
        validation.validate(validation.model_of(section.shape, section.limits), read, where)
    except AaMaError as error:
        yield Finding(error.cause, error.fix)


def _nearest(word: str, known: list[str]) -> str:
    close = get_close_matches(word, known, 1)
    return f"write {close[0]}" if close else f"remove it (known: {', '.join(known)})"


Check = Callable[[Project], Iterable[Finding]]


def _hooks(project: Project) -> Iterator[Finding]:
    from aa_ma.hosts.claude import settings  # late, so that a missing pydantic is a finding too

    yield from settings.findings(project)
    yield from codex_settings.findings(project)


def _problems(task: Task) -> Iterator[Problem]:
    yield from status.problems(task)
    for kind, log in (("reference", "reference"), ("context-log", "context_log")):
        try:
            yield from (Problem(task.file(kind), *found) for found in getattr(task, log).problems)
        except AaMaError as error:
            yield task.problem(kind, error)


def _tasks(project: Project) -> Iterator[Finding]:
    for task in find.open_tasks(project):
        for problem in dict.fromkeys(map(str, _problems(task))):
            cause, _, fix = problem.rpartition("; ")
            yield Finding(cause, fix) if cause else Finding(problem, "correct the file")


def _notes(project: Project) -> list[Finding]:
    from aa_ma.memory.api import Memory

    return [Finding(problem, fix) for problem, fix in Memory(project.root).problems()]


_CHECKS: dict[str, Check] = {
    "runtime": _runtime,
    "hooks": _hooks,
    "config": _config,
    "tasks": _tasks,
    "notes": _notes,
}


def _run(check: Check, project: Project) -> Iterator[Finding]:
    try:
        yield from check(project)
    except (AaMaError, OSError) as error:
        refusal = from_os_error(error) if isinstance(error, OSError) else error
        yield Finding(refusal.cause, refusal.fix)
    except ImportError as error:
        yield Finding(f"not checked: {error}", "mend the runtime first")


def findings(project: Project) -> dict[str, list[Finding]]:
    """Run every check. One that fails is itself a finding, and the others still run."""
    return {area: list(_run(check, project)) for area, check in _CHECKS.items()}

"""Checks the shared and the personal settings file."""

import pkgutil
from collections.abc import Iterator
from difflib import get_close_matches
from importlib import import_module
from typing import Any

import aa_ma
from aa_ma.doctor.finding import Finding
from aa_ma.system import config, files
from aa_ma.system.config import Section
from aa_ma.system.errors import AaMaError
from aa_ma.system.project import Project

Sections = dict[str, Section[Any]]


def all_sections() -> Sections:
    """Every section that some module of the package declares, by name and in order."""
    found: Sections = {}
    for module in pkgutil.walk_packages(aa_ma.__path__, "aa_ma."):
        if not module.name.endswith("__main__"):
            values = vars(import_module(module.name)).values()
            found |= {value.name: value for value in values if isinstance(value, Section)}
    return dict(sorted(found.items()))


def findings(project: Project) -> Iterator[Finding]:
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

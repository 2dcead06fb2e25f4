"""Finds a plan's files, and tells which tool wrote them."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from aa_ma.importing.page import Page
from aa_ma.system import text
from aa_ma.system.errors import AaMaError
from aa_ma.system.project import Project

SPEC_KIT, WITH_FILES, SUPERPOWERS = "spec-kit", "planning-with-files", "superpowers"
DEV_DOCS, FRAMEWORK, MARKDOWN = "dev-docs", "claude-memory-framework", "Markdown"
STATUS_FILE = "CURRENT_STATUS.md"
_SIBLINGS = {
    SPEC_KIT: ("spec.md", "plan.md", "research.md", "data-model.md"),
    WITH_FILES: ("findings.md", "progress.md", "notes.md"),
    DEV_DOCS: ("plan.md", "context.md"),
    FRAMEWORK: (
        *(STATUS_FILE, "SPECIFICATIONS.md", "TECHNICAL_ANALYSIS.md"),
        *("CHANGELOG.md", "TECHNICAL_REPORT.md", "TESTING.md"),
    ),
}
_MAIN = (r"task_plan\.md", r"(?:.*-)?tasks\.md", r"PLAN\.md", re.escape(STATUS_FILE))
_MAIN_OTHERWISE = (r"(?:.*-)?plan\.md", r".*\.md")


class Source(NamedTuple):
    format: str
    path: Path
    main: Page
    others: list[Page]
    notes: list[str]  # about files that were passed over


def load(project: Project, given: Path) -> Source:
    path = Path(os.path.abspath(given))
    if not os.path.lexists(path):
        raise AaMaError(f"{given} does not exist", "name a plan's file or folder")
    if path.is_dir():
        path = _main_file(project, path)
    elif path.name == STATUS_FILE and "PLAN.md" in os.listdir(path.parent):
        path = path.with_name("PLAN.md")
    main = _page(project, path)
    source = Source(_format(path, main), path, main, [], [])
    for other in _ledgers(project, source) if source.format == SUPERPOWERS else _siblings(source):
        try:
            source.others.append(_page(project, other, beside=path))
        except (AaMaError, OSError) as error:
            source.notes.append(f"{other.name} was left out: {getattr(error, 'cause', error)}")
    return source


def _read(project: Project, path: Path, beside: Path | None = None) -> str:
    """A file that the user names may lie anywhere. A link that came with a clone may not."""
    if path.is_relative_to(project.root):
        return text.decode(project.read_bytes(path), project.relative(path))
    if beside and path.is_symlink():
        raise AaMaError(f"{path} is a link", "put the real file there")
    return text.read_text(path)


def _page(project: Project, path: Path, beside: Path | None = None) -> Page:
    name = project.relative(path) if path.is_relative_to(project.root) else path.name
    return Page(name, _read(project, path, beside))


def _main_file(project: Project, folder: Path) -> Path:
    for pointer in (folder / ".active_plan", folder / ".planning/.active_plan"):
        if pointer.is_file():
            chosen = pointer.parent / Path(_read(project, pointer).strip()).name / "task_plan.md"
            if chosen.is_file():
                return chosen
    names = sorted(entry.name for entry in os.scandir(folder) if entry.is_file())
    for pattern in (*_MAIN, *_MAIN_OTHERWISE):
        found = [name for name in names if re.fullmatch(pattern, name)]
        if len(found) == 1 and found[0] != "README.md":
            return folder / found[0]
        if len(found) > 1:
            raise AaMaError(f"{folder} holds several plans: {', '.join(found[:8])}", "name one")
    raise AaMaError(f"{folder} holds no plan", "name the plan's file, or the folder that it is in")


def _format(path: Path, page: Page) -> str:
    body, title = "\n".join(page.outline.lines), page.top.title.lower()
    has_status = STATUS_FILE in os.listdir(path.parent)
    if path.name in ("PLAN.md", STATUS_FILE) and (has_status or "claude-memory" in path.parts):
        return FRAMEWORK
    if len(re.findall(r"(?m)^\s*[-*] \[[ xX]\] \W{0,3}T\d{3}", body)) > 1:
        return SPEC_KIT
    if path.name == "task_plan.md" or title.startswith("task plan"):
        return WITH_FILES
    if _is_superpowers(path, title, body):
        return SUPERPOWERS
    if path.name == "tasks.md" and (path.parent.parent.name == "specs" or title[:6] == "tasks:"):
        return SPEC_KIT
    return DEV_DOCS if re.fullmatch(_MAIN[1], path.name) else MARKDOWN


def _is_superpowers(path: Path, title: str, body: str) -> bool:
    """Its tasks are the milestones, where in other plans a "Task" heading only groups."""
    if not re.search(r"(?im)^#{2,4}\W+(?:task|任务|任務)\s*[a-z]{0,2}-?\d", body):
        return False
    step = r"\W{0,4}(?:step|步骤)\s*\d"
    signs = (
        title.endswith("implementation plan"),
        re.search(rf"(?im)^(?:#{{6}} |[-*] \[.\] ){step}", body),
        not re.search(r"(?im)^#{2,3}\W+phase\s*\d", body) and "tasks" not in path.name,
    )
    return "superpowers" in path.parts or "superpowers:" in body or sum(map(bool, signs)) > 1


def _siblings(source: Source) -> list[Path]:
    name, present = source.path.name, os.listdir(source.path.parent)
    if not any(re.fullmatch(pattern, name) for pattern in _MAIN):
        return []  # a copy under another name: the files beside it are not its own
    prefix = name.removesuffix("tasks.md") if name.endswith("tasks.md") else ""
    names = [*_SIBLINGS.get(source.format, ()), *(_SIBLINGS[DEV_DOCS] if "tasks" in name else ())]
    wanted = dict.fromkeys(prefix + sibling for sibling in names)
    return [source.path.with_name(other) for other in wanted if other in present and other != name]


def _ledgers(project: Project, source: Source) -> list[Path]:
    """The one that tracks this plan. Another plan's would tick the wrong tasks."""
    plan = source.path
    homes = (folder / ".superpowers/sdd" for folder in plan.parents[:4])
    if not (home := next(filter(Path.is_dir, homes), None)):
        return []
    if (own := home / plan.stem / "progress.md").is_file():
        return [own]
    for ledger in sorted(filter(Path.is_file, home.glob("**/progress.md"))):
        try:
            said = _read(project, ledger, beside=plan)
        except (AaMaError, OSError):
            return [ledger]  # `load` says why it is left out
        names_a_plan = re.search(r"(?i)plan\W[^\n]*\.md", said)
        is_only = ledger.parent == home and len(list(plan.parent.glob("*.md"))) == 1
        if plan.stem in said or (is_only and not names_a_plan):
            return [ledger]
        if ledger.parent == home and not names_a_plan:
            source.notes.append(f"{project.relative(ledger)} names no plan, so it was not used")
    return []

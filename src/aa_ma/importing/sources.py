"""Finds a plan's files, and detects which tool wrote them."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from aa_ma.importing import vocabulary
from aa_ma.importing.page import Page
from aa_ma.system import text
from aa_ma.system.errors import AaMaError
from aa_ma.system.project import Project

SPEC_KIT, WITH_FILES, SUPERPOWERS = "spec-kit", "planning-with-files", "superpowers"
DEV_DOCS, FRAMEWORK, MARKDOWN = "dev-docs", "claude-memory-framework", "Markdown"
KIRO, OPENSPEC, BMAD, CURSOR = "Kiro", "OpenSpec", "BMAD", "Cursor"
GSD_PLAN, GSD_ROADMAP, GSD_2 = "GSD", "GSD roadmap", "GSD 2"
TASK_MASTER, BEADS, RALPH = "task-master", "beads", "ralph"
STATUS_FILE, SPRINT_STATUS = "CURRENT_STATUS.md", "sprint-status.yaml"
_SIBLINGS = {
    SPEC_KIT: ("spec.md", "plan.md", "research.md", "data-model.md"),
    WITH_FILES: ("findings.md", "progress.md", "notes.md"),
    KIRO: ("requirements.md", "design.md"),
    OPENSPEC: ("proposal.md", "design.md"),
    DEV_DOCS: ("plan.md", "context.md"),
    FRAMEWORK: (
        *(STATUS_FILE, "SPECIFICATIONS.md", "TECHNICAL_ANALYSIS.md"),
        *("CHANGELOG.md", "TECHNICAL_REPORT.md", "TESTING.md"),
    ),
}
_MAIN = (r"task_plan\.md", r"(?:.*-)?tasks\.md", r"PLAN\.md", re.escape(STATUS_FILE))
_MAIN_OTHERWISE = (
    *(r"(?:.*-)?plan\.md", r"epics\.md", r"ROADMAP\.md"),
    *(r"tasks\.json", r"issues\.jsonl", r"prd\.json"),
    r".*\.md",
)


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
    if (source.format == BMAD or path.name == "epics.md") and not _siblings(source):
        source.notes.extend(_stray_trackers(project, path))
    return source


def _stray_trackers(project: Project, epics: Path) -> list[str]:
    """One that lies elsewhere may be another plan's, and would tick the wrong stories."""
    depths = range(3) if epics.is_relative_to(project.root) else ()
    found = (path for depth in depths for path in project.root.glob("*/" * depth + SPRINT_STATUS))
    note = "was not used for the statuses; it is read when it lies beside a plan named epics.md"
    return [f"{project.relative(path)} {note}" for path in sorted(found)]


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
    if not page.is_markdown:
        return _data_format(page)
    if tool := _by_its_marks(path, page):
        return tool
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
    if path.name.endswith(".plan.md"):
        return CURSOR
    if ".gsd" in path.parts:
        return GSD_2
    if path.name == "tasks.md" and (path.parent.parent.name == "specs" or title[:6] == "tasks:"):
        return SPEC_KIT
    return DEV_DOCS if re.fullmatch(_MAIN[1], path.name) else MARKDOWN


def _data_format(page: Page) -> str:
    keys = set(re.findall(r'"(\w+)"\s*:', page.text))
    if page.name.endswith(".jsonl") or "issue_type" in keys:
        return BEADS
    if keys & {"userStories", "user_stories", "stories", "passes"}:
        return RALPH
    if "tasks" in keys:
        return TASK_MASTER
    fix = "name a Markdown plan, or task-master's tasks.json, beads' issues.jsonl or a prd.json"
    raise AaMaError(f"{page.name} has no phases or steps that can be read", fix)


def _by_its_marks(path: Path, page: Page) -> str:
    """The formats that have a shape of their own, wherever the file lies."""
    body = "\n".join(page.outline.lines)

    def has(pattern: str) -> bool:
        return bool(re.search(f"(?im){pattern}", body))

    box = r"[-*] \[.\]\\?\*? \**"
    if re.search(r"(?m)^\s*todos:\s*(?:\n\s*- |\[\s*\{)", page.front_matter):
        return CURSOR
    if path.name.endswith(".plan.md") and has(r"^### To-dos$"):
        return CURSOR
    if has(r"^\s*(?:<tasks>)?<task[\s>]") or (
        has(r"^<objective>") and re.search(r"(?m)^<(?:feature|tasks)>", page.text)
    ):
        return GSD_PLAN
    is_roadmap = "roadmap" in f"{path.name} {page.top.title}".lower()
    is_gsd = ".planning" in path.parts or has(r"^## phase details|^\W*plans\W*:|\d-PLAN\.md")
    is_collapsed = has(r"<summary>.*\bphases? \d") and has(rf"^{box}\W*phase \d")
    if is_collapsed or (is_roadmap and is_gsd and has(rf"^(?:#+ |{box})\W*phase \d|<summary>")):
        return GSD_ROADMAP
    titles = [vocabulary.title_status(section.title)[1] for section in page.top.walk()]
    has_story = any(map(vocabulary.STORY.read, titles)) or has(r"^[-*]\W+(?:x\W+)?story \d")
    has_story = has_story or (path.name == "epics.md" and has(r"^[#* ]+(?:user )?stories\b"))
    is_one_epic = path.name == "epics.md" and not has(r"^#+\W+(?:phase|sprint|milestone) ")
    has_epic = is_one_epic or any(map(vocabulary.EPIC.read, titles))
    if has_story and has_epic and not has(rf"^{box}T\d{{3}}"):
        return BMAD
    parents = set(re.findall(rf"(?m)^{box}(\d+)\\?\. ", body))
    is_flat = parents & set(re.findall(rf"(?m)^{box}(\d+)\.\d+\.? ", body))
    if "openspec" in path.parts and path.name == "tasks.md":
        return OPENSPEC
    if path.parts[-4:-2] == ("kiro", "specs") or ".kiro" in path.parts:
        return KIRO
    if is_flat or (parents and has(r"^\W*_requirements?:")):
        return KIRO
    is_openspec = has(r"^## 1\. ") and has(rf"^{box}1\.1 ") and not has(r"^#+ phase")
    return OPENSPEC if is_openspec and path.name == "tasks.md" else ""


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


def _trackers(source: Source) -> list[Path]:
    """Where the tool may record progress, or which of its lists is the current one."""
    folder, name = source.path.parent, source.path.name
    if source.format == GSD_PLAN and name.endswith("PLAN.md"):
        return [folder / name.replace("PLAN.md", "SUMMARY.md")]
    if name == "epics.md":
        homes = (folder.parent / "implementation-artifacts", folder, folder / "sprint-artifacts")
        return [home / SPRINT_STATUS for home in (*homes, folder.parent / ".bmad-ephemeral")]
    is_task_master = source.format == TASK_MASTER and folder.parent.name == ".taskmaster"
    return [folder.parent / "state.json"] if is_task_master else []


def _siblings(source: Source) -> list[Path]:
    name, present = source.path.name, os.listdir(source.path.parent)
    if trackers := _trackers(source):
        return [path for path in trackers if os.path.lexists(path)][:1]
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

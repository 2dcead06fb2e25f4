"""claude-memory-framework's seven documents, rendered from a task's five files."""

import re
from pathlib import Path
from typing import Any

from aa_ma.reports.card import card
from aa_ma.reports.record import record
from aa_ma.system import files, git, templates, transaction, tree
from aa_ma.system.errors import AaMaError
from aa_ma.system.project import Project
from aa_ma.system.text import printable, shorten
from aa_ma.tasks import escape, history, markdown
from aa_ma.tasks.profile import plan_header
from aa_ma.tasks.task import Task
from aa_ma.work import next_action

DOCUMENTS = (
    "SPECIFICATIONS",
    "TECHNICAL_ANALYSIS",
    "PLAN",
    "TECHNICAL_REPORT",
    "TESTING",
    "CURRENT_STATUS",
    "CHANGELOG",
)
_MOST_CHANGES = 20_000
# A section of the plan goes to the first document whose words its heading has; else to PLAN.
_HOMES = {
    "": r"^\W*(?:milestone\s+m?|m)\d|^(?:facts|decisions)$",  # the other files have it, up to date
    "TESTING": r"\b(?:test|verif|validat)",
    "TECHNICAL_ANALYSIS": r"analy|research|finding|architect|design|decision|risk|assum|constraint",
    "PLAN": r"milestone|step|phase",
    "SPECIFICATIONS": r"summary|objective|goal|scope|require(?!d)|accept|context|audience|"
    r"background|problem|motiv|overview|limitation|specif",
}


def export(task: Task, folder: Path) -> None:
    """Write all seven, or none: a file that a person wrote or edited is never replaced."""
    if folder.is_file():
        raise AaMaError(f"{folder} is a file", "name a folder with --out")
    paths = {name: folder / f"{name}.md" for name in DOCUMENTS}
    if edited := [path.name for path in paths.values() if not templates.is_replaceable(path)]:
        cause = f"{folder} has files that were written or edited by hand: {', '.join(edited)}"
        raise AaMaError(cause, "move them away, or choose another folder with --out")
    task.require_sound()
    values = _values(task, _MOST_CHANGES)
    if unread := values["record"].unread:
        raise AaMaError("\n".join(unread), "correct the file, then repeat")
    values["sections"] = _plan_sections(task)
    contents = {path: templates.stamped(_render(name, values)) for name, path in paths.items()}
    _write(task.project, folder, contents)


def _write(project: Project, folder: Path, contents: dict[Path, str]) -> None:
    if not project.holds(folder):  # recovery reaches nothing outside the project
        for path, content in contents.items():
            files.write_atomic(path, content.encode())
        return
    with transaction.locked(project):
        change = transaction.Transaction(project, "export")
        for path, content in contents.items():
            change.write(path, content.encode())
        change.apply()


def technical_report(task: Task) -> str:
    return _render("TECHNICAL_REPORT", _values(task, 1))


def _render(name: str, values: dict[str, Any]) -> str:
    return templates.render(
        f"reports/{name}.md.j2",
        {"inline": escape.inline, "shorten": shorten, "code": code},
        **values,
    )


def _values(task: Task, moments: int) -> dict[str, Any]:
    commits, header = history.task_commits(task), plan_header(task)
    glance = card(task)
    return {
        "card": glance,
        "profile": glance.profile,
        "objective": header.get("objective") or header.get("goal") or glance.profile.summary,
        "milestones": task.roadmap.milestones,
        "steps": task.roadmap.steps,
        "upcoming": next_action.of(task).item,
        "record": record(task, moments),
        "commits": commits,
        "changed": changed_files(task, [commit.hash for commit in commits]),
    }


def changed_files(task: Task, hashes: list[str]) -> list[str]:
    if not hashes:
        return []
    log = ("log", "--no-walk", "--stdin", "--name-only", "--relative", "--format=", "-z")
    code = tree.code_paths(task.project)
    names = git.run(task.project.root, *log, "--", *code, stdin="\n".join(hashes).encode())
    return sorted(set(names.decode(errors="replace").split("\0")) - {""})


def _plan_sections(task: Task) -> dict[str, list[str]]:
    """The plan's own sections, as they are written, by the document that takes them."""
    outline = markdown.outline(task.text("plan"))
    headings = [block for block in outline.blocks if block.kind == "heading" and block.level == 2]
    ends = [heading.line - 1 for heading in headings[1:]] + [len(outline.raw)]
    sections: dict[str, list[str]] = {name: [] for name in ("", *DOCUMENTS)}
    for heading, end in zip(headings, ends, strict=False):
        title = outline.title(heading).lower()
        home = next((name for name, words in _HOMES.items() if re.search(words, title)), "PLAN")
        closer = [outline.closer] if heading is headings[-1] else []
        sections[home].append("\n".join([*outline.raw[heading.line - 1 : end], *closer]).strip())
    return sections


def code(text: str) -> str:
    """One code span, whatever backticks the text holds."""
    line = shorten(printable(text), 2000)
    fence = "`" * (max(map(len, re.findall("`+", line)), default=0) + 1)
    return f"{fence} {line} {fence}" if "`" in line else f"`{line}`"

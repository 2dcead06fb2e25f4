"""Makes a task's content from another tool's plan."""

import re
from pathlib import Path
from typing import NamedTuple

from aa_ma.importing import fields, knowledge, links, progress, sources
from aa_ma.importing.page import Page
from aa_ma.importing.plan import Phase
from aa_ma.importing.reader import Reader
from aa_ma.importing.sources import Source
from aa_ma.system import redact, validation
from aa_ma.system.errors import AaMaError
from aa_ma.system.project import Project
from aa_ma.system.text import shorten
from aa_ma.tasks import markdown
from aa_ma.tasks.create import NewTask
from aa_ma.tasks.model import MAX_STEPS

_MAX_FACTS = 100  # every session reads them
_MAX_STATEMENT = 600
_TOOL_WORDS = re.compile(
    r"(?i)^(?:tasks|task plan|plan|implementation plan|current status)\s*[:：]\s*"
    r"|[\s:–—-]+(?:implementation plan|task checklist|tasks)$"
)


class Imported(NamedTuple):
    format: str
    task: NewTask
    notes: list[str]  # what could not be placed, and what was in doubt


def convert(project: Project, path: Path, name: str | None, mode: str) -> Imported:
    source = sources.load(project, path)
    phases, unplaced = _read(source)
    links.number(phases)
    notes = [
        *progress.settle(source, phases),
        *links.link(source, phases),
        *unplaced,
        *source.notes,
        *_secrets(source),
    ]
    known = knowledge.gather(source)
    if len(known.facts) > _MAX_FACTS:
        notes.append(
            f"{len(known.facts) - _MAX_FACTS} findings past {_MAX_FACTS} are only in the plan"
        )
    title = redact.mask(_TOOL_WORDS.sub("", source.main.top.title).strip())
    name = _name(title, source.path) if name is None else name
    values = {
        "name": name,
        "title": title or name,
        "objective": _short([knowledge.goal(source)])[0],
        "plan": "\n\n".join(map(_whole, [source.main, *source.others])),
        "milestones": [fields.milestone(phase, mode) for phase in phases],
        "facts": _short(known.facts[:_MAX_FACTS]),
        "decisions": _short(known.decisions),
        "entries": _entries(source, known, notes),
        "origin": {"Imported from": f"{source.main.name} ({source.format})"},
    }
    return Imported(source.format, validation.validate(NewTask, values, source.main.name), notes)


def _read(source: Source) -> tuple[list[Phase], list[str]]:
    """The phases, and notes on what is not in them."""
    page = source.main
    if conflict := markdown.conflicts("\n".join(page.outline.raw)):
        raise AaMaError(
            f"{page.name}:{conflict[0][0]}: merge conflict markers", "resolve the conflict"
        )
    reader = Reader(page, tasks_first=source.format == sources.SUPERPOWERS)
    phases, unplaced = reader.phases, reader.unplaced
    if source.path.name == sources.STATUS_FILE and not any(phase.label for phase in phases):
        listed = progress.status_lists(page)  # a project too small to have a PLAN.md
        phases, unplaced = ([Phase("", 1, steps=listed)], []) if listed else (phases, unplaced)
    steps = sum(len(phase.steps) for phase in phases)
    if not steps and not any(phase.label for phase in phases):
        fix = "list the work as `- [ ] step` lines under headings, or plan it with /aa-ma-plan"
        raise AaMaError(f"{page.name} has no phases or steps that can be read", fix)
    if steps > MAX_STEPS:
        raise AaMaError(f"{page.name} is over the limit of {MAX_STEPS:,} steps a task", "split it")
    for phase in phases:
        phase.title = _TOOL_WORDS.sub("", phase.title) if not phase.label else phase.title
        phase.title = phase.title or "Steps"
    notes = [f"{page.name}:{line}: {problem}" for line, problem in page.outline.problems]
    if unplaced:
        more = ", …" if unplaced[10:] else ""
        notes.append(
            f"{page.name}: {len(unplaced)} box(es) outside any phase are in the plan, but are not "
            f"steps (line {', '.join(map(str, unplaced[:10]))}{more})"
        )
    return phases, notes


def _secrets(source: Source) -> list[str]:
    """The plan keeps the whole text, so what is masked elsewhere is still there."""
    pages = (p for p in (source.main, *source.others) if redact.mask(p.text) != p.text)
    return [f"{page.name} seems to hold a secret; the plan has it unmasked" for page in pages]


def _name(title: str, path: Path) -> str:
    words = re.findall(r"[^\W_]+", (title or path.stem).lower())
    return "-".join(words[:6])[:60].rstrip("-") or "imported"


def _short(statements: list[str]) -> list[str]:
    return [shorten(redact.mask(statement), _MAX_STATEMENT) for statement in statements]


def _whole(page: Page) -> str:
    closer = markdown.outline(page.text).closer  # or it would swallow what is added later
    heading = f"## Imported from `{shorten(page.name, 200)}`"
    return "\n\n".join(filter(None, [heading, page.text.strip("\n"), closer]))


def _entries(source: Source, known: knowledge.Knowledge, notes: list[str]) -> list[object]:
    about = {
        "Format": source.format,
        "Files": [page.name for page in (source.main, *source.others)],
        "Blockers": _short(known.blockers),
        "To look at": notes,
    }
    errors = [("Bug", shorten(error, 80), {"Error": error}) for error in _short(known.errors)]
    return [*errors, ("Import", source.main.name, {k: v for k, v in about.items() if v})]

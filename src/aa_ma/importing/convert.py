"""Converts another tool's plan into the content of a new task."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from aa_ma.importing import accounting, knowledge, plan, sources, vocabulary
from aa_ma.importing.page import BULLET, Page, labelled, plain
from aa_ma.importing.plan import Entry, Phase, Plan, Step
from aa_ma.importing.readers import bmad, checklist, gsd, kiro, records
from aa_ma.importing.sources import Source
from aa_ma.importing.vocabulary import CRITERIA, DEPENDENCY_KEYS, STATUS_KEYS
from aa_ma.system import redact, validation
from aa_ma.system.errors import AaMaError
from aa_ma.system.project import Project
from aa_ma.system.text import printable, shorten
from aa_ma.tasks import markdown, spelling
from aa_ma.tasks.create import NewTask
from aa_ma.tasks.model import ACTIVE, COMPLETE, MAX_STEPS, SETTLED

_READERS = {
    sources.BMAD: bmad.read,
    sources.GSD_PLAN: gsd.read_plan,
    sources.GSD_ROADMAP: gsd.read_roadmap,
    sources.KIRO: kiro.read,
    sources.CURSOR: records.read_cursor,
    sources.TASK_MASTER: records.read_task_master,
    sources.BEADS: records.read_beads,
    sources.RALPH: records.read_ralph,
}
_MAX_FACTS = 100  # every session reads them
_MAX_STATEMENT = 600
_TOOL_WORDS = re.compile(
    r"(?i)^(?:tasks|task plan|plan|implementation plan|current status)\s*[:：]\s*"
    r"|[\s:–—-]+(?:implementation plan|task checklist|tasks|epic breakdown)$"
)
_ANY_PLAN = re.compile(r"(?i)|implementation(?: plan)?|tasks|issues|\.beads|\.taskmaster")


class Imported(NamedTuple):
    format: str
    task: NewTask
    notes: list[str]  # what could not be placed, and what was in doubt


def convert(project: Project, path: Path, name: str | None, mode: str) -> Imported:
    source = sources.load(project, path)
    read = _read(source)
    phases, tool = read.phases, read.format or source.format
    notes = _complete(source, read)
    known = knowledge.gather(source)
    if len(known.facts) > _MAX_FACTS:
        notes.append(
            f"{len(known.facts) - _MAX_FACTS} findings past {_MAX_FACTS} are only in the plan"
        )
    title = redact.mask(_TOOL_WORDS.sub("", read.title or source.main.top.title).strip())
    name = _name(title, source.path) if name is None else name
    values = {
        "name": name,
        "title": title or name,
        "objective": _short([read.goal or knowledge.goal(source)])[0],
        "plan": "\n\n".join(map(_full_text, [source.main, *source.others])),
        "milestones": [_milestone(phase, mode) for phase in phases],
        "facts": _short(known.facts[:_MAX_FACTS]),
        "decisions": _short(known.decisions),
        "entries": _entries(source, tool, known, notes),
        "imported_from": f"{source.main.name} ({tool})",
    }
    return Imported(tool, validation.validate(NewTask, values, source.main.name), notes)


def _read(source: Source) -> Plan:
    page = source.main
    if conflict := markdown.conflicts(
        "\n".join(page.outline.raw) if page.is_markdown else page.text
    ):
        raise AaMaError(
            f"{page.name}:{conflict[0][0]}: merge conflict markers", "resolve the conflict"
        )
    read = _READERS.get(source.format, checklist.read)(source)
    if page.is_markdown and not read.phases:  # in the tool's folder, but not in its shape
        read = checklist.read(source)
    for tracker in (other for other in source.others if other.name.endswith(sources.SPRINT_STATUS)):
        bmad.apply_sprint_status(tracker, read, source)
    phases, steps = read.phases, len(read.steps)
    if not steps and not any(phase.label for phase in phases):
        fix = "list the work as `- [ ] step` lines under headings, or plan it with /aa-ma-plan"
        raise AaMaError(f"{page.name} has no phases or steps that can be read", fix)
    if steps > MAX_STEPS:
        raise AaMaError(f"{page.name} is over the limit of {MAX_STEPS:,} steps a task", "split it")
    for phase in phases:
        if not phase.label and phase.title == page.top.title:
            phase.title = _TOOL_WORDS.sub("", phase.title)
        phase.title = phase.title or "Steps"
    return read


def _complete(source: Source, read: Plan) -> list[str]:
    """Give it ids, statuses and dependencies. Returns all that the user should look at."""
    page = source.main
    plan.assign_ids(read)
    doubts = [*page.outline.problems, *read.notes, *plan.settle(read.phases)]
    doubts += plan.link(read.phases)
    for phase in read.phases:
        doubts += _unread_guards(phase)
        if read.is_sequential:
            plan.keep_order(phase)
    return [
        *accounting.report(page, read),
        *source.notes,
        *_secrets(source),
        *(f"{page.name}:{line}: {redact.mask(note)}" for line, note in dict.fromkeys(doubts)),
    ]


def _unread_guards(phase: Phase) -> Iterator[plan.Note]:
    if phase.values("gate") and not _word(phase, "gate", spelling.GATES):
        yield phase.line, "its gate is neither SOFT nor HARD, and was imported as SOFT"
    for step in phase.steps:
        if _word(step, "gate", spelling.GATES) == "HARD" and not _is_hard(phase):
            yield step.line, "a step has no gate, so this HARD gate was not imported"


def _is_hard(phase: Phase) -> bool:
    return _word(phase, "gate", spelling.GATES) == "HARD"


def _secrets(source: Source) -> list[str]:
    """The plan keeps the whole text, so what is masked elsewhere is still there."""
    pages = (p for p in (source.main, *source.others) if redact.mask(p.text) != p.text)
    return [f"{page.name} seems to hold a secret; the plan has it unmasked" for page in pages]


def _name(title: str, path: Path) -> str:
    """From the title, unless any plan could have that: then from the file, or a folder above."""
    names = (title, path.stem, *(folder.name for folder in path.parents))
    telling = next((name for name in names if not _ANY_PLAN.fullmatch(name)), "")
    words = re.findall(r"[^\W_]+", telling.lower())
    return "-".join(words[:6])[:60].rstrip("-") or "imported"


def _short(statements: list[str]) -> list[str]:
    return [shorten(redact.mask(statement), _MAX_STATEMENT) for statement in statements]


def _full_text(page: Page) -> str:
    heading = f"## Imported from `{shorten(page.name, 200)}`"
    if not page.is_markdown:
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", page.text))])
        return f"{heading}\n\n{fence}\n{page.text.strip()}\n{fence}"
    closer = markdown.outline(page.text).closer  # or it would swallow what is added later
    return "\n\n".join(filter(None, [heading, page.text.strip("\n"), closer]))


def _entries(
    source: Source, tool: str, known: knowledge.Knowledge, notes: list[str]
) -> list[object]:
    about = {
        "Format": tool,
        "Files": [page.name for page in (source.main, *source.others)],
        "Blockers": _short(known.blockers),
        "To look at": notes,
    }
    errors = [("Bug", shorten(error, 80), {"Error": error}) for error in _short(known.errors)]
    return [*errors, ("Import", source.main.name, {k: v for k, v in about.items() if v})]


_TITLE, _PROSE = 200, 1000  # characters; the plan holds the rest
_READ_ELSEWHERE = (*STATUS_KEYS, *DEPENDENCY_KEYS, "gate", "mode")


def _milestone(phase: Phase, mode: str) -> dict[str, object]:
    values = _values(phase, phase.title, "Goal")
    mode = "HITL" if _word(phase, "mode", spelling.MODES) == "HITL" else mode
    values["steps"] = [_step(step, mode) for step in phase.steps]
    if _is_hard(phase):  # only its approval can complete it
        values |= {"gate": "HARD", "status": ACTIVE if phase.status in SETTLED else phase.status}
    return values


def _step(step: Step, mode: str) -> dict[str, object]:
    title = re.sub(
        rf"(?i)^(?:(?:task|(?:sub-?)?step)\s*)?{re.escape(step.id)}[\s:.]+|^step\s*\d+:\s+",
        "",
        step.title,
    )
    result = "Finished before the import." if step.status == COMPLETE else ""
    mode = "HITL" if step.needs_person or _word(step, "mode", spelling.MODES) == "HITL" else mode
    return _values(step, title, "Action") | {"mode": mode, "result": result}


def _word(entry: Entry, key: str, meanings: dict[str, str]) -> str:
    words = (spelling.known_word(value, meanings) for value in entry.values(key))
    return next((word.meaning for word in words if word), "")


def _values(entry: Entry, title: str, prose_key: str) -> dict[str, object]:
    title = printable(redact.mask(title)).strip() or "Untitled"
    prose, criteria = _prose_and_criteria(entry)
    lines = [title, *prose] if len(title) > _TITLE else prose
    text = redact.mask(re.sub("(?<=[.:;。：；]); ", " ", "; ".join(lines)))
    needs = (f"{'Milestone' if isinstance(e, Phase) else 'Task'} {e.id}" for e in entry.needs)
    # In one field, as that is what `next` prints.
    group = redact.mask(entry.group) if isinstance(entry, Step) else ""
    about = (
        f"(Part of {shorten(group, _TITLE)}.)" if group else "",
        shorten(text, _PROSE),
        "(More in the plan, under the same title.)" if entry.has_code or text[_PROSE:] else "",
    )
    fields = {
        "Dependencies": ", ".join(dict.fromkeys(needs)),
        prose_key: " ".join(filter(None, about)),
        "Acceptance Criteria": [shorten(redact.mask(each), _PROSE) for each in criteria],
    }
    kept = {key: value for key, value in fields.items() if value}
    return {"id": entry.id, "title": shorten(title, _TITLE), "status": entry.status, "fields": kept}


def _prose_and_criteria(entry: Entry) -> tuple[list[str], list[str]]:
    """A `Run:` line stays text: nothing imported becomes a check."""
    prose, criteria, command, listing = [entry.text], list(entry.criteria), "", False
    for line in entry.details:
        (key, value), bullet = labelled(line), BULLET.match(line)
        text = plain(line[bullet.end() :] if bullet else line)
        listing = listing and bool(bullet) and not key
        if CRITERIA.fullmatch(key):
            criteria += [plain(value)] if value else []
            listing = not value
        elif listing:
            criteria.append(vocabulary.box(text)[1])
        elif key == "expected" and value:
            criteria.append(f"{command} gives: {value}" if command else f"Expected: {value}")
            command = ""
        elif key not in _READ_ELSEWHERE:
            command = value if key == "run" else command
            prose.append(plain(value) if key in ("goal", "purpose", "action") else text)
    return list(filter(None, prose)), list(filter(None, criteria))

"""Fetches one piece of a task, so that nobody has to read a whole file."""

from collections.abc import Callable
from typing import NamedTuple

from aa_ma.briefing import task_parts
from aa_ma.proof import evidence
from aa_ma.system import words
from aa_ma.system.errors import AaMaError
from aa_ma.system.text import shorten
from aa_ma.tasks import escape, find, history, spelling
from aa_ma.tasks.model import Item, Milestone
from aa_ma.tasks.task import FILES, Task

_WHOLE = 8000  # characters; of a longer file only the headings, or the last lines, are given
_WITH_HEADINGS = ("plan", "reference", "context-log", "verification", "tasks")


class _Section(NamedTuple):
    kind: str
    title: str
    level: int
    line: int
    end: int


def show(task: Task, wanted: str, holding: str = "", page: int = 1) -> str:
    """An id goes before a name, and a name before a heading. Lists are filtered and paged."""
    roadmap, item_id = task.roadmap, spelling.plain_id(wanted)
    name = wanted.lower().strip()
    if name not in _LISTS and (holding or page > 1):
        raise AaMaError(f"{wanted!r} is not a list", f"filter or page one of {', '.join(_LISTS)}")
    if roadmap.step(item_id) or roadmap.milestone(item_id):
        return _item(task, find.item(task, wanted))
    if name in _LISTS:
        return _listing(task, name, holding, page)
    if kind := next((kind for kind, file in FILES.items() if name in (kind, file)), ""):
        return _file(task, kind)
    return _fact(task, name) or _decision(task, name) or _section(task, wanted)


def _lines(task: Task, kind: str, first: int, last: int) -> str:
    lines = task.text(kind).split("\n")[first - 1 : last]
    lines = [escape.untag(line)[0] for line in lines]
    if kind not in ("plan", "tests"):  # those two are stored as their author wrote them
        lines = [escape.plain(line).replace("\n", " ↵ ") for line in lines]
    text = "\n".join(lines).strip()
    return f"{task.file(kind)}:{first}\n{text}"


def _item(task: Task, item: Item) -> str:
    steps = item.steps if isinstance(item, Milestone) else []
    lines = [_lines(task, "tasks", item.line, steps[0].line - 1 if steps else item.end)]
    lines += [f"{step.id} {step.status} {step.mode}: {step.title}" for step in steps]
    lines += [f"! {p}" for p in task.roadmap.problems if p.line == item.line]
    lines += [f"Check: {check.name}: {check.summary}" for check in evidence.checks_of(task, item)]
    lines += [f"Attempt: {line}" for line in task_parts.setbacks(task, item)]
    commits = (commit for commit in history.task_commits(task) if item.label in commit.labels)
    return "\n".join([*lines, *(f"Commit: {c.hash[:12]} {c.subject}" for c in commits)])


_Row = tuple[str, str]  # its heading, if any, and its text


def _facts(task: Task) -> list[_Row]:
    facts = task_parts.current_facts(task)
    return [(f.section or "Facts", f"{f.id} {task_parts.fact_line(f)}") for f in facts]


def _decisions(task: Task) -> list[_Row]:
    entries = task_parts.all_decisions(task)
    return [("", f"{entry.date} {task_parts.decision_line(entry)}".strip()) for entry in entries]


def _amendments(task: Task) -> list[_Row]:
    return [
        ("", f"{e.date} {e.title}\n{_untagged(e.body)}") for e in task_parts.all_amendments(task)
    ]


def _untagged(text: str) -> str:
    return "\n".join(escape.untag(line)[0] for line in text.split("\n")).strip()


_LISTS: dict[str, Callable[[Task], list[_Row]]] = {
    "facts": _facts,
    "decisions": _decisions,
    "amendments": _amendments,
    "blockers": lambda task: [("", line) for line in task_parts.blockers(task)],
}


def _pages(rows: list[_Row]) -> list[list[str]]:
    pages: list[list[str]] = []
    room, above = 0, ""
    for heading, text in rows:
        if len(text) >= room:
            pages.append([])
            room, above = _WHOLE, ""
        lines = [f"## {heading}"] * (heading != above) + [text.replace("\n", "\n  ")]
        pages[-1] += lines
        room, above = room - sum(len(line) + 1 for line in lines), heading
    return pages


def _listing(task: Task, name: str, holding: str, page: int) -> str:
    def folded(text: str) -> str:
        return words.normalised(text).casefold()

    wanted = folded(holding).split()
    rows = [row for row in _LISTS[name](task) if all(w in folded(" ".join(row)) for w in wanted)]
    if not (pages := _pages(rows)):
        return f"Task {task.name} has no {name}{f' with {holding!r}' if holding else ''}."
    if not 1 <= page <= len(pages):
        raise AaMaError(f"there is no page {page} of {name}", f"give 1 to {len(pages)}")
    more = f"Page {page} of {len(pages)}: add `--page N` for another, or words to filter by."
    return "\n".join(pages[page - 1] + [more] * (len(pages) > 1))


def _fact(task: Task, name: str) -> str:
    fact = next((fact for fact in task.reference.facts if fact.id == name), None)
    return _lines(task, "reference", fact.line, fact.end) if fact else ""


def _decision(task: Task, name: str) -> str:
    """An older log names a decision in its heading, or in a list among others."""
    for entry in task_parts.all_decisions(task):
        heading = f"{entry.kind} {entry.title}".lower().replace(":", " ").split()
        named = [word for word in heading[:2] if word.startswith("ad-")]
        if name in (entry.id, entry.fields.get("id", "").lower(), *named):
            return _lines(task, "context-log", entry.line, entry.end)
    if name.startswith("ad-"):
        for entry in task.context_log.entries:
            if name in entry.body.lower().translate(dict.fromkeys(b"*:,.()`", " ")).split():
                return _lines(task, "context-log", entry.line, entry.end)
    return ""


def _sections(task: Task, kind: str) -> list[_Section]:
    from aa_ma.tasks import markdown

    outline = markdown.outline(task.text(kind))
    found: list[_Section] = []
    starts = dict.fromkeys(range(1, 7), len(outline.raw) + 1)  # of the next section, by level
    for block in reversed([block for block in outline.blocks if block.kind == "heading"]):
        title = escape.plain(outline.title(block))
        found.append(_Section(kind, title, block.level, block.line, starts[block.level] - 1))
        starts |= dict.fromkeys(range(block.level, 7), block.line)
    return found[::-1]


def _file(task: Task, kind: str) -> str:
    text = task.text(kind)
    if not text.strip():
        return f"{task.file(kind)} is empty or absent."
    last = text.count("\n") + 1
    if len(text) <= _WHOLE:
        return _lines(task, kind, 1, last)
    if sections := _sections(task, kind) if kind in _WITH_HEADINGS else []:
        lines = [f"{'#' * section.level} {shorten(section.title, 100)}" for section in sections]
        return "\n".join(
            [f'{task.file(kind)} is long; `aa-ma show "HEADING"` gives one of', *lines]
        )
    return _lines(task, kind, min(last - 1, text.count("\n", 0, -_WHOLE) + 2), last)


def _section(task: Task, wanted: str) -> str:
    name = " ".join(wanted.lower().lstrip("# ").rstrip("…").split())
    sections = [section for kind in _WITH_HEADINGS for section in _sections(task, kind)]
    exact = [section for section in sections if section.title.lower() == name]
    near = [section for section in sections if name in section.title.lower()]
    # What looks like an id is not searched for inside headings.
    found = exact or ([] if spelling.plain_id(wanted)[:1].isdigit() and " " not in name else near)
    if len({section.title.lower() for section in found}) == 1:  # the plan repeats the roadmap's
        return "\n\n".join(_lines(task, s.kind, s.line, s.end) for s in found[:5])
    if found:
        listed = "".join(f"\n{s.kind}: {shorten(s.title, 100)}" for s in found[:10])
        raise AaMaError(f"{len(found)} headings match {wanted!r}{listed}", "give more of one")
    task.require_sound()
    raise AaMaError(
        f"task {task.name} has no step, milestone, decision, fact or heading {wanted!r}",
        f"see the ids with `aa-ma status --task {task.name}`, or try `aa-ma search`",
    )

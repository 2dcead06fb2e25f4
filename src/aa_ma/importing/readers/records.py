"""The formats that keep tasks as JSON or YAML records: task-master, beads, ralph and Cursor."""

import json
import re
from collections import defaultdict, deque
from typing import Any, TypeVar

import yaml
from pydantic import AliasChoices, BaseModel, ConfigDict, Field, model_validator

from aa_ma.importing import vocabulary
from aa_ma.importing.page import Page, line_list, plain
from aa_ma.importing.plan import Entry, Phase, Plan, Step
from aa_ma.importing.sources import Source
from aa_ma.system import validation
from aa_ma.system.errors import AaMaError
from aa_ma.tasks.model import COMPLETE, PENDING, SKIPPED

E = TypeVar("E", bound=Entry)
_TITLE_KEY = re.compile(r'"(title|description)"\s*:\s*("(?:[^"\\]|\\.)*")')
# In "Removed the old flag" and "Duplicate rows are merged", the work was done.
_GIVEN_UP = re.compile(
    r"(?i)\b(?:won['’]?t[ _-]?(?:do|fix|implement)|not (?:planned|needed|a bug|reproducible)"
    r"|no longer needed|out of scope|duplicate|superseded|obsolete|cancell?ed|abandoned|descoped)"
    r"(?=\s*(?:$|[.,:;(—–-]|(?:of|by|from)\b))"
)
_REASON_LEAD = re.compile(r"(?i)^\W*(?:clos(?:ed|ing)\W+(?:as )?)?")


def _any_of(*keys: str, default: object) -> Any:
    return Field(default, validation_alias=AliasChoices(*keys))


class _Model(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, value: object) -> object:
        return (
            {k: v for k, v in value.items() if v is not None} if isinstance(value, dict) else value
        )


class _Record(_Model):
    """The keys that these tools have in common, under each one's name for them."""

    id: str = ""
    title: str = _any_of("title", "content", "name", "description", default=...)
    description: str = ""
    details: str | list[str] = _any_of("details", "design", "notes", default="")
    criteria: str | list[str] = _any_of(
        "acceptanceCriteria", "acceptance_criteria", "testStrategy", "steps", default=""
    )
    status: str = ""

    def fill(self, entry: E) -> E:
        entry.title, entry.label = plain(self.title), self.id.lower()
        entry.status = vocabulary.read_status(self.status) if self.status else PENDING
        about = self.description if self.description != self.title else ""
        entry.text = plain(" ".join([about, *_listed(self.details)]))
        entry.criteria = [plain(text) for text in _listed(self.criteria)]
        return entry


def _listed(value: str | list[str]) -> list[str]:
    return [text for text in ([value] if isinstance(value, str) else value) if text.strip()]


def _parse(text: str, name: str, line: int = 1) -> Any:
    """A decimal stays text: as an id, 2.10 is not 2.1."""
    try:
        return json.loads(text, parse_float=lambda number: number.removesuffix(".0"))
    except json.JSONDecodeError as error:
        cause = f"{name}:{line + error.lineno - 1}: not valid JSON: {error.msg}"
        raise AaMaError(cause, "correct it, then repeat") from None


class _Titles:
    """The lines of a JSON file's titles, as the parser keeps none."""

    def __init__(self, page: Page) -> None:
        self._lines: dict[tuple[str, str], deque[int]] = defaultdict(deque)
        for match in _TITLE_KEY.finditer(page.text):
            self._lines[match[1], json.loads(match[2])].append(page.line_at(match.start()))

    def take(self, title: str) -> int:
        lines = self._lines["title", title] or self._lines["description", title]
        return lines.popleft() if lines else 1

    def left(self) -> list[int]:
        return sorted(n for (key, _), lines in self._lines.items() if key == "title" for n in lines)


def _link(plan: Plan, entry: Entry, ids: list[str], known: dict[str, Entry]) -> None:
    for name in ids:
        if (needed := known.get(name.lower())) is None:
            plan.notes.append((entry.line, f"depends on {name}, which is not in the plan"))
        elif needed is not entry:
            entry.needs.append(needed)


class _Subtask(_Record):
    dependencies: list[str] = _any_of("dependencies", "dependsOn", "depends_on", default=[])


class _Task(_Subtask):
    subtasks: list[_Subtask] = []


class _Tag(_Model):
    tasks: list[_Task]


def read_task_master(source: Source) -> Plan:
    """Tasks are phases, and subtasks their steps."""
    page = source.main
    data, titles = _parse(page.text, page.name), _Titles(page)
    plan = Plan([], keeps_numbers=True)
    tag = _current_tag(source, data)
    tasks = validation.validate(_Tag, data[tag] if tag else data, page.name).tasks
    known: dict[str, Entry] = {}
    for task in tasks:
        phase = known[task.id.lower()] = task.fill(Phase("", titles.take(task.title)))
        for subtask in task.subtasks:
            step = subtask.fill(Step("", titles.take(subtask.title)))
            step.label = f"{phase.label}.{step.label.rpartition('.')[2]}"
            phase.steps.append(step)
            known[step.label] = step
        plan.phases.append(phase)
    for task, phase in zip(tasks, plan.phases, strict=True):
        _link(plan, phase, task.dependencies, known)
        for subtask, step in zip(task.subtasks, phase.steps, strict=True):
            # A bare number is a sibling's, if there is one.
            siblings = {name: f"{phase.label}.{name}" for name in subtask.dependencies}
            ids = [full if full in known else name for name, full in siblings.items()]
            _link(plan, step, ids, known)
        phase.ensure_step()
    plan.title, plan.unread = "" if tag == "master" else tag, titles.left()
    return plan


def _current_tag(source: Source, data: Any) -> str:
    """A file holds one list of tasks, or one for each tag."""
    if not isinstance(data, dict) or isinstance(data.get("tasks"), list):
        return ""
    tags = [key for key, value in data.items() if isinstance(value, dict) and value.get("tasks")]
    chosen = (re.findall(r'"currentTag"\s*:\s*"([^"]*)', state.text) for state in source.others)
    tag = next((t for t in (*next(chosen, ()), "master", *tags) if t in tags), "")
    if others := ", ".join(other for other in tags if other != tag):
        source.notes.append(
            f"{source.main.name}: only the tag {tag} was imported, not {others}; "
            "`task-master use-tag` chooses another"
        )
    return tag


class _Dependency(_Model):
    depends_on_id: str
    type: str = "blocks"


class _Issue(_Record):
    issue_type: str = "task"
    priority: int | str = 2
    dependencies: list[_Dependency] = []
    close_reason: str = ""

    def fill(self, entry: E) -> E:
        reason = _REASON_LEAD.sub("", self.close_reason)
        if super().fill(entry).status == COMPLETE and _GIVEN_UP.match(reason):
            entry.status = SKIPPED
        return entry

    def related(self, kind: str) -> list[str]:
        return [each.depends_on_id.lower() for each in self.dependencies if each.type == kind]


def read_beads(source: Source) -> Plan:
    """Epics are phases. Every other issue is a step of its nearest epic, or of a last phase."""
    plan, issues, known = Plan([]), dict[str, _Issue](), dict[str, Entry]()
    for line, data in _issue_records(source.main):
        if isinstance(data, dict) and data.get("_type", "issue") != "issue":
            continue
        issue = validation.validate(_Issue, data, f"{source.main.name}:{line}")
        key = issue.id.lower() or f"record {len(issues)}"
        if key in issues:  # left by a merge; the later line is the newer
            plan.unread.append(known.pop(key).line)
            del issues[key]
        if issue.status == "tombstone":  # deleted
            plan.unread.append(line)
            continue
        issues[key] = issue
        known[key] = issue.fill(Phase("", line) if issue.issue_type == "epic" else Step("", line))
        known[key].title, known[key].label = f"{known[key].title} ({issue.id})", ""
    parents, rest = _parents(issues), Phase("Issues outside any epic", 1)
    for key in sorted(issues, key=lambda key: (str(issues[key].priority), _natural(key))):
        entry, needs = known[key], issues[key].related("blocks")
        if isinstance(entry, Phase):
            plan.phases.append(entry)
            needs = [other for other in needs if _epic(other, parents, known) is not entry]
        elif isinstance(entry, Step):
            epic = _epic(key, parents, known) or rest
            epic.steps.append(entry)
            needs = [other for other in needs if known.get(other) is not epic]
        _link(plan, entry, needs, known)
    plan.phases += [rest] if rest.steps else []
    doubted = (known[key] for key in issues if _GIVEN_UP.search(issues[key].close_reason))
    if lines := [entry.line for entry in doubted if entry.status == COMPLETE]:
        source.notes.append(
            f"{source.main.name}: {len(lines)} issue(s) count as finished, but their close "
            f"reason may say that the work was dropped ({line_list(lines)})"
        )
    return plan


def _issue_records(page: Page) -> list[tuple[int, Any]]:
    """One to a line, or all in one array."""
    if not page.text.lstrip().startswith("["):
        lines = enumerate(page.text.split("\n"), 1)
        return [(line, _parse(text, page.name, line)) for line, text in lines if text.strip()]
    records, titles = _parse(page.text, page.name), _Titles(page)
    return [(titles.take(str(r.get("title"))) if isinstance(r, dict) else 1, r) for r in records]


def _natural(key: str) -> str:
    return re.sub(r"\d+", lambda number: number[0].zfill(9), key)


def _parents(issues: dict[str, _Issue]) -> dict[str, str]:
    parents = {key: key.rpartition(".")[0] for key in issues}  # `kiln-a1.2` is under `kiln-a1`
    for key, issue in issues.items():
        for other in filter(issues.__contains__, issue.related("parent-child")):
            is_reversed = issue.issue_type == "epic" != issues[other].issue_type
            parents |= {other: key} if is_reversed else {key: other}
    return parents


def _epic(key: str, parents: dict[str, str], known: dict[str, Entry]) -> Phase | None:
    seen = {key}
    while (key := parents.get(key, "")) and key not in seen:
        if isinstance(epic := known.get(key), Phase):
            return epic
        seen.add(key)
    return None


class _Story(_Subtask):
    passes: bool | None = None
    priority: float | str = Field(0, union_mode="left_to_right")


class _Prd(_Model):
    project: object = _any_of("project", "projectName", "name", "title", default="")
    description: object = ""
    stories: list[_Story] = _any_of(
        "userStories", "user_stories", "stories", "features", "tasks", default=...
    )


def read_ralph(source: Source) -> Plan:
    """One phase, whose steps are the stories in order of priority."""
    page = source.main
    data, titles = _parse(page.text, page.name), _Titles(page)
    prd = validation.validate(
        _Prd, {"stories": data} if isinstance(data, list) else data, page.name
    )
    title, goal = (text if isinstance(text, str) else "" for text in (prd.project, prd.description))
    titles.take(title)
    steps = [story.fill(Step("", titles.take(story.title))) for story in prd.stories]
    plan = Plan([Phase(title, 1)], title=title, goal=goal, unread=titles.left())
    known: dict[str, Entry] = {step.label: step for step in steps}
    for story, step in zip(prd.stories, steps, strict=True):
        _link(plan, step, story.dependencies, known)
        step.title = f"{story.id} {step.title}".strip()
        if story.passes or (story.passes is False and step.status == COMPLETE):
            step.status = COMPLETE if story.passes else PENDING
    ranks = [story.priority for story in prd.stories]
    if all(isinstance(rank, float | int) for rank in ranks):
        steps = [step for _, step in sorted(zip(ranks, steps, strict=True), key=lambda p: p[0])]
    plan.phases[0].steps, plan.is_sequential = steps, not any(step.needs for step in steps)
    return plan


class _TodoList(_Model):
    name: str = ""
    overview: str = ""
    todos: list[_Subtask] = []
    phases: list["_TodoList"] = []


def read_cursor(source: Source) -> Plan:
    """The `todos` of the front matter are the steps. The text below only explains them."""
    page = source.main
    if "todos:" not in page.front_matter:
        return _closing_todos(page)
    try:
        data = yaml.load(page.front_matter.rstrip().removesuffix("---"), yaml.BaseLoader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        cause = f"{page.name}:{line}: the front matter is not valid YAML: {error.problem}"
        raise AaMaError(cause, "put quotes around the text on that line, then repeat") from None
    top = validation.validate(_TodoList, _without_blanks(data), page.name)
    plan = Plan([], title=top.name, goal=top.overview)
    lines = (page.line_at(m.start()) for m in re.finditer(r"(?m)^[ -]*content:", page.front_matter))
    todos: list[tuple[_Subtask, Step]] = []
    for group in (group for group in (top, *top.phases) if group.todos):
        own = [(todo, todo.fill(Step("", next(lines, 1)))) for todo in group.todos]
        plan.phases.append(Phase(group.name, 1, steps=[step for _, step in own]))
        todos += own
    known: dict[str, Entry] = {step.label: step for _, step in todos}
    for todo, step in todos:
        _link(plan, step, todo.dependencies, known)
    plan.is_sequential = not any(step.needs for step in plan.steps)
    return plan


def _closing_todos(page: Page) -> Plan:
    """Cursor used to append them as boxes, and again each time that the plan was saved."""
    steps: dict[str, Step] = {}
    for section in (s for s in page.top.walk() if s.title == "To-dos"):
        for item in filter(page.is_box, section.blocks):
            status, text = vocabulary.box(page.lead(item))
            details = page.lines(item)[1:]
            step = Step(plain(text), item.line, status, details=details, end=item.end)
            step.boxes = vocabulary.boxes(details)
            if steps.setdefault(text, step).status == PENDING:
                steps[text] = step
    phase = Phase(page.top.title, 1, steps=list(steps.values()))
    return Plan([phase] if steps else [], is_sequential=True, is_appended=True)


def _without_blanks(value: Any) -> Any:
    """YAML's `key:` with no value is an absent key, whatever its type."""
    if isinstance(value, dict):
        return {key: _without_blanks(inner) for key, inner in value.items() if inner != ""}
    return list(map(_without_blanks, value)) if isinstance(value, list) else value

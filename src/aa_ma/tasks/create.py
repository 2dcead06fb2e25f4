"""Makes a task's files. It imports pydantic and jinja2: keep it off the hot paths."""

import re
from typing import Literal

from pydantic import BaseModel, Field

from aa_ma.system import clock, digests, git, redact, session, templates, transaction
from aa_ma.system.errors import AaMaError
from aa_ma.system.project import Project
from aa_ma.system.text import shorten
from aa_ma.tasks import (
    change,
    checks_file,
    context_log,
    escape,
    events,
    find,
    gate_record,
    provenance,
    reference,
    roadmap,
    spelling,
)
from aa_ma.tasks.commit import AS_USUAL, CommitOptions, Message, commit_for, tell_if_ignored
from aa_ma.tasks.model import Checks, Roadmap
from aa_ma.tasks.profile import user_name
from aa_ma.tasks.task import FILES, Task

Status = Literal["PENDING", "ACTIVE", "BLOCKED", "COMPLETE", "SKIPPED", "DEFERRED"]
_NAME = re.compile(r"[^\W_](?:[\w.-]{0,78}\w)?")
_WINDOWS_DEVICE = re.compile(r"(?i)(?:con|prn|aux|nul|com\d|lpt\d)(?:\..*)?")


class _NewItem(BaseModel):
    id: str = Field(pattern=f"^{spelling.ID}$")
    title: str = Field(min_length=1)
    status: Status = "PENDING"
    fields: dict[str, str | list[str]] = {}  # "Dependencies", "Acceptance Criteria", ...


class NewStep(_NewItem):
    mode: Literal["AFK", "HITL"]
    result: str = ""


class NewMilestone(_NewItem):
    gate: Literal["SOFT", "HARD"] = "SOFT"
    steps: list[NewStep] = []


class NewTask(BaseModel):
    """All text is plain, and gets escaped, except `plan`, which is kept as it is."""

    name: str
    title: str
    objective: str = ""
    plan: str  # Markdown, from below its title
    milestones: list[NewMilestone]
    facts: list[str] = []
    decisions: list[str] = []
    checks: Checks = {}
    entries: list[tuple[str, str, dict[str, str | list[str]]]] = []  # kind, title, fields
    scale: str = ""  # "lite", or full
    review: list[str] = []  # the labels of the items that need a complexity review
    imported_from: str = ""
    is_strict: bool = False


def require_free_name(project: Project, name: str) -> None:
    if not _NAME.fullmatch(name) or _WINDOWS_DEVICE.fullmatch(name):
        fix = "use up to 80 letters, digits, `-`, `_` and `.`, such as `add-login`"
        raise AaMaError(f"{name!r} cannot name a task", fix, "invalid_input")
    for task in find.all_tasks(project):
        if task.name.casefold() == name.casefold():  # one folder, on macOS and Windows
            where = "the archive holds" if task.archived else "there is already"
            raise AaMaError(
                f"{where} a task named {task.name}", "choose another name", "name_taken"
            )


def create(project: Project, new: NewTask, *, commit: CommitOptions | None = AS_USUAL) -> Task:
    require_free_name(project, new.name)
    task = Task(project, project.active / new.name)
    contents = _render(project, new)
    with transaction.locked(project):
        require_free_name(project, new.name)
        files = transaction.Transaction(project, f"new {new.name}")
        for kind, content in contents.items():
            files.write(task.path(kind), content.encode())
        attributes = "".join(f"{line}\n" for lines in change.ATTRIBUTES.values() for line in lines)
        files.write(task.folder / ".gitattributes", attributes.encode())
        message = Message(f"Plan {new.name}: {new.title}", commit)
        if not files.apply(commit_for(task, message)[0]):
            tell_if_ignored(task)
    find.bind(task, session.session_id())
    return task


def _render(project: Project, new: NewTask) -> dict[str, str]:
    def render(kind: str, **values: object) -> str:
        filters = {"inline": escape.inline}
        return templates.render(f"{FILES[kind]}.j2", filters, task=new, **values)

    owner, tasks = user_name(project), render("tasks")
    planned = roadmap.read(tasks, "the new roadmap")
    if fatal := [problem.message for problem in planned.problems if problem.fatal]:
        raise AaMaError("\n".join(fatal[:5]), "correct the plan, then repeat", "invalid_input")
    return {
        "plan": render("plan", header=_header(new, owner)),
        "reference": render("reference", facts=_facts(new)),
        "context-log": render("context-log", entries=_entries(new, planned)),
        "tasks": tasks,
        "provenance": render("provenance", events=_events(project, new, owner, planned)),
        "tests": checks_file.render(new.name, new.checks),
    }


def _header(new: NewTask, owner: str) -> dict[str, str]:
    today = clock.today()
    header = {"Objective": new.objective or new.title, "Owner": owner, "Created": today}
    header["Last Updated"] = today
    return {key: value for key, value in header.items() if f"**{key}:**" not in new.plan}


def _facts(new: NewTask) -> list[str]:
    facts = (reference.format_fact(redact.mask(fact), digests.random_id()) for fact in new.facts)
    return [f"## {reference.HEADING}", *facts]


def _entries(new: NewTask, planned: Roadmap) -> list[str]:
    summary = {
        "Request": new.objective or new.title,
        "Milestones": str(len(planned.milestones)),
        "HARD gates": ", ".join(m.id for m in planned.milestones if m.gate == "HARD") or "none",
    }
    lines = context_log.format_entry(
        "Initial Context", shorten(new.title, 80), summary, digests.random_id()
    )
    for decision in new.decisions:
        entry_id = digests.random_id()
        lines += context_log.format_entry(*context_log.decision_entry(decision, entry_id), entry_id)
    for entry in new.entries:
        lines += context_log.format_entry(*entry, digests.random_id())
    return lines


def _events(project: Project, new: NewTask, owner: str, planned: Roadmap) -> list[str]:
    branch = git.output(project.root, "branch", "--show-current")
    started = events.TaskInitialized(
        project=project.root.name,
        plan=new.name,
        owner=owner,
        branch=branch,
        scale=new.scale,
        review=new.review,
        imported_from=new.imported_from,
    )
    # No gate of a new task counts as passed, whatever status the plan gives it.
    recorded = gate_record.record(
        planned, [m.id for m in planned.milestones if m.gate == "HARD"], gate_record.NOTHING
    )
    strict = [events.ProofSet(level="strict")] * new.is_strict
    return list(map(provenance.format_event, [started, recorded, *strict]))

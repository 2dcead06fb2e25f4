"""Lite and full tasks, and the way from one to the other."""

from aa_ma.planning import editing
from aa_ma.planning.draft import Draft
from aa_ma.system import clock
from aa_ma.system.errors import AaMaError
from aa_ma.tasks.change import Message, changing
from aa_ma.tasks.task import Task

PROMOTED = "TASK PROMOTED"


def is_lite(task: Task) -> bool:
    began_lite = any(event.get("Scale") == "lite" for event in task.events("TASK INITIALIZED"))
    return began_lite and not task.events(PROMOTED)


def promote(task: Task, sections: str, *, commit: bool) -> str:
    """Nothing is rewritten: the sections go at the end of the plan."""
    addition = Draft(sections, "--file")
    if addition.roadmap.milestones:
        raise AaMaError("the file holds a milestone", "add milestones with `aa-ma amend add`")
    if addition.outline.closer:
        raise AaMaError("a fence or comment in the file is never closed", "close it")
    with changing(task, "promote") as change:
        editing.require_unarchived(change.task)
        was_lite, is_new = is_lite(change.task), sections.strip() not in change.task.text("plan")
        if not was_lite and not is_new:
            return f"{task.name} is already a full task."
        if is_new:
            heading = f"## Added for the full plan on {clock.today()}"
            change.document("plan").append(["", heading, "", *sections.strip().split("\n")])
        title = "Promoted to a full task" if was_lite else "Added sections to the plan"
        change.log(PROMOTED, {}, change.note("Scope Change", title, {}))
        change.save(Message(f"Promote {task.name}") if commit else None)
    return f"{task.name} is a full task."

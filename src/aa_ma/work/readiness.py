"""Whether work on a step or milestone may start: its task, dependencies, gates and reviews."""

from aa_ma.planning import holds
from aa_ma.system.errors import AaMaError
from aa_ma.tasks import events, model
from aa_ma.tasks.model import Item, Step
from aa_ma.tasks.schedule import Schedule
from aa_ma.tasks.task import Task


def schedule(task: Task) -> Schedule:
    return Schedule(task.require_sound(), task.gates.hard)


def answer_given(task: Task, step: Step) -> str:
    """What the user said when this HITL step was started, if they were asked then."""
    if step.status != model.ACTIVE:
        return ""
    starts = [event for event in task.events(events.StepStarted) if event.step == step.id]
    return starts[-1].answer if starts else ""


def ready_steps(task: Task) -> list[Step]:
    """Every step that waits for nothing, claimed or not."""
    plan = schedule(task)
    steps = (step for milestone in plan.workable() for step in plan.ready(milestone))
    return [step for step in steps if not holds.hold(task, step)]


def require_open(task: Task) -> None:
    if task.archived:
        raise AaMaError(
            f"task {task.name} is archived",
            f"`aa-ma archive {task.name} --undo`",
            "task_not_active",
        )
    if task.state != "active":
        raise AaMaError(
            f"task {task.name} is {task.state}", f"`aa-ma resume {task.name}`", "task_not_active"
        )


def require_turn(task: Task, item: Item) -> None:
    """Refuse work on an item that waits for another, or for a review of the plan."""
    require_open(task)
    if waiting := schedule(task).waits_for(item):
        hard = {m.label for m in task.roadmap.milestones if m.gate == "HARD"}
        names = ", ".join(f"{w} (HARD gate)" if w in hard else w for w in waiting)
        place = f"{task.file('tasks')}:{item.line}"
        raise AaMaError(f"{place}: {item.label} waits for {names}", "see `aa-ma next`", "not_ready")
    if hold := holds.hold(task, item):
        raise AaMaError(f"{item.label} must wait: {hold.reason}", hold.fix, "on_hold")

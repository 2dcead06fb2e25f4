"""The next action of a task."""

from collections.abc import Mapping
from typing import NamedTuple

from aa_ma.execution import claims, gate
from aa_ma.planning import holds
from aa_ma.system.errors import AaMaError
from aa_ma.tasks import approvals, gates, model
from aa_ma.tasks.model import Item, Milestone, Step
from aa_ma.tasks.schedule import Schedule
from aa_ma.tasks.task import Task


class Action(NamedTuple):
    kind: str  # run, ask, review, close, approve, blocked, archive or none
    task: Task | None
    milestone: Milestone | None = None
    step: Step | None = None
    reason: str = ""
    fix: str = ""
    token: str = ""  # of the caller's claim on the step

    @property
    def item(self) -> Item | None:
        return self.step or self.milestone


def schedule(task: Task) -> Schedule:
    return Schedule(task.require_sound(), gates.ledger(task).hard)


def answer_given(task: Task, step: Step) -> str:
    """What the user said when this HITL step was started, if they were asked then."""
    if step.status != model.ACTIVE:
        return ""
    starts = [event for event in task.events("STEP STARTED") if event.get("Step") == step.id]
    return starts[-1].get("Answer") if starts else ""


def ready_steps(task: Task) -> list[Step]:
    """Every step that waits for nothing, claimed or not."""
    plan = schedule(task)
    steps = (step for milestone in plan.workable() for step in plan.ready(milestone))
    return [step for step in steps if not holds.hold(task, step)]


def next_action(task: Task, token: str = "", *, session_id: str = "") -> Action:
    """Claimed steps are passed over, except that the one held by this token or session is next."""
    if task.state != "active":
        return Action("none", task, reason=f"the task is {task.state}")
    try:
        return _next_action(task, token, session_id)
    except AaMaError as error:
        return Action("blocked", task, reason=error.cause, fix=error.fix)


def _next_action(task: Task, token: str, session_id: str) -> Action:
    plan, taken = schedule(task), claims.by_step(task)
    if not plan.open:
        return Action("archive", task)
    own = {s for s, c in taken.items() if c.token == token or c.session == (session_id or None)}
    for milestone in plan.workable() if own else ():
        for mine in plan.ready(milestone):
            if mine.id in own and not taken[mine.id].finished:
                return _action_for(task, milestone, mine)._replace(token=taken[mine.id].token)
    for milestone in plan.workable():
        step = next((step for step in plan.ready(milestone) if step.id not in taken), None)
        if step or not milestone.open_steps:
            return _action_for(task, milestone, step)
    return _blocked(task, plan, taken)


def _action_for(task: Task, milestone: Milestone, step: Step | None) -> Action:
    if hold := holds.hold(task, step or milestone):
        return Action(hold.action, task, milestone, step, hold.reason, hold.fix)
    if step:
        asks = step.mode == "HITL" and not answer_given(task, step)
        return Action("ask" if asks else "run", task, milestone, step)
    if milestone.gate == "SOFT":
        return Action("close", task, milestone)
    if not approvals.entries(task):  # spares a digest of the whole tree
        return Action("approve", task, milestone, reason="it has no approval")
    verdict = approvals.judge(task, gate.subject(task, milestone))
    if isinstance(verdict, str):
        return Action("approve", task, milestone, reason=verdict)
    return Action("close", task, milestone)


def blocker(item: Item) -> str:
    """Why a BLOCKED item is blocked, as far as the roadmap says."""
    status = item.text("status").partition(" ")[2].strip(" —–-()")
    return item.text("blocker") or item.text("blocked by") or status or "no reason recorded"


def _blocked(task: Task, plan: Schedule, taken: Mapping[str, claims.Claim]) -> Action:
    for milestone in plan.open:
        for step in (None, *milestone.open_steps):
            item = step or milestone
            if item.status == model.BLOCKED:
                first = step or next(iter(milestone.open_steps), None)
                verb = f"start {first.id}" if first else f"close {milestone.id}"
                fix = f"once that is cleared, `aa-ma {verb}`"
                return Action("blocked", task, milestone, step, blocker(item), fix)
    milestone = plan.open[0]
    if held := [taken[s.id] for m in plan.open for s in m.open_steps if s.id in taken]:
        reason = "; ".join(f"step {claim.step} is {claim}" for claim in held[:5])
        return Action("blocked", task, milestone, None, reason, "wait, and merge their branches")
    step = next(iter(milestone.open_steps), None)
    reason = f"it waits for {', '.join(plan.waits_for(step or milestone))}"
    return Action("blocked", task, milestone, step, reason, "see `aa-ma status`")


def require_open(task: Task) -> None:
    if task.archived:
        raise AaMaError(f"task {task.name} is archived", f"`aa-ma archive {task.name} --undo`")
    if task.state != "active":
        raise AaMaError(f"task {task.name} is {task.state}", f"`aa-ma resume {task.name}`")


def require_turn(task: Task, item: Item) -> None:
    """Refuse work on an item that waits for another, or for a review of the plan."""
    require_open(task)
    if waiting := schedule(task).waits_for(item):
        hard = {m.label for m in task.roadmap.milestones if m.gate == "HARD"}
        names = ", ".join(f"{w} (HARD gate)" if w in hard else w for w in waiting)
        place = f"{task.file('tasks')}:{item.line}"
        raise AaMaError(f"{place}: {item.label} waits for {names}", "see `aa-ma next`")
    if hold := holds.hold(task, item):
        raise AaMaError(f"{item.label} must wait: {hold.reason}", hold.fix)

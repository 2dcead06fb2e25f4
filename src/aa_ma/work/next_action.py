"""A task's next action: deciding it, and saying it in words or JSON."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from aa_ma.planning import complexity, holds
from aa_ma.proof import gates
from aa_ma.system import session
from aa_ma.system.errors import AaMaError
from aa_ma.system.text import shorten
from aa_ma.tasks import events, model
from aa_ma.tasks.model import Item, Milestone, Step
from aa_ma.tasks.schedule import Schedule
from aa_ma.tasks.task import Task
from aa_ma.work import claims, readiness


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


def of(task: Task, token: str = "", *, session_id: str = "") -> Action:
    """Claimed steps are passed over, except that the one held by this token or session is next."""
    if task.state != "active":
        return Action("none", task, reason=f"the task is {task.state}")
    try:
        return _next_action(task, token, session_id)
    except AaMaError as error:
        return Action("blocked", task, reason=error.cause, fix=error.fix)


def _next_action(task: Task, token: str, session_id: str) -> Action:
    plan, taken = readiness.schedule(task), claims.by_step(task)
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


def all_of(task: Task) -> Iterator[Action]:
    """The action on each unclaimed step and each milestone that waits for no other."""
    plan, taken = readiness.schedule(task), claims.by_step(task)
    for milestone in plan.workable():
        for step in plan.ready(milestone) if milestone.open_steps else [None]:
            if step is None or step.id not in taken:
                yield _action_for(task, milestone, step)


def _action_for(task: Task, milestone: Milestone, step: Step | None) -> Action:
    if hold := holds.hold(task, step or milestone):
        return Action(hold.action, task, milestone, step, hold.reason, hold.fix)
    if step:
        asks = step.mode == "HITL" and not readiness.answer_given(task, step)
        return Action("ask" if asks else "run", task, milestone, step)
    if milestone.gate == "SOFT":
        return Action("close", task, milestone)
    verdict = gates.judge(task, milestone)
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
                verb = f"start {first.id}" if first else f"close {milestone.id} --only"
                fix = f"once that is cleared, `aa-ma {verb}`"
                return Action("blocked", task, milestone, step, blocker(item), fix)
    milestone = plan.open[0]
    if held := [taken[s.id] for m in plan.open for s in m.open_steps if s.id in taken]:
        reason = "; ".join(f"step {claim.step} is {claim}" for claim in held[:5])
        return Action("blocked", task, milestone, None, reason, "wait, and merge their branches")
    step = next(iter(milestone.open_steps), None)
    reason = f"it waits for {', '.join(plan.waits_for(step or milestone))}"
    return Action("blocked", task, milestone, step, reason, "see `aa-ma status`")


_COMPRESSION = {"HITL": "lite", "AFK": "ultra"}


def _chosen_compression(action: Action) -> str:
    said = (item.text("compression").lower() for item in (action.step, action.milestone) if item)
    return next((level for level in said if level in ("lite", "full", "ultra", "off")), "")


def compression(action: Action) -> str:
    """How tersely to write. Unless the plan says: more so where nobody is reading along."""
    if chosen := _chosen_compression(action):
        return chosen
    if action.step is None or action.kind not in ("run", "ask"):
        return "lite"
    has_mode = action.step.field("mode") or (action.milestone and action.milestone.field("mode"))
    return _COMPRESSION[action.step.mode] if has_mode else "full"


def headline(action: Action) -> str:
    """One line that states the action. It gives no order."""
    if action.task is None:
        return "none: no active task"
    name, item = action.task.name, action.item
    if item is None:
        return f"{action.kind}: {name}, {action.reason or 'all milestones are finished'}"
    mark = item.mode if isinstance(item, Step) else f"{item.gate} gate"
    mark += f", claimed with --token {action.token}" if action.token else ""
    line = f"{action.kind}: {name} {item.label} ({mark}) {shorten(item.title, 200)}"
    return f"{line}; {shorten(action.reason, 400)}" if action.reason else line


def details(action: Action) -> list[str]:
    """What the item asks for, a line each."""
    item = action.item
    if item is None or action.kind == "blocked":
        return []
    keys = ("goal", "action", "artefacts")
    lines = [f"{key.capitalize()}: {item.text(key)}" for key in keys if item.text(key)]
    if not isinstance(item, Step) and not item.steps:
        lines.append(f"It has no steps, so its work may be undone: see `aa-ma show M{item.id}`.")
    checks = _checks(action)
    if item.criteria:
        lines.append("Criteria:")
        for number, text in enumerate(item.criteria, 1):
            is_covered = any(number in check.covers for check in checks)
            mark = " [a check covers it]" if is_covered else " [no check: say how you know]"
            lines.append(f"{number}. {text}{'' if action.step else mark}")
    elif action.milestone and borrows_criteria(action):
        lines += ["Its milestone's criteria:", *(f"- {text}" for text in action.milestone.criteria)]
    commands = [f"Check: {check.summary}" for check in checks]
    return [" ".join(line.split()) for line in lines] + commands


def borrows_criteria(action: Action) -> bool:
    """Whether only its milestone's criteria say when the step is done."""
    has_own = action.step is None or action.step.criteria or _checks(action)
    return bool(not has_own and action.milestone and action.milestone.criteria)


def _checks(action: Action) -> list[model.Check]:
    try:
        return action.task.checks.get(action.item.label, []) if action.task and action.item else []
    except AaMaError:  # `status`, `done` and `close` report it
        return []


def how(action: Action) -> str:
    """The call that moves things on."""
    review = "first its code review, as in /verify-impl; " if _is_unreviewed(action) else ""
    return review + _call(action)


def _is_unreviewed(action: Action) -> bool:
    """Whether a HARD or complex milestone is about to close with no review of its code."""
    task, milestone = action.task, action.milestone
    if not (task and milestone and action.kind in ("close", "approve")):
        return False
    is_complex = complexity.of(milestone) >= complexity.COMPLEX_FROM
    is_due = action.kind == "approve" or (is_complex and milestone.gate == "SOFT")
    return is_due and all(e.milestone != milestone.id for e in task.events(events.CodeReviewed))


def _call(action: Action) -> str:
    if action.task is None or action.kind == "none":
        return ""
    if action.fix or action.item is None:
        archive = f"`/archive-aa-ma`, or `aa-ma archive {action.task.name}`"
        return action.fix or f"tell the user that it is finished; they archive it with {archive}"
    item = action.item.id
    token = f" --token {action.token}" if action.token else ""
    done = f"aa-ma done {item}{token} --result TEXT --only --stage PATH..."
    if action.kind == "run":
        return f"`{done}`"
    if action.kind == "ask":
        start = f'aa-ma start {item}{token} --answer "THEIR WORDS"'
        return f"ask the user first; `{start}`, work, `{done}`"
    if action.kind == "approve":
        mend = "if not yet done, mend that and commit; " if "rejected" in action.reason else ""
        return (
            f"{mend}`aa-ma close {item} --only` runs the checks and prints what to show the user, "
            f"who alone can type {session.approval(item)}"
        )
    if action.milestone and action.milestone.gate == "SOFT" and session.attended():
        ask = f'ask the user, then `aa-ma close {item} --only --result TEXT --answer "THEIR WORDS"`'
        return f"{ask}; in /execute-aa-ma-full, `--unattended` in place of asking"
    return f"`aa-ma close {item} --only --result TEXT`"


def as_text(action: Action, *, in_full: bool = True) -> str:
    style = [f"Compression: {level}"] if (level := _chosen_compression(action)) else []
    said = details(action)
    if said and action.item and not in_full:
        typed = action.item.label.replace("milestone ", "M").replace(" ", "-")
        said = [f"Its details are in the brief, and in `aa-ma show {typed}`."]
    then = [f"Then: {how(action)}"] if how(action) else []
    return "\n".join([f"Next → {headline(action)}", *said, *style, *then])


def as_json(action: Action) -> dict[str, object]:
    return {
        "action": action.kind,
        "task": action.task and action.task.name,
        "milestone": action.milestone and action.milestone.id,
        "step": action.step and action.step.id,
        "title": action.item and action.item.title,
        "criteria": action.item.criteria if action.item else [],
        "reason": action.reason,
        "compression": compression(action),
        "verification_stale": bool(action.task and holds.is_stale(action.task)),
    }

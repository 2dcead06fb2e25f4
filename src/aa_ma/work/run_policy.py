"""What an unattended run does next, and whether it goes on. Nothing here changes anything."""

import math
import shlex
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from aa_ma.planning import complexity, findings
from aa_ma.proof import approvals
from aa_ma.system.text import shorten
from aa_ma.tasks import find, model
from aa_ma.tasks.model import Item, Milestone, Roadmap, Step
from aa_ma.tasks.schedule import Schedule
from aa_ma.tasks.task import Task
from aa_ma.work import claims, next_action, run_state
from aa_ma.work.next_action import Action
from aa_ma.work.run_state import Obstacle, Tries

NEEDS_AGENT = ("step", "reasoning", "review")


class Terms(NamedTuple):
    """What the user asked of the run."""

    attempts: int = 3
    max_cost: float = math.inf
    max_seconds: float = math.inf
    until: str = ""  # a label
    review: bool = True
    max_tokens: float = math.inf  # of agents that report no cost


class Tally(NamedTuple):
    """What the run has done so far."""

    tries: Mapping[str, Tries] = {}  # by `run_state.key`
    refused: Mapping[tuple[str, str], Obstacle] = {}  # by the kind and label of the action
    cost: float = 0
    seconds: float = 0
    tokens: int = 0  # of agents that report no cost


class Move(NamedTuple):
    kind: str  # one of NEEDS_AGENT, close, or give up (on a step)
    item: Item
    action: Action


class Decision(NamedTuple):
    moves: list[Move]  # all that can start now, the most pressing first
    obstacles: list[Obstacle]
    outcome: str = ""  # with no moves: finished, waiting, blocked or limit
    reason: str = ""


def decide(task: Task, terms: Terms, tally: Tally) -> Decision:
    """The work is judged first. A cap only keeps an agent from starting."""
    roadmap = task.require_sound()
    wanted = _scope(roadmap, terms.until)
    if all(m.finished for m in roadmap.milestones):
        return Decision([], [], "finished")
    if _is_reached(roadmap, terms.until):
        return Decision([], [], "finished", f"{terms.until} is finished")
    moves, obstacles = [], {each.label: each for each in _blocked(task, tally)}
    for action in next_action.all_of(task):
        if action.item and action.item.label in wanted:
            found = _judge(task, action, action.item, terms, tally)
            if isinstance(found, Move):
                moves.append(found)
            else:
                obstacles[found.label] = found
    moves.sort(key=lambda move: (move.kind != "give up", move.item.label not in tally.tries))
    in_the_way = [each for each in obstacles.values() if each.label in wanted]
    cap = _cap(terms, tally)
    if allowed := [move for move in moves if not (cap and move.kind in NEEDS_AGENT)]:
        return Decision(allowed, in_the_way)
    if moves:
        return Decision([], in_the_way, "limit", cap)
    in_the_way = in_the_way or [_stuck(task)]
    is_blocked = any(each.kind == "blocked" for each in in_the_way)
    return Decision([], in_the_way, "blocked" if is_blocked else "waiting")


def is_spent(tries: Tries | None, terms: Terms) -> bool:
    return tries is not None and (tries.hopeless or tries.count >= (tries.most or terms.attempts))


def command(task: Task, words: str) -> str:
    """A call of aa-ma, as the user would have to type it."""
    is_only = [each.name for each in find.open_tasks(task.project)] == [task.name]
    return f"aa-ma {words}" + ("" if is_only else f" --task {shlex.quote(task.name)}")


def _cap(terms: Terms, tally: Tally) -> str:
    if tally.cost >= terms.max_cost:
        return f"it reached --max-cost (${terms.max_cost:.2f})"
    if tally.tokens >= terms.max_tokens:
        return f"it reached --max-tokens ({terms.max_tokens:,})"
    return "it reached --max-time" if tally.seconds >= terms.max_seconds else ""


def _is_reached(roadmap: Roadmap, until: str) -> bool:
    return any(item.label == until and item.finished for item in roadmap.items())


def _scope(roadmap: Roadmap, until: str) -> set[str]:
    """The labels up to `until`, and those that they depend on."""
    order = [item for m in roadmap.milestones for item in list[Item]([*m.steps, m])]
    by_label = {item.label: item for item in order}
    if until not in by_label:
        return set(by_label)
    wanted, todo = set(), order[: list(by_label).index(until) + 1]
    while todo:
        item = todo.pop()
        if item.label not in wanted:
            wanted.add(item.label)
            if isinstance(item, Step):
                labels = item.depends + by_label[f"milestone {item.milestone}"].depends
            else:
                labels = item.depends + [step.label for step in item.steps]
            todo += [by_label[label] for label in labels if label in by_label]
    return wanted


def _judge(task: Task, action: Action, item: Item, terms: Terms, tally: Tally) -> Move | Obstacle:
    if refusal := tally.refused.get((action.kind, item.label)):
        return refusal
    if action.kind == "run":
        is_over = is_spent(tally.tries.get(item.label), terms)
        return Move("give up" if is_over else "step", item, action)
    if action.kind == "ask":
        answer = command(task, f'start {item.id} --answer "YOUR WORDS"')
        return Obstacle("waiting", item.label, f"HITL: {shorten(item.title, 200)}", answer)
    if action.kind == "review":
        return _plan_review(task, action, terms, tally)
    if isinstance(item, Milestone) and (action.kind != "blocked" or is_faulted(task, item)):
        return _closing(task, action, item, terms, tally)
    return Obstacle("blocked", item.label, action.reason, action.fix)


def _plan_review(task: Task, action: Action, terms: Terms, tally: Tally) -> Move | Obstacle:
    items: list[Item | None] = [action.milestone, action.step]
    item = next(each for each in items if each and complexity.review_due(task, each.label))
    about = complexity.review_subject(task, item)
    tries = tally.tries.get(run_state.key("reasoning", item.label))
    is_settled = complexity.is_reasoned(task, about) or approvals.open_rejections(task, about)
    by_agent = complexity.PLANNING.load(task.project).review != "human" and not is_settled
    if by_agent and not is_spent(tries, terms):
        return Move("reasoning", item, action)
    reason = f"{action.reason}; {tries.reason}" if tries and tries.reason else action.reason
    sign = command(task, f"approve review-{model.short_id(item)}")
    return Obstacle("waiting", item.label, reason, sign)


def _closing(
    task: Task, action: Action, milestone: Milestone, terms: Terms, tally: Tally
) -> Move | Obstacle:
    """At a HARD gate `close` runs the checks and refuses, which is how the run learns of both."""
    close = command(task, f"close {milestone.id}")
    if milestone.gate == "SOFT" and not (milestone.steps or task.checks.get(milestone.label)):
        reason = "it has no steps and no checks, so nothing shows that its work is done"
        return Obstacle("waiting", milestone.label, reason, close)
    is_approved = milestone.gate == "HARD" and action.kind == "close"
    if terms.review and not is_approved and _wants_review(task, milestone):
        tries = tally.tries.get(run_state.key("review", milestone.label))
        if not (tries and is_spent(tries, terms)):
            return Move("review", milestone, action)
        if action.kind == "close":
            reason = f"its code review failed: {tries.reason}"
            return Obstacle("waiting", milestone.label, reason, close)
    return Move("close", milestone, action)


def _wants_review(task: Task, milestone: Milestone) -> bool:
    from aa_ma.planning import code_review  # late: the Stop hook cannot afford its pydantic

    return code_review.is_wanted(task, milestone)


def is_faulted(task: Task, milestone: Milestone) -> bool:
    """Whether its code review found a CRITICAL, which an agent may mend."""
    return any(finding.blocks for finding in findings.of(task).open_in(milestone))


def _blocked(task: Task, tally: Tally) -> Iterator[Obstacle]:
    for milestone in (m for m in task.roadmap.milestones if not m.finished):
        for item in list[Item]([milestone, *milestone.open_steps]):
            if item.status == model.BLOCKED:
                first = item if isinstance(item, Step) else next(iter(item.open_steps), None)
                call = command(task, f"start {first.id}" if first else f"close {item.id}")
                rules = tally.tries.get(item.label, Tries()).rules
                allow = " ".join(f"--allow {shlex.quote(rule)}" for rule in rules)
                call += f" && {command(task, f'run {allow}')}" if rules else ""
                yield Obstacle("blocked", item.label, next_action.blocker(item), call)
    for claim in claims.by_step(task).values():
        step = task.roadmap.step(claim.step)
        if step and not step.finished:
            release = command(task, f"release {step.id} --force")
            yield Obstacle("waiting", step.label, f"it is {claim}", release)


def _stuck(task: Task) -> Obstacle:
    action = next_action.of(task)
    label = action.item.label if action.item else f"task {task.name}"
    return Obstacle("blocked", label, action.reason or "it is past --until", command(task, "next"))


def forecast(task: Task, terms: Terms) -> Iterator[tuple[str, Item]]:
    """What a run would do if all went well: step, close or wait, each with its item."""
    roadmap = task.require_sound()
    wanted, taken = _scope(roadmap, terms.until), claims.by_step(task)
    now = {action.item.label: action.kind for action in next_action.all_of(task) if action.item}
    while not _is_reached(roadmap, terms.until):
        plan, finished = Schedule(roadmap, task.gates.hard), set()
        ready: Sequence[Item] = [
            item for m in plan.workable() for item in (plan.ready(m) if m.open_steps else [m])
        ]
        for item in (item for item in ready if item.label in wanted):
            wanted.remove(item.label)
            if isinstance(item, Step):
                kind, is_free = "step", item.mode == "AFK" and item.id not in taken
            else:
                kind, is_free = "close", item.gate == "SOFT"
            if now.get(item.label) in ("run", "close") or (
                is_free and now.get(item.label) != "blocked"
            ):
                finished.add(item.label)
            yield kind if item.label in finished else "wait", item
        if not finished:
            return
        roadmap = _with_complete(roadmap, finished)


def _with_complete(roadmap: Roadmap, labels: set[str]) -> Roadmap:
    def status(item: Item) -> str:
        return model.COMPLETE if item.label in labels else item.status

    milestones = [
        m._replace(status=status(m), steps=[step._replace(status=status(step)) for step in m.steps])
        for m in roadmap.milestones
    ]
    return roadmap._replace(milestones=milestones)

"""The next action in words, and as JSON."""

from aa_ma.execution.upcoming import Action
from aa_ma.system import session
from aa_ma.system.text import shorten
from aa_ma.tasks.model import Step

_COMPRESSION = {"HITL": "lite", "AFK": "ultra"}


def compression(action: Action) -> str:
    """How tersely to write: more so where nobody is reading along."""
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
    if item.criteria:
        lines += ["Criteria:", *(f"{n}. {text}" for n, text in enumerate(item.criteria, 1))]
    elif action.milestone and action.milestone.criteria:
        lines += ["Its milestone's criteria:", *(f"- {text}" for text in action.milestone.criteria)]
    return [" ".join(line.split()) for line in lines]


def how(action: Action) -> str:
    """The call that moves things on."""
    if action.task is None or action.kind == "none":
        return ""
    if action.fix or action.item is None:
        return action.fix or f"`aa-ma archive {action.task.name}`"
    item = action.item.id
    token = f" --token {action.token}" if action.token else ""
    done = f"aa-ma done {item}{token} --result TEXT --stage PATH..."
    if action.kind == "run":
        return f"`{done}`"
    if action.kind == "ask":
        start = f'aa-ma start {item}{token} --answer "THEIR WORDS"'
        return f"ask the user first; `{start}`, work, `{done}`"
    if action.kind == "approve":
        mend = "if not yet done, mend that and commit; " if "rejected" in action.reason else ""
        return (
            f"{mend}`aa-ma close {item}` runs the checks and prints what to show the user, "
            f"who alone can type `/aa-ma-approve {item}`"
        )
    if action.milestone and action.milestone.gate == "SOFT" and session.attended():
        ask = f'ask the user, then `aa-ma close {item} --result TEXT --answer "THEIR WORDS"`'
        return f"{ask}; in /execute-aa-ma-full, `--unattended` in place of asking"
    return f"`aa-ma close {item} --result TEXT`"


def as_text(action: Action) -> str:
    style = [f"Compression: {compression(action)}"] if action.kind in ("run", "ask") else []
    then = [f"Then: {how(action)}"] if how(action) else []
    return "\n".join([f"Next → {headline(action)}", *details(action), *style, *then])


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
    }

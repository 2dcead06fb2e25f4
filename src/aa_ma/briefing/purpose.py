"""Why a task exists, as its plan says: the objective, and what is out of scope."""

import re

from aa_ma.system import cache
from aa_ma.system.text import shorten
from aa_ma.tasks import reference
from aa_ma.tasks.task import Task

_READ = 60_000  # characters of a plan; its purpose comes before the bulk of its steps
_EXCLUDED = r"(?i)\b(?:out[ -]of[ -]scope|not in scope|non[ -]?goals?)\b"
_LABEL = rf"^[*_]*{_EXCLUDED[4:]}[*_]*:[*_]*\s*"
_MOST = 8


def lines(task: Task) -> list[str]:
    slot = f"purpose:{task.file('plan')}"
    return list(cache.cached(task.project, slot, task.data("plan"), lambda: _read(task)))


def _read(task: Task) -> list[str]:
    from aa_ma.tasks import profile

    header = profile.plan_header(task)
    # A blank line before each bold label, or a plan's header reads as one statement.
    plan = re.sub(r"\n(?=\*\*[^*\n]+:)", "\n\n", task.text("plan")[:_READ])
    statements = reference.read(plan).facts
    under = (s.text for s in statements if re.fullmatch(r"(?i)[\d. ]*(objective|goal)", s.section))
    objective = header.get("objective") or header.get("goal") or next(under, "")
    found = [f"Objective: {shorten(objective, 400)}"] if objective else []
    excluded = [text for text in _excluded(statements) if text not in objective]
    return found + [f"Out of scope: {shorten(text, 240)}" for text in excluded[:_MOST]]


def _excluded(statements: list[reference.Fact]) -> list[str]:
    """What stands under such a heading or label, and the sentences that say so."""
    found, last_line = [], -1
    for each in statements:
        text = re.sub(_LABEL, "", each.text, flags=re.I)
        if not text or each.line == last_line + 1:  # a label alone, then its list
            last_line = each.end
            found.append(text)
        elif text != each.text or re.search(_EXCLUDED, each.section):
            found.append(text)
        else:
            sentences = re.split(r"(?<=[.!?])\s+", text)
            said = (s for s in sentences if re.search(_EXCLUDED, s))
            found += (re.sub(_LABEL, "", s, flags=re.I) for s in said)
    return list(dict.fromkeys(filter(None, found)))

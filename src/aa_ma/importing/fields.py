"""Spells a phase and its steps as a milestone of the roadmap."""

import re

from aa_ma.importing import marks
from aa_ma.importing.headings import CRITERIA, DEPENDENCY_KEYS, STATUS_KEYS
from aa_ma.importing.page import BULLET, labelled, plain
from aa_ma.importing.plan import Entry, Phase, Step
from aa_ma.system import redact
from aa_ma.system.text import printable, shorten
from aa_ma.tasks import spelling
from aa_ma.tasks.model import ACTIVE, COMPLETE, SETTLED

_TITLE, _PROSE = 200, 1000  # characters; the plan holds the rest
_READ_ELSEWHERE = (*STATUS_KEYS, *DEPENDENCY_KEYS, "gate", "mode")


def milestone(phase: Phase, mode: str) -> dict[str, object]:
    values = _values(phase, phase.title, "Goal")
    values["steps"] = [_step(step, mode) for step in phase.steps]
    if _word(phase, "gate", spelling.GATES) == "HARD":  # only its approval can complete it
        values |= {"gate": "HARD", "status": ACTIVE if phase.status in SETTLED else phase.status}
    return values


def _step(step: Step, mode: str) -> dict[str, object]:
    title = re.sub(
        rf"(?i)^(?:(?:task|(?:sub-?)?step)\s*)?{re.escape(step.id)}[\s:.]+|^step\s*\d+:\s+",
        "",
        step.title,
    )
    result = "Finished before the import." if step.status == COMPLETE else ""
    mode = "HITL" if _word(step, "mode", spelling.MODES) == "HITL" else mode
    return _values(step, title, "Action") | {"mode": mode, "result": result}


def _word(entry: Entry, key: str, meanings: dict[str, str]) -> str:
    words = (spelling.known_word(value, meanings) for value in entry.values(key))
    return next((word.meaning for word in words if word), "")


def _values(entry: Entry, title: str, prose_key: str) -> dict[str, object]:
    title = printable(redact.mask(title)).strip() or "Untitled"
    prose, criteria = _sorted_details(entry)
    lines = [title, *prose] if len(title) > _TITLE else prose
    text = redact.mask(re.sub("(?<=[.:;。：；]); ", " ", "; ".join(lines)))
    needs = (f"{'Milestone' if isinstance(e, Phase) else 'Task'} {e.id}" for e in entry.needs)
    # In one field, as that is what `next` prints.
    group = redact.mask(entry.group) if isinstance(entry, Step) else ""
    about = (
        f"(Part of {shorten(group, _TITLE)}.)" if group else "",
        shorten(text, _PROSE),
        "(More in the plan, under the same title.)" if entry.has_code or text[_PROSE:] else "",
    )
    fields = {
        "Dependencies": ", ".join(dict.fromkeys(needs)),
        prose_key: " ".join(filter(None, about)),
        "Acceptance Criteria": [shorten(redact.mask(each), _PROSE) for each in criteria],
    }
    kept = {key: value for key, value in fields.items() if value}
    return {"id": entry.id, "title": shorten(title, _TITLE), "status": entry.status, "fields": kept}


def _sorted_details(entry: Entry) -> tuple[list[str], list[str]]:
    """Its prose and its criteria. A `Run:` line stays text: nothing imported becomes a check."""
    prose, criteria, command, listing = [], [], "", False
    for line in entry.details:
        (key, value), bullet = labelled(line), BULLET.match(line)
        text = plain(line[bullet.end() :] if bullet else line)
        listing = listing and bool(bullet) and not key
        if CRITERIA.fullmatch(key):
            criteria += [plain(value)] if value else []
            listing = not value
        elif listing:
            criteria.append((marks.box(text) or ("", text))[1])
        elif key == "expected" and value:
            criteria.append(f"{command} gives: {value}" if command else f"Expected: {value}")
            command = ""
        elif key not in _READ_ELSEWHERE:
            command = value if key == "run" else command
            prose.append(plain(value) if key in ("goal", "purpose", "action") else text)
    return list(filter(None, prose)), list(filter(None, criteria))

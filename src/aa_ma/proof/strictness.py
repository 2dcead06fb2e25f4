"""Whether a task is under strict proof, in which findings refuse and do not just warn."""

import os
import re
from difflib import get_close_matches
from typing import Literal, NamedTuple

from aa_ma.system.config import Section
from aa_ma.tasks import events, profile
from aa_ma.tasks.task import Task

STRICT, STANDARD = LEVELS = ("strict", "standard")
# A remark may follow it, but "strict typing passes" is a sentence.
_ONE_WORD = re.compile(r"\W*([a-z]+)\b(?![ -]\w)")


class ProofSettings(NamedTuple):
    level: Literal["standard", "strict"] = "standard"  # strict puts every task under strict proof


PROOF = Section("proof", ProofSettings)


def recorded(task: Task) -> str:
    """The level that provenance gives, or "". A lowering counts only with its approval."""
    level = ""
    for event in task.events(events.ProofSet):
        approvals = task.sealed_approvals(event.subject) if event.approval else []
        if event.level == STRICT or any(entry.id == event.approval for entry in approvals):
            level = event.level
    return level


def is_asked_for(task: Task) -> bool:
    """By the plan's header or by the settings. Once recorded, it no longer depends on either."""
    return PROOF.load(task.project).level == STRICT or _is_in_plan(task)


def _is_in_plan(task: Task) -> bool:
    """Read as a draft is, since a slip in a line typed by hand must not lower the proof."""
    header = profile.header_text(task)
    if not re.search("(?i)str", header):  # spares the Markdown reader
        return False
    from aa_ma.tasks import fields, roadmap

    outline = roadmap.outline_within_limit(header, task.file("plan"))
    found, _ = fields.read(outline, outline.blocks)
    words = (_ONE_WORD.match(field.value.lower()) for field in found if field.key == "proof")
    return any(get_close_matches(word[1], [STRICT], cutoff=0.7) for word in words if word)


def level(task: Task) -> str:
    return recorded(task) or (STRICT if is_asked_for(task) else STANDARD)


def is_strict(task: Task) -> bool:
    return bool(os.environ.get("AA_MA_RUN")) or level(task) == STRICT


def due(task: Task) -> list[events.Event]:
    """The event that records a level that is so far only asked for."""
    return [events.ProofSet(level=STRICT)] if not recorded(task) and is_asked_for(task) else []

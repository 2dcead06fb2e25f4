"""Whether an approval in the context log counts: sealed, current, unused and not overruled."""

import json
import re
from pathlib import Path
from typing import NamedTuple

from aa_ma.system import digests
from aa_ma.tasks import context_log, events
from aa_ma.tasks.context_log import Entry
from aa_ma.tasks.task import Task

KIND = "GATE APPROVAL"
APPROVED, REJECTED = "APPROVED", "REJECTED"
STALE_CODE = "the approval is stale: tracked code changed since"
STALE_NEW_FILES = "the approval is stale: new files changed since"


class Subject(NamedTuple):
    """What a person is asked to approve: a milestone, review, finding or amendment."""

    label: str  # "milestone 2", "review 1.3"
    title: str  # for the entry's heading
    terms: str  # a digest of what is approved; when it changes, the approval is stale
    code: str = ""  # a digest of the code, where that is approved too
    new_files: str = ""  # and of the untracked files, where the work is not committed


def entries(task: Task) -> list[Entry]:
    """All that are headed as approvals or rejections, sealed or not."""
    return [entry for entry in task.context_log.entries if context_log.is_gate_answer(entry)]


def _is_about(entry: Entry, subject: Subject) -> bool:
    if "subject" in entry.fields:
        return entry.fields["subject"] == subject.label
    kind, _, item = subject.label.partition(" ")
    by_number = re.match(rf"(?i)(?:milestone )?m?{re.escape(item)}(?!\w|\.\w)", entry.title)
    by_title = entry.title in (subject.title, subject.title.partition(": ")[2])
    return by_title or (kind == "milestone" and bool(by_number))


def local_rejections_file(task: Task) -> Path:
    """A copy outside git, so that `git stash` or `git checkout .` does not lift a rejection."""
    return task.project.local / "rejections" / f"{task.name}.json"


def local_rejections(task: Task) -> list[list[str]]:
    """Each one's id, subject and reason."""
    path = local_rejections_file(task)
    return json.loads(task.project.read_bytes(path)) if path.exists() else []


def rejections(task: Task, subject: Subject) -> dict[str, str]:
    """Reasons, by id. One written by hand counts, and so does one that only provenance holds."""
    found = {
        event.id: event.reason
        for event in task.events(events.GateRejected)
        if event.subject == subject.label
    }
    found |= {key: why for key, label, why in local_rejections(task) if label == subject.label}
    for entry in entries(task):
        if _is_about(entry, subject) and REJECTED in entry.fields.get("decision", "").upper():
            by_hand = digests.of_values(entry.title, entry.fields)[:8]
            found[entry.id if entry.id in found else by_hand] = entry.fields.get("notes", "")
    return found


def _overrides(entry: Entry) -> set[str]:
    return set(entry.fields.get("overrides", "").split(", "))


def open_rejections(task: Task, subject: Subject) -> list[str]:
    """The reasons of rejections that no later approval has answered."""
    answered = set().union(*map(_overrides, task.sealed_approvals(subject.label)))
    return [why for key, why in rejections(task, subject).items() if key not in answered]


def judge(task: Task, subject: Subject) -> Entry | str:
    """The approval that counts, or why none does.

    An approval names the rejections it overrides, so neither clocks nor the order of entries
    after a merge can make an older approval outrank a rejection.
    """
    rejected = set(rejections(task, subject))
    if reasons := open_rejections(task, subject):
        why = reasons[-1] or "no reason given"
        return f"it was rejected: {why} (that stands until the user approves)"
    candidates = [e for e in task.sealed_approvals(subject.label) if rejected <= _overrides(e)]
    spent = {event.approval for event in task.events(events.MilestoneComplete)}
    verdicts = [
        "it was reopened since its approval" if e.id in spent else _fault(task, e, subject) or e
        for e in candidates
    ]
    if verdicts:
        return next((v for v in reversed(verdicts) if isinstance(v, Entry)), verdicts[-1])
    if unsealed := [entry for entry in entries(task) if _is_about(entry, subject)]:
        place = f"{task.file('context-log')}:{unsealed[-1].line}"
        return f"it has no approval that counts (the entry at {place} has no valid seal)"
    return "it has no approval"


def _fault(task: Task, entry: Entry, subject: Subject) -> str:
    from aa_ma.proof import signatures

    if entry.fields.get("terms") != subject.terms:
        what = "its criteria or checks" if subject.code else "it"
        return f"the approval is stale: {what} changed since"
    if entry.fields.get("code", "") != subject.code:
        return STALE_CODE
    if subject.new_files and entry.fields.get("new files", subject.new_files) != subject.new_files:
        return STALE_NEW_FILES
    return signatures.fault(task.project, entry)

"""Amendments that wait for the user. They stay out of the task's files until they are applied."""

import json
import re
from pathlib import Path

from aa_ma.system import digests, files
from aa_ma.tasks.approvals import Subject
from aa_ma.tasks.task import Task


def _path(task: Task, amendment_id: str) -> Path:
    return task.project.local / "amendments" / task.name / f"{amendment_id}.json"


def _subject(amendment_id: str, summary: str, request: str) -> Subject:
    digest = digests.of_values(summary, request)
    return Subject(f"amendment {amendment_id}", f"Amendment {amendment_id}: {summary}", digest)


def propose(task: Task, summary: str, request: str) -> Subject:
    """The same request on the same plan gets the same id, so the call can be repeated."""
    amendment_id = f"a-{digests.of_values(summary, request)[1:7]}"
    task.project.make_local()
    files.write_atomic(_path(task, amendment_id), json.dumps([summary, request]).encode())
    return _subject(amendment_id, summary, request)


def find(task: Task, amendment_id: str) -> Subject | None:
    if not re.fullmatch("a-[0-9a-f]{6}", amendment_id):
        return None
    try:
        summary, request = json.loads(task.project.read_bytes(_path(task, amendment_id)))
    except (OSError, ValueError, TypeError):
        return None
    return _subject(amendment_id, summary, request)

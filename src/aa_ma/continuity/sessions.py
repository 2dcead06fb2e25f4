"""What a starting session inherits: its task, and a handoff."""

from itertools import islice
from typing import NamedTuple

from aa_ma.continuity import handoffs, process
from aa_ma.continuity.handoffs import Handoff
from aa_ma.system.project import Project
from aa_ma.tasks import find


class Inheritance(NamedTuple):
    handoff: Handoff | None = None
    uncommitted: bool = False  # whether the last session to end left task files uncommitted


def relevant(found: list[Handoff], session_id: str) -> list[Handoff]:
    """The session's own handoff, then the latest one of a session that is over."""
    found = [handoff for handoff in found if handoff.has_content]
    over = (h for h in found if h.session != session_id and not h.is_live)
    return [*(h for h in found if h.session == session_id), *islice(over, 1)]


def inheritance(project: Project, session_id: str) -> Inheritance:
    found = handoffs.of_project(project)
    last = next((handoff for handoff in found if not handoff.is_live), Handoff())
    chosen = next(iter(relevant(found, session_id)), None)
    return Inheritance(chosen, bool(last.uncommitted) or last.ended == "died")


def _predecessor(others: list[Handoff], identity: str) -> Handoff | None:
    """The session that this process held before. The host does not name it."""
    same = (h for h in others if h.process == identity and (identity or h.ended == "clear"))
    return next(same, None)


def _settle(project: Project, other: Handoff, identity: str) -> None:
    if other.ended:
        return
    if identity and other.process == identity:  # a process holds one session at a time
        handoffs.update(project, other.session, "replaced", ended="replaced")
    elif process.runs(other.process) is False:
        from aa_ma.continuity import recording

        recording.salvage(project, other)


def begin(project: Project, session_id: str, source: str, transcript: str) -> Inheritance:
    """Register a session that starts for this `source`."""
    identity = process.current()
    others = [h for h in handoffs.of_project(project) if h.session != session_id]
    before = _predecessor(others, identity) if source in ("clear", "fork") else None
    if before and (task := find.bound_task(project, before.session)):
        find.bind(task, session_id)
    for other in others:
        _settle(project, other, identity)
    changes = {"process": identity, "transcript": transcript, "ended": ""}
    inherited = inheritance(project, session_id)
    own = handoffs.update(project, session_id, f"started: {source}", **changes)
    if source == "compact":  # the host gives the new summary; ours is still the one before
        return Inheritance(own._replace(summary="") if own.has_content else None)
    if source == "clear" and before and before.has_content:
        return inherited._replace(handoff=handoffs.of_session(project, before.session))
    is_fresh = source not in ("resume", "fork")  # these two come with their conversation
    return inherited if is_fresh or own.has_content else inherited._replace(handoff=None)

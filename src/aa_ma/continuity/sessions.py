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


def _predecessors(others: list[Handoff], identity: str) -> list[Handoff]:
    """The sessions that this process held before, the latest first. The host does not name them."""
    return [h for h in others if h.process == identity and (identity or h.ended == "clear")]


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
    before = _predecessors(others, identity) if source in ("clear", "fork") else []
    if before and (task := find.bound_task(project, before[0].session)):
        find.bind(task, session_id)
    for other in others:
        _settle(project, other, identity)
    inherited = inheritance(project, session_id)
    changes: dict[str, object] = {"process": identity, "transcript": transcript, "ended": ""}
    if source == "fork":
        changes["new_fork"] = True
    own = handoffs.update(project, session_id, f"started: {source}", **changes)
    mine = own if own.has_content else None
    if source == "compact":  # the host gives the new summary; ours is still the one before
        return Inheritance(mine and mine._replace(summary=""))
    if source in ("resume", "fork"):  # these come with their conversation
        return inherited._replace(handoff=mine)
    if cleared := next((handoff for handoff in before if handoff.has_content), None):
        return inherited._replace(handoff=handoffs.of_session(project, cleared.session))
    return inherited

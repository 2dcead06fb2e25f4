"""Keeps a session's handoff up to date, and decides what a starting session inherits.

The handoff is filled from the conversation and from git. Secrets are masked first.
"""

import time
from collections.abc import Callable
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from aa_ma.briefing import handoffs
from aa_ma.briefing.handoffs import Handoff
from aa_ma.system import liveness, redact, session
from aa_ma.system.conversation import Conversation, files_touched
from aa_ma.system.project import DEV, Project
from aa_ma.system.text import printable
from aa_ma.tasks import find

if TYPE_CHECKING:
    from aa_ma.work.next_action import Action

Reader = Callable[[str], Conversation]  # the host's, given a conversation's source

_MESSAGE, _SUMMARY = 2000, 8000  # characters kept
_PATHS = 30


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


def _mark_if_over(project: Project, other: Handoff, identity: str, read: Reader) -> None:
    if other.ended:
        return
    if identity and other.process == identity:  # a process holds one session at a time
        handoffs.update(project, other.session, "replaced", ended="replaced")
    elif liveness.is_alive(other.process) is False:
        _salvage(project, other, read(other.transcript))


def begin(
    project: Project, session_id: str, source: str, transcript: str, read: Reader
) -> Inheritance:
    """Register a session. `source` is startup, resume, clear, compact or fork."""
    identity = liveness.identity(session.current.pid)
    others = [h for h in handoffs.of_project(project) if h.session != session_id]
    before = _predecessors(others, identity) if source in ("clear", "fork") else []
    if before and (task := find.bound_task(project, before[0].session)):
        find.bind(task, session_id)
    for other in others:
        _mark_if_over(project, other, identity, read)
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


def _kept(text: str, limit: int = _MESSAGE) -> str:
    """Both ends of a long text: the question or next step is often at the end."""
    text = redact.mask(printable(text)).strip()
    return text if len(text) <= limit else f"{text[: limit // 2]} […] {text[-limit // 2 :]}"


def _conversation(
    project: Project, session_id: str, latest: Conversation, closing: str
) -> dict[str, Any]:
    """Only the fields that the conversation fills, so that the others keep their values."""
    turns, request = latest.turns, _kept(latest.request)
    said = (turn.text for turn in reversed(turns) if turn.role == "assistant" and turn.text)
    touched = files_touched(turns) + files_touched(turns, with_read=True)
    paths = [_kept(project.relative(Path(name)), 300) for name in touched[: 2 * _PATHS]]
    earlier = handoffs.of_session(project, session_id) or Handoff()
    bound = find.bound_task(project, session_id)
    # Stop is told the closing message; the transcript knows better only in a later turn.
    if not closing and not (earlier.closing and request in ("", earlier.request)):
        closing = next(said, "")
    # A turn that did not end began after the handoff's last update, and that is all that is known.
    is_new = bool(closing) and _kept(closing) != earlier.closing
    found = {
        "spoken": earlier.updated if is_new or not earlier.spoken else earlier.spoken,
        "transcript": latest.source,
        "task": bound and bound.name,
        "request": request,
        "closing": _kept(closing),
        "files": list(dict.fromkeys([*paths, *earlier.files]))[:_PATHS],
    }
    return {key: value for key, value in found.items() if value}


def _git(project: Project) -> dict[str, Any]:
    branch, changes = _status(project)
    lines = [_kept(change, 300) for change in changes[:_PATHS]]
    lines += [f"and {len(changes) - _PATHS} more"] if len(changes) > _PATHS else []
    return {"branch": _kept(branch), "status": lines}


def overtaken(project: Project, handoff: Handoff, session_id: str) -> Handoff:
    """What is left of a handoff when the task has moved on: the request, and git as it is."""
    files = handoff.files if handoff.session == session_id else []
    return handoff._replace(closing="", summary="", files=files, **_git(project))


def keep_brief(project: Project, session_id: str, text: str) -> None:
    handoffs.update(project, session_id, "", brief=text)


def was_briefed(project: Project, session_id: str, lines: list[str]) -> bool:
    """Whether the brief that started this session, or followed its compaction, held them all."""
    own = handoffs.of_session(project, session_id)
    return own is not None and set(lines) <= set(own.brief.split("\n"))


def next_text(action: "Action", session_id: str) -> str:
    """What `aa-ma next` says: without the details, if the session's brief gave the same ones."""
    from aa_ma.work import next_action, status  # late: most hooks do without them

    if action.task is None:
        return next_action.as_text(action)
    lines = [f"Next → {next_action.headline(action)}", *next_action.details(action)]
    is_known = was_briefed(action.task.project, session_id, lines)
    text = next_action.as_text(action, in_full=not is_known)
    return "\n".join([text, *status.doubts(action.task)])


def is_new_fork(project: Project, session_id: str) -> bool:
    own = handoffs.of_session(project, session_id)
    return bool(own and own.new_fork)


def follow_fork(project: Project, session_id: str, parent: str) -> None:
    """Bind a fork to its parent's task, unless it has chosen one."""
    if (task := find.bound_task(project, parent)) and not find.bound_task(project, session_id):
        find.bind(task, session_id)
    handoffs.update(project, session_id, "", new_fork=False)


def turn(project: Project, session_id: str, latest: Conversation, closing: str) -> None:
    found = _conversation(project, session_id, latest, closing) | _git(project)
    handoffs.update(project, session_id, "turn ended", **found | {"spoken": time.time()})
    handoffs.prune(project)


def snapshot(project: Project, session_id: str, latest: Conversation, action: str) -> None:
    found = _conversation(project, session_id, latest, "") | _git(project)
    handoffs.update(project, session_id, "snapshot", snapshot=_kept(action), **found)


def keep_summary(project: Project, session_id: str, summary: str) -> None:
    kept = _kept(summary, _SUMMARY)
    handoffs.update(project, session_id, "compacted", **({"summary": kept} if kept else {}))


def end(project: Project, session_id: str, latest: Conversation, reason: str) -> None:
    """The host may stop the hook at any moment, so what matters most is written first."""
    reason = _kept(reason, 40) or "other"
    found = _conversation(project, session_id, latest, "")
    handoffs.update(project, session_id, f"ended: {reason}", ended=reason, **found)
    left = [_kept(path, 300) for path in uncommitted_task_files(project)[:_PATHS]]
    handoffs.update(project, session_id, "", uncommitted=left, **_git(project))
    handoffs.prune(project)


def _salvage(project: Project, dead: Handoff, latest: Conversation) -> None:
    """A session killed in mid-turn ran no hook for that turn, but its transcript has it."""
    found = _conversation(project, dead.session, latest, "")
    path = Path(dead.transcript)
    last = max(dead.updated, path.stat().st_mtime) if path.is_file() else dead.updated
    handoffs.update(project, dead.session, "found dead", ended="died", updated=last, **found)


def _short_status(project: Project, *args: str) -> list[str]:
    if project.git_dir is None:
        return []
    from aa_ma.system import git  # late: SessionStart seldom needs it

    # A file system monitor is a command from the repository's settings, and hooks run none.
    settings = ("-c", "core.fsmonitor=false", "-c", "core.quotePath=false")
    return git.output(project.root, *settings, "status", "--porcelain", *args).splitlines()


def _status(project: Project) -> tuple[str, list[str]]:
    """The branch, and the changes as `git status --short` gives them."""
    branch, *changes = _short_status(project, "--branch") or [""]
    return branch.removeprefix("## "), changes


def uncommitted_task_files(project: Project) -> list[str]:
    if not project.dev.is_dir():
        return []
    folders = (f"{DEV}/active", f"{DEV}/completed")
    return [line[3:] for line in _short_status(project, "--untracked-files=all", "--", *folders)]

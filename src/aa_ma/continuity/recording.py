"""Fills a session's handoff from its transcript and from git. Secrets are masked first."""

from pathlib import Path
from typing import Any

from aa_ma.continuity import conversation, handoffs, worktree
from aa_ma.continuity.handoffs import Handoff
from aa_ma.system import redact, transcript
from aa_ma.system.project import Project
from aa_ma.system.text import printable
from aa_ma.tasks import find

_MESSAGE, _SUMMARY = 2000, 8000  # characters kept
_PATHS = 30


def _kept(text: str, limit: int = _MESSAGE) -> str:
    """Both ends of a long text: what is asked, or comes next, tends to stand last."""
    text = redact.mask(printable(text)).strip()
    return text if len(text) <= limit else f"{text[: limit // 2]} […] {text[-limit // 2 :]}"


def _conversation(project: Project, session_id: str, path: str, closing: str) -> dict[str, Any]:
    """Only what the tail holds, so that the rest of the handoff stays."""
    turns, request = conversation.latest(Path(path))
    request = _kept(request)
    said = (turn.text for turn in reversed(turns) if turn.role == "assistant" and turn.text)
    touched = transcript.files_touched(turns) + transcript.files_touched(turns, with_read=True)
    paths = [_kept(project.relative(Path(name)), 300) for name in touched[: 2 * _PATHS]]
    earlier = handoffs.of_session(project, session_id) or Handoff()
    bound = find.bound_task(project, session_id)
    # Stop is told the closing message; the transcript knows better only in a later turn.
    if not closing and not (earlier.closing and request in ("", earlier.request)):
        closing = next(said, "")
    found = {
        "transcript": path,
        "task": bound and bound.name,
        "request": request,
        "closing": _kept(closing),
        "files": list(dict.fromkeys([*paths, *earlier.files]))[:_PATHS],
    }
    return {key: value for key, value in found.items() if value}


def _git(project: Project) -> dict[str, Any]:
    branch, changes = worktree.status(project)
    lines = [_kept(change, 300) for change in changes[:_PATHS]]
    lines += [f"and {len(changes) - _PATHS} more"] if len(changes) > _PATHS else []
    return {"branch": _kept(branch), "status": lines}


def follow_fork(project: Project, session_id: str, path: str) -> None:
    """Give a fork its parent's task. Only its transcript names that, and not yet at its start."""
    own = handoffs.of_session(project, session_id)
    parent = conversation.parent(Path(path), session_id) if own and own.new_fork else None
    if parent is None:
        return
    if (task := find.bound_task(project, parent)) and not find.bound_task(project, session_id):
        find.bind(task, session_id)
    handoffs.update(project, session_id, "", new_fork=False)


def turn(project: Project, session_id: str, path: str, closing: str) -> None:
    """`path` is the session's transcript."""
    follow_fork(project, session_id, path)
    found = _conversation(project, session_id, path, closing) | _git(project)
    handoffs.update(project, session_id, "turn ended", **found)
    handoffs.prune(project)


def snapshot(project: Project, session_id: str, path: str, action: str) -> None:
    """An automatic compaction comes in mid-turn, so no Stop has seen this request yet."""
    found = _conversation(project, session_id, path, "") | _git(project)
    handoffs.update(project, session_id, "snapshot", snapshot=_kept(action), **found)


def keep_summary(project: Project, session_id: str, summary: str) -> None:
    """The summariser's notes to itself, before <summary>, are not kept."""
    inner = summary.rpartition("</analysis>")[2].strip()
    inner = _kept(inner.removeprefix("<summary>").removesuffix("</summary>"), _SUMMARY)
    handoffs.update(project, session_id, "compacted", **({"summary": inner} if inner else {}))


def end(project: Project, session_id: str, reason: str, path: str) -> None:
    """The host may stop the hook at any moment, so what matters most is written first."""
    reason = _kept(reason, 40) or "other"
    follow_fork(project, session_id, path)
    found = _conversation(project, session_id, path, "")
    handoffs.update(project, session_id, f"ended: {reason}", ended=reason, **found)
    left = [_kept(path, 300) for path in worktree.uncommitted_task_files(project)[:_PATHS]]
    handoffs.update(project, session_id, "", uncommitted=left, **_git(project))
    handoffs.prune(project)


def salvage(project: Project, dead: Handoff) -> Handoff:
    """A session killed in mid-turn ran no hook for that turn, but its transcript has it."""
    found = _conversation(project, dead.session, dead.transcript, "")
    path = Path(dead.transcript)
    last = max(dead.updated, path.stat().st_mtime) if path.is_file() else dead.updated
    return handoffs.update(project, dead.session, "found dead", ended="died", updated=last, **found)

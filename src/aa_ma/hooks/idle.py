"""Tells, before anything slow is imported, that a frequent hook has nothing to do."""

import os

from aa_ma.system import roots, session

_LEAVING = ("cd", "pushd", "-C", "-dir", "GIT_DIR", "chdir")


def run_file(session_id: str) -> str:
    """Of a session's unattended run, from the project's local folder."""
    return f"runs/{session.file_name(session_id)}.json"


def _holds_any(root: str, *names: str) -> bool:
    """Looks in both places where the local folder can be: telling which one counts is slow."""
    folders = [os.path.join(root, roots.LOCAL)]
    if git_dir := roots.git_dir(root):
        folders.append(os.path.join(git_dir, roots.LOCAL_IN_GIT))
    return any(os.path.lexists(os.path.join(folder, name)) for folder in folders for name in names)


def text_at(payload: object, *keys: str) -> str:
    """The string at this path of keys, or "" if the payload has anything else there."""
    for key in keys:
        payload = payload.get(key) if isinstance(payload, dict) else None
    return payload if isinstance(payload, str) else ""


def no_run(payload: object) -> bool:
    """No run to keep going, and no interrupted change to settle."""
    root = roots.project_root(text_at(payload, "cwd"))
    return not _holds_any(root, run_file(text_at(payload, "session_id")), "pending")


def no_task(payload: object) -> bool:
    """No task can be concerned: there is none here, and the command stays here."""
    if any(word in text_at(payload, "tool_input", "command") for word in _LEAVING):
        return False
    root = roots.project_root(text_at(payload, "cwd"))
    has_tasks = os.path.isdir(os.path.join(root, roots.DEV, "active"))
    return not (has_tasks or _holds_any(root, "pending"))

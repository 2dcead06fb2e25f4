"""The one kind of expected error, and the codes by which programs tell its causes apart."""

import errno
from typing import NamedTuple

# Each is a promise to callers of `--json`, and a row of `docs/json.md`.
CODES = {
    "no_task": "No task is active, or none has that name",
    "ambiguous_task": "Several tasks are active; pass `--task`",
    "task_not_active": "The task is paused, abandoned or archived",
    "broken_task": "One of the task's files is missing or cannot be read",
    "name_taken": "A task or folder of that name exists",
    "unknown_id": "There is no such step, milestone, criterion or fact",
    "ambiguous_id": "A step and a milestone share the id",
    "already_finished": "The step or milestone is finished",
    "unfinished": "Steps or milestones are still open",
    "not_ready": "It waits for a dependency or a HARD gate",
    "on_hold": "It waits for a review, or for a critical finding to be resolved",
    "claimed": "Someone else holds the step",
    "needs_answer": "A HITL step or a SOFT gate needs the user's answer",
    "needs_approval": "A HARD gate has no approval that counts",
    "not_approved": "The commit would hold code that the approval does not cover",
    "check_failed": "A check failed",
    "regression": "A check of finished work fails",
    "not_proved": "A check passes only with files that are not committed, or a new file is missing",
    "tests_changed": "Existing tests were weakened, and no reason was given",
    "bad_checks": "`tests.yaml` is not valid",
    "changed_meanwhile": "Something changed during the call; repeat it",
    "signing_failed": "An approval could not be signed, or its signature checked",
    "cannot_revert": "The milestone's commits cannot be reverted exactly",
    "bad_path": "A path to commit does not exist, is ignored, or is in another repository",
    "outside_project": "A path or link leads out of the project",
    "no_git": "Git is not installed, or this is not a repository",
    "git_busy": "Git is in the middle of another operation",
    "git_failed": "A git command failed",
    "commit_failed": "Git or one of its hooks refused the commit",
    "unknown_commit": "Git does not know the revision",
    "locked": "Another aa-ma call holds the lock",
    "bad_settings": "A settings file is not valid TOML",
    "invalid_input": "An argument, setting or file holds a value that is not allowed",
    "unreadable_file": "A file is not text in an encoding that can be read",
    "too_large": "A file or task is over a stated limit",
    "read_only": "A file or folder cannot be written",
    "disk_full": "The disk is full",
    "file_error": "Another error from the file system",
    "internal": "A bug in aa-ma",
    "refused": "Any other refusal, from a verb that is not listed above",
}


class AaMaError(Exception):
    """An expected refusal: what went wrong, and what to do about it."""

    def __init__(self, cause: str, fix: str = "", code: str = "refused") -> None:
        super().__init__(f"{cause}\nFix: {fix}" if fix else cause)
        self.cause = cause
        self.fix = fix
        self.code = code


def from_os_error(error: OSError) -> AaMaError:
    cause = error.strerror or str(error)
    if error.filename:
        cause = f"{error.filename}: {cause}"
    if error.errno in (errno.EACCES, errno.EPERM, errno.EROFS):
        return AaMaError(
            cause, "make it writable (chmod u+w), or allow it in the sandbox settings", "read_only"
        )
    if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return AaMaError(cause, "free some disk space and repeat the call", "disk_full")
    return AaMaError(cause, "check the path and repeat the call", "file_error")


class Finding(NamedTuple):
    """A problem that `aa-ma doctor` reports."""

    problem: str
    fix: str
    advice: bool = False  # worth knowing, but nothing is broken

"""Taking and giving up claims on steps."""

import time
from collections.abc import Callable
from typing import NamedTuple

from aa_ma.execution import claims, claims_remote, upcoming
from aa_ma.execution.claims import Claim
from aa_ma.system import digests, files, lock, session, transaction
from aa_ma.system.config import Section
from aa_ma.system.errors import AaMaError
from aa_ma.system.project import Project
from aa_ma.tasks import find, owner
from aa_ma.tasks.task import Task

_FINISHED_SECONDS = 30 * 24 * 3600  # time enough for the branch to be merged
Update = Callable[[list[Claim]], list[Claim]]


class ClaimSettings(NamedTuple):
    minutes: float = 120  # how long a claim lasts unless it is renewed
    remote: str = ""  # the git remote that every claim also goes to


CLAIMS = Section("claims", ClaimSettings, personal=("remote",), limits={"minutes": (0.01, 43_200)})


def _update(project: Project, remote: str, change: Update) -> list[Claim]:
    """Apply `change` to all the claims known, under a lock and, with a remote, atomically there."""
    path = claims.store(project)
    if project.git_dir is None:
        project.make_local()
    with lock.exclusive(path.with_suffix(".lock")):
        known = claims.read(project)
        if remote:
            here = [claim for claim in known if claim.remote != remote]
            after: list[Claim] = []

            def shared(there: list[Claim]) -> list[Claim]:
                after[:] = change(there + here)
                return [claim for claim in after if claim.remote == remote]

            claims_remote.update(project, remote, shared)
        else:
            after = change(known)
        files.write_atomic(path, claims.encode(after))
    return after


def _is_on(claim: Claim, task: Task, step_id: str) -> bool:
    return (claim.task, claim.step) == (task.name, step_id)


def claim(task: Task, typed: str | None, *, token: str = "", remote: str = "") -> Claim:
    """Take this step, or the first that is ready and free. With its token, renew a claim."""
    upcoming.require_open(task)
    settings = CLAIMS.load(task.project)
    ready = [step.id for step in upcoming.ready_steps(task)]
    wanted = [_ready_step(task, typed, ready)] if typed else ready
    held = next((c for c in claims.by_step(task).values() if c.token == token), None)
    remote = remote or settings.remote or (held.remote if held else "")
    expires = time.time() + 60 * settings.minutes
    who = (owner.user_name(task.project), session.session_id())
    new = Claim(task.name, "", token or digests.random_id(), *who, expires, remote)

    def take(known: list[Claim]) -> list[Claim]:
        others = {c.step: c for c in known if c.task == task.name and c.token != new.token}
        step = next((step for step in wanted if step not in others), None)
        if step is None:
            nothing = AaMaError("no step is both ready and free", "see `aa-ma ready`")
            raise claims.held_error(others[wanted[0]]) if typed else nothing
        return [c for c in known if not _is_on(c, task, step)] + [new._replace(step=step)]

    return _update(task.project, remote, take)[-1]


def _ready_step(task: Task, typed: str, ready: list[str]) -> str:
    step = find.step(task, typed)
    if step.id not in ready:
        if not step.finished:
            upcoming.require_turn(task, step)
        raise AaMaError(f"{step.label} is {step.status} and not ready", "see `aa-ma ready`")
    return step.id


def release(task: Task, step_id: str, token: str | None, remote: str = "") -> None:
    """With None for a token, whoever holds it."""
    held = claims.by_step(task).get(step_id)

    def drop(known: list[Claim]) -> list[Claim]:
        for found in known:
            if _is_on(found, task, step_id) and token not in (None, found.token):
                raise claims.held_error(found)
        return [found for found in known if not _is_on(found, task, step_id)]

    if held or remote:
        _update(task.project, remote or (held.remote if held else ""), drop)


def settle(task: Task, step_id: str, *, finished: bool) -> None:
    """After a step has changed: keep others off it while it is finished, else let it go."""
    held = claims.by_step(task).get(step_id)
    if held is None:
        return
    kept = [held._replace(finished=True, expires=time.time() + _FINISHED_SECONDS)] * finished
    try:
        _update(
            task.project,
            held.remote,
            lambda known: [c for c in known if not _is_on(c, task, step_id)] + kept,
        )
    except AaMaError as error:  # the step is recorded, and that must stand
        transaction.notices.append(f"The claim on step {step_id} was not updated: {error.cause}")

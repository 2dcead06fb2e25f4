"""Claims: who holds which step. A step that another work tree has taken up counts as held.

They are kept in git's common folder, which all work trees share. Across machines they are one ref
on the team's remote, changed by compare-and-swap.
"""

import json
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from aa_ma.system import digests, files, git, lock, session, transaction
from aa_ma.system.config import Section
from aa_ma.system.errors import AaMaError
from aa_ma.system.project import Project
from aa_ma.tasks import events, find, model, profile
from aa_ma.tasks.model import Step
from aa_ma.tasks.task import Task
from aa_ma.work import readiness

_NOT_TAKEN_UP = (model.PENDING, model.BLOCKED)


class Claim(NamedTuple):
    task: str
    step: str
    token: str  # a session id would not do: subagents share their parent's
    holder: str
    session: str
    expires: float
    remote: str = ""  # the remote that it is also held on
    finished: bool = False  # done on a branch that others may not have merged yet
    work_tree: str = ""  # where it was started or finished without a claim; never stored

    def __str__(self) -> str:
        if self.work_tree:
            return f"{'finished' if self.finished else 'started'} in the work tree {self.work_tree}"
        if self.finished:
            return f"finished by {self.holder}, on a branch that is not merged here"
        return f"held by {self.holder} for {max(1, round((self.expires - time.time()) / 60))} min"


_STORED = Claim._fields[:-1]


def _common_folder(git_dir: Path) -> Path:
    common = git_dir / "commondir"
    return git_dir / common.read_text().strip() if common.exists() else git_dir


def store(project: Project) -> Path:
    if project.git_dir is None:
        return project.local / "claims.json"
    return _common_folder(project.git_dir) / "aa-ma-claims.json"


def decode(data: bytes) -> list[Claim]:
    """The claims that have not expired. Rows that are not claims are passed over."""
    found = []
    with suppress(ValueError, TypeError):
        for row in json.loads(data):
            with suppress(TypeError, AttributeError):
                claim = Claim(**{key: row[key] for key in _STORED if key in row})
                if claim.expires > time.time():
                    found.append(claim)
    return found


def encode(found: list[Claim]) -> bytes:
    return json.dumps([dict(zip(_STORED, claim, strict=False)) for claim in found]).encode()


def read(project: Project) -> list[Claim]:
    return decode(store(project).read_bytes()) if store(project).is_file() else []


def _claimed(task: Task) -> dict[str, Claim]:
    return {claim.step: claim for claim in read(task.project) if claim.task == task.name}


def by_step(task: Task) -> dict[str, Claim]:
    """The steps that are not to be offered: claimed, or taken up in another work tree."""
    return _elsewhere(task) | _claimed(task)


def _other_work_trees(project: Project) -> list[Path]:
    if project.git_dir is None or not (_common_folder(project.git_dir) / "worktrees").is_dir():
        return []
    listing = git.output(
        project.root, "-c", "core.quotePath=false", "worktree", "list", "--porcelain"
    )
    tops = (line[9:] for line in listing.split("\n") if line.startswith("worktree "))
    roots = (Path(top, git.prefix(project.root)).resolve() for top in tops)
    return [root for root in roots if root != project.root]


def _released_file(project: Project) -> Path:
    return store(project).with_name("aa-ma-released.txt")


def _released(project: Project) -> list[str]:
    """The ids of the lines in other work trees that `release --force` has overruled."""
    return _released_file(project).read_text().split() if _released_file(project).is_file() else []


def _elsewhere(task: Task) -> dict[str, Claim]:
    """Read from the other trees' provenance, so it ends with a merge, a reset or their removal."""
    found = {}
    for root in _other_work_trees(task.project):
        other = Project(root)
        folders = (folder / task.name for folder in (other.active, other.completed))
        with suppress(AaMaError, OSError):  # another tree's broken task does not stop this one
            for folder in filter(Path.is_dir, folders):
                for step, event in _progress(Task(other, folder), task).items():
                    claim = Claim(task.name, step, token=event.id, holder="", session="", expires=0)
                    finished = not isinstance(event, events.StepStarted)
                    found[step] = claim._replace(finished=finished, work_tree=str(root))
    return found


def _progress(there: Task, here: Task) -> dict[str, events.Event]:
    """For each step that is started or finished there, the line that says so and that we lack."""
    kinds = (
        events.StepComplete,
        events.StepSkipped,
        events.StepStarted,
        events.StepBlocked,
        events.StepReopened,
    )
    known = {event.id for event in here.events(*kinds)} | {"", *_released(here.project)}
    waiting = {s.id: s.milestone for s in here.roadmap.steps if s.status in _NOT_TAKEN_UP}
    found: dict[str, events.Event] = {}
    for event in there.events(*kinds, events.MilestoneReopened):
        if isinstance(event, events.MilestoneReopened):
            undone = event.milestone if event.reverted else None
            found = {step: value for step, value in found.items() if waiting[step] != undone}
        elif isinstance(event, events.StepBlocked | events.StepReopened) or event.id in known:
            found.pop(event.get("Step"), None)
        elif event.get("Step") in waiting:
            found[event.get("Step")] = event
    return found


def held_error(claim: Claim) -> AaMaError:
    if claim.work_tree:
        fix = (
            f"merge its branch; or, if that work is given up, `aa-ma release {claim.step} --force`"
        )
        return AaMaError(f"step {claim.step} is {claim}", fix, "claimed")
    return AaMaError(
        f"step {claim.step} is {claim}",
        f"pass its --token, take another from `aa-ma ready`, or, if the holder is gone, "
        f"`aa-ma release {claim.step} --force`",
        "claimed",
    )


def require_free(task: Task, step: Step, token: str) -> None:
    """Work in another tree is only warned of: whoever names the step may mean to redo it."""
    claim = by_step(task).get(step.id)
    if claim and claim.work_tree:
        if (warning := f"Step {step.id} is also {claim}.") not in transaction.notices:
            transaction.notices.append(warning)
    elif claim and claim.token != token:
        raise held_error(claim)


REF = "refs/aa-ma/claims"
_FILE = "claims.json"
_ATTEMPTS = 20


def _tip(project: Project, remote: str) -> str:
    return git.run(project.root, "ls-remote", remote, REF).decode().partition("\t")[0]


def _fetch(project: Project, remote: str) -> tuple[str, list[Claim]]:
    if not _tip(project, remote):
        return "", []
    git.run(project.root, "fetch", "--quiet", "--no-tags", remote, f"+{REF}:{REF}")
    tip = git.output(project.root, "rev-parse", REF)
    found = decode(git.run(project.root, "cat-file", "blob", f"{tip}:{_FILE}"))
    return tip, [claim._replace(remote=remote) for claim in found]


def _commit(project: Project, found: list[Claim]) -> str:
    def write(*args: str, stdin: bytes = b"") -> str:
        return git.run(project.root, *args, stdin=stdin).decode().strip()

    blob = write("hash-object", "-w", "--stdin", stdin=encode(found))
    tree = write("mktree", stdin=f"100644 blob {blob}\t{_FILE}\n".encode())
    return write("commit-tree", "--no-gpg-sign", "-m", "aa-ma claims", tree)


def update_remote(
    project: Project, remote: str, change: Callable[[list[Claim]], list[Claim]]
) -> list[Claim]:
    """Apply `change` to the remote's claims, again if someone else gets in first."""
    if remote not in git.output(project.root, "remote").split():
        raise AaMaError(
            f"there is no git remote named {remote!r}", "see `git remote`", "git_failed"
        )
    for attempt in range(_ATTEMPTS):
        tip, before = _fetch(project, remote)
        after = change(before)
        if after == before:
            return after
        made, lease = _commit(project, after), f"--force-with-lease={REF}:{tip}"
        try:
            # The user's pre-push hook is for code, and this ref holds none.
            git.run(project.root, "push", "--quiet", "--no-verify", lease, remote, f"{made}:{REF}")
            return after
        except AaMaError:
            import random

            time.sleep(random.uniform(0, 0.05 * (attempt + 1)))
            now = _tip(project, remote)
            if now == made:  # it landed, and only the answer was lost
                return after
            if now == tip and attempt > 1:  # not a race: the remote refuses us
                raise
    raise AaMaError(
        f"others keep changing the claims on {remote}", "repeat the call", "changed_meanwhile"
    )


_FINISHED_SECONDS = 30 * 24 * 3600  # time enough for the branch to be merged
Update = Callable[[list[Claim]], list[Claim]]


class ClaimSettings(NamedTuple):
    minutes: float = 120  # how long a claim lasts unless it is renewed
    remote: str = ""  # the git remote that every claim also goes to


CLAIMS = Section("claims", ClaimSettings, personal=("remote",), limits={"minutes": (0.01, 43_200)})


def _update(project: Project, remote: str, change: Update) -> list[Claim]:
    """Apply `change` to all the claims known, under a lock and, with a remote, atomically there."""
    path = store(project)
    if project.git_dir is None:
        project.make_local()
    with lock.exclusive(path.with_suffix(".lock")):
        known = read(project)
        if remote:
            here = [claim for claim in known if claim.remote != remote]
            after: list[Claim] = []

            def shared(there: list[Claim]) -> list[Claim]:
                after[:] = change(there + here)
                return [claim for claim in after if claim.remote == remote]

            update_remote(project, remote, shared)
        else:
            after = change(known)
        files.write_atomic(path, encode(after))
    return after


def _is_on(claim: Claim, task: Task, step_id: str) -> bool:
    return (claim.task, claim.step) == (task.name, step_id)


def claim(task: Task, typed: str | None, *, token: str = "", remote: str = "") -> Claim:
    """Take this step, or the first that is ready and free. With its token, renew a claim."""
    readiness.require_open(task)
    settings = CLAIMS.load(task.project)
    ready = [step.id for step in readiness.ready_steps(task)]
    wanted = [_ready_step(task, typed, ready)] if typed else ready
    held = next((c for c in _claimed(task).values() if c.token == token), None)
    remote = remote or settings.remote or (held.remote if held else "")
    expires = time.time() + 60 * settings.minutes
    who = (profile.user_name(task.project), session.session_id())
    new = Claim(task.name, "", token or digests.random_id(), *who, expires, remote)

    elsewhere = {s: c for s, c in _elsewhere(task).items() if not (held and held.step == s)}

    def take(known: list[Claim]) -> list[Claim]:
        others = elsewhere | {
            c.step: c for c in known if c.task == task.name and c.token != new.token
        }
        step = next((step for step in wanted if step not in others), None)
        if step is None:
            nothing = AaMaError("no step is both ready and free", "see `aa-ma ready`", "not_ready")
            raise held_error(others[wanted[0]]) if typed else nothing
        return [c for c in known if not _is_on(c, task, step)] + [new._replace(step=step)]

    return _update(task.project, remote, take)[-1]


def _ready_step(task: Task, typed: str, ready: list[str]) -> str:
    step = find.step(task, typed)
    if step.id not in ready:
        if not step.finished:
            readiness.require_turn(task, step)
        raise AaMaError(
            f"{step.label} is {step.status} and not ready", "see `aa-ma ready`", "not_ready"
        )
    return step.id


def release(task: Task, step_id: str, token: str | None, remote: str = "") -> None:
    """With None for a token, whoever holds it."""
    held = _claimed(task).get(step_id)

    def drop(known: list[Claim]) -> list[Claim]:
        for found in known:
            if _is_on(found, task, step_id) and token not in (None, found.token):
                raise held_error(found)
        return [found for found in known if not _is_on(found, task, step_id)]

    if held or remote:
        _update(task.project, remote or (held.remote if held else ""), drop)
    if (other := _elsewhere(task).get(step_id)) and (token is None or not held):
        if token is not None:
            raise held_error(other)
        with _released_file(task.project).open("a") as file:
            file.write(f"{other.token}\n")


def settle(task: Task, step_id: str, *, finished: bool) -> None:
    """After a step has changed: keep others off it while it is finished, else let it go."""
    held = _claimed(task).get(step_id)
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

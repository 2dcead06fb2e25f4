"""Who holds which step. Claims are in git's common folder, which all work trees share."""

import json
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from aa_ma.system.errors import AaMaError
from aa_ma.system.project import Project
from aa_ma.tasks.model import Step
from aa_ma.tasks.task import Task


class Claim(NamedTuple):
    task: str
    step: str
    token: str  # a session id would not do: subagents share their parent's
    holder: str
    session: str
    expires: float
    remote: str = ""  # the remote that it is also held on
    finished: bool = False  # done on a branch that others may not have merged yet

    def __str__(self) -> str:
        if self.finished:
            return f"finished by {self.holder}, on a branch that is not merged here"
        return f"held by {self.holder} for {max(1, round((self.expires - time.time()) / 60))} min"


def store(project: Project) -> Path:
    if project.git_dir is None:
        return project.local / "claims.json"
    common = project.git_dir / "commondir"
    folder = project.git_dir / common.read_text().strip() if common.exists() else project.git_dir
    return folder / "aa-ma-claims.json"


def decode(data: bytes) -> list[Claim]:
    """The claims that have not expired. Rows that are not claims are passed over."""
    found = []
    with suppress(ValueError, TypeError):
        for row in json.loads(data):
            with suppress(TypeError, AttributeError):
                claim = Claim(**{key: row[key] for key in Claim._fields if key in row})
                if claim.expires > time.time():
                    found.append(claim)
    return found


def encode(found: list[Claim]) -> bytes:
    return json.dumps([claim._asdict() for claim in found]).encode()


def read(project: Project) -> list[Claim]:
    return decode(store(project).read_bytes()) if store(project).is_file() else []


def by_step(task: Task) -> dict[str, Claim]:
    return {claim.step: claim for claim in read(task.project) if claim.task == task.name}


def held_error(claim: Claim) -> AaMaError:
    return AaMaError(
        f"step {claim.step} is {claim}",
        f"pass its --token, take another from `aa-ma ready`, or, if the holder is gone, "
        f"`aa-ma release {claim.step} --force`",
    )


def require_free(task: Task, step: Step, token: str) -> None:
    claim = by_step(task).get(step.id)
    if claim and claim.token != token:
        raise held_error(claim)

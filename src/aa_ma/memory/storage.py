"""Memory's settings and folders, and the transaction that spans those folders."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from aa_ma.system import digests, lock, transaction, user_folders
from aa_ma.system.config import Section
from aa_ma.system.errors import AaMaError
from aa_ma.system.project import Project


class MemorySettings(NamedTuple):
    capture: bool = True  # whether sessions, milestones and archived tasks go to the journal
    orgs: tuple[str, ...] = ()  # the organisations whose notes this project sees; default: all
    block_size: int = 6000  # characters in a block that `disclose` writes
    folder: str = ""  # personal and organisation notes; default: `notes` in the data folder
    commit: bool = False  # whether that folder commits itself to its own git repository
    command: str = ""  # reads a prompt and prints the reply; default: `claude -p`
    model: str = "haiku"  # what the default command uses to consolidate and defrag
    timeout: int = 300  # seconds for one model call


class LearningSettings(NamedTuple):
    enabled: bool = False  # whether agents learn after turns, which calls a model
    messages: int = 15  # how many of the last messages are read
    model: str = "haiku"  # what the default command uses to learn
    interval: int = 10  # minutes for which a session's turns are batched
    daily_calls: int = 20  # model calls a day, over all projects
    max_bullets: int = 30  # in one agent's block
    project_agents: bool = False  # whether the project's .claude/agents/ are written too


MEMORY = Section(
    "memory",
    MemorySettings,
    personal=("folder", "commit", "command", "model", "timeout"),
    limits={"block_size": (500, 100_000), "timeout": (1, 3600)},
)
LEARNING = Section(
    "learning",
    LearningSettings,
    personal=LearningSettings._fields,
    limits={
        "messages": (1, 200),
        "interval": (0, 1440),
        "daily_calls": (0, 1000),
        "max_bullets": (1, 200),
    },
)
_SUFFIXES = (".md", ".markdown")


def project_notes(project: Project) -> Path:
    return project.dev / "memory"


def user_notes(project: Project) -> Path:
    """Personal notes, and under `orgs/NAME/` each organisation's."""
    chosen = os.path.expanduser(MEMORY.load(project).folder)
    if chosen and not os.path.isabs(chosen):
        fix = "start `folder` under [memory] with / or ~"
        raise AaMaError(f"the notes folder {chosen!r} is not an absolute path", fix)
    return Path(os.path.realpath(chosen or user_folders.data_folder() / "notes"))


def claude_folder() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")


def is_own_markdown(project: Project, path: str | Path) -> bool:
    """A committed symlink must not make us read `.env` or write to a git hook."""
    return project.holds(Path(path)) and os.path.realpath(path).lower().endswith(_SUFFIXES)


def markdown_files(folder: str, within: Project | None = None) -> Iterator[str]:
    """Skips hidden names, symlinks to folders, and symlinks that lead out of `within`."""
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError:
        return
    for entry in entries:
        if entry.name[0] == ".":
            continue
        if entry.is_dir(follow_symlinks=False):
            yield from markdown_files(entry.path, within)
        elif entry.name.lower().endswith(_SUFFIXES) and (
            not within or not entry.is_symlink() or is_own_markdown(within, entry.path)
        ):
            yield entry.path


def project_files(project: Project) -> Iterator[str]:
    folder = project_notes(project)
    return markdown_files(str(folder), project) if project.holds(folder) else iter(())


def in_use(project: Project) -> bool:
    """Whether the project has a task or a note. If not, hooks write nothing into it."""
    for folder in (project.active, project.completed):
        with suppress(OSError), os.scandir(folder) as entries:
            if any(entry.is_dir() for entry in entries):
                return True
    return any(project_files(project))


def state_folders(project: Project) -> tuple[Path, Path]:
    """This work tree's state: in `.aa-ma/`, and in the user's folder from before it used aa-ma."""
    name = re.sub(r"[^\w.-]", "_", project.root.name)[:40]
    key = digests.of_values(str(project.root))[1:11]
    return project.local / "memory", user_folders.state_folder() / "projects" / f"{name}-{key}"


def make_state(project: Project, *, asked: bool = True) -> Path:
    """The state folder to write to. A verb (`asked`) that is sandboxed falls back to `.aa-ma/`."""
    inside, outside = state_folders(project)
    if not in_use(project):
        try:
            outside.mkdir(parents=True, exist_ok=True, mode=0o700)
            (outside / "lock").touch()
            return outside
        except OSError:
            if not asked:
                raise
    project.make_local()
    if inside.is_symlink():
        project.inside(inside)
    inside.mkdir(exist_ok=True, mode=0o700)
    return inside


def _common_state(project: Project) -> Path | None:
    """In git's common folder. Each project in a subfolder of the repository has its own."""
    if project.common_dir is None:
        return None
    top = next(up for up in (project.root, *project.root.parents) if (up / ".git").exists())
    inner = project.root.relative_to(top).parts
    return project.common_dir / f"aa-ma-memory{'-' + digests.of_values(*inner) if inner else ''}"


def journal_folders(project: Project) -> list[Path]:
    """Every folder that may hold `journal/` and its ledgers. Release 0.1.1 used the last two."""
    return list(filter(None, [_common_state(project), *state_folders(project)]))


def share_journal(project: Project) -> None:
    """In a linked work tree, which may be removed, use the common folder even with no task."""
    if project.common_dir != project.git_dir and (common := _common_state(project)):
        with suppress(OSError):
            common.mkdir(exist_ok=True, mode=0o700)


def make_journal(project: Project, *, asked: bool = True) -> Path:
    """The journal folder to write to: the common one, unless git's folder is read-only."""
    if (common := _common_state(project)) and (common.is_dir() or in_use(project)):
        with suppress(OSError):
            common.mkdir(exist_ok=True, mode=0o700)
            (common / "lock").touch()
            return common
    return make_state(project, asked=asked)


def user_agents() -> Path:
    return claude_folder() / "agents"


class Workspace(Project):
    """Lets one transaction span the project, the journal, and the user's notes and agents.

    Its undo record names this work tree's files, so it stays in this work tree's `state`.
    """

    def __init__(self, project: Project, state: Path, journal: Path | None = None) -> None:
        super().__init__(project.root)
        self.project, self.git_dir, self.local = project, None, state
        self.journal = journal or state

    @cached_property
    def _folders(self) -> list[str]:
        own = (self.root, self.project.local, *journal_folders(self.project))
        users = (user_notes(self.project), user_folders.state_folder())
        return [os.path.realpath(folder) for folder in (*own, *users)]

    def holds(self, path: Path) -> bool:
        real = os.path.realpath(path)
        if any(map(Path(real).is_relative_to, self._folders)):
            return True
        # One by one, as each may be a link into the user's dotfiles.
        return real in map(os.path.realpath, markdown_files(str(user_agents())))

    def apply(self, label: str, writes: Mapping[Path, bytes | None]) -> None:
        """All of them, or none; None removes a file. Call it inside `locked`."""
        change = transaction.Transaction(self, label)
        for path, data in writes.items():
            change.remove(path) if data is None else change.write(path, data)
        if writes:
            change.apply()


@contextmanager
def locked(project: Project, *, asked: bool = True, timeout: float = 100) -> Iterator[Workspace]:
    """Locks the journal, which all work trees share, and then this work tree's notes."""
    journal = make_journal(project, asked=asked)
    workspace = Workspace(project, make_state(project, asked=asked), journal)
    with lock.exclusive(journal / "lock", timeout), transaction.locked(workspace, timeout):
        yield workspace


def recover(project: Project) -> None:
    """Finish or undo an interrupted transaction, before reading."""
    with suppress(AaMaError):  # the next use of these folders reports it
        for state in state_folders(project):
            if os.path.isdir(state / "pending"):
                transaction.recover(Workspace(project, state))

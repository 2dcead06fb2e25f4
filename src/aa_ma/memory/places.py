"""Where notes, the journal and the rest of memory's state are kept."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from aa_ma.memory.settings import MEMORY
from aa_ma.system import digests, transaction, user_folders
from aa_ma.system.errors import AaMaError
from aa_ma.system.project import Project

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
    """A clone's link must not make us read `.env` or write to a git hook."""
    return project.holds(Path(path)) and os.path.realpath(path).lower().endswith(_SUFFIXES)


def markdown_files(folder: str, within: Project | None = None) -> Iterator[str]:
    """Hidden names and links to folders are passed over, and so are links out of `within`."""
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
    """Inside the project and outside it. Both are read, as a project may take up aa-ma later."""
    name = re.sub(r"[^\w.-]", "_", project.root.name)[:40]
    key = digests.of_values(str(project.root))[1:11]
    return project.local / "memory", user_folders.state_folder() / "projects" / f"{name}-{key}"


def make_state(project: Project, *, asked: bool = True) -> Path:
    """The one to write to. A verb that the sandbox keeps out of the user's uses the project's."""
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


def user_agents() -> Path:
    return claude_folder() / "agents"


class Workspace(Project):
    """Lets one transaction span the project, the journal, and the user's notes and agents."""

    def __init__(self, project: Project, state: Path) -> None:
        super().__init__(project.root)
        self.git_dir = None
        self.local = state
        places = (project.root, project.local, user_notes(project), user_folders.state_folder())
        self._places = [os.path.realpath(place) for place in places]

    def holds(self, path: Path) -> bool:
        real = os.path.realpath(path)
        if any(map(Path(real).is_relative_to, self._places)):
            return True
        # One by one, as each may be a link into the user's dotfiles.
        return real in map(os.path.realpath, markdown_files(str(user_agents())))

    def apply(self, label: str, writes: Mapping[Path, bytes | None]) -> None:
        """All of them, or none; None removes a file. Call it inside `transaction.locked`."""
        change = transaction.Transaction(self, label)
        for path, data in writes.items():
            change.remove(path) if data is None else change.write(path, data)
        if writes:
            change.apply()


def recover(project: Project) -> None:
    """Settle a change that was killed half way, before reading."""
    with suppress(AaMaError):  # whoever goes on to use these folders reports it
        for state in state_folders(project):
            if os.path.isdir(state / "pending"):
                transaction.recover(Workspace(project, state))

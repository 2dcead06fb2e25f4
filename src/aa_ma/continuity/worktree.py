"""What git says about the work tree, for the handoff."""

from aa_ma.system import git
from aa_ma.system.project import DEV, Project


def _short_status(project: Project, *args: str) -> list[str]:
    if project.git_dir is None:
        return []
    # A file system monitor is a command from the repository's settings, and hooks run none.
    settings = ("-c", "core.fsmonitor=false", "-c", "core.quotePath=false")
    return git.output(project.root, *settings, "status", "--porcelain", *args).splitlines()


def status(project: Project) -> tuple[str, list[str]]:
    """The branch, and the changes as `git status --short` gives them."""
    branch, *changes = _short_status(project, "--branch") or [""]
    return branch.removeprefix("## "), changes


def uncommitted_task_files(project: Project) -> list[str]:
    if not project.dev.is_dir():
        return []
    folders = (f"{DEV}/active", f"{DEV}/completed")
    return [line[3:] for line in _short_status(project, "--untracked-files=all", "--", *folders)]

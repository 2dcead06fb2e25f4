"""What a change to notes means for git: the project's, and that of the user's notes."""

import shlex
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from aa_ma.memory import places
from aa_ma.system import git
from aa_ma.system.errors import AaMaError
from aa_ma.system.project import Project
from aa_ma.tasks import approvals, find


def approved_milestone(project: Project) -> str:
    """One that is approved but not closed yet, or "". Any change to a tracked file undoes that."""
    for task in find.open_tasks(project):
        with suppress(AaMaError):  # a task that cannot be read cannot be closed
            due = (m for m in task.roadmap.milestones if not m.finished and not m.open_steps)
            for milestone in due if task.state == "active" else ():
                if approvals.sealed_approvals(task, milestone.label):
                    return f"{task.name} {milestone.label}"
    return ""


def reminder(project: Project, changed: Iterable[Path]) -> list[str]:
    """While a task is active a plain `git commit` is denied, so say what works."""
    notes = places.project_notes(project)
    own = (p for p in changed if p.is_relative_to(project.root))
    names = {
        project.relative(notes if path.is_relative_to(notes) else path)
        for path in own
        if not path.is_relative_to(project.local)
    }
    if not (names and project.git_dir and find.active_tasks(project)):
        return []
    how = f"add `--stage {shlex.join(sorted(names))}` to the next `aa-ma done`"
    return [f"Not committed: {how}, or commit with an `[ad-hoc]` line."]


def commit_user_notes(folder: Path, label: str) -> list[str]:
    """What went wrong, if anything. The next change commits these too."""
    from aa_ma.system import commits

    try:
        if not (folder / ".git").exists():  # never into a repository around it
            git.run(folder, "init", "--quiet")
        commits.commit(Project(folder), f"aa-ma {label}", ["."], with_staged=False)
    except AaMaError as error:
        return [f"Saved, but {folder} was not committed. {error.cause}"]
    return []

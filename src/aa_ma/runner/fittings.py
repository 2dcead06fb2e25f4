"""What `git worktree add` leaves out, and a step needs to be judged as in the user's own tree."""

import os
import shutil
from pathlib import Path

from aa_ma.system import git, index
from aa_ma.system.project import DEV, Project

_OWN = (f"{DEV}/aa-ma.toml", f"{DEV}/memory")


def add_submodules(real: Path, copy: Path) -> None:
    """Those that the user has checked out, from the user's disk, each at its committed pointer."""
    if not (copy / ".gitmodules").exists():
        return
    for record in git.records(copy, "ls-files", "--stage", "-z"):
        facts, _, name = record.partition("\t")
        mode, commit, _ = facts.split()
        if mode != index.SUBMODULE or not (real / name / ".git").exists():
            continue
        if not git.resolve(real / name, f"{commit}^{{commit}}"):
            continue
        if not (copy / name / ".git").exists():
            clone = ("clone", "--quiet", "--shared", "--no-checkout")
            git.run(copy, *clone, str(real / name), str(copy / name))
            if url := git.output(real / name, "config", "remote.origin.url"):
                git.output(copy / name, "remote", "set-url", "origin", url)  # for --setup
        git.run(copy / name, "checkout", "--quiet", "--detach", commit)
        add_submodules(real / name, copy / name)


def add_ignored(home: Project, project: Project) -> None:
    """Of the files that git ignores: aa-ma's settings and notes, and hooks such as husky's."""
    wanted = [git.literal(name) for name in _OWN]
    hooks = Path(os.path.normpath(git.output(home.root, "config", "--path", "core.hooksPath")))
    if hooks.parts and not hooks.is_absolute() and hooks.parts[0] != "..":
        wanted.append(f":(top,literal){hooks.as_posix()}")
    ignored = ("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--")
    for name in git.records(home.root, *ignored, *wanted):
        if not (os.path.lexists(project.root / name) or name.endswith("/")):
            (project.root / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(home.root / name, project.root / name, follow_symlinks=False)

"""Checks what aa-ma runs on: git, its libraries and its folders."""

import os
import shutil
from collections.abc import Iterator
from importlib import import_module

from aa_ma.doctor.finding import Finding
from aa_ma.system import git, session, user_folders
from aa_ma.system.project import LOCAL, Project

_LIBRARIES = (
    *("frontmatter", "httpx", "jinja2", "markdown_it", "pydantic", "rich", "sqlite3"),
    *("tree_sitter", "tree_sitter_bash", "yaml"),
)


def findings(project: Project) -> Iterator[Finding]:
    has_git = bool(shutil.which("git"))
    yield from _git(project) if has_git else [Finding("git is not on PATH", "install git")]
    for name in (*_LIBRARIES, *(["git"] if has_git else [])):
        try:
            import_module(name)
        except ImportError as error:
            runtime = user_folders.cache_folder() / "runtime"
            fix = f"delete {runtime} and start a new session; with pip, install aa-ma again"
            yield Finding(f"the library {name} cannot be loaded: {error}", fix)
    state = user_folders.state_folder()
    nearest = next(folder for folder in (state, *state.parents) if folder.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        # Claude Code's sandbox forbids it to a verb, though not to the hooks that need it.
        problem = f"{state} cannot be written from here; hooks keep handoffs and errors there"
        fix = "make it writable, or set XDG_STATE_HOME; in Claude Code's sandbox this is normal"
        yield Finding(problem, fix, advice=session.in_claude_code())


def _git(project: Project) -> Iterator[Finding]:
    if project.git_dir is None:
        yield Finding("this is not a git repository, so nothing is committed", "`git init`", True)
        return
    if not git.output(project.root, "var", "GIT_AUTHOR_IDENT"):
        fix = "set `git config user.name` and `git config user.email`"
        yield Finding("git does not know who you are, so commits will fail", fix)
    if project.local.name != LOCAL:
        problem = f"{LOCAL} is in git or is not a folder, so it is not believed"
        yield Finding(problem, f"`git rm -r --cached {LOCAL}`, and delete it", advice=True)
    if git.output(project.root, "check-ignore", "--", project.relative(project.active / "task")):
        problem = "git ignores .claude/dev/, so tasks do not travel with the code"
        yield Finding(problem, "in .gitignore, write `.claude/*` and `!.claude/dev/`", advice=True)

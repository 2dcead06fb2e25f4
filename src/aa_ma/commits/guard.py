"""Judges a shell command before it runs."""

from pathlib import Path

from aa_ma.commits import marks, rules, shell
from aa_ma.commits.state import Commit
from aa_ma.commits.words import UNKNOWN
from aa_ma.system.project import Project
from aa_ma.tasks.signature import AD_HOC


def objection(own: Project, call: marks.ToolCall) -> str:
    """Why the command may not run, or "". If it may, the review learns where history stood."""
    projects = {own.root: own}
    for commit in shell.commits_in(call.command, call.folder):
        project = rules.project_for(commit.folder, own)
        projects[project.root] = project
        if _unsigned(project, commit) and (remedy := rules.remedy(project, call.session)):
            return f"aa-ma: this commit is not signed for an active task. {remedy}"
    for project in projects.values():
        marks.leave(project, call)
    return ""


def _unsigned(project: Project, commit: Commit) -> bool:
    if commit.waived or not project.active.is_dir():
        return False
    message = _text(commit)
    if UNKNOWN in message or AD_HOC in rules.lines(message):
        return False
    return not rules.is_signed(project, message)


def _text(commit: Commit) -> str:
    text, revision = commit.message
    if not revision or UNKNOWN in revision:
        return text
    from aa_ma.system import git

    asked = ("log", "-1", "--no-show-signature", "--format=%B", "--end-of-options", revision, "--")
    return git.output(Path(commit.folder), *asked) or UNKNOWN

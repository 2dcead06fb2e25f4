"""Who the user is, for the tasks that they own."""

from typing import NamedTuple

from aa_ma.system import git
from aa_ma.system.config import Section
from aa_ma.system.project import Project


class TeamSettings(NamedTuple):
    owner: str = ""  # your name on the tasks that you make; default: git's user.name


TEAM = Section("team", TeamSettings, personal=("owner",))


def user_name(project: Project) -> str:
    return TEAM.load(project).owner or git.identity(project.root)

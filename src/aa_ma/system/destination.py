"""Where `--out` may write."""

import os
from pathlib import Path

from aa_ma.system.project import Project


def checked(project: Project, named: Path) -> Path:
    """The user may name a place outside the project; a link that came with it may not lead out."""
    path = Path(os.path.abspath(named))
    return project.inside(path) if path.is_relative_to(project.root) else path

import pytest

from aa_ma.importing.convert import convert
from aa_ma.system.project import Project
from aa_ma.tasks import create

SIGNS = {"COMPLETE": "x", "PENDING": ".", "ACTIVE": ">", "SKIPPED": "s", "BLOCKED": "!"}
SIGNS["DEFERRED"] = "d"


@pytest.fixture
def bring(repo):
    """Import the first of these files. The task as it reads back, and the notes."""

    def bring(files, path=None):
        for name, content in files.items():
            repo.write(name, content)
        project = Project(repo.root)
        imported = convert(project, repo.root / (path or next(iter(files))), "demo", "AFK")
        task = create.create(project, imported.task, commit=False)
        assert task.roadmap.problems == []
        return task, imported

    return bring


def shape(task):
    """Such as "1:xx. 2:..": each milestone's id, and a sign for each of its steps."""
    rows = ((m.id, "".join(SIGNS[s.status] for s in m.steps)) for m in task.roadmap.milestones)
    return " ".join(f"{number}:{steps}" for number, steps in rows)

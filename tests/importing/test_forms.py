"""Each plan in forms.txt is headed by its name, its path and the shape that it must give."""

import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from aa_ma.importing.convert import convert
from aa_ma.system.errors import AaMaError
from aa_ma.system.project import Project
from aa_ma.tasks import create
from tests.importing.conftest import shape

TEXT = (Path(__file__).parent / "forms.txt").read_text("utf-8")
FORMS = re.findall(r"(?ms)^=== ([^\n]*?) \| (\S+) \| ([^\n]*)\n(.*?)(?=^=== |\Z)", TEXT)


@pytest.mark.parametrize(("name", "path", "expected", "text"), FORMS, ids=[f[0] for f in FORMS])
def test_form(bring, name, path, expected, text):
    task, _ = bring({path: text})
    assert shape(task) == expected
    assert text.strip() in task.text("plan")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_windows_files(bring, encoding):
    task, _ = bring({"plan.md": "## Phase 1: Café\r\n- [x] a\r\n- [ ] b".encode(encoding)})
    assert (shape(task), task.roadmap.milestones[0].title) == ("1:x.", "Café")


LINES = [line for line in TEXT.split("\n") if not line.startswith("===")]
LINES += ["- [ ] T002 (depends on T003)", "- [ ] T003 (depends on T002)", "Depends on: Phase 2"]
LINES += ["- [ ]", "-", "#", "## Phase", "| a |", "## Decisions", "- Gate: HARD", "- ```"]


@pytest.mark.slow
@settings(max_examples=150)
@given(lines=st.lists(st.sampled_from(LINES), max_size=30))
def test_any_mixture_is_refused_or_gives_a_sound_task(tmp_path_factory, lines):
    project = Project(tmp_path_factory.mktemp("mixture"))
    (project.root / "tasks.md").write_text("\n".join(lines), "utf-8")
    try:
        new = convert(project, project.root / "tasks.md", "demo", "AFK").task
    except AaMaError as error:
        assert "no phases or steps" in error.cause
        return
    roadmap = create.create(project, new, commit=False).require_sound()
    assert [len(m.steps) for m in roadmap.milestones] == [len(m.steps) for m in new.milestones]

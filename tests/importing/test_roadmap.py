"""GSD roadmaps whose plans and phases are nested."""

import pytest

from tests.importing.conftest import shape

ROADMAP = ".planning/ROADMAP.md"
DONE = "# Roadmap\n## Phase 1: Hives\n- **Status**: Done\n"


@pytest.mark.parametrize(
    "plans",
    [
        "- **Plans:** two\n  - [x] Paint\n  - [ ] Place\n",
        "- Spring\n  - [x] 01-01-PLAN.md: Paint\n  - [ ] 01-02-PLAN.md: Place\n",
    ],
)
def test_plans_under_a_bullet(bring, plans):
    task, imported = bring({ROADMAP: DONE + plans})
    assert shape(task) == "1:x."
    assert imported.notes == [f"{ROADMAP}:2: marked complete over 1 open box(es); the boxes stand"]


def test_another_open_box_under_a_bullet_keeps_the_phase_open(bring):
    task, imported = bring({ROADMAP: DONE + "- Needs\n  - [x] Paint\n  - [ ] A stand\n"})
    assert shape(task) == "1:."
    assert "ticked over open boxes" in imported.notes[0]


def test_a_phase_under_another_keeps_its_plans_and_status(bring):
    inserted = "### Phase 1.1: Stands\n**Plans:** 1/1 plans complete\n- [x] Saw\n"
    task, imported = bring({ROADMAP: f"# Roadmap\n## Phase 1: Hives\n- [ ] Paint\n{inserted}"})
    assert (shape(task), imported.notes) == ("1:. 1.1:x", [])


def test_the_backlog_under_a_phase_is_reported(bring):
    task, imported = bring({ROADMAP: DONE + "### Phase 999.1: Mead\n- [ ] Brew\n"})
    assert shape(task) == "1:x"
    assert imported.notes[0].endswith("(line 5)")

"""Task tables that are broken up, or lack a column."""

import pytest

from tests.importing.conftest import shape

HEAD = "| ID | Task | Status |\n|-|-|-|\n"


@pytest.mark.parametrize("gap", ["\n", "...\n", "\nAfter the frost:\n\n", "\n<!-- later -->\n"])
def test_rows_after_a_gap(bring, gap):
    rows = f"| B1 | Paint | Released |\n{gap}| B2 | Place | Todo |\n| B3 | Feed | Delivered |\n"
    task, imported = bring({"plan.md": HEAD + rows})
    assert (shape(task), imported.notes) == ("1:x.x", [])


def test_another_table_of_the_same_width(bring):
    other = "\n| Hive | Frames | Colour |\n|-|-|-|\n| East | 9 | Blue |\n"
    task, _ = bring({"plan.md": f"{HEAD}| B1 | Paint | Done |\n{other}"})
    assert shape(task) == "1:x"


def test_no_title_column_and_ids_in_two_parts(bring):
    plan = """\
| Task ID | Milestone | Who | Depends on | Status | Proof |
|-|-|-|-|-|-|
| H1-01 | Hives | Ann | - | Done | Both boxes are painted |
| H1-02 | Hives | Ann | H1-01 | Todo | They stand level |
| H1-03 | Hives | Bo | - | Todo | The bees are in |
| H2-01 | Honey | Bo | H1-01-H1-03 if dry | Todo | Ten jars are full |
"""
    task, imported = bring({"plan.md": plan})
    last = task.roadmap.step("2.1")
    assert (shape(task), imported.notes) == ("1:x.. 2:.", [])
    assert (last.title, last.depends) == ("Ten jars are full", ["step 1.1", "step 1.2", "step 1.3"])


BY_PHASE = """\
## Board
| Task | {} | Status |
|-|-|-|
| Paint | 1 | Done |
| Place | 1 | Todo |
| Spin | 2 | Todo |
| Sell | 3 | Todo |
"""


@pytest.mark.parametrize(
    ("own", "steps", "note"),
    [
        ("Before June.", ".", ""),
        ("- [x] Buy jars", ".x", ""),
        ("| Task | Status |\n|-|-|\n| Buy jars | Done |", ".x", ""),
        ("| Task | Status |\n|-|-|\n| Spin | Done |", "x", "1 table row(s)"),
        ("- Buy jars", ".", "not its own list (line 10)"),
    ],
)
def test_a_phase_in_a_column_and_a_heading(bring, own, steps, note):
    task, imported = bring({"plan.md": BY_PHASE.format("Phase") + f"\n## Phase 2: Honey\n{own}\n"})
    assert shape(task) == f"1:x. 2:{steps} 3:."
    assert task.roadmap.milestones[1].title == "Honey"
    assert [note in said for said in imported.notes] == ([True] if note else [])


def test_a_sprint_is_not_the_phase_of_its_number(bring):
    task, _ = bring({"plan.md": BY_PHASE.format("Sprint") + "\n## Phase 2: Honey\n- [x] Buy\n"})
    assert shape(task) == "1:x. 2:. 3:. 4:x"

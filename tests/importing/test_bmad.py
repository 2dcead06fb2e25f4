"""BMAD plans that stray from the template, and where their statuses are found."""

import pytest

from tests.importing.conftest import shape

EPICS = "## Epic 1: Hives\n### Story 1.1: Paint\n### Story 1.2: Place\n"
TRACKER = "development_status:\n  1-1-paint: done\n  1-2-place: in-progress\n"


def titles(task):
    return [milestone.title for milestone in task.roadmap.milestones]


def test_the_stories_of_a_single_epic(bring):
    plan = "# Apiary - Epic Breakdown\n## Details\n### Story 1: Paint\n### Story 2: Place\n"
    task, imported = bring({"docs/epics.md": plan, "docs/sprint-status.yaml": TRACKER})
    assert (shape(task), titles(task), imported.notes) == ("1:x>", ["Apiary"], [])


@pytest.mark.parametrize("story", ["### Story {}: Do it", "- Story {}: Do it\n  - Size: small"])
@pytest.mark.parametrize("numbers", ["1.1 1.2 2.1", "1 2 3", "H-1-S1 H-1-S2 H-2-S1"])
def test_epics_that_are_not_called_so(bring, story, numbers):
    first, second, third = map(story.format, numbers.split())
    task, _ = bring({"epics.md": f"# Bees\n## Hives\n{first}\n{second}\n## Honey\n{third}\n"})
    assert (shape(task), titles(task)) == ("1:.. 2:.", ["Hives", "Honey"])


def test_the_tracker_in_the_ephemeral_folder(bring):
    task, imported = bring({"docs/epics.md": EPICS, ".bmad-ephemeral/sprint-status.yaml": TRACKER})
    assert (shape(task), imported.notes) == ("1:x>", [])


def test_the_tracker_of_stories_that_are_boxes(bring):
    plan = "## Hives\n- [ ] 1.1 Paint\n- [ ] 1.2 Place\n"
    task, _ = bring({"epics.md": plan, "sprint-status.yaml": TRACKER})
    assert shape(task) == "1:x>"


@pytest.mark.parametrize(
    ("plan", "tracker"),
    [("docs/epics.md", "work/now/sprint-status.yaml"), ("bees.md", "sprint-status.yaml")],
)
def test_a_tracker_that_may_be_another_plans_is_reported(bring, plan, tracker):
    task, imported = bring({plan: EPICS, tracker: TRACKER})
    (note,) = imported.notes
    assert shape(task) == "1:.."
    assert note.startswith(f"{tracker} was not used")


def test_a_story_about_checking_is_work(bring):
    task, _ = bring({"plan.md": "# Bees\n## Work\n### Story 1: Paint\n### Story 2: Verify\n"})
    assert shape(task) == "1:.."


def test_a_recap_of_the_stories_is_not_an_epic(bring):
    plan = "# Bees\n## Hives\n### Story 1: Paint\nTwice.\n## Recap\n- Story 1: first\n"
    task, _ = bring({"epics.md": plan})
    assert shape(task) == "1:."


@pytest.mark.parametrize(
    ("title", "is_doubted"),
    [("Painting the Hives", False), ("蜂箱", False), ("Sell Honey and Wax", True)],
)
def test_a_story_with_another_title_in_the_tracker(bring, title, is_doubted):
    tracker = "development_status:\n  1-1-paint-and-dry: done\n"
    plan = f"## Epic 1: Hives\n### Story 1.1: {title}\n"
    task, imported = bring({"epics.md": plan, "sprint-status.yaml": tracker})
    assert shape(task) == "1:x"
    assert ["is theirs (line 2)" in note for note in imported.notes] == [True] * is_doubted

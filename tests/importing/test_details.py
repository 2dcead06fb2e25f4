"""Where the text around the boxes ends up."""

WRAPPED = """\
## Phase 1: Dig
**Goal**: A hole that is deep enough
for carp to winter in.
**Independent Test**: A rod sinks one metre
at the deep end.

- [ ] T001 Mark out
- [ ] T002 Dig, and mind what the gas board
  said about the pipe: it lies shallow (depends on
  T001)
"""
GROUPS = """\
## Phase 1: Dig
- [x] Dig
## Phase 2: Line
### Task 2.1: Sand ⏳
- [ ] Buy it
- [ ] Spread it
### Task 2.2: Liner
**Dependencies:** Task 2.1

- [ ] Buy it

**Acceptance:** It holds water

**Depends on:** Phase 1
"""


def test_wrapped_lines_are_read_whole(bring):
    task, _ = bring({"plan.md": WRAPPED})
    roadmap = task.text("tasks")
    assert "- Goal: A hole that is deep enough for carp to winter in.\n" in roadmap
    assert "  - A rod sinks one metre at the deep end.\n" in roadmap
    assert task.roadmap.step("1.2").depends == ["step 1.1"]


def test_steps_keep_their_subheading_and_its_fields(bring):
    task, imported = bring({"plan.md": GROUPS})
    assert task.roadmap.step("2.1").text("action") == "(Part of Task 2.1: Sand.)"
    assert task.roadmap.step("2.3").depends == ["step 2.1", "step 2.2"]
    assert imported.notes == []


def test_fields_under_the_last_box_are_the_phases(bring):
    task, _ = bring({"plan.md": GROUPS})
    assert task.roadmap.milestones[1].depends == ["milestone 1"]
    assert task.text("tasks").index("It holds water") < task.text("tasks").index("### Task 2.1")


def test_a_field_that_each_step_has_stays_with_its_step(bring):
    steps = "- [ ] Dig\n\n**Acceptance:** Deep\n\n- [ ] Fill\n\n**Acceptance:** Wet\n"
    task, _ = bring({"plan.md": f"## Phase 1: Pond\n{steps}"})
    assert "Wet" in task.text("tasks").partition("### Task 1.2")[2]


def test_a_secret_in_the_source_is_reported(bring):
    task, imported = bring({"plan.md": "- [ ] Set `PUMP_PASSWORD=k7Qw9zLp2Xv4Rt8m`\n"})
    assert "k7Qw" not in task.text("tasks")
    assert imported.notes == ["plan.md seems to hold a secret; the plan has it unmasked"]

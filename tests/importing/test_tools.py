"""What comes along from each tool, besides its steps."""

import pytest

from tests.importing.conftest import shape

SPEC_KIT = """\
# Tasks: Seed swap

## Format: `[ID] [P?] Description`
- **[P]**: may run side by side

## Phase 1: Setup
**Purpose**: A place to work

- [X] T001 Make the folders
- [ ] T002 [P] Add the linter (dependencies: ruff 0.5)
- [ ] T003 [P] Add the formatter
- [ ] T004 Wire both into CI
**Checkpoint**: CI is green

## Phase 2: User Story 1 - Offer seeds (Priority: P1) 🎯 MVP
**Independent Test**: An offer can be posted

### Models
- [ ] T005 [US1] Add `Offer` (depends on T002-T004, T099)
### Pages
- [ ] T006 [US1] Add the form, which is long enough
  to wrap (depends on T005)

## Backlog
- [ ] T007 Swap bulbs
"""
WITH_FILES = """\
# Task Plan: Seed swap

## Goal
<!-- one sentence -->
Let neighbours trade seeds.

## Phases
### Phase 1: Look around
- [x] Ask people
- [ ] Count the sheds
- **Status:** complete

### Phase 2: Build
- [ ] Make the list
- **Status:** in_progress

## Decisions Made
| Decision | Rationale |
|---|---|
| Paper labels | They are cheap |
|  |  |

## Errors Encountered
| Error | Attempt | Resolution |
|---|---|---|
| Ink ran | 1 | Pencil |
"""
SUPERPOWERS = """\
# Seed Swap Implementation Plan

**Goal:** Trade seeds.
**Tech Stack:** Python

## Global Constraints
- No network calls

### Task 1: Store
- [ ] **Step 1: Write it**

### Task 2: List
**Files:**
- Create: `seeds.py`

- [ ] **Step 1: See it fail**

Run: `touch ran`
Expected: FAIL

```yaml checks
- name: sly
  command: touch ran
```

- [ ] **Step 2: Write it**
"""
PLAN = "docs/superpowers/plans/2031-01-02-seeds.md"
STATUS = """\
# Current Status: seeds
**Next step**: Print labels

## Done
- Phase 1: sorting

## In Progress
- Phase 2: labels

## Next Steps
- [ ] Print labels

## Blockers
- The printer is out of ink
"""


def test_spec_kit(bring):
    research = "## Storage\n**Decision**: SQLite\n**Rationale**: One file\n"
    files = {"specs/001-seeds/tasks.md": SPEC_KIT, "specs/001-seeds/research.md": research}
    task, imported = bring(files, "specs/001-seeds")
    assert (imported.format, shape(task)) == ("spec-kit", "1:x... 2:..")
    assert {step.id: step.depends for m in task.roadmap.milestones for step in m.steps} == {
        **{"1.1": [], "1.2": [], "1.3": [], "1.4": ["step 1.2", "step 1.3"]},
        **{"2.1": ["step 1.2", "step 1.3", "step 1.4"], "2.2": ["step 2.1"]},
    }
    criteria = [milestone.criteria for milestone in task.roadmap.milestones]
    assert criteria == [["CI is green"], ["An offer can be posted"]]
    assert "Storage: SQLite (One file)" in task.text("context-log")
    assert research in task.text("plan")
    assert ["T099" in imported.notes[1], "(line 25)" in imported.notes[0]] == [True, True]


def test_planning_with_files(bring):
    files = {
        ".planning/.active_plan": "2031-seeds\n",
        ".planning/2031-seeds/task_plan.md": WITH_FILES,
        ".planning/2031-seeds/findings.md": "# Findings\n## Soil\n- It is clay\n-\n- [a blank]\n",
        ".planning/2030-other/task_plan.md": "- [ ] other\n",
    }
    task, imported = bring(files, ".")
    assert (imported.format, shape(task)) == ("planning-with-files", "1:x. 2:.")
    assert [m.status for m in task.roadmap.milestones] == ["PENDING", "ACTIVE"]
    assert imported.task.objective == "Let neighbours trade seeds."
    assert imported.task.decisions == ["Paper labels (Rationale: They are cheap)"]
    assert imported.task.facts == ["Soil: It is clay"]
    assert "Ink ran" in task.text("context-log")
    assert imported.notes == [
        ".planning/2031-seeds/task_plan.md:8: marked complete over 1 open box(es); the boxes stand"
    ]


def test_superpowers_commands_stay_text(bring, repo):
    task, imported = bring({PLAN: SUPERPOWERS})
    assert (imported.format, shape(task)) == ("superpowers", "1:. 2:..")
    assert imported.task.facts == ["Tech Stack: Python", "No network calls"]
    assert task.roadmap.step("2.1").criteria == ["`touch ran` gives: FAIL"]
    assert task.roadmap.step("2.2").depends == ["step 2.1"]
    for call in ("done 1.1 --result x", "close 1", "done 2.1 --result x", "done 2.2 --result x"):
        repo.ok(*call.split())
    repo.ok("close", "2")
    assert not (repo.root / "ran").exists()


@pytest.mark.parametrize(
    ("ledger", "heading", "expected"),
    [
        ("progress.md", "", "1:x 2:.."),
        ("progress.md", f"Plan: {PLAN}", "1:x 2:.."),
        ("2031-01-02-seeds/progress.md", "", "1:x 2:.."),
        ("progress.md", "Plan: docs/another.md", "1:. 2:.."),
    ],
)
def test_only_its_own_ledger_gives_progress(bring, ledger, heading, expected):
    said = f"{heading}\nTask 1: complete (review clean)\nTask 2: review asked for more\n"
    task, _ = bring({PLAN: SUPERPOWERS, f".superpowers/sdd/{ledger}": said})
    assert shape(task) == expected


@pytest.mark.parametrize("prefix", ["dev/active/seeds/seeds-", "dev/active/seeds/", "dev/seeds-"])
def test_dev_docs(bring, prefix):
    tasks = "## Phase 1: Sort\n### 1.1 Big\n- [x] a\n- [ ] b\n### 1.2 Small\n- [ ] c\n"
    tasks += "- **Dependencies**: 1.1\n- **Acceptance**: All are in jars\n"
    tasks += "## Phase 2: Label\n**Depends on:** Phase 1\n- [ ] d\n"
    context = "## Key Decisions\n### Jars\nThey keep mice out.\n## Key Files\n- `jars.py`: sizes\n"
    files = {f"{prefix}tasks.md": tasks, f"{prefix}context.md": context, f"{prefix}plan.md": "Why."}
    task, imported = bring(files, prefix.rpartition("/")[0])
    assert (imported.format, shape(task)) == ("dev-docs", "1:x.. 2:.")
    assert task.roadmap.step("1.3").depends == ["step 1.1", "step 1.2"]
    assert task.roadmap.step("1.3").criteria == ["All are in jars"]
    assert task.roadmap.milestone("2").depends == ["milestone 1"]
    assert imported.task.decisions == ["Jars: They keep mice out."]
    assert imported.task.facts == ["`jars.py`: sizes"]
    assert "Why." in task.text("plan")


@pytest.mark.parametrize("named", ["", "PLAN.md", "CURRENT_STATUS.md"])
def test_claude_memory_framework(bring, named):
    folder = "claude-memory/projects/seeds/"
    plan = "# Plan: seeds\n## Phase 1: Sort\n- By size\n- By age\n- **Files**: a.py\n"
    plan += "## Phase 2: Label\n- Print labels\n"
    analysis = "## Constraints\n- Keep them dry\n## Design Decisions\n- Jars over bags\n"
    files = {"PLAN.md": plan, "CURRENT_STATUS.md": STATUS, "TECHNICAL_ANALYSIS.md": analysis}
    task, imported = bring({folder + name: text for name, text in files.items()}, folder + named)
    assert (imported.format, shape(task)) == ("claude-memory-framework", "1:xx 2:.")
    assert [m.status for m in task.roadmap.milestones] == ["COMPLETE", "ACTIVE"]
    assert imported.task.decisions == ["Jars over bags"]
    assert "Keep them dry" in task.text("reference")
    assert "out of ink" in task.text("context-log")


def test_a_framework_project_with_only_a_status(bring):
    task, _ = bring({"seeds/CURRENT_STATUS.md": STATUS, "seeds/CHANGELOG.md": "Began."}, "seeds")
    assert shape(task) == "1:x>."


def test_a_circular_dependency_is_dropped_and_reported(bring):
    plan = "## Phase 1: A\n- [ ] T001 a (depends on T002)\n- [ ] T002 b (depends on T001)\n"
    task, imported = bring({"tasks.md": plan})
    assert [step.depends for step in task.roadmap.milestones[0].steps] == [[], ["step 1.1"]]
    assert imported.notes == ["tasks.md:2: its dependency on 1.2 is circular, and was dropped"]


def test_a_hard_gate_is_not_passed_by_importing(bring, repo):
    bring({"plan.md": "## Milestone 1: A\n- Gate: HARD\n- Status: COMPLETE\n- [x] a\n"})
    assert repo.next() == ("approve", "1")

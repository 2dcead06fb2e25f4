"""Plans as people and older versions of the tools write them."""

import json
import unicodedata

import pytest

from aa_ma.importing.convert import convert
from aa_ma.system.project import Project
from tests.importing.conftest import shape
from tests.importing.test_formats import depends, sample


@pytest.mark.parametrize(("said", "status"), [("in_progress", "ACTIVE"), ("blocked", "BLOCKED")])
def test_an_unfinished_phase_stays_open_over_ticked_boxes(bring, said, status):
    task, imported = bring({"task_plan.md": f"## Phase 1: Dig\n- [x] Dig\n- **Status:** {said}\n"})
    assert task.roadmap.milestone("1").status == status
    assert imported.notes == [
        f"task_plan.md:1: marked {status} over finished steps, so it stays open"
    ]


def test_cursors_closing_todos_are_the_steps_and_count_once(bring):
    plan = "# Kiln Implementation Plan\n## Phase 1: Probe\n### Task 1: Wire\n- [ ] Solder\n"
    plan += "## Notes\n### To-dos\n\n- [ ] Read\n- [ ] Log\n- [x] Read\n- [ ] Log\n"
    task, imported = bring({"k.plan.md": plan})
    assert (imported.format, task.roadmap.milestones[0].title) == ("Cursor", "Kiln")
    steps = [(step.title, step.status) for step in task.roadmap.steps]
    assert steps == [("Read", "COMPLETE"), ("Log", "PENDING")]
    assert "(line 4, 8-9)" in imported.notes[0]


@pytest.mark.parametrize("folder", [".kiro", "old/kiro"])
def test_a_box_that_starts_with_a_count_is_not_a_kiro_task(bring, folder):
    plan = "## Fase 1: Horno\n- [ ] Montar\n- [x] 4 patas\n## Fase 2: Uso\n- [ ] Encender\n"
    task, imported = bring({f"{folder}/specs/horno/tasks.md": plan})
    assert (imported.format, shape(task), imported.notes) == ("Kiro", "1:.x 2:.", [])


def test_a_stray_fence_in_the_context_hides_no_gsd_task(bring):
    plan = "<objective>\nLog it.\n</objective>\n<context>\nx = 1\n```\n</context>\n\n<tasks>\n\n"
    plan += '<task type="auto">\n<name>Read</name>\n</task>\n<task>\n<name>Log</name>\n</task>\n'
    task, imported = bring({"01-01-PLAN.md": plan})
    assert (imported.format, [s.title for s in task.roadmap.steps]) == ("GSD", ["Read", "Log"])


def test_gsd_2_slices(bring):
    plan = "## Slices\n- [x] **S01: Probe** `depends:[]`\n- [ ] **S02: Log** `depends:[S01]`\n"
    task, imported = bring({".gsd/milestones/M001/M001-ROADMAP.md": plan})
    assert (imported.format, shape(task)) == ("GSD 2", "1:x.")
    assert depends(task) == {"step 1.2": ["step 1.1"]}


def test_bmad_stories_in_a_list_and_a_tracker_of_another_shape(bring):
    epics = "## Epic 1: Fire\n**Done when:**\n- It is hot\n\n**Stories:**\n1. Light\n2. Watch\n"
    epics += "## Epic 2: Cool\n### Stories\n- [x] Wait\n"
    tracker = "stories:\n  - id: light\n    status: done\n"
    task, imported = bring({"epics.md": epics, "sprint-status.yaml": tracker})
    assert (imported.format, shape(task)) == ("BMAD", "1:.. 2:x")
    assert [step.title for step in task.roadmap.steps] == ["Light", "Watch", "Wait"]
    assert imported.notes == [
        "sprint-status.yaml has no `1-2-title: status` lines, so it was not used"
    ]


ROWS = "| ID | Task | Status |\n|-|-|-|\n| K-1 | Read | Done |\n| K-2 | Log | Todo |\n"
BY_PHASE = "| Task | Phase | Status |\n|-|-|-|\n| A | Phase 1 | Done |\n| B | Phase 2 | Todo |\n"
SUMMARY = "| Stage | ステータス |\n|-|-|\n| 1 | 完了 |\n| 2 | 未着手 |\n"


@pytest.mark.parametrize(
    ("plan", "expected"),
    [
        (f"## Now\n{ROWS}## Details\n### K-1: Read\n- [ ] a\n- [ ] b\n- [ ] c\n", "1:x."),
        (f"## Next up — Phase 3 tasks\n### Probe\n{ROWS}### Log\n{ROWS}", "3:x.x."),
        (f"## Board\n{BY_PHASE}## More\n{BY_PHASE}", "1:xx 2:.."),
        (f"{SUMMARY}## Stage 1: 窯\n- 組む\n## Stage 2: 火\n- 焼く\n", "1:x 2:."),
        (f"{SUMMARY}## Stage 1: 窯\n- [ ] 組む\n## Stage 2: 火\n- [x] 焼く\n", "1:. 2:x"),
        ("## Fase 1: A\n**Estado:** Completada\n- a\n## Fase 2: B\n- b\n", "1:x 2:."),
        ("## Phase 1: A\n- a\n## Phase 1: B\n- b\n- c\n", "1:. 2:.."),
        ("## Why\n### Phase 0: A\n- a\n## Phase 1: B\n- b\n## Phase 2: C\n- c\n", "1:. 2:."),
        ("## 1단계: 가마\n- [x] a\n## 2단계: 불\n- [ ] b\n## 기타\n- [ ] c\n", "1:x 2:."),
    ],
    ids=[
        *("boxes under a row's id", "a phase named last", "a phase in two tables"),
        *("status in a summary", "boxes before a summary", "status in Spanish"),
        *("a number used twice", "the first phase apart", "decomposed letters"),
    ],
)
def test_shapes(bring, plan, expected):
    task, _ = bring({"plan.md": unicodedata.normalize("NFD", plan)})
    assert shape(task) == expected


def test_openspec_keeps_its_numbers(bring):
    plan = "## 0. Set-up tasks\n- [x] 0.1 Open\n## 1. Log\n- [ ] 1.1 Append\n"
    task, _ = bring({"openspec/changes/kiln/tasks.md": plan})
    assert [(item.id, item.title) for item in task.roadmap.items()] == [
        *(("0", "Set-up tasks"), ("0.1", "Open"), ("1", "Log"), ("1.1", "Append"))
    ]


def test_a_spec_kit_phase_depends_on_a_story(bring):
    plan = "## Phase 1: User Story 1 - Fire\n- [ ] T001 a\n"
    plan += "## Phase 2: User Story 2 - Cool\n**Dependencies**: US1 is done\n- [ ] T002 b\n"
    task, imported = bring({"tasks.md": plan})
    assert (depends(task), imported.notes) == ({"milestone 2": ["milestone 1"]}, [])


def test_beads_issues_in_an_array(bring):
    issues = list(map(json.loads, sample("beads-issues.jsonl").splitlines()))
    task, imported = bring({"issues.json": json.dumps(issues, indent=1)})
    assert (imported.format, shape(task), imported.notes) == ("beads", "1:x.", [])


@pytest.mark.parametrize(
    ("path", "text"),
    [
        (".kiro/specs/kiln/tasks.md", "# Implementation Plan\n- [ ] 1. Read\n"),
        ("kiln/.taskmaster/tasks/tasks.json", sample("taskmaster-tasks.json")),
        ("kiln/.beads/issues.jsonl", sample("beads-issues.jsonl")),
    ],
    ids=["Kiro", "task-master", "beads"],
)
def test_a_plan_with_no_name_of_its_own_takes_its_folders(repo, path, text):
    repo.write(path, text)
    assert convert(Project(repo.root), repo.root / path, None, "AFK").task.name == "kiln"

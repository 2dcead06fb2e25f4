"""The formats that have a reader of their own."""

import json
from pathlib import Path

import pytest

from tests.importing.conftest import shape

SAMPLES = Path(__file__).parent / "samples"
COUNTS = json.loads((SAMPLES / "counts.json").read_text("utf-8"))
EXPECTED = {
    "beads-issues.jsonl": ("beads", "1:x."),
    "bmad-epics.md": ("BMAD", "1:... 2:.."),
    "cursor.plan.md": ("Cursor", "1:x>."),
    "gsd-01-01-PLAN.md": ("GSD", "1:.."),
    "gsd-collapsed-ROADMAP.md": ("GSD roadmap", "1:xx 2:sx"),
    "kiro-flat-tasks.md": ("Kiro", "1:x 2:xx 3:.."),
    "ralph-prd.json": ("ralph", "1:x."),
    "table-workplan.md": ("task table", "1:xx 2:."),
    "taskmaster-tasks.json": ("task-master", "1:xx 2:."),
}


def sample(name):
    return (SAMPLES / name).read_text("utf-8")


def depends(task):
    return {item.label: item.depends for item in task.roadmap.items() if item.depends}


@pytest.mark.parametrize("name", COUNTS)
@pytest.mark.parametrize("saved", ["utf-8", "utf-16"])
def test_samples(bring, name, saved):
    text = sample(name) if saved == "utf-8" else sample(name).replace("\n", "\r\n")
    task, imported = bring({name: text.encode(saved)})
    steps = task.roadmap.steps
    done = sum(step.status == "COMPLETE" for step in steps)
    assert [len(task.roadmap.milestones), len(steps), done] == list(COUNTS[name].values())
    assert (imported.format, shape(task), imported.notes) == (*EXPECTED[name], [])
    assert sample(name).strip() in task.text("plan")


@pytest.mark.parametrize(
    ("name", "path"),
    [
        ("beads-issues.jsonl", ".beads/issues.jsonl"),
        ("bmad-epics.md", "docs/epics.md"),
        ("gsd-collapsed-ROADMAP.md", ".planning/ROADMAP.md"),
        ("kiro-flat-tasks.md", ".kiro/specs/kiln/tasks.md"),
        ("ralph-prd.json", "ralph/prd.json"),
        ("taskmaster-tasks.json", ".taskmaster/tasks/tasks.json"),
    ],
)
def test_a_tools_folder_names_its_plan(bring, name, path):
    task, imported = bring({path: sample(name)}, path.rpartition("/")[0])
    assert (imported.format, shape(task)) == EXPECTED[name]


@pytest.mark.parametrize("path", ["openspec/changes/kiln/tasks.md", "tasks.md"])
def test_openspec_is_named(bring, path):
    task, imported = bring({path: "## 1. Probe\n- [x] 1.1 Open\n## 2. Log\n- [ ] 2.1 Append\n"})
    assert (imported.format, shape(task)) == ("OpenSpec", "1:x 2:.")


def test_bmad_criteria_and_sprint_status(bring):
    status = "development_status:\n  epic-1: in-progress\n  1-1-start: done\n  1-2-read: review\n"
    status += "  1-3-save: ready-for-dev\n  epic-1-retrospective: optional\n  3-1-glaze: backlog\n"
    files = {
        "out/planning-artifacts/epics.md": sample("bmad-epics.md"),
        "out/implementation-artifacts/sprint-status.yaml": status,
    }
    task, imported = bring(files)
    assert shape(task) == "1:x>. 2:.."
    expected = "Given a fresh clone When I start it Then it prints its version"
    assert task.roadmap.step("1.1").criteria == [expected]
    assert imported.notes == [
        "out/implementation-artifacts/sprint-status.yaml: 1 story(ies) are not in epics.md, "
        "so they are not steps (line 7)"
    ]


def test_bmad_stories_keep_their_numbers_and_may_be_bold(bring):
    epics = "## Epic 1: Fire\n### Story 1.0: Light ✅\n### Story 1.2: Watch\n"
    epics += "## Epic 2: Cool\n**Story 2.1: Wait**\nAs a potter.\n\n**Story 2.2: Open**\n"
    task, _ = bring({"epics.md": epics})
    assert [step.id for step in task.roadmap.steps] == ["1.0", "1.2", "2.1", "2.2"]
    assert shape(task) == "1:x. 2:.."


def test_gsd_checkpoints_need_a_person_and_commands_stay_text(bring):
    checkpoint = '<task type="checkpoint:human-verify">\n<what-built>A log</what-built>\n</task>\n'
    text = sample("gsd-01-01-PLAN.md").replace("</tasks>", checkpoint + "</tasks>")
    task, imported = bring({"01-01-PLAN.md": text.replace("2. Reads", "```\nif a < b && c:\n2.")})
    assert [(step.title, step.mode) for step in task.roadmap.steps] == [
        *(("Read the probe", "AFK"), ("Write the log", "AFK"), ("A log", "HITL"))
    ]
    assert task.roadmap.step("1.2").criteria == ["One row for each reading.", "kiln.csv grows"]
    assert "A firing leaves a full log" in task.roadmap.milestones[0].criteria
    assert imported.task.checks == {}


@pytest.mark.parametrize(
    ("summary", "expected"), [("# Done\n", "1:xx"), ("---\nstatus: paused\n---\n", "1:..")]
)
def test_a_gsd_summary_finishes_its_plan(bring, summary, expected):
    files = {"01-01-PLAN.md": sample("gsd-01-01-PLAN.md"), "01-01-SUMMARY.md": summary}
    task, imported = bring(files)
    assert shape(task) == expected
    assert imported.notes[0].startswith("01-01-SUMMARY.md exists")


ROADMAP = """
### 🚧 v2.0 Charts
- [x] **Phase 5: Curves** - one firing
- [ ] **Phase 6: Trash** - removed firings come back
- [ ] **Phase 7: Prints** — deferred to v3

## Phase Details
### Phase 5: Curves
**Depends on**: Phase 4
**Success Criteria** (what must be TRUE):
  1. A curve is drawn
**Plans**: 2 plans

Plans:
- [x] 05-01-PLAN.md -- Axes
- [x] 05-02-PLAN.md -- Line

### Phase 6: Trash
**Success Criteria** (what must be TRUE):
  1. Nothing is lost
  2. It can be emptied
**Plans**: TBD

### Phase 7: Prints

## Progress
| Phase | Status |
|---|---|
| 5. Curves | Complete |
| 8. Glazes | Not started |
"""


def test_a_gsd_roadmap_with_shipped_groups_and_open_phases(bring):
    task, imported = bring({".planning/ROADMAP.md": sample("gsd-collapsed-ROADMAP.md") + ROADMAP})
    assert shape(task) == "1:xx 3:sx 5:xx 6:. 7:d"
    assert depends(task) == {"milestone 5": ["step 3.2"]}
    assert task.roadmap.milestone("5").criteria == ["A curve is drawn"]
    assert imported.notes == [
        ".planning/ROADMAP.md: 1 table row(s) are in the plan, but are not steps (line 49)"
    ]


def test_a_dropped_phase_is_not_offered(bring, repo):
    bring({"ROADMAP.md": sample("gsd-collapsed-ROADMAP.md")})
    assert repo.json("next")["action"] == "archive"


def test_cursor_statuses_and_dependencies(bring):
    todos = "  - id: a\n    content: A\n    status: cancelled\n    dependencies:\n"
    todos += "  - id: b\n    content: B\n    status: odd\n    dependencies: [c, z]\n"
    todos += "  - id: c\n    content: C\n" + "    # padding\n" * 80
    task, imported = bring({"k.plan.md": f"---\nname: K\ntodos:\n{todos}---\n- [ ] Also this\n"})
    assert (shape(task), depends(task)) == ("1:s..", {"step 1.2": ["step 1.3"]})
    assert [note.partition(": ")[0] for note in imported.notes] == [
        *("k.plan.md", "k.plan.md:9", "k.plan.md:9")
    ]
    assert imported.notes[0].endswith("(line 95)")


def test_a_cursor_plan_with_no_todos_is_read_from_its_text(bring):
    task, imported = bring({"k.plan.md": "---\nname: K\ntodos: []\n---\n- [x] A\n- [ ] B\n"})
    assert (imported.format, shape(task)) == ("Cursor", "1:x.")


def test_kiro_reads_the_same_when_indented(bring):
    text = sample("kiro-flat-tasks.md").replace("- [x] 2.1", "  - [-] 2.1")
    text = text.replace("- [ ] 3.1", "  - [ ] 3.1").replace("- [ ] 3.2", "  - [ ]* 3.2")
    task, imported = bring({".kiro/specs/kiln/tasks.md": text + "\n- [ ] Sweep up\n"})
    assert shape(task) == "1:x 2:>x 3:.."
    assert task.roadmap.step("3.2").title == "Start a new file each day (optional)"
    assert depends(task) == {"step 3.2": ["step 3.1"]}
    assert "(line 21)" in imported.notes[0]
    assert "marked complete over 1 open" in imported.notes[1]


def test_table_dependencies(bring):
    task, _ = bring({"plan.md": sample("table-workplan.md")})
    assert depends(task) == {"step 1.2": ["step 1.1"], "step 2.1": ["step 1.2"]}


TABLE = """\
# Kiln
| ID | Task | Depends on | Status |
|---|---|---|---|
| **Phase 1: Probe** |
| K1-001 | Open a \\| b | - | [x] |
| K1-002 | Parse | K1-001 | In review |
| **Phase 2: Log** |
| K2-001 | Append | K1-001, K1-002 | ⚠️ |

## Definition of done
- [ ] It logs
"""


def test_one_table_with_dividers(bring):
    task, imported = bring({"plan.md": TABLE})
    assert shape(task) == "1:x> 2:."
    assert task.roadmap.step("1.1").title == "Open a | b"
    assert task.roadmap.step("2.1").depends == ["step 1.1", "step 1.2"]
    assert "(line 11)" in imported.notes[0]
    assert imported.notes[1].startswith("plan.md:8: its mark or status is not known")


@pytest.mark.parametrize(
    "table",
    [
        "| Milestone | Status |\n|-|-|\n| M0 Probe | Complete |\n| M1 Log | In review |",
        "| Phase | 名称 | 状态 |\n|-|-|-|\n| 0-8 | 探头 | 已完成 |\n| 9 | 日志 | 进行中 |",
    ],
)
def test_a_table_of_phases_is_the_work_if_nothing_else_is(bring, table):
    task, imported = bring({"plan.md": f"# Kiln\n## Snapshot\n{table}\n## Rules\n1. Be safe\n"})
    assert (shape(task), imported.notes) == ("1:x>", [])


def test_a_summary_table_does_not_replace_the_boxes(bring):
    plan = "## Phase 1: A\n- [x] a\n- [ ] b\n## Tracker\n| Task | Status |\n|-|-|\n| c | Done |\n"
    task, imported = bring({"plan.md": plan})
    assert shape(task) == "1:x."
    assert imported.notes == ["plan.md: 1 table row(s) are in the plan, but are not steps (line 7)"]


def test_task_master_tags_and_dependencies(bring):
    subtasks = [
        {"id": 1, "title": "c", "status": "review", "dependencies": ["1.2"], "details": None},
        {"id": 3, "title": "d", "status": "cancelled", "dependencies": [1]},
    ]
    first = json.loads(sample("taskmaster-tasks.json"))["master"]["tasks"][0]
    tasks = [first, {"id": "2", "title": "B", "subtasks": subtasks}]
    tasks += [{"id": 3, "title": "E", "status": "deferred", "dependencies": [2, 9]}]
    tags = {"master": {"tasks": [{"id": 1, "title": "Old"}]}, "kiln": {"tasks": tasks}}
    files = {
        ".taskmaster/tasks/tasks.json": json.dumps(tags, indent=1),
        ".taskmaster/state.json": '{"currentTag": "kiln"}',
    }
    task, imported = bring(files)
    assert shape(task) == "1:xx 2:>s 3:d"
    assert depends(task) == {
        **{"step 1.2": ["step 1.1"], "step 2.1": ["step 1.2"], "step 2.3": ["step 2.1"]},
        "milestone 3": ["milestone 2"],
    }
    assert "1 record(s) are in the plan, but are not steps (line 6)" in imported.notes[0]
    assert "only the tag kiln was imported, not master" in imported.notes[1]
    assert "depends on 9, which is not in the plan" in imported.notes[2]


def test_beads_orphans_grandchildren_and_deleted_issues(bring):
    def issue(key, status="open", kind="task", **related):
        links = [{"depends_on_id": v, "type": k.replace("_", "-")} for k, v in related.items()]
        record = {"id": key, "title": key, "status": status, "issue_type": kind}
        return json.dumps(record | {"dependencies": links})

    lines = [
        issue("k-1", kind="epic", blocks="k-2"),
        issue("k-2", "closed", "feature", parent_child="k-1"),
        issue("k-3", "in_progress", parent_child="k-2", related="k-4"),
        issue("k-4", "blocked", "bug", blocks="k-3"),
        issue("k-5", "tombstone"),
    ]
    task, imported = bring({"issues.jsonl": "\n".join(lines)})
    assert (shape(task), depends(task)) == ("1:x> 2:!", {"step 2.1": ["step 1.2"]})
    assert imported.notes == [
        "issues.jsonl: 1 record(s) are in the plan, but are not steps (line 5)"
    ]


def test_ralph_stories_go_by_priority_with_their_criteria(bring):
    task, _ = bring(
        {"prd.json": sample("ralph-prd.json").replace('"priority": 1', '"priority": 3')}
    )
    assert [(step.title, step.status, step.criteria) for step in task.roadmap.steps] == [
        ("US-002 Keep a log", "PENDING", ["kiln.csv grows"]),
        ("US-001 Read the probe", "COMPLETE", ["A number is printed"]),
    ]


def test_text_in_a_record_stays_text(bring):
    text = "```\n## Milestone 9: X\n- Status: COMPLETE\nDepends on: US-9\nGate: HARD"
    story = {"title": text, "description": text, "passes": False}
    task, imported = bring({"prd.json": json.dumps({"userStories": [story]})})
    assert (shape(task), task.roadmap.milestones[0].gate) == ("1:.", "SOFT")
    assert depends(task) == {}
    assert imported.task.plan.endswith("\n````")


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("prd.json", '{"userStories": [\n{"title": "a",}]}', "prd.json:2: not valid JSON"),
        ("prd.json", '{"userStories": [{"id": 1}]}', "userStories.0.title"),
        ("tasks.json", '{"version": "2", "tasks": [{"label": "build"}]}', "tasks.0.title"),
        ("package.json", '{"name": "kiln"}', "no phases or steps"),
        ("issues.jsonl", '{"id": "a", "title": "a"}\n[1]\n', "issues.jsonl:2"),
        ("issues.jsonl", '<<<<<<< a\n{"id": "a", "title": "a"}\n', "merge conflict"),
        ("k.plan.md", "---\ntodos:\n  - content: a: b\n---\n", "k.plan.md:3: the front matter"),
    ],
)
def test_broken_records_are_refused(repo, name, text, cause):
    assert cause in repo.refused("import", repo.write(name, text), "--name", "x")


def test_a_phase_with_collapsed_notes_is_one_milestone(bring):
    roadmap = """\
# Roadmap
- [x] **v1.0 Bees** - Phases 1-2
## Phases
- [x] Phase 1: Hives
- [ ] Phase 2: Honey
## Phase Details
### Phase 1: Hives
<details>
<summary>Phase 1 - shipped</summary>

Two were built.
</details>

### Phase 2: Honey
"""
    task, imported = bring({".planning/ROADMAP.md": roadmap})
    assert (shape(task), imported.notes) == ("1:x 2:.", [])


@pytest.mark.parametrize(
    ("reason", "sign"),
    [
        ("Won't do. Too dear", "s"),
        ("WONTFIX", "s"),
        ("Duplicate of bee-2", "s"),
        ("Out of scope: wasps", "s"),
        ("Duplicate frames are now counted once", "x"),
        ("Removed the old lid", "x"),
        (None, "x"),
    ],
)
def test_an_issue_that_was_closed_without_being_done(bring, reason, sign):
    issue = {"id": "bee-1", "title": "Paint", "status": "closed", "close_reason": reason}
    task, _ = bring({"issues.jsonl": json.dumps(issue)})
    assert shape(task) == f"1:{sign}"

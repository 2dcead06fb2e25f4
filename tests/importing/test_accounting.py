"""Whatever looks like work becomes a step, or is reported with its line."""

import json

import pytest

from tests.importing.conftest import shape

PLAN = "## Phase 1: Dig\n- [x] Mark out\n- [ ] Dig\n"


@pytest.mark.parametrize(
    ("more", "kind", "lines"),
    [
        ("## Later\n- [ ] Fish\n- [ ] Reeds\n\n> - [ ] Frogs", "3 box(es)", "5-6, 8"),
        ("## Later\n### Story 2.1: Fish", "1 phase, story or task heading(s)", "5"),
        ("### Task 1.3: Line it\nWith sand.", "1 phase, story or task heading(s)", "4"),
        ("## Fish\n**Status:** not started", "1 section(s) with a status", "5"),
        ("## Fish\n- ⬜ Buy them", "1 item(s) marked as open", "5"),
        ("## Fish\n| What | Wo |\n|-|-|\n| Carp | TODO |", "1 table row(s)", "7"),
        ("## Fish\n| Carp | Todo |", "1 table row(s)", "5"),
        ("## Backlog\n| Task ID | What |\n|-|-|\n| P-9 | Carp |", "1 table row(s)", "7"),
        ("## Earlier\n- [P-1] Ask ✅\n- FR-2 It holds water", "1 item(s) with an id", "5"),
        ("## Phase 3 Final Statistics\n- Spades: 2\n- Hours: 9", "1 phase, story or task", "4"),
        ("## Phase 3: Results\n| A | B |\n|-|-|\n| Hours | 9 |\n| Spades | 2 |", "1 phase,", "4"),
    ],
)
def test_work_that_is_not_a_step_is_reported(bring, more, kind, lines):
    task, imported = bring({"plan.md": PLAN + more})
    (note,) = imported.notes
    assert shape(task) == "1:x."
    assert note.startswith(f"plan.md: {kind}")
    assert note.endswith(f"are not steps (line {lines})")


def test_a_phase_that_builds_a_report_is_work(bring):
    task, _ = bring({"plan.md": PLAN + "## Phase 2: Final report\n- Write it\n- Send it\n"})
    assert shape(task) == "1:x. 2:.."


def test_a_guess_is_reported(bring):
    _, imported = bring({"plan.md": "# Pond\n## Problems\n1. It is dry\n2. It is bare\n"})
    assert imported.notes == [
        "plan.md: 2 step(s) are a guess from plain lists or headings; "
        "check that they are work (line 3-4)"
    ]


def test_a_ticked_item_with_open_boxes_stays_open(bring, repo):
    _, imported = bring({"plan.md": "## Phase 1: Dig\n- [x] Dig\n  - [x] Deep\n  - [ ] Shallow\n"})
    assert repo.next() == ("run", "1.1")
    assert imported.notes == ["plan.md:2: ticked over open boxes, so the step stays open"]


@pytest.mark.parametrize(
    ("text", "note"),
    [
        (f"**Status:** Complete\n{PLAN}", "plan.md:1: the plan says that it is COMPLETE"),
        (f"{PLAN}\n**Status:** on ice\n", "plan.md:1: the status 'on ice' under this line"),
        (f"{PLAN}\nGate: maybe\n".replace("\n", "\nGate: maybe\n\n", 1), "plan.md:1: its gate"),
        (f"{PLAN}  - Gate: HARD\n", "plan.md:3: a step has no gate"),
    ],
)
def test_a_field_that_was_not_followed_is_reported(bring, text, note):
    _, imported = bring({"plan.md": text})
    assert [said[: len(note)] for said in imported.notes] == [note]


def test_near_misses_and_colour_codes(bring):
    plan = "\x1b[1m## Phase 1: Dig\x1b[0m\n- Gates: HARD\n- Mode - HITL\n\x1b[32m- [ ] Dig\x1b[0m\n"
    task, _ = bring({"plan.md": plan})
    (milestone,) = task.roadmap.milestones
    assert (milestone.title, milestone.gate, milestone.steps[0].mode) == ("Dig", "HARD", "HITL")


@pytest.mark.parametrize(("title", "lines"), [("Leak in the liner", ["(line 4)"]), ("Notes", [])])
def test_a_section_between_phases(bring, title, lines):
    _, imported = bring({"plan.md": f"{PLAN}## {title}\nPatch it.\n## Phase 2: Fill\n- [ ] Run\n"})
    assert [note[-8:] for note in imported.notes] == lines


@pytest.mark.parametrize(("heading", "lines"), [("Wie", ["(line 7-9)"]), ("Meaning", [])])
def test_a_table_with_statuses_in_most_rows(bring, heading, lines):
    rows = "| Karpfen | ✅ seit Mai im Teich und wohlauf |\n| Schilf | ⏳ |\n| Frosch | ? |\n"
    _, imported = bring({"plan.md": f"{PLAN}## Teich\n| Was | {heading} |\n|-|-|\n{rows}"})
    assert [note[-10:] for note in imported.notes] == lines


def test_the_heading_above_cursors_closing_todos(bring):
    plan = "# Pond\n## Phase 1: Dig\nDeep.\n## Phase 2: Fill\nSlowly.\n### To-dos\n- [ ] Dig\n"
    _, imported = bring({"pond.plan.md": plan})
    assert imported.notes[0].endswith("(line 2, 4)")


@pytest.mark.parametrize(
    ("reason", "sign", "is_doubted"),
    [
        ("Duplicate from the old tracker", "s", False),
        ("Closed as not planned", "s", False),
        ("A second pond is not planned", "x", True),
        ("Took out the duplicate pump", "x", False),
    ],
)
def test_a_close_reason_that_may_mean_dropped(bring, reason, sign, is_doubted):
    issue = {"id": "p-1", "title": "Dig", "status": "closed", "close_reason": reason}
    task, imported = bring({"issues.jsonl": json.dumps(issue)})
    assert shape(task) == f"1:{sign}"
    assert ["dropped (line 1)" in note for note in imported.notes] == [True] * is_doubted


def test_the_header_of_an_empty_table_is_not_a_row(bring):
    _, imported = bring({"plan.md": f"{PLAN}## Fish\n| Kind | Done |\n|-|-|\n"})
    assert imported.notes == []

import pytest

from tests.providers.conftest import only_clickup

pytestmark = only_clickup
ROW = "demo/overview"


def test_a_row_has_a_status_an_assignee_and_the_profile(synced, service):
    row = service.page(ROW)
    assert (row.status, row.assignees) == ("in progress", [11])
    assert all(fact in row.text for fact in ("Tester", "main", "Started", "Greet the world."))


@pytest.mark.parametrize(
    ("event", "added", "status"),
    [
        ("PAUSED", {}, "to do"),
        ("PAUSED", {"ON_HOLD": "custom"}, "ON_HOLD"),
        ("ABANDONED", {}, "shipped"),
        ("ABANDONED", {"cancelled": "done"}, "cancelled"),
    ],
)
def test_the_status_is_one_that_the_list_has(synced, service, event, added, status):
    service.statuses |= added
    log = synced.read("provenance") + f"[2026-01-02] TASK {event}\n"
    synced.write(synced.path("provenance"), log)
    assert synced.sync()[ROW] == "updated"
    assert service.page(ROW).status == status
    assert synced.sync() == {}


def test_a_completed_task_closes_its_row_which_is_still_found(synced, service):
    (synced.root / ".claude/dev/completed").mkdir(exist_ok=True)
    synced.git("mv", ".claude/dev/active/demo", ".claude/dev/completed/demo")
    assert synced.sync() == {ROW: "updated"}
    assert service.page(ROW).status == "shipped"
    assert synced.sync() == {}


@pytest.mark.parametrize(("email", "ids"), [("BEA@example.invalid", [12]), ("who@else", [])])
def test_an_owner_can_be_mapped_to_a_member(synced, service, email, ids):
    synced.configure(f'{service.settings}clickup_assignees = {{ Tester = "{email}" }}\n')
    assert synced.sync() == {ROW: "updated"}
    assert service.page(ROW).assignees == ids


@pytest.mark.parametrize("change", [{"status": "shipped"}, {"assignees": [11, 12]}])
def test_a_row_that_someone_moved_or_reassigned_is_an_edit(synced, service, change):
    vars(service.page(ROW)).update(change)
    assert synced.sync() == {ROW: "edited"}
    assert synced.pages[ROW]["diff"][-1].startswith("+ <row status=")
    assert synced.sync("--overwrite", ROW) == {ROW: "updated"}
    assert (service.page(ROW).status, service.page(ROW).assignees) == ("in progress", [11])


def test_archived_docs_and_rows_and_moved_pages_are_still_found(synced, service):
    service.folder("demo").archived = service.page(ROW).archived = True
    service.page("demo/tasks.md").parent = service.page("demo/plan.md").id
    assert synced.sync() == {} and service.writes() == []


@pytest.mark.parametrize(
    ("move", "status"),
    [({"is_subtask": True}, "in progress"), ({"home": "77", "status": "backlog"}, "doing")],
)
def test_a_moved_row_is_not_duplicated(synced, service, move, status):
    vars(service.page(ROW)).update(move)
    names = service.names()
    synced.change("Greet the world.", "Greet the moon.")
    assert synced.sync("--overwrite", ROW)[ROW] == "updated"
    assert service.names() == names and service.page(ROW).status == status
    assert "Greet the moon." in service.text(ROW) and synced.sync() == {}


def test_an_older_subtask_of_the_same_name_is_left_alone(synced, service):
    theirs = service.add("demo", "rows", text="Give a demo", status="to do", is_subtask=True)
    theirs.created = 0
    assert synced.sync("--overwrite", ROW) == {} and service.writes() == []

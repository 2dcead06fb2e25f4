"""Pages that 0.1.1 mirrored are known again, by their stamps and receipts."""

import json
import shutil

import pytest

from tests.released import stored

only_notion = pytest.mark.parametrize("service", ["notion"], indirect=True)
PLAN, DRAFT = "archived/plan.md", "Project notes/uncommitted.md"


@pytest.fixture(params=stored.SERVICES)
def service(request, project, top):
    items = stored.localized(stored.load("mirrors")[request.param], top)
    service = stored.start_service(request.param, project, top / "home", items)
    yield service
    service.stop()


def sync(project, *args):
    pages = json.loads(project.run("sync", "--json", *args).stdout)["pages"]
    return {page["page"]: page["result"] for page in pages}


def keep_only(kept, project, service):
    """An untouched page is known by the service's receipt, else a local copy, else its stamp."""
    if kept != "local copies":
        shutil.rmtree(project.root / ".aa-ma/sync")
    if kept != "receipts":
        service.delete(service.folder("aa-ma sync record"))


@pytest.mark.parametrize("kept", ["receipts", "local copies", "stamps"])
def test_an_unchanged_page_is_neither_rewritten_nor_taken_for_an_edit(project, service, kept):
    keep_only(kept, project, service)
    files = ("plan.md", "reference.md", "context-log.md", "tasks.md", "provenance.log")
    pages = [f"archived/{name}" for name in (*files, "tests.yaml", "overview")]
    before = [service.page(page).text for page in pages]
    results = sync(project, "--task", "archived")
    assert {page: results[page] for page in pages} == dict.fromkeys(pages, "unchanged")
    assert [service.page(page).text for page in pages] == before


@pytest.mark.parametrize("kept", ["receipts", "local copies"])
def test_an_edit_of_punctuation_alone_is_seen(project, service, kept):
    keep_only(kept, project, service)
    service.edit(PLAN, "Serve café.", "Serve café?")
    assert sync(project, "--task", "archived")[PLAN] == "edited"
    assert "Serve café?" in service.text(PLAN)


@only_notion
@pytest.mark.parametrize("squashed", [False, True])
def test_a_later_version_replaces_the_mirrored_one(project, service, squashed):
    """The stamp names the mirrored commit, and its blob in case a squash has dropped that."""
    if squashed:
        project.git("checkout", "-q", "--orphan", "squashed")
        project.commit("Squash")
    project.edit("plan", "Serve café.", "Serve tea.", "archived")
    assert sync(project, "--task", "archived")[PLAN] == "updated"
    assert "Serve tea." in service.text(PLAN)


@only_notion
@pytest.mark.parametrize("elsewhere", [False, True])
def test_a_page_mirrored_before_it_was_committed_is_updated(project, service, top, elsewhere):
    """The stamp names the work tree, and the user for when they have committed since."""
    project.write(".claude/dev/memory/uncommitted.md", "# Draft\n\nReworded.\n")
    if elsewhere:
        project.commit("Add the note")
        env, project = project.env, project.copy(top / "elsewhere")
        project.env = env
    assert sync(project, "--dry-run")[DRAFT] == "updated"

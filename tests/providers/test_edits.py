"""A page that someone edited in the service."""

import pytest

from tests.providers.conftest import only_notion

PLAN = "demo/plan.md"


def test_an_edit_is_kept_saved_and_shown(synced, service):
    service.edit(PLAN, "Greet the world.", "Greet the moon.")
    synced.change("# Demo", "# A demonstration")
    before = synced.snapshot()
    said = synced.stopped()
    assert "- **Objective:** Greet the world.\n  + **Objective:** Greet the moon.\n" in said
    assert "A demonstration" not in said and "aa-ma sync --overwrite" in said
    assert synced.sync() == {PLAN: "edited"}
    assert "Greet the moon." in (synced.root / synced.pages[PLAN]["saved"]).read_text("utf-8")
    assert service.writes() == [] and synced.snapshot() == before


def test_other_pages_go_on_and_overwrite_takes_only_the_named_one(synced, service):
    service.edit(PLAN, "world", "moon")
    service.edit("demo/tasks.md", "Polish", "Shine")
    synced.do("fact", "The moon is greeted too.")
    assert synced.sync()["demo/reference.md"] == "updated"
    assert synced.sync("--overwrite", PLAN) == {PLAN: "updated", "demo/tasks.md": "edited"}
    assert "the moon" in (synced.root / synced.pages[PLAN]["saved"]).read_text("utf-8")
    assert "Greet the world." in service.text(PLAN)
    assert synced.sync("--overwrite", "demo") == {"demo/tasks.md": "updated"}
    assert synced.sync() == {}


def test_overwrite_refuses_an_unknown_name(synced, service):
    assert "matches nothing" in synced.stopped("--overwrite", "demo/plan")
    assert service.requests == []


def test_each_edit_has_its_own_copy(synced, service):
    for old, new in (("world", "moon"), ("moon", "stars")):
        service.edit(PLAN, old, new)
        synced.sync()
    assert len(list((synced.root / ".aa-ma/sync/edits").iterdir())) == 2


@pytest.mark.parametrize(("old", "new"), [("world.", "world?"), ("Greet the", "greet the")])
def test_a_clone_sees_even_a_one_character_edit(synced, service, old, new):
    service.edit(PLAN, old, new)
    teammate = synced.clone()
    assert teammate.sync() == {PLAN: "edited"}
    assert any(line[0] == "+" and new in line for line in teammate.pages[PLAN]["diff"])


@pytest.mark.parametrize("text", ["", "Somebody's own page"])
def test_a_page_without_its_first_line_is_not_ours_to_replace(synced, service, text):
    service.page(PLAN).text = text
    assert synced.sync() == {PLAN: "edited"}
    assert service.writes() == []


def test_new_spelling_by_the_service_is_no_edit(synced, service):
    page = service.page("demo/tasks.md")
    page.text = page.text.replace("\n", "\n\n").replace("\n*   ", "\n+ ").replace(":", "\\:")
    assert synced.sync() == {}


def test_rewriting_that_nobody_foresaw_is_no_edit_for_any_clone(project, service):
    usual = service.rewrite
    service.rewrite = lambda text: usual(text).replace("the ", "").replace("`", " code ")
    project.sync()
    teammate = project.clone()
    assert teammate.sync() == {}
    teammate.change("# Demo", "# A demonstration")
    assert teammate.sync() == {PLAN: "updated"}


def test_an_edit_is_seen_when_the_receipts_are_gone(synced, service):
    service.delete(service.folder("aa-ma sync record"))
    service.edit(PLAN, "world", "moon")
    teammate = synced.clone()
    assert teammate.sync() == {PLAN: "edited"}
    changed = [line for line in teammate.pages[PLAN]["diff"] if line[0] in "+-"]
    assert changed == ["- **Objective:** Greet the world.", "+ **Objective:** Greet the moon."]


def test_an_edit_made_while_a_write_waits_is_kept(synced, service):
    synced.change("# Demo", "# A demonstration")
    service.inject(lambda: service.edit(PLAN, "world", "moon"), on="^(PUT|PATCH)")
    service.inject(service.rate_limit(30), on="^(PUT|PATCH)")
    assert synced.sync() == {PLAN: "edited"}
    assert "moon" in service.text(PLAN)


def test_an_edit_made_while_the_read_back_waits_is_kept(synced, service):
    def edit_during_a_wait():
        service.edit(PLAN, "world", "moon")
        service.inject(service.rate_limit(30))

    synced.change("# Demo", "# A demonstration")
    service.inject(edit_during_a_wait, on="^(PUT|PATCH)", applied=True)
    synced.sync()
    assert synced.sync() == {PLAN: "edited"}


def test_secrets_and_escapes_in_an_edit_reach_no_file_or_message(synced, service):
    secret = "ghp_" + "b2" * 15
    service.edit(PLAN, "world", f"moon {service.token} {secret} \x1b[2J")
    said = synced.stopped()
    kept = "".join(p.read_text("utf-8") for p in (synced.root / ".aa-ma/sync").rglob("*.md"))
    assert "moon" in said and "moon" in kept
    assert not any(bad in said + kept for bad in (service.token, secret, "\x1b"))


def test_a_long_diff_is_cut_short(synced, service):
    service.page(PLAN).text += "".join(f"\nAdded {n}" for n in range(500))
    said = synced.stopped()
    assert "more lines" in said and len(said.splitlines()) < 40


@only_notion
def test_an_edit_beyond_the_end_of_a_truncated_read_is_seen(synced, service):
    service.read_limit = 10
    assert synced.sync() == {}
    service.page(PLAN).text += "\nA last word."
    assert synced.sync() == {PLAN: "edited"}
    assert synced.pages[PLAN]["diff"][-1] == "+ A last word."


@only_notion
def test_a_page_added_below_one_is_never_deleted(synced, service):
    child = service.add("Meeting", service.page(PLAN).id)
    assert synced.sync() == {PLAN: "edited"}
    assert synced.sync("--overwrite", PLAN) == {PLAN: "failed"}
    assert child.id in service.items

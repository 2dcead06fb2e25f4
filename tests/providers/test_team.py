"""Several clones and one mirror."""

PLAN = "demo/plan.md"
LATER = {"GIT_COMMITTER_DATE": "2090-01-01T00:00:00Z"}


def test_a_clone_finds_the_same_pages(synced, service):
    service.page_size = 1
    assert synced.clone().sync() == {}
    assert service.writes() == []


def test_a_teammates_sync_is_no_edit_and_older_files_do_not_replace_it(synced, service):
    teammate = synced.clone()
    teammate.do("done", "1.1", "--result", "By the teammate")
    written = teammate.sync()
    service.requests.clear()
    assert synced.sync() == dict.fromkeys(written, "newer")
    assert "git pull" in synced.stopped()
    synced.git("pull", "-q", "--ff-only", teammate.root)
    assert synced.sync() == {}
    assert service.writes() == []
    synced.do("done", "1.2", "--result", "By the first", "--answer", "yes")
    assert set(synced.sync().values()) == {"updated"}


def test_a_later_commit_on_older_files_waits_for_the_merge(synced, service):
    teammate = synced.clone()
    teammate.change("# Demo", "# A demonstration")
    teammate.sync()
    synced.env = LATER
    synced.change("Publish it", "Release it")
    assert synced.sync() == {PLAN: "newer"}
    synced.git("pull", "-q", "--no-rebase", "--no-edit", teammate.root)
    assert synced.sync() == {PLAN: "updated"}
    assert "A demonstration" in service.text(PLAN) and "Release it" in service.text(PLAN)
    assert teammate.sync() == {PLAN: "newer"}


def test_an_older_checkout_replaces_the_mirror_only_when_asked(synced, service):
    synced.change("# Demo", "# A demonstration")
    synced.sync()
    synced.git("switch", "-q", "--detach", "HEAD~")
    assert synced.sync() == {PLAN: "newer"}
    assert synced.sync("--overwrite", PLAN) == {PLAN: "updated"}
    assert "A demonstration" not in service.text(PLAN)


def test_a_revert_is_newer_than_what_it_reverts(synced):
    synced.change("# Demo", "# A demonstration")
    teammate = synced.clone()
    teammate.sync()
    synced.git("revert", "--no-edit", "HEAD")
    assert synced.sync() == {PLAN: "updated"}
    assert teammate.sync() == {PLAN: "newer"}


def test_a_rebase_keeps_its_place(synced):
    teammate = synced.clone()
    teammate.change("# Demo", "# A demonstration")
    teammate.sync()
    synced.change("Publish it", "Release it")
    teammate.git("pull", "-q", "--rebase")
    assert teammate.sync() == {PLAN: "updated"}


def test_a_squash_keeps_its_place(synced):
    synced.git("switch", "-q", "-c", "work")
    synced.change("# Demo", "# A demonstration")
    synced.sync()
    synced.git("switch", "-q", "main")
    synced.git("merge", "-q", "--squash", "work")
    synced.env = LATER
    synced.commit("Squash the work")
    synced.change("Publish it", "Release it")
    assert synced.sync() == {PLAN: "updated"}


def test_uncommitted_changes_are_newer_until_their_author_commits(synced):
    teammate = synced.clone()
    teammate.edit("plan", "# Demo", "# Draft one")
    teammate.sync()
    teammate.edit("plan", "Draft one", "Draft two")
    assert teammate.sync() == {PLAN: "updated"}
    assert synced.sync() == {PLAN: "newer"}
    synced.change("Publish it", "Release it")
    assert synced.sync() == {PLAN: "newer"}
    teammate.change("Draft two", "The final text")
    synced.git("pull", "-q", "--no-rebase", "--no-edit", teammate.root)
    assert synced.sync() == {PLAN: "updated"}


def test_a_clone_without_a_teammates_note_or_file_leaves_its_page(synced, service):
    teammate = synced.clone()
    teammate.note("new.md", "# New\nFresh.\n")
    teammate.write(teammate.path("verification"), "# Verified\n")
    teammate.commit("Add two files")
    teammate.sync()
    service.requests.clear()
    assert synced.sync()["demo/verification.md"] == "newer"
    assert service.writes() == []


def test_an_archived_task_keeps_its_pages_and_an_old_clone_does_not_revive_it(synced, service):
    teammate, names = synced.clone(), service.names()
    synced.write(
        synced.path("provenance"), synced.read("provenance") + "[2026-01-02] TASK ABANDONED\n"
    )
    synced.commit("Give up")
    synced.do("archive", "demo")
    assert synced.sync() == {"demo/provenance.log": "updated", "demo/overview": "updated"}
    assert teammate.sync() == {"demo/provenance.log": "newer", "demo/overview": "newer"}
    assert "abandoned" in service.text("demo/overview") and service.names() == names


def test_a_project_below_the_root_of_its_repository(project, service):
    project.git("mv", ".claude", "moved")
    (project.root / "app").mkdir()
    project.git("mv", "moved", "app/.claude")
    project.commit("Move the project down")
    teammate = project.clone()
    project.root, teammate.root = project.root / "app", teammate.root / "app"
    project.sync()
    teammate.change("# Demo", "# A demonstration")
    assert teammate.sync() == {PLAN: "updated"}
    assert project.sync() == {PLAN: "newer"}


def test_of_two_folders_with_one_name_the_oldest_counts(synced, service):
    service.add("demo", service.root)
    assert synced.sync() == {}

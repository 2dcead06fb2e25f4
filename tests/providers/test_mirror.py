"""What is sent, and that it is sent once."""

import shlex

import pytest

from tests.manual import pages as manual
from tests.providers.conftest import FIVE
from tests.repo import ROOT, needs_shared

RICH = """
##### A deep heading

| Name | Limit |
|---|---:|
| `max_rows` | 5 > 4 |

3. Third, with *stress*, snake_case and https://example.invalid/a_b
   - [x] nested and ticked
   - [ ] a List<int> &amp; <page>Roadmap</page> <!-- an aside -->

```python
print("naïve 数")
```
"""


def test_each_file_gets_a_page_and_the_project_is_untouched(project, service):
    before = project.snapshot()
    pages = [f"demo/{name}" for name in (*FIVE, "tests.yaml", "overview")]
    assert project.sync() == dict.fromkeys(pages, "created")
    assert "Greet the world." in service.text("demo/plan.md")
    assert "Task 1.2: Choose the words" in service.text("demo/tasks.md")
    assert "TASK INITIALIZED" in service.text("demo/provenance.log")
    assert "test -f code.txt" in service.text("demo/tests.yaml")
    assert "0 of 4 steps" in service.text("demo/overview")
    assert project.snapshot() == before
    assert project.git("status", "--porcelain") == ""


def test_a_second_run_sends_no_write(project, service):
    project.write(project.path("plan"), project.read("plan") + RICH)
    project.note("rich.md", f"# Rich\n{RICH}")
    project.sync()
    assert "##### A deep" in str(service.requests)
    assert "##### A deep" not in service.text("demo/plan.md")
    service.requests.clear()
    assert project.do("sync").endswith(": 8 unchanged.\n")
    project.forget_local_state()
    assert project.sync() == {}
    assert service.writes() == []


def test_ticks_and_tags_survive_and_comments_stay_behind(project, service):
    project.write(project.path("plan"), project.read("plan") + RICH)
    project.sync()
    page = service.text("demo/plan.md")
    assert "☑ nested and ticked" in page and "☐ a List<int>" in page
    assert "an aside" not in str(service.requests) and "<!--" not in str(service.requests)


def test_only_changed_pages_are_written(synced, service):
    synced.do("done", "1.1", "--result", "It prints hello")
    changed = synced.sync()
    assert {"demo/tasks.md", "demo/provenance.log", "demo/overview"} <= set(changed)
    assert set(changed.values()) == {"updated"} and "demo/plan.md" not in changed
    assert len(service.writes()) == len(changed) + 1  # and the receipts
    assert "It prints hello" in service.text("demo/tasks.md")
    assert "1 of 4 steps" in service.text("demo/overview")


def test_a_dry_run_says_what_would_be_written(project, service):
    assert "demo/plan.md would be created." in project.do("sync", "--dry-run")
    assert service.writes() == []


def test_one_task_can_be_chosen(project, service):
    project.old_task("other", "## Milestone 1: A\n- Status: PENDING\n")
    project.note("a.md", "# A\n")
    assert {page.split("/")[0] for page in project.sync("--task", "other")} == {"other"}
    assert "no task named 'absent'" in project.stopped("--task", "absent")


def test_secrets_are_masked(project, service):
    secrets = ["ghp_" + "a1" * 15, "hunter2hunter2", service.token]
    text = f"Use {secrets[0]} at postgres://app:{secrets[1]}@db, or {secrets[2]} here"
    project.edit("plan", "Greet the world.", text)
    project.note("access.md", f"# Access\n{text}\n")
    project.sync()
    sent = str([request.body for request in service.requests])
    assert [secret for secret in secrets if secret in sent] == []
    assert service.text("Project notes/access.md").count("[redacted]") == 3


def test_only_the_projects_notes_are_mirrored(project, service, home):
    for path in ("notes/mine.md", "notes/orgs/acme/theirs.md"):
        project.write(home / ".local/share/aa-ma" / path, "# Private\nNot for the project.\n")
    project.note("api/retry.md", "---\nmodule: api\ntags: [http]\n---\n# Retry\nTwice.\n")
    notes = [page for page in project.sync() if not page.startswith("demo/")]
    assert notes == ["Project notes/api/retry.md"]
    assert all(word in service.text(notes[0]) for word in ("# Retry", "Twice.", "api", "http"))
    assert "Not for the project" not in str(service.requests)


def test_a_note_that_is_retired_or_deleted_says_so(project, service):
    gone = project.note("gone.md", "# Gone\nOut of date.\n")
    project.note("old.md", "# Old\nAs before.\n")
    project.commit("Add notes")
    project.sync()
    gone.unlink()
    project.note("old.md", "---\nretired: true\n---\n# Old\nAs before.\n")
    assert set(project.sync().values()) == {"updated"}
    assert "retired" in service.text("Project notes/old.md")
    assert "no longer in the project" in service.text("Project notes/gone.md")
    assert "Out of date" not in service.text("Project notes/gone.md")
    assert project.sync() == {}


def test_a_long_file_is_split_and_may_shrink_again(project, service):
    short = project.read("reference")
    facts = "".join(f"- Fact number {n}.\n" for n in range(2000))
    project.write(project.path("reference"), short + facts)
    parts = [page for page in project.sync() if "reference" in page]
    assert parts == ["demo/reference.md", "demo/reference.md (2)", "demo/reference.md (3)"]
    assert sum(service.text(part).count("Fact number") for part in parts) == 2000
    project.write(project.path("reference"), short)
    assert project.sync() == dict.fromkeys(parts, "updated")
    assert "no longer in the project" in service.text(parts[2])
    assert project.sync() == {}


def test_an_unreadable_file_fails_alone_and_keeps_its_page(synced, service):
    synced.write(synced.path("plan"), b"\0\0\0\1binary")
    synced.edit("reference", "greet.py", "hello.py")
    results = synced.sync()
    assert (results["demo/plan.md"], results["demo/reference.md"]) == ("failed", "updated")
    assert "NUL bytes" in synced.pages["demo/plan.md"]["error"]
    assert "Greet the world." in service.text("demo/plan.md")


def test_a_link_out_of_the_project_is_not_sent(project, service, tmp_path):
    outside = project.write(tmp_path / "diary.md", "Dear diary")
    project.path("plan").unlink()
    project.path("plan").symlink_to(outside)
    project.note("a.md", "# A\n").with_name("b.md").symlink_to(outside)
    assert project.sync()["demo/plan.md"] == "failed"
    assert "Dear diary" not in str(service.requests)


@pytest.mark.parametrize("history", ["no repository", "no commit"])
def test_it_works_without_history(project, service, history):
    (project.root / ".git").rename(project.root.parent / "moved")
    if history == "no commit":
        project.git("init", "-q")
    project.sync()
    project.edit("reference", "greet.py", "hello.py")
    assert project.sync() == {"demo/reference.md": "updated"}


@pytest.mark.slow
@needs_shared
def test_real_tasks_are_mirrored_once_even_with_no_receipts(project, service):
    project.add_corpus()
    results = project.sync()
    assert len(results) > 50 and set(results.values()) == {"created"}
    service.requests.clear()
    assert project.sync() == {} and service.writes() == []
    project.forget_local_state()
    service.delete(service.folder("aa-ma sync record"))
    assert project.sync() == {}


def test_the_manuals_examples(project, service):
    project.do("new", "wordcount", "--from", str(ROOT / "examples/draft.md"))
    for line in manual.fences(ROOT / "docs/providers.md", "sh")[0].splitlines():
        project.do(*shlex.split(line, comments=True)[1:])
    assert "wordcount" in service.text("wordcount/plan.md")

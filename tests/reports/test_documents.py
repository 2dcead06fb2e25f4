from markdown_it import MarkdownIt

from tests.repo import DRAFT, needs_shared

REPORT = "demo-technical-report.md"


def export(repo, task="demo"):
    repo.ok("export", task)
    return {p.stem: p.read_text("utf-8") for p in (repo.root / ".aa-ma/export" / task).iterdir()}


def test_each_document_takes_its_part(repo):
    repo.new_task("demo", DRAFT + "\n## Scope\nEnglish only.\n\n## Risks\nTypos.\n")
    repo.reach_gate()
    repo.ok("check", "2")
    wanted = {
        "SPECIFICATIONS": ["Greet the world.", "English only.", "It reads well"],
        "TECHNICAL_ANALYSIS": ["lives in `greet.py`", "Plain print", "Typos."],
        "PLAN": ["- [x] 1.1 Write it", "- [ ] 3.1 Publish it", "After: step 1.1"],
        "TECHNICAL_REPORT": ["  - polished", "Step 3.1: Publish it (pending)"],
        "TESTING": ["Check **passed**: code is there", "It greets (**asserted**)"],
        "CURRENT_STATUS": ["Next step: approve milestone 2", "Done when: The code file is there"],
        "CHANGELOG": ["- Step 1.2 complete: Choose the words\n  - chosen"],
    }
    documents = export(repo)
    assert documents.keys() == wanted.keys()
    for name, phrases in wanted.items():
        assert [phrase for phrase in phrases if phrase not in documents[name]] == []
    assert export(repo) == documents


def test_task_text_adds_no_heading_or_html(demo):
    text = "one\n## Injected\n<script>x</script>"
    demo.ok("done", "1.1", "--result", text, "--fact", text, "--decision", text)
    demo.ok("block", "1.2", "--reason", text)
    html = MarkdownIt().render("\n".join(export(demo).values()))
    assert "## Injected" in html and "<h2>Injected" not in html and "<script" not in html


def test_export_never_replaces_what_a_person_wrote(demo):
    demo.ok("export", "--out", "out")
    plan = demo.root / "out/PLAN.md"
    plan.write_bytes(plan.read_bytes().replace(b"\n", b"\r\n"))
    demo.ok("export", "--out", "out")
    plan.write_bytes(plan.read_bytes().replace(b"Write it", b"Mine"))
    demo.ok("done", "1.1", "--result", "written")
    before = demo.snapshot()
    assert "PLAN.md" in demo.refused("export", "--out", "out")
    assert demo.snapshot() == before


@needs_shared
def test_real_tasks_export(repo):
    repo.add_corpus()
    for task in repo.json("status", "--all")["tasks"]:
        documents = export(repo, task["name"])
        assert len(documents["CURRENT_STATUS"].splitlines()) <= 50
        steps = [step for milestone in task["milestones"] for step in milestone["steps"]]
        assert all(f"Step {step['id']}: " in documents["TECHNICAL_REPORT"] for step in steps)


def test_archiving_writes_the_report_and_can_be_undone(demo):
    demo.write("greet.py", "print('hi')\n")
    demo.ok("done", "1.1", "--result", "written", "--stage", "greet.py")
    demo.finish()
    active, archived = (
        demo.root / ".claude/dev" / part / "demo" for part in ("active", "completed")
    )
    before = sorted(active.iterdir())
    demo.ok("archive", "demo")
    report = (archived / REPORT).read_text("utf-8")
    for words in ("## Files changed\n\n- `greet.py`\n", "Approved by Tester", "**verified**"):
        assert words in report
    assert demo.git("status", "--porcelain") == ""

    assert "name" in demo.refused("archive", "--undo")
    demo.ok("archive", "demo", "--undo")
    assert sorted(active.iterdir()) == before and not archived.exists()
    assert demo.git("status", "--porcelain") == "" and demo.next() == ("archive", None)
    assert "is not archived" in demo.ok("archive", "demo", "--undo")
    demo.ok("audit")

    demo.ok("archive", "demo")
    (archived / REPORT).write_text(edited := report.replace("written", "my words"), "utf-8")
    demo.ok("archive", "demo", "--undo")
    assert "Kept" in demo.ok("archive", "demo")
    assert (archived / REPORT).read_text("utf-8") == edited


def test_undo_is_whole_or_absent(repo):
    repo.old_task("demo", "## Milestone 1: Old\n- Status: COMPLETE\n")
    repo.ok("archive", "demo")
    before = repo.snapshot()
    repo.write(".git/hooks/pre-commit", "#!/bin/sh\nexit 1\n").chmod(0o755)
    repo.refused("archive", "demo", "--undo")
    assert repo.snapshot() == before
    repo.write(".claude/dev/active/demo/tasks.md", "# Another\n")
    assert "exists already" in repo.refused("archive", "demo", "--undo")


def test_an_abandoned_task_is_archived_with_what_can_be_read(demo):
    demo.ok("abandon", "demo", "--reason", "not needed")
    demo.write(demo.path("reference"), b"\0\0\0")
    demo.ok("archive", "demo")
    report = (demo.path("tasks").parent / REPORT).read_text("utf-8")
    assert "abandoned" in report and "demo-reference.md is not" in report
    assert "demo-reference.md" in demo.refused("export", "demo")


def test_archiving_queues_the_task_for_distilling(demo):
    demo.ok("abandon", "demo", "--reason", "not needed")
    demo.ok("archive", "demo")
    queued = (
        path.read_text("utf-8") for path in demo.root.glob(".git/aa-ma-memory/**/journal/*.json")
    )
    assert any("demo archived" in entry and "Plain print" in entry for entry in queued)

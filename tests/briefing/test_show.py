import re

from tests.repo import needs_shared


def test_a_step_comes_with_its_result_and_commit(demo):
    demo.ok("done", "1.1", "--result", "written at last")
    commit = demo.git("rev-parse", "HEAD")[:12]
    demo.ok("done", "1.2", "--result", "chosen", "--answer", "go")
    shown = demo.ok("show", "1.1")
    assert "written at last" in shown and "Choose the words" not in shown
    assert re.findall(r"Commit: (\w+)", shown) == [commit]


def test_a_milestone_comes_with_its_checks_and_a_line_for_each_step(demo):
    shown = demo.ok("show", "M2")
    assert "It reads well" in shown and "test -f code.txt" in shown
    assert "2.1 PENDING AFK: Polish it" in shown and "No typos" not in shown


def test_decisions_and_facts_by_their_ids(demo):
    demo.ok("decide", "Use tabs")
    decision = re.search(r"(AD-\w+): Use tabs", demo.ok("show", "decisions"))[1]
    shown = demo.ok("show", decision)
    assert "Use tabs" in shown and "Plain print" not in shown and "<!--" not in shown
    fact = re.search(r"(\w+) The greeting", demo.ok("show", "facts"))[1]
    assert "The greeting lives" in demo.ok("show", fact)


def test_sections_by_heading_and_long_files_by_outline(demo):
    plan = "# Plan\n## Risks\nFire\n### Small risks\nSmoke\n```\n## Fenced\n```\n"
    plan += "## Rollback 1.10\nUndo\n"
    demo.write(demo.path("plan"), plan)
    shown = demo.ok("show", "risks")
    assert "Fire" in shown and "Smoke" in shown and "Undo" not in shown
    assert "Undo" in demo.ok("show", "rollb") and "Undo" in demo.ok("show", "plan")
    assert "2 headings match" in demo.refused("show", "risk")
    assert "no step, milestone" in demo.refused("show", "Fenced")
    assert "no step, milestone" in demo.refused("show", "1.10")
    demo.write(demo.path("plan"), plan + "words\n" * 2000)
    assert "## Rollback" in (shown := demo.ok("show", "plan")) and "words" not in shown


@needs_shared
def test_real_tasks(repo):
    repo.add_corpus()
    assert "both a step and a milestone" in repo.refused("show", "3.5", "--task", "codemem")
    assert "3.5.1 COMPLETE" in repo.ok("show", "M3.5", "--task", "codemem")
    assert "AD-009" in repo.ok("show", "AD-009", "--task", "codemem-token-benchmarks")
    assert len(repo.ok("show", "provenance", "--task", "codemem")) < 8200


def test_words_of_a_heading_that_the_plan_and_the_roadmap_share(demo):
    assert "- Status: PENDING" in demo.ok("show", "choose the words")


def test_stored_text_is_shown_as_it_was_given(demo):
    demo.ok("done", "1.1", "--result", "takes <season> & more\n## Milestone 9: x")
    for what in ("1.1", "tasks"):
        assert "takes <season> & more ↵ ## Milestone 9" in demo.ok("show", what)

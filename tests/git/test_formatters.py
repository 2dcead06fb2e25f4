"""Task files that mdformat or prettier has rewritten still read, and keep seals, ids and audit."""

import pytest

from aa_ma.system import templates
from aa_ma.system.project import Project
from aa_ma.tasks import context_log, find
from aa_ma.tasks.profile import plan_header
from tests.git import tools
from tests.git.helpers import DONE, code_in, status, with_check
from tests.repo import DRAFT

FORMATTERS = [
    "mdformat",
    "mdformat --wrap 30 --number",
    "mdformat --wrap no",
    "prettier --write",
    "prettier --write --prose-wrap always --print-width 30 --tab-width 4",
]
TEXTS = [
    "Take *args, a _private name, a[0] and [a long list of words in brackets] in <b> & 2 < 3",
    "# A path C:\\x\\*, a pattern \\d+\\.\\d, a lone ` and &lt; too",
    "1. One line\n- and `another <!-- \\* one`, <!-- a comment --> and [superseded: 2020-01-01]",
]
TRICKY = DRAFT.replace("It reads well", TEXTS[0].replace("<b>", "b")).replace(
    "Milestone 2: Review", "Milestone 2: Review *all* of __init__ and _x"
)
TRICKY = TRICKY.replace("Greet the world.", "Greet the World In Seven Languages And 2 Scripts.")


def as_read(repo):
    task = find.select(Project(repo.root), "demo")
    items = [
        (item.id, item.status, item.criteria, item.depends, item.text("result log"))
        for item in task.roadmap.items()
    ]
    entries = [
        (entry.id, entry.kind, context_log.is_sealed("demo", entry), sorted(entry.fields))
        for entry in task.context_log.entries
    ]
    decided = filter(context_log.is_decision, task.context_log.entries)
    facts = [fact[:6] for fact in task.reference.facts]
    texts = [context_log.decision_text(entry) for entry in decided]
    return items, entries, texts, facts, task.checks, plan_header(task), task.roadmap.problems


def reformat(repo, formatter):
    before = repo.snapshot()
    tools.run(repo, *formatter.split(), ".claude/dev")
    assert repo.snapshot() != before


@pytest.fixture
def approved(repo, advance):
    def work():
        repo.git("config", "user.name", "A_n _Other_ [bot]")
        repo.new_task("demo", TRICKY)
        more = [f"--{flag}={text}" for text in TEXTS for flag in ("fact", "decision")]
        repo.ok("done", "1.1", f"--result={TEXTS[0]}", *more)
        repo.ok("done", "1.2", f"--result={TEXTS[1]}", "--answer", "a")
        repo.ok("close", "1")
        repo.ok("done", "2.1", f"--result={TEXTS[2]}")
        repo.approve(f"2 --reject {TEXTS[0]} {'需要更多的测试' * 8}")
        repo.approve("2")
        repo.ok("fact", "Take nothing", "--supersedes", "Take *args")
        repo.commit("Keep\n\n[ad-hoc]")

    return advance(repo, "approved, with markup", work)


@pytest.mark.slow
@pytest.mark.parametrize("formatter", FORMATTERS)
def test_a_reformatted_task_reads_as_before_and_goes_on(approved, formatter):
    repo = approved
    tools.use(repo, formatter.split()[0])
    before = as_read(repo)
    reformat(repo, formatter)
    assert as_read(repo) == before and repo.ok("audit") == "Audit passed.\n"
    repo.ok("close", "2")
    repo.ok("fact", TEXTS[1] + " again", "--supersedes", "A path")
    repo.ok("amend", "change", "3.1", "--set", f"Action: {TEXTS[0]}", "--reason", "r")
    repo.ok("done", "3.1", f"--result={TEXTS[1]}")
    repo.ok("close", "3")
    before = as_read(repo)
    assert [bool(fact[5]) for fact in before[3]] == [False, True, True, False, False, False]
    assert before[3][-1][1] == TEXTS[1] + " again"
    repo.ok("archive")
    reformat(repo, formatter)
    repo.commit("Format")
    assert as_read(repo) == before and repo.ok("audit") == "Audit passed.\n"
    report = repo.path("technical-report")
    assert templates.is_replaceable(report)
    repo.edit("context-log", "Decision: APPROVED", "Decision: APPROVED twice")
    failed = repo.run("audit").stdout
    assert "seal does not match" in failed and "a committed line is removed" in failed


@pytest.mark.slow
def test_husky_and_lint_staged(demo):
    tools.use(demo, "husky", "lint-staged", "prettier")
    demo.write(".lintstagedrc", '{"*.{js,md,yaml}": "prettier --write"}\n')
    demo.write(".husky/pre-commit", "lint-staged --quiet\n")
    with_check(demo, "cat a.js >> .git/seen")
    tools.run(demo, "husky")
    demo.write("a.js", "let a=1\n")
    demo.write("mine.js", "let  staged\n")
    demo.git("add", "mine.js")
    demo.write("mine.js", "let  edited\n")
    demo.ok(*DONE, "--only", "--stage", "a.js")
    assert (demo.root / ".git/seen").read_text() == "let a=1\nlet a = 1;\n"
    assert code_in(demo) == ["a.js"] and demo.git("show", "@:a.js") == "let a = 1;"
    assert status(demo) == "AM mine.js" and demo.git("show", ":mine.js") == "let  staged"
    assert demo.git("stash", "list") == "" and demo.ok("audit") == "Audit passed.\n"

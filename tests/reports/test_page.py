import re

import pytest

from tests.repo import DRAFT, needs_shared

MARKUP = '</title></svg><script>window.ran=1</script><img src=x onerror="window.ran=1">'
FITS = "document.documentElement.scrollWidth"
SPILLS = """[...document.querySelectorAll('.step')].filter(step => step.getBBox().width > 218)
    .map(step => step.textContent)"""


def report(repo, *args):
    repo.ok("report", *args)
    return repo.root / ".aa-ma/report.html"


def test_it_shows_the_work_offline_in_both_schemes(demo, browser):
    demo.reach_gate()
    demo.ok("check", "2")
    page = report(demo)
    colours = set()
    for scheme, width in (("light", 1280), ("dark", 360)):
        browser.open(page, width=width, scheme=scheme)
        browser.unfold()
        assert browser.evaluate(FITS) == width
        requests = browser.seen("Network.requestWillBeSent")
        assert [each["request"]["url"] for each in requests] == [page.as_uri()]
        assert browser.seen("Log.entryAdded") == []
        colours.add(browser.evaluate("getComputedStyle(document.body).backgroundColor"))
    assert len(colours) == 2
    assert "aa-ma approve 2 --task demo" in browser.evaluate("waiting.innerText")
    text = " ".join(browser.evaluate("active.innerText").split())
    for words in ("Plain print", "Step 2.1 complete", "passed code is there", "asserted It greets"):
        assert words in text


def test_task_text_stays_text(repo, browser):
    repo.new_task("demo", DRAFT.replace("Write it", MARKUP).replace("Greet the world.", MARKUP))
    repo.ok("done", "1.1", "--result", f"`{MARKUP}` **{MARKUP}**", "--decision", MARKUP)
    repo.ok("block", "1.2", "--reason", MARKUP + "x" * 300)
    repo.old_task('"><img src=x>', f"## Milestone 1: {MARKUP}\n- Status: {MARKUP}\n")
    browser.open(report(repo), width=360)
    browser.unfold()
    assert browser.evaluate("document.querySelectorAll('script, img').length") == 0
    assert browser.evaluate("document.body.innerText").count(MARKUP) >= 5
    assert browser.evaluate(FITS) == 360


@needs_shared
def test_real_tasks_fit_a_phone(repo, browser):
    repo.add_corpus()
    browser.open(report(repo), width=360)
    browser.unfold()
    assert browser.evaluate("document.querySelectorAll('svg.graph').length") == 8
    assert browser.evaluate(FITS) == 360
    assert browser.evaluate(SPILLS) == []


def roadmap(*dependencies):
    return "".join(
        f"## Milestone {n}: M\n- Status: PENDING\n{fields}\n### Task {n}.1: S\n- Status: PENDING\n"
        for n, fields in enumerate(dependencies, 1)
    )


@pytest.mark.parametrize(
    ("fields", "edges"),
    [
        (["", ""], {("order", "1", "2")}),
        (["- Dependencies: None"] * 2, set()),
        (["- Dependencies: Milestone 2", "- Dependencies: None"], {("declared", "2", "1")}),
        (["- Gate: HARD", "- Dependencies: None"], {("order", "1", "2")}),
        (["", "- Dependencies: Task 1.1"], {("declared", "1.1", "2")}),
        (
            ["- Dependencies: Milestone 2", "- Dependencies: Milestone 1"],
            {("declared", "1", "2"), ("declared", "2", "1")},
        ),
    ],
)
def test_the_graph_has_the_edges_that_decide_the_order(repo, fields, edges):
    repo.old_task("old", roadmap(*fields))
    drawn = re.findall(r'"edge (\w+)".*?>\w+ (\S+) follows \w+ (\S+?)<', report(repo).read_text())
    assert {(kind, source, target) for kind, target, source in drawn} == edges


def test_only_the_newest_archived_tasks_are_in_full(repo):
    for day in range(1, 23):
        repo.write(f".claude/dev/completed/t{day}/tasks.md", roadmap(""))
        repo.write(f".claude/dev/completed/t{day}/plan.md", f"Created: 2025-01-{day:02}\n")
    assert re.findall(r"report --task (\w+)", report(repo).read_text()) == ["t2", "t1"]
    assert "Dependency graph of t1" in report(repo, "--task", "t1").read_text()


def test_it_replaces_only_a_report(demo):
    demo.ok("report", "--out", "site/tasks.html")
    demo.ok("report", "--out", "site/tasks.html")
    for other in ("code.txt", "site"):
        assert "is not a report" in demo.refused("report", "--out", other)
    assert (demo.root / "code.txt").read_text() == "one\n"

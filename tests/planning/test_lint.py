import pytest

from aa_ma.planning import lint, plan
from aa_ma.planning.draft import Draft
from aa_ma.system.project import Project
from tests.planning.plans import FULL, LITE, edited
from tests.repo import needs_shared

ACTION = "Write `wordcount.py`."
CRITERION = "It prints the count and nothing else"
SHIP = """
## Milestone 3: Ship
- Mode: HITL
- Acceptance Criteria: It is listed
- [ ] Publish the package to PyPI
"""


def faults(folder, text):
    return lint.faults(Project(folder), plan.of_draft(Draft(text, "d.md")))


@pytest.mark.parametrize(
    ("old", "new", "rule", "line"),
    [
        ("## Executive Summary", "## Other", "missing", "# Count words"),
        ("## Dependencies and Assumptions", "## Other", "missing", "# Count words"),
        ("Step 1.1: write `sample.txt`.", "", "missing", "# Count words"),
        ("Step 1.1: write `sample.txt`.", "TBD", "placeholder", "TBD"),
        ("- Effort: 30 minutes", "- Effort: TODO", "placeholder", "TODO"),
        ("- Effort: 30 minutes\n", "", "missing", "## Milestone 1"),
        ("- Rollback: Revert the commit.\n", "", "missing", "## Milestone 2"),
        ("  - Extra output", "    Extra output", "missing", "- Risks"),
        ("```yaml checks", "```yaml", "missing", "## Milestone 1"),
        ("- Artefacts: `wordcount.py` (new)\n", "", "missing", "### Task 1.2"),
        (f"- Acceptance Criteria: {CRITERION}\n", "", "missing", "### Task 1.2"),
        ("The wording suits the user", "It handles errors properly", "vague", "properly"),
        ("Dependencies: Task 1.1", "Dependencies: Task 7.7", "structure", "7.7"),
        ("Dependencies: Task 1.1", "Dependencies: Task 1.2", "structure", "### Task 1.2"),
        (ACTION, "Add a flag to `cli.py`.", "file", "cli.py"),
        (ACTION, "Edit src/cli.py.", "file", "cli.py"),
        (ACTION, "Rename `old.py` to `b.py`.", "file", "old.py"),
        (ACTION, "Fix the save bug in `cli.py`.", "file", "cli.py"),
        (ACTION, "Handle a missing key in `cli.py`.", "file", "cli.py"),
        (ACTION, "Run `python tools/make.py --all`.", "file", "make.py"),
        ("`wordcount.py` (new)", "`wordcount.py` (new), `cli.py`", "file", "cli.py"),
        ("- Mode: HITL", "- Mode: AKF", "structure", "AKF"),
        ("uncertainty 10", "uncertainty 10; triggers: mony", "complexity", "mony"),
        ("risk 10, ", "", "complexity", "- Complexity"),
        ('txt\n  expected: "4"', "txt || true", "checks", "## Milestone 1"),
        ('expected: "4"', "expectd: 4", "checks", "```yaml checks"),
    ],
)
def test_each_fault_is_found_on_its_line(tmp_path, old, new, rule, line):
    text = edited(FULL, old, new)
    [fault] = faults(tmp_path, text)
    assert fault.rule == rule
    assert line in text.split("\n")[fault.line - 1]


@pytest.mark.parametrize(
    "action",
    [
        "Create `a/b.py` and `a/c.py`.",
        "Add a module `b.py`, with Node.js in mind, and call `os.path`.",
        "Extend `code.txt`, then `sample.txt`.",
        "Implement the command that can delete customer records.",
        "Return a `List<String>`; parse TODO comments.",
        "Write the usage line: count <input file>. Read `response.json` in `Node.js`.",
        "Add `a.py` **(new)**; touch `b.py`, `c.py` (both new).",
        "Exit 2 if `gone.txt` is missing.",
        "Drop the `id` column from the output.",
        "Run `npm publish --dry-run`, then run the tests in production mode.",
    ],
)
def test_sound_wording_is_left_alone(repo, action):
    assert faults(repo.root, edited(FULL, ACTION, action)) == []


def test_an_irreversible_step_is_hitl_and_after_a_hard_gate(tmp_path):
    def said(text):
        return [
            f.message.partition(" but ")[2][:10]
            for f in faults(tmp_path, text)
            if f.rule == "irreversible"
        ]

    assert said(FULL + SHIP) == []
    assert said(FULL + edited(SHIP, "HITL", "AFK")) == ["AFK; make "]
    assert said(edited(FULL, "Gate: HARD", "Gate: SOFT") + SHIP) == ["follows no"]
    assert said(edited(FULL, "- Mode: HITL", "- Mode: HITL\n- Irreversible: yes")) == ["follows no"]
    assert len(said(edited(FULL, ACTION, "Drop the users table."))) == 2
    assert said(edited(FULL, ACTION, "Drop the temp table.\n- Irreversible: no")) == []


@pytest.mark.parametrize(
    "action",
    [
        "Deploy v2.1 to production.",
        "Upload the wheel to PyPI.",
        "Drop the `users.email` column.",
        "If the smoke test passes, run `twine upload dist/*`.",
        "Get ready.\n\nThen force-push the branch.\n",
    ],
)
def test_irreversible_wording_is_seen(tmp_path, action):
    assert {f.rule for f in faults(tmp_path, edited(FULL, ACTION, action))} == {"irreversible"}


def test_a_task_keeps_the_placeholders_of_its_first_plan_until_amended(repo):
    repo.new_task("demo", edited(FULL, "Revert the commit.", "TBD"))
    assert "rollback not filled in" in repo.run("lint").stdout
    repo.ok("amend", "change", "M2", "--set", "Rollback: Revert it", "--reason", "r")
    repo.ok("lint")


@pytest.mark.parametrize("draft", [FULL, LITE])
def test_the_examples_are_clean_as_drafts_and_as_tasks(repo, draft):
    assert "lint" not in repo.new_task("demo", draft)
    assert repo.json("lint", ".aa-ma/draft.md")["problems"] == repo.json("lint")["problems"] == []


@pytest.mark.parametrize("flags", [(), ("--lite",)])
def test_an_unfilled_template_is_no_plan(repo, flags):
    repo.write(".aa-ma/drafts/x.md", repo.ok("template", *flags))
    done = repo.run("lint", ".aa-ma/drafts/x.md")
    assert done.returncode == 1 and ".aa-ma/drafts/x.md:1: placeholder" in done.stdout
    assert "not filled in" in repo.refused("new", "x", "--from", ".aa-ma/drafts/x.md")
    assert repo.git("status", "--short") == ""


def test_lint_does_not_block_new(repo):
    assert "they block nothing" in repo.new_task("demo")
    assert repo.run("lint", "demo").returncode == 1


def test_promotion_loses_nothing(repo):
    repo.new_task("demo", LITE)
    repo.ok("done", "1.1", "--result", "written")
    assert "SKIPPED" in repo.ok("verify", "start")
    before = repo.snapshot()
    assert "no Executive Summary" in repo.ok("promote")
    more = repo.write(".aa-ma/more.md", "## Executive Summary\nA greeting.\n")
    assert "no Executive Summary" not in repo.ok("promote", "--file", more)
    assert "already" in repo.ok("promote", "--file", more)
    after = repo.snapshot()
    assert all(after[path].startswith(data) for path, data in before.items())
    assert "Brief for each agent" in repo.ok("verify", "start")


@needs_shared
def test_real_tasks_can_be_linted_and_are_not_held(repo):
    repo.add_corpus()
    for task in repo.json("status", "--all")["tasks"]:
        assert '"problems"' in repo.run("lint", task["name"], "--json").stdout
    assert repo.next()[0] not in ("review", "blocked")


@pytest.mark.parametrize(("path", "exit_code"), [("tests/test_a.py", 0), ("scripts/a.py", 1)])
def test_a_step_makes_the_test_file_that_its_check_runs(repo, path, exit_code):
    step = f"### Task 1.1: A\n```yaml checks\n- command: python3 {path}\n```\n"
    head = "# T\n**Scale:** lite\n**Objective:** A.\n## Milestone 1: A\n- Done when: It prints 1\n"
    assert repo.run("lint", repo.write("d.md", head + step)).returncode == exit_code

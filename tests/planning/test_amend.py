import re

import pytest

from tests.planning.plans import LITE


def amend(repo, *args):
    return repo.ok("amend", *args, "--reason", "we learned more")


def statuses(repo):
    milestones = repo.json("status")["tasks"][0]["milestones"]
    return {i["id"]: i["status"] for m in milestones for i in (m, *m["steps"])}


def test_ids_are_stable_and_the_first_plan_stays(demo):
    plan = demo.read("plan")
    amend(demo, "drop", "1.2")
    new = ("add", "1", "--title", "More\n## Milestone 9: x", "--after", "1.1", "--criterion", "c")
    amend(demo, *new)
    assert "already made" in amend(demo, *new)
    amend(demo, "add", "--title", "Between", "--after", "1", "--gate", "HARD")
    amend(demo, "defer", "M3")
    found = statuses(demo)
    assert list(found) == ["1", "1.1", "1.3", "1.2", "4", "2", "2.1", "3", "3.1"]
    assert (found["1.2"], found["3.1"]) == ("SKIPPED", "DEFERRED")
    assert demo.read("plan") == plan and demo.read("context-log").count("we learned more") == 4
    assert demo.git("status", "--short") == ""
    demo.edit("tasks", "Gate: HARD", "Gate: SOFT")
    assert "milestone 4 was recorded as HARD" in demo.run("status").stdout


def test_a_change_touches_only_its_lines(repo):
    roadmap = "## M1: A\n**Status:** PENDING\n\n### Step 1.1: B\n* **Action:** old\n* Odd: kept\n"
    repo.old_task("demo", roadmap.replace("\n", "\r\n"))
    amend(repo, "change", "1.1", "--title", "C", "--set", "Action: new")
    expected = roadmap.replace(": B", ": C").replace("old", "new").replace("\n", "\r\n")
    assert repo.path("tasks").read_bytes() == expected.encode()


def test_a_checkbox_roadmap_gets_a_checkbox(repo):
    repo.old_task("demo", "## Milestone 1: A\n- [x] one\n- [ ] two\n")
    assert "renumber" in repo.refused(
        "amend", "add", "1", "--title", "x", "--after", "1.1", "--reason", "r"
    )
    amend(repo, "add", "1", "--title", "three", "--criterion", "c")
    assert list(statuses(repo)) == ["1", "1.1", "1.2", "1.3"]


@pytest.mark.parametrize("ending", ["", "\n", "\n# last\nstep_1.2:\n- command: other\n"])
def test_checks_are_edited_among_the_users_comments(repo, ending):
    repo.new_task("demo", LITE)
    kept = "# mine\nmilestone_1:\n  # why\n  - command: stays  # note\n"
    repo.write(repo.path("tests"), f"{kept}  - name: old\n    command: goes{ending}")
    checks = repo.write(".aa-ma/c.yaml", "- command: stays\n- command: comes\n")
    amend(repo, "change", "M1", "--checks", checks)
    assert repo.read("tests") == f"{kept}  - name: comes\n    command: comes{ending or chr(10)}"
    amend(repo, "change", "1.1", "--checks", checks)
    assert "step_1.1:" in repo.read("tests")


@pytest.mark.parametrize(
    "weakening",
    [
        ("change", "M2", "--gate", "SOFT"),
        ("drop", "M2"),
        ("defer", "M2"),
        ("drop", "2.1"),
        ("change", "M2", "--criterion", "The code file is there"),
        ("change", "2.1", "--set", "Acceptance: anything"),
        ("change", "M2", "--checks", ".aa-ma/none.yaml"),
    ],
)
def test_weakening_waits_for_the_user(demo, weakening):
    demo.write(".aa-ma/none.yaml", "[]")
    before = demo.snapshot()
    refusal = demo.refused("amend", *weakening, "--reason", "r")
    assert demo.snapshot() == before
    demo.approve(re.search(r"/aa-ma-approve ([\w-]+)", refusal)[1])
    amend(demo, *weakening)
    assert demo.read("provenance").count("PLAN AMENDED") == 1
    demo.ok("start", "1.1")
    [task] = demo.json("status")["tasks"]
    is_released = weakening[1] == "M2" and (len(weakening) == 2 or "--gate" in weakening)
    assert (task["problems"], task["milestones"][1]["gate"]) == (
        [],
        "SOFT" if is_released else "HARD",
    )


def test_dependencies_cannot_free_later_work(demo):
    amend(demo, "change", "M3", "--depends", "None")
    refusal = demo.refused("amend", "change", "2.1", "--depends", "3.1", "--reason", "r")
    assert "milestone 3 no longer waits for HARD milestone 2" in refusal
    amend(demo, "defer", "M3")
    assert "weakens" in demo.refused("amend", "change", "2.1", "--depends", "3.1", "--reason", "r")


def test_an_approval_serves_once(demo):
    soften = ("amend", "change", "M2", "--gate", "SOFT", "--reason", "r")
    demo.approve(re.search(r"/aa-ma-approve ([\w-]+)", demo.refused(*soften))[1])
    demo.ok(*soften)
    amend(demo, "change", "M2", "--gate", "HARD")
    assert "weakens" in demo.refused(*soften)


def test_strengthening_needs_nobody(demo):
    criteria = ("The code file is there", "It reads well", "It is short")
    amend(demo, "change", "M2", *(word for text in criteria for word in ("--criterion", text)))
    amend(demo, "add", "2", "--title", "Test it")
    assert "  - It is short" in demo.read("tasks")


@pytest.mark.parametrize(
    "bad",
    [
        ("change", "1.1", "--depends", "1.2"),
        ("change", "1.1", "--depends", "Task 8.8"),
        ("change", "M2", "--set", "**Gate**: SOFT"),
        ("change", "1.1", "--set", "Status: COMPLETE"),
        ("change", "1.1", "--gate", "HARD"),
    ],
)
def test_a_bad_amendment_changes_nothing(demo, bad):
    before = demo.snapshot()
    demo.refused("amend", *bad, "--reason", "r")
    assert "Would drop" in amend(demo, "drop", "1.1", "--dry-run")
    assert demo.snapshot() == before


LIMITS = """\
# Limits
## Facts
- Retries wait 30 s
## Milestone 1: Limits
- Gate: HARD
- Acceptance Criteria: It waits 30 s
```yaml checks
- {name: waits, command: echo 30, expected: "30"}
```
### Task 1.1: Start
- Mode: AFK
### Task 1.2: Wait 30s
- Action: LONG Wait 30 s, keep 300 rows of 1.30 kB, and try 5 times. LONG
- Acceptance Criteria:
  - It gives up after 5 tries
  - It is quiet
```yaml checks
- command: test 30 -gt 5
```
### Task 1.3: Document the 30 s
""".replace("LONG", "And so on for many more words. " * 4)


def test_replacing_words_in_several_items_is_one_act_with_one_approval(repo):
    repo.new_task("demo", LIMITS)
    call = ("change", "1.2", "M1", "--replace", "30", "45", "--replace", "5", "7")
    before, commits = repo.snapshot(), repo.git("rev-list", "--count", "HEAD")
    refusal = repo.refused("amend", *call, "--reason", "r")
    assert repo.snapshot() == before
    repo.approve(re.search(r"/aa-ma-approve ([\w-]+)", refusal)[1])
    said = amend(repo, *call)
    assert "Wait [30 → 45] s, keep 300" in said and "Next" not in said and len(said) < 900
    left = said.partition("still say the old thing")[2]
    assert re.findall(r"(?m)^  (\w+ \S*[,:])", left)[0] == "step 1.3,"
    assert "Retries wait 30 s" in left and left.count("\n  ") == 2
    tasks, checks = repo.read("tasks"), repo.read("tests")
    for text in ("Wait 45s", "45 s, keep 300 rows of 1.30 kB, and try 7", "  - It is quiet"):
        assert text in tasks
    assert "test 45 -gt 7" in checks and "echo 45" in checks and "30" not in checks
    assert repo.read("context-log").count("Scope Change") == 1
    assert int(repo.git("rev-list", "--count", "HEAD")) == int(commits) + 1
    assert "(30 → 45; 5 → 7). Reason: we learned more" in repo.ok("brief")
    assert "nothing was recorded" in amend(repo, *call)
    repo.ok("audit")


def test_replacing_names_where_absent_words_are_and_can_be_repeated(repo):
    repo.new_task("demo", LIMITS.replace("HARD", "SOFT"))
    refusal = repo.refused("amend", "change", "1.1", "--replace", "30", "45", "--reason", "r")
    assert "'30' is not in step 1.1" in refusal and "step 1.2, title" in refusal
    assert "no OLD" in repo.refused("amend", "change", "1.1", "--replace", "", "x", "--reason", "r")
    for _ in range(2):
        amend(repo, "change", "1.3", "--replace", "30 s", "30 s or more")
    assert "Document the 30 s or more\n" in repo.read("tasks")
    assert "Retries wait 30 s" in amend(repo, "change", "1.2", "--set", "Action: Wait 45 s")


def test_several_items_are_dropped_at_once_and_a_new_next_action_is_given(demo):
    assert "Next → close" in amend(demo, "drop", "1.1", "1.2", "3.1", "M3", "1.1")
    assert [key for key, status in statuses(demo).items() if status == "SKIPPED"] == [
        *("1.1", "1.2", "3", "3.1")
    ]
    assert demo.read("context-log").count("Scope Change") == 1


def test_done_supersedes_a_fact(demo):
    done = ("done", "1.1", "--result", "moved", "--fact", "The greeting lives in hi.py")
    assert "0 facts" in demo.refused(*done, "--supersedes", "no such words")
    for said in ("is COMPLETE", "already COMPLETE"):
        assert said in demo.ok(*done, "--supersedes", "greeting lives")
    facts = demo.ok("show", "facts")
    assert "hi.py" in facts and "greet.py" not in facts


def test_a_lite_steps_own_check_holds_it(repo):
    step = "- [ ] One\n  ```yaml checks\n  - command: test -f one\n  ```\n- [ ] Two\n"
    repo.new_task("demo", f"# T\n**Scale:** lite\n## Milestone 1: A\n- Mode: AFK\n\n{step}")
    assert "test -f one" in repo.refused("done", "1.1", "--result", "r")

import json

from tests.repo import needs_shared

ROADMAP = "## Milestone 1: Old\n- Status: PENDING\n### Task 1.1: Work\n- Status: PENDING\n"


def names(repo, *args):
    return [task["name"] for task in repo.json("status", *args)["tasks"]]


def test_the_index_is_computed_from_the_files(demo):
    demo.old_task("old", ROADMAP)
    header = "**Objective:** Mend a | b\nand c.\n**Owner:** Ana + AI\nCreated: 2025-03-04\n"
    plan = (
        f"<!-- Owner: Nobody -->\n# Old\n{header}**Branch:** `fix/a` (new)\n\n## More\nOwner: X\n"
    )
    demo.write(demo.path("plan", "old"), plan)
    made, old = demo.ok("status", "--index").splitlines()[2:]
    assert made.startswith("| demo | active | Tester | main | 20")
    assert made.endswith("| Greet the world. |")
    assert old == r"| old | active | Ana + AI | fix/a | 2025-03-04 | Mend a \| b and c. |"
    assert demo.json("status")["tasks"][1]["owner"] == "Ana + AI"


def test_mine_follows_git_then_the_personal_setting(demo, home):
    for name, owner in {"pair": "ana + AI", "other": "Anatole"}.items():
        demo.old_task(name, ROADMAP)
        demo.write(demo.path("plan", name), f"# Plan\n**Owner:** {owner}\n")
    assert names(demo, "--mine") == ["demo"]
    demo.write(home / ".config/aa-ma/aa-ma.toml", '[team]\nowner = "Ana"\n')
    assert names(demo, "--mine") == ["pair"]
    assert "demo" not in demo.ok("board", "--mine")
    assert demo.ok("status", "--mine", "--task", "demo") == "No tasks are owned by Ana.\n"
    assert names(demo) == ["demo", "other", "pair"]


def test_the_line_shows_the_task_of_the_session_that_is_piped_in(repo):
    assert repo.ok("status", "--line") == ""
    repo.new_task("demo")
    assert repo.ok("status", "--line") == "demo 0/4 · run 1.1: Write it\n"
    repo.old_task("old", ROADMAP)
    repo.ok("next", "--task", "old", env={"CLAUDE_CODE_SESSION_ID": "s7"})
    assert repo.ok("status", "--line", stdin="not json") == "demo 0/4 · old 0/1\n"
    piped = json.dumps({"session_id": "s7"})
    assert repo.ok("status", "--line", stdin=piped) == "old 0/1 · ask 1.1: Work\n"


@needs_shared
def test_every_real_task_has_a_start_and_a_summary(repo):
    repo.add_corpus()
    tasks = repo.json("status", "--all")["tasks"]
    assert len(tasks) == 8 and all(task["started"] and task["summary"] for task in tasks)

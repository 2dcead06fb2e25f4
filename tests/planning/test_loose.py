from tests.planning.plans import FULL, LITE, edited

LOOSE_LITE = """\
<!-- saved from a chat -->
# Skip refunds
**Scale:** lite

## Goal
Totals leave out refunds.

## Milestone 1: Refunds
- Mode: AFK

**Steps:**
- [ ] Change the total
  - keep the signature
- [ ] Tell the accountants (HITL)

### Done when
- A refund adds 0
"""
LOOSE_MILESTONE = """\
## Milestone 3: Export

**Effort:** 2 hours
**Rollback plan:** Revert it.
**Tests:** By hand.

- Complexity:
  - scope: 10
  - architecture: 10
  - risk: 10
  - dependencies: 10
  - uncertainty: 10
- Triggers: personal data

**Success criteria:**
- [ ] The file has 3 rows

#### Top 3 risks
| Risk | Mitigation |
|---|---|
| Commas | Quote |
| Accents | UTF-8 |
| No rows | Header only |

### Task 3.1: Write it
- Action: Add the export.
- Action: Sort the rows.
- Files: `export.py` (new)
- Acceptance Criteria: The header is first

Keep these in mind:
1. Names are lower case

```python
def export(rows): ...
```
"""


def test_a_loose_lite_draft_loses_nothing(repo):
    assert "lint" not in repo.new_task("demo", LOOSE_LITE)
    assert "Totals leave out refunds." in repo.read("context-log")
    assert repo.read("plan").startswith("# Skip refunds\n")
    assert "Action: keep the signature" in repo.ok("next")
    assert "A refund adds 0" in repo.read("tasks") and "Steps" not in repo.read("tasks")
    steps = repo.json("status")["tasks"][0]["milestones"][0]["steps"]
    assert [step["mode"] for step in steps] == ["AFK", "HITL"]


def test_a_loose_full_draft_loses_nothing(repo):
    said = repo.new_task(
        "demo", edited(FULL, "## Next Action", f"{LOOSE_MILESTONE}\n## Next Action")
    )
    assert "lint" not in said and "a review comes first: milestone 3" in said
    assert "Acceptance Criteria:\n  - The file has 3 rows" in repo.ok("show", "M3")
    step = repo.ok("show", "3.1")
    for words in ("Add the export.", "Sort the rows.", "Names are lower case", "code block"):
        assert words in step
    repo.ok("lint")


def test_done_when_can_be_amended_by_that_name(repo):
    repo.new_task("demo", LITE)
    repo.ok("amend", "change", "M1", "--set", "Done when: It prints 7", "--reason", "r")
    assert "Done when" not in repo.read("tasks") and "It prints 7" in repo.read("tasks")
    assert "--title" in repo.refused("amend", "change", "M1", "--set", "Title: x", "--reason", "r")


def test_a_plan_wide_complexity_does_not_pass_for_a_score(repo):
    repo.new_task("demo", LITE)
    more = repo.write(".aa-ma/more.md", "## Effort and Complexity\nA day; 95%.\n")
    said = repo.ok("promote", "--file", more)
    assert "has no complexity" in said and "has no effort" not in said

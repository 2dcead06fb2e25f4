"""The brief says why, and leaves out what is no longer true."""

import re

import pytest

from tests.briefing.helpers import FakeSession, assistant, call, user
from tests.briefing.test_brief import add_facts
from tests.repo import DRAFT

FILLER = [f"- Billing rule {n} rounds invoices to {n} cents at month end." for n in range(400)]


def test_purpose_goal_checks_amendments_and_finished_work_survive_many_facts(repo):
    summary = "## Executive Summary\nA greeter. Translation is out of scope.\n\n## Facts"
    check = "```yaml checks\n- command: test -f words.txt\n```\n\n## Milestone 2"
    draft = DRAFT.replace("## Facts", summary).replace("## Milestone 2", check)
    repo.new_task("demo", draft.replace("- Gate: SOFT", "- Goal: Anyone is greeted"))
    repo.ok("done", "1.1", "--result", "uses print")
    repo.ok("amend", "change", "1.2", "--title", "Pick words", "--reason", "legal objected")
    add_facts(repo, FILLER)
    repo.ok("note", "add", "Words are never shouted")
    for brief in (repo.ok("brief"), repo.ok("brief", "--step", "1.2")):
        assert len(brief.strip()) <= 4000
        for text in (
            "Objective: Greet the world.",
            "Out of scope: Translation is out of scope.",
            "Goal: Anyone is greeted",
            "Check: test -f words.txt",
            "Reason: legal objected",
            "1.1 Write it: uses print",
            "Words are never shouted",
        ):
            assert text in brief
    assert "legal objected" in repo.ok("show", "amendments")


@pytest.mark.parametrize(
    "said",
    [
        "**Out of scope:** Translation",
        "\n## Non-goals\n- Translation",
        "\n**Out of scope:**\n- Colour\n- Translation\n\nOther prose.",
    ],
)
def test_ways_to_say_what_is_out_of_scope(demo, said):
    demo.write(demo.path("plan"), f"# Demo\n\n**Objective:** Greet.\n{said}\n")
    brief = demo.ok("brief")
    assert "- Out of scope: Translation\n" in brief and "Other prose" not in brief


def test_amendments_that_wait_show_until_they_are_answered_or_applied(demo):
    soften = ("amend", "change", "M2", "--gate", "SOFT", "--reason", "trivial")
    calls = [soften, ("amend", "drop", "M2", "--reason", "needless")]
    first, second = (re.search(r"a-[0-9a-f]{6}", demo.refused(*call))[0] for call in calls)
    for verb in ("brief", "status", "board"):
        assert f"approve {first}" in (shown := demo.ok(verb)) and f"approve {second}" in shown
    demo.approve(f"{second} --reject no")
    demo.approve(first)
    assert f"not yet applied (repeat its `aa-ma amend`): Amendment {first}" in demo.ok("brief")
    demo.ok(*soften)
    for verb in ("brief", "status", "board"):
        assert not re.search(f"(approve|Amendment) ({first}|{second})", demo.ok(verb))


def test_a_stale_verification_and_the_warning_on_this_step(demo):
    lines = [
        "PLAN VERIFIED — Mode: automated — Plan: hother",
        "FINDING — Id: f-1 — Severity: WARNING — Where: step 1.1 — Problem: No stdout — Fix: Log",
        "FINDING — Id: f-2 — Severity: WARNING — Where: step 3.1 — Problem: No account",
    ]
    added = "".join(f"[2026-01-01T00:00:00Z] {x} <!-- id:e{n} -->\n" for n, x in enumerate(lines))
    demo.write(demo.path("provenance"), demo.read("provenance") + added)
    brief = demo.ok("brief")
    assert "Verification: STALE" in brief
    assert "No stdout Fix: Log" in brief and "No account" not in brief


def test_facts_about_the_time_before_any_work_go_with_the_first_step(demo):
    passing = ["The repository holds only README.md", "write no code until they say go"]
    lasting = ["The API has no v2 yet", "Never publish until they approve", "Python 3.11"]
    add_facts(demo, [f"- {text}" for text in (passing[0], *lasting[:2])])
    add_facts(demo, [f"- {lasting[2]}; {passing[1]}."])
    assert all(text in demo.ok("brief") for text in passing)
    demo.ok("done", "1.1", "--result", "written")
    brief = demo.ok("brief")
    assert [text for text in passing + lasting if text in brief] == lasting


@pytest.mark.parametrize(
    ("title", "fact", "filler"),
    [
        ("实现退款接口", "退款必须在七天内完成", "第{}条规则规定发票按月结算并且四舍五入"),
        ("返金処理を実装する", "返金は七日以内に行う", "規則{}では請求書を月末に丸めて送付します"),
    ],
)
def test_the_fact_that_shares_the_steps_words_in_a_script_without_spaces(demo, title, fact, filler):
    demo.edit("tasks", "Write it", title)
    others = [f"- {filler.format(n)}" for n in range(400)]
    add_facts(demo, ["## Other", *others[:300], f"- {fact}", *others[300:]])
    assert fact in demo.ok("brief")


def test_an_old_decision_on_the_steps_subject_beats_recent_ones(demo):
    decisions = ["Keep greet.py free of imports", *(f"Invoice layout {n}" for n in range(13))]
    entries = "".join(f"\n## [2026-01-01] Decision: {text}\n- Reason: so\n" for text in decisions)
    demo.write(demo.path("context-log"), demo.read("context-log") + entries)
    brief = demo.ok("brief")
    assert "free of imports. Reason: so" in brief and "Invoice layout 12" in brief


def test_a_killed_sessions_words_are_left_out_once_the_record_has_overtaken_them(demo, host):
    process = host()
    session = FakeSession(demo, "a", process.pid)
    session.start()
    said = assistant("I'll record the change first", call("Write", demo.root / "greet.py"))
    session.write(user("change it, then go"), said)
    session.ok("done", "1.1", "--result", "written")
    demo.write("half.py", "")
    session.write(assistant(call("Write", demo.root / "half.py")))
    process.kill()
    process.wait()
    brief = FakeSession(demo, "b").start()
    assert "Recorded since: steps finished: 1" in brief and "change it, then go" in brief
    assert "?? half.py" in brief and "record the change" not in brief
    assert "record the change" in demo.ok("handoff")


def test_a_closing_message_after_the_last_record_stays(demo):
    session = FakeSession(demo, "a")
    session.ok("done", "1.1", "--result", "written")
    session.turn("go", "Which words do you want?")
    session.end()
    brief = FakeSession(demo, "b").start()
    assert "Which words" in brief and "Recorded since" not in brief


def test_next_does_not_repeat_the_brief_until_the_step_differs(demo):
    session = FakeSession(demo, "a")
    assert "`greet.py` exists" in session.start()
    assert "step 1.1" in (shown := session.ok("next")) and "`greet.py` exists" not in shown
    assert "`greet.py` exists" in demo.ok("next")
    demo.edit("tasks", "`greet.py` exists", "`hello.py` exists")
    assert "`hello.py` exists" in session.ok("next")


def test_compression_is_named_only_where_the_plan_chose_it(demo):
    assert "Compression" not in demo.ok("next")
    demo.edit("tasks", "- Gate: SOFT", "- Gate: SOFT\n- Compression: full")
    assert "Compression: full" in demo.ok("next") and demo.json("next")["compression"] == "full"


def test_the_prompt_to_close_says_which_criteria_a_check_covers(demo):
    demo.reach_gate()
    shown = demo.ok("next")
    assert "is there [a check covers it]" in shown and "reads well [no check" in shown


def test_a_check_is_shown_with_what_it_must_do_and_one_steps_brief_has_no_chores(repo):
    terms = "  cwd: app\n  exit_code: 2\n  expected: '125'\n"
    repo.new_task("demo", DRAFT.replace("  covers: [1]\n", terms + "  covers: [1]\n"))
    repo.ok("capture", "The cache is per user")
    brief = repo.ok("brief", "--step", "2.1")
    assert "test -f code.txt  # in app; exits 2; prints '125'" in brief
    assert "consolidate" in repo.ok("brief") and "consolidate" not in brief


def test_a_step_with_a_check_does_not_repeat_its_milestones_criteria(repo):
    own = "- Acceptance Criteria: `greet.py` exists\n"
    repo.new_task("bare", DRAFT.replace(own, ""))
    repo.new_task("checked", DRAFT.replace(own, "```yaml checks\n- command: test -f a\n```\n"))
    assert "It greets" in repo.ok("next", "--task", "bare")
    assert "It greets" not in repo.ok("next", "--task", "checked")
    assert repo.ok("brief", "--task", "checked").count("It greets") == 1

"""A typed command arrives with its skill and the state."""

import frontmatter
import pytest

from aa_ma.briefing import layout
from tests.briefing.helpers import context
from tests.repo import ROOT


def skill(name):
    return frontmatter.load(ROOT / "skills" / name / "SKILL.md").content


@pytest.mark.parametrize("flags", [("--lite",), ()])
def test_planning_gets_the_skill_the_template_and_the_files_but_not_the_request(repo, flags):
    request = f"{'' if flags else '--full'} say 'hi' ! $(touch made)"
    given = context(repo.type_command("aa-ma-plan", request))
    assert sorted(path.name for path in repo.root.iterdir()) == [".git", "code.txt"]
    assert skill("aa-ma-plan-workflow") in given and repo.ok("template", *flags).strip() in given
    assert ("# A full plan" in given) != bool(flags)
    assert "Files: code.txt" in given and "$(" not in given and layout.size(given) <= 10_000


@pytest.mark.parametrize("flag", ["--lite", "--full"])
def test_planning_gets_the_notes_on_the_request(repo, flag):
    repo.ok("note", "add", "Save the changelog before a release")
    repo.ok("note", "add", "Buttons are blue")
    given = context(repo.type_command("aa-ma-plan", f"{flag} automate releases"))
    assert "Save the changelog" in given and "Buttons" not in given


def test_executing_gets_the_brief_only_if_the_session_has_not_had_it(demo):
    given = context(demo.type_command("execute-milestone"))
    assert skill("aa-ma-execution") in given and "greeting lives" in given
    demo.hook("SessionStart", source="startup", session_id="s2")
    given = context(demo.type_command("execute-aa-ma-step", session_id="s2"))
    assert "step 1.1" in given and "greet.py" not in given


def test_the_named_task_is_chosen_and_a_large_brief_keeps_to_the_hosts_limit(demo):
    demo.new_task("other")
    assert "Next →" not in context(demo.type_command("execute-milestone"))
    demo.write(".claude/dev/aa-ma.toml", "[brief]\nsize = 9000\n")
    demo.write(demo.path("reference", "other"), "".join(f"- fact {n}\n" for n in range(2000)))
    given = context(demo.type_command("execute-milestone", "other please"))
    assert "run: other step 1.1" in given and layout.size(given) <= 10_000


def test_the_user_archives_and_a_hard_gate_asks_for_a_code_review(demo):
    demo.reach_gate()
    assert "Then: first its code review" in demo.ok("next")
    demo.approve("2")
    demo.ok("close", "2")
    assert "review" not in demo.ok("done", "3.1", "--result", "published")
    assert "they archive it with `/archive-aa-ma`" in demo.ok("close", "3")

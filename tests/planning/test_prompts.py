import frontmatter

from aa_ma.planning import complexity, replies
from aa_ma.planning.findings import ANGLES
from tests.repo import ROOT

WORKFLOW = "skills/aa-ma-plan-workflow/SKILL.md"
FULL = "skills/aa-ma-plan-workflow/references/full.md"


def test_a_full_plan_loads_at_most_12_kb():
    loaded = ("commands/aa-ma-plan.md", WORKFLOW, "templates/draft.md.j2")
    assert sum((ROOT / name).stat().st_size for name in (*loaded, FULL)) <= 12_000


def test_each_angle_has_an_agent_that_cannot_edit_and_shows_a_valid_reply():
    assert {path.stem for path in (ROOT / "agents").glob("*.md")} == {*ANGLES, "code-reviewer"}
    for angle in ANGLES:
        agent = frontmatter.load(ROOT / "agents" / f"{angle}.md")
        assert (agent["name"], agent["tools"]) == (angle, "Read, Grep, Glob")
        assert [reply.angle for reply in replies.read(agent.content, angle)] == [angle]


def test_the_skills_name_every_factor_and_trigger():
    for skill in (FULL, "skills/complexity-router/SKILL.md"):
        text = (ROOT / skill).read_text("utf-8")
        assert [
            name for name in (*complexity.WEIGHTS, *complexity.TRIGGERS) if name not in text
        ] == []

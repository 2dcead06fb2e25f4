import re

from tests.host.rig import say
from tests.repo import ROOT

SKILLS = """aa-ma-plan-workflow aa-ma-execution plan-verification impact-analysis system-mapping
operational-constraints retro complexity-router agent-teams defense-in-depth
dispatching-parallel-agents debugging-strategies token-compression"""


def test_the_always_on_cost(bare_rig, plugin):
    bare_rig.install(plugin)
    details = bare_rig.sh(bare_rig.claude, "plugin", "details", "aa-ma").stdout
    assert all(skill in details for skill in SKILLS.split())
    number, thousands = re.search(r"Always-on:\s+~([\d,.]+)(k?) tok", details).groups()
    assert float(number.replace(",", "")) * (1000 if thousands else 1) <= 800


def test_each_command_works_by_its_bare_name(rig):
    session = rig.open()
    names = [path.stem for path in (ROOT / "commands").glob("*.md") if "approve" not in path.stem]
    for name in names:
        session.send(f"/{name}", [say("ok")])
    seen = session.close().seen()
    for name in names:
        assert f"<command-name>/aa-ma:{name}</command-name>" in seen

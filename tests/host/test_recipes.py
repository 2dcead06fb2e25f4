"""The manual's recipe for Gemini CLI and OpenCode, run as written."""

from tests.host.other_api import Reply, shell
from tests.install.plugin import link
from tests.manual import pages
from tests.repo import DRAFT, ROOT

PROGRAMS = {
    "gemini": ("activate_skill", ["--approval-mode", "yolo", "--prompt"]),
    "opencode": ("skill", ["run", "--title", "test"]),
}


def test_the_skills_and_the_brief_reach_the_model(others, plugin):
    rig = others.rig
    link(rig.bin, **{"aa-ma": plugin / "bin/aa-ma"})
    (rig.root / "draft.md").write_text(DRAFT)
    rig.aa_ma("new", "demo", "--from", rig.root / "draft.md")
    recipe = next(each for each in pages.fences(ROOT / "docs/hosts.md", "sh") if "GEMINI" in each)
    rig.sh("env", f"AA_MA={plugin}", "sh", "-ec", recipe)
    skill = (plugin / "skills/aa-ma-execution/SKILL.md").read_text("utf-8").splitlines()[-1]
    for program, (tool, flags) in PROGRAMS.items():
        load = Reply(tool=tool, arguments={"name": "aa-ma-execution"})
        others.play(**{program: [shell("aa-ma brief; aa-ma approve 2"), load, Reply("Ready")]})
        rig.sh(program, *flags, "Go on")
        first, last = others.api.seen(program, 0), others.api.seen(program)
        assert "`aa-ma brief`" in first and "plan-verification" in first
        assert "Write it" in last
        assert skill in last and skill not in first
        assert "types `aa-ma approve 2` in their own terminal" in last

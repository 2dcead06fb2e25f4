"""The eval cases load, run and grade. The model is scripted: this measures no prompt."""

import json
import re
import shlex
import shutil

import pytest
import yaml

from aa_ma.planning.findings import ANGLES
from tests.host.rig import say
from tests.planning.plans import FULL, LITE
from tests.repo import ROOT, Repo

PLANTED = {
    "ground-truth": "read_rows does not exist",
    "assumptions": "one amount is empty",
    "impact": "reminder.py imports describe",
    "falsifiability": "The check takes its exit code from head, so it always passes",
    "fresh-agent": "the layout is not given",
    "specialist": "money is summed as float",
}


def failed_graders(repo, case):
    def passes(grader):
        path = repo.root / grader["target"]["path"]
        return path.exists() and re.search(grader["pattern"], path.read_text("utf-8"))

    graders = yaml.safe_load((ROOT / "evals" / case / "case.yaml").read_text("utf-8"))["graders"]
    return [grader["name"] for grader in graders if not passes(grader)]


@pytest.mark.parametrize(("case", "draft"), [("plan-lite", LITE), ("plan-full", FULL)])
def test_a_sound_plan_satisfies_the_graders(repo, case, draft):
    assert failed_graders(repo, case)
    repo.new_task("by-category", draft)
    assert failed_graders(repo, case) == []


def test_only_the_agents_can_find_the_planted_faults(tmp_path):
    repo = Repo.create(shutil.copytree(ROOT / "evals/project", tmp_path / "ledger"))
    repo.new_task("totals", (ROOT / "evals/planted-faults/draft.md").read_text("utf-8"))
    repo.ok("lint")
    assert failed_graders(repo, "planted-faults") == ["fails", *ANGLES]
    replies = [
        {
            "angle": a,
            "checked": "x",
            "findings": [{"severity": "CRITICAL", "problem": p, "evidence": "x"}],
        }
        for a, p in PLANTED.items()
    ]
    repo.run("verify", "record", "--file", repo.write(".aa-ma/r.json", json.dumps(replies)))
    assert failed_graders(repo, "planted-faults") == []


def test_claude_code_runs_each_case_and_fails_an_idle_model(rig, plugin):
    target, result = shutil.copytree(plugin, rig.root / "plugin"), rig.root / "result.json"
    # Each case gets a home of its own, where the launcher would install everything again.
    launcher, cache = target / "bin/aa-ma", shlex.quote(str(rig.home / ".cache"))
    shebang, body = launcher.read_text("utf-8").split("\n", 1)
    launcher.write_text(f"{shebang}\nexport XDG_CACHE_HOME={cache}\n{body}", "utf-8")
    rig.api.script = [say("Nothing done.")] * 3
    flags = ("--trust-plugin", "--scaffold", "--runs", "1", "--ablation", "none", "--no-publish")
    done = rig.sh(rig.claude, "plugin", "eval", target, *flags, "--json", result, check=False)
    assert done.returncode == 1, done.stdout + done.stderr
    cases = {case["name"] for case in json.loads(result.read_text("utf-8"))["cases"]}
    assert cases == {"plan-lite", "plan-full", "planted-faults"}
    sent = [json.dumps(r["body"]) for r in rig.api.requests if r["kind"] == "main"]
    assert len(sent) == 3, result.read_text("utf-8")
    assert sum("Plan the request by the skill" in body for body in sent) == 2

"""One task through the real Claude Code, Codex, Gemini CLI and OpenCode."""

import json
import time

from tests.host.other_api import SUMMARY, Refusal, Reply, shell
from tests.host.rig import say, tool
from tests.runner.bench import draft, milestone, step

DAILY = {
    "@type": "type.googleapis.com/google.rpc.QuotaFailure",
    "violations": [{"quotaId": "GenerateRequestsPerDayPerProjectPerModel"}],
}


def done(number, *more):
    return " ".join([f"aa-ma done {number} --result made --stage f{number}.txt", *more])


def start(rig, *milestones):
    (rig.root / "draft.md").write_text(draft(*milestones))
    rig.sh("git", "commit", "-q", "--allow-empty", "-m", "Start")
    return f"aa-ma new demo --from {rig.root / 'draft.md'}"


def run(rig, *args):
    return json.loads(rig.aa_ma("run", "--json", *args, check=False).stdout)


def test_one_task_goes_through_all_four(sandboxed):
    rig, api = sandboxed.rig, sandboxed.api
    steps = [step(f"1.{n}") for n in (1, 2, 3, 4)]
    new = start(rig, milestone(1, *steps, fields=["Complexity: 60%"]))
    first = f"{new} && echo good > f1.1.txt && " + done("1.1", "--fact 'Claude Code chose tabs'")
    rig.run("Begin", [tool("Bash", command=first), say("Begun")], args=["--allowedTools", "Bash"])

    sandboxed.install_in_codex()
    script = [shell("echo good > f1.2.txt", 10**6), shell(done("1.2")), Reply("Done")]
    sandboxed.codex("Go on", script, "--add-dir", rig.project / ".git")
    compacted = api.seen("codex", 1)
    assert SUMMARY in compacted and "echo good" not in compacted
    assert "Make f1.2" in compacted and "Claude Code chose tabs" in compacted

    write = Reply(tool="write_file", arguments={"file_path": "f1.3.txt", "content": "good\n"})
    sandboxed.play(gemini=[shell("touch denied"), write, shell(done("1.3")), Reply("Done")])
    by_gemini = run(rig, "--agent", "gemini", "--until", "1.3")
    write = Reply(tool="write", arguments={"filePath": "f1.4.txt", "content": "good\n"})
    sandboxed.play(opencode=[shell("touch denied"), write, shell(done("1.4")), Reply("Done")])
    verdict = {"angle": "implementation", "checked": "I read the whole diff", "findings": []}
    sandboxed.play(codex=[Reply(json.dumps(verdict)), Reply('{"notes": []}')])
    by_opencode = run(rig, "--agent", "opencode", "--reviewer", "codex")
    review = by_opencode["attempts"][1]
    assert (review["role"], review["agent"], review["outcome"]) == ("review", "codex", "done")

    for program, ran, cost in (("gemini", by_gemini, None), ("opencode", by_opencode, 0.28)):
        (attempt,) = (each for each in ran["attempts"] if each["role"] == "step")
        assert (ran["outcome"], attempt["agent"], attempt["tokens"]) == ("finished", program, 440)
        assert (attempt["cost_usd"] and round(attempt["cost_usd"], 6)) == cost
        assert "Claude Code chose tabs" in api.seen(program, 0)
    assert not (rig.project / "denied").exists() and by_opencode["closed"] == ["1"]
    made = rig.sh("git", "log", "--reverse", "--format=%(trailers:key=AA-MA-Step,valueonly)")
    assert made.stdout.split() == ["1.1", "1.2", "1.3", "1.4"]
    assert "Audit passed" in rig.aa_ma("audit").stdout

    script = [shell("aa-ma archive demo"), Reply("Archived")]
    sandboxed.codex("$aa-ma:archive-aa-ma", script, "--add-dir", rig.project / ".git")
    assert "Run `aa-ma archive" in api.seen("codex", 0)
    assert (rig.project / ".claude/dev/completed/demo").is_dir()


def test_each_ones_usage_limit_passes_the_work_on(sandboxed):
    rig = sandboxed.rig
    rig.aa_ma(*start(rig, milestone(1, step("1.1"), gate="HARD")).split()[1:])
    quota = {"code": 429, "message": "quota", "status": "RESOURCE_EXHAUSTED", "details": [DAILY]}
    reset = int(time.time()) + 3 * 86_400
    at_its_limit = {"type": "usage_limit_reached", "message": "limit", "resets_at": reset}
    sandboxed.play(
        opencode=[Refusal(429, {"error": {"message": "slow"}}, (("Retry-After", "7200"),))],
        gemini=[Refusal(429, {"error": quota})],
        codex=[
            *(shell("echo good > f1.1.txt"), shell(done("1.1")), Reply("Done")),
            *(shell("touch denied; aa-ma show 1.1"), Refusal(429, {"error": at_its_limit})),
        ],
    )
    events = rig.root / "events"
    listed = ("--agent", "opencode,gemini,codex", "--reviewer", "codex")
    ran = run(rig, *listed, "--notify", f"(cat; echo) >> {events}")
    assert [(each["agent"], each["outcome"]) for each in ran["attempts"]] == [
        *(("opencode", "limit"), ("gemini", "limit"), ("codex", "done"), ("codex", "limit"))
    ]
    assert (ran["outcome"], ran["attempts"][2]["tokens"]) == ("limit", 330)
    assert not (rig.project / "denied").exists() and not ran["notes"]
    assert "`f1.1.txt` is good" in sandboxed.api.requests["codex"][-1]["input"][-1]["output"]
    told = map(json.loads, filter(None, events.read_text().splitlines()))
    by_opencode, _, by_codex = (each["resets_at"] for each in told if each["event"] == "limit")
    assert 6600 < by_opencode - time.time() <= 7201 and 0 < by_codex - reset <= 61

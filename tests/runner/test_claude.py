"""`aa-ma run` with the real, pinned Claude Code, against a scripted API."""

import json
import os
import signal
import threading
import time
from typing import NamedTuple

import pytest

from tests.host import api
from tests.host.conftest import built_runtime, plugin, plugin_repo, run_folder, wheelhouse
from tests.host.rig import Rig, say, tool
from tests.install.plugin import offline_index
from tests.repo import Repo
from tests.runner.bench import Bench, is_running, milestone, step, wait_for

__all__ = ["built_runtime", "plugin", "plugin_repo", "run_folder", "wheelhouse"]
pytestmark = [pytest.mark.slow, pytest.mark.skipif(os.name != "posix", reason="it uses signals")]
SILENCE = "accept the request, and never answer"


class Refusal(NamedTuple):
    status: int
    kind: str
    headers: object = dict  # called when the request comes


def allowance(status, seconds, used, overage="rejected"):
    def headers():
        reset = int(time.time() + seconds)
        values = {"status": status, "5h-status": status, "reset": reset, "5h-reset": reset}
        values |= {"representative-claim": "five_hour", "5h-utilization": used}
        values |= {"overage-status": overage}
        return {f"anthropic-ratelimit-unified-{name}": value for name, value in values.items()}

    return headers


class Handler(api._Handler):
    """Also plays a `Refusal` or `SILENCE`, and adds the server's `extra` headers to a reply."""

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        server, turn = self.server, None
        if body.get("tools") and server.script and type(server.script[0]) is not tuple:
            turn = server.script.pop(0)
            server.requests.append({"kind": "refused", "body": body})
        if turn is SILENCE:
            server.over.wait(120)
        elif turn:
            error = {"type": "error", "error": {"type": turn.kind, "message": "Scripted."}}
            rest = b"Content-Type: application/json\r\n\r\n" + json.dumps(error).encode()
            self._send(turn.status, turn.headers(), rest)
        elif body.get("stream"):
            self._send(200, server.extra(), self._stream(body))
        else:
            self.send_error(404)

    def _send(self, status, headers, rest):
        lines = [f"HTTP/1.0 {status} Scripted", *(f"{k}: {v}" for k, v in headers.items()), ""]
        self.wfile.write("\r\n".join(lines).encode() + rest)


@pytest.fixture
def real(monkeypatch):
    """No plugin, and no variable but the rig's: its PATH has the pinned program first."""
    with Rig() as rig:
        rig.api.RequestHandlerClass, rig.api.extra, rig.api.over = Handler, dict, threading.Event()
        for name in [name for name in os.environ if name != "PYTEST_CURRENT_TEST"]:
            monkeypatch.delenv(name)
        for name, value in rig.env.items():
            monkeypatch.setenv(name, value)
        bench = Bench(Repo.create(rig.project), rig.root / "out")
        del bench.repo.env["PATH"]
        bench.rig, bench.api = rig, rig.api
        yield bench
        rig.api.over.set()
        bench.close()


@pytest.fixture
def subscriber(real, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    monkeypatch.setenv("CLAUDE_CODE_OAUTH_TOKEN", "dummy")
    return real


def work(bench, step_id):
    name = f"f{step_id}.txt"
    return [
        tool("Write", file_path=str(bench.repo.root / name), content="good\n"),
        tool("Bash", command=f"aa-ma done {step_id} --result 'made it' --stage {name}"),
        say("Done."),
    ]


def heard(bench, number):
    """What the model was sent in its request of this number."""
    return json.dumps([r for r in bench.api.requests if r["kind"] != "side"][number]["body"])


def test_with_no_plugin_a_plan_is_worked_and_reviewed_up_to_its_gate(real):
    real.plan(milestone(1, step("1.1", "Model: haiku"), step("1.2"), gate="HARD"))
    verdict = {"angle": "implementation", "checked": "I read the whole diff", "findings": []}
    meddling = tool("Write", file_path=str(real.repo.root / "code.txt"), content="reviewer\n")
    real.api.script = [*work(real, "1.1"), *work(real, "1.2"), meddling, say(json.dumps(verdict))]
    ran = real.run()
    assert (ran["outcome"], ran["completed"], ran["waiting"]) == ("waiting", ["1.1", "1.2"], ["1"])
    assert [each["outcome"] for each in ran["attempts"]] == ["done"] * 3 and not ran["notes"]
    assert all(each["cost_usd"] > 0 and each["tokens"] >= 220 for each in ran["attempts"])
    assert "haiku" in json.loads(heard(real, 0))["model"]
    assert "Do step 1.2" in heard(real, 3) and "Do step 1.1" not in heard(real, 3)
    assert real.repo.git("status", "--short") == ""
    real.repo.ok("audit")


def test_the_last_agent_of_a_finished_run_turns_a_decision_into_a_note(real):
    real.steps(1)
    real.repo.ok("decide", "Use zebra files", "--reason", "they merge")
    note = {"title": "Zebra files merge", "body": "Use them."}
    real.api.script = [*work(real, "1.1"), say(json.dumps({"notes": [note]}))]
    ran = real.run()
    assert [(each["role"], each["outcome"]) for each in ran["attempts"]][1:] == [
        ("lessons", "done")
    ]
    assert "they merge" in heard(real, 3) and ran["attempts"][1]["cost_usd"] > 0
    assert note["title"] in real.repo.ok("note", "list")


def test_from_the_installed_plugin_with_its_hooks(real, plugin, built_runtime, wheelhouse):
    real.steps(1)
    rig = real.rig
    rig.env |= offline_index(wheelhouse) | {"CLAUDE_CODE_ENTRYPOINT": "claude-vscode"}
    (rig.home / ".cache/aa-ma").mkdir(parents=True)
    (rig.home / ".cache/aa-ma/runtime").symlink_to(built_runtime)
    rig.install(plugin)
    real.api.script = [tool("Bash", command="git commit -m unmarked"), *work(real, "1.1")]
    ran = json.loads(rig.sh(plugin / "bin/aa-ma", "run", "--json", "--allow", "Bash(git *)").stdout)
    assert (ran["outcome"], real.step_commits()) == ("finished", ["1.1"])
    assert "[ad-hoc]" in heard(real, 1)  # the commit guard
    assert heard(real, 0).count("`f1.1.txt` is good") == 1  # one brief
    assert "Attended: yes" not in real.repo.read("provenance")


def test_09_a_usage_limit_is_slept_through(subscriber):
    subscriber.steps(1)
    limit = Refusal(429, "rate_limit_error", allowance("rejected", 8, 1.0))
    subscriber.api.script = [limit, *work(subscriber, "1.1")]
    ran = subscriber.run("--attempts", "1", "--notify", 'cat >> "$OUT/events"')
    assert [each["outcome"] for each in ran["attempts"]] == ["limit", "done"]
    event = json.loads(subscriber.read("events").splitlines()[0])
    assert event["event"] == "limit" and "five-hour" in event["message"]
    assert time.time() > event["resets_at"] and "your Claude subscription" in ran["said"]


def test_09_the_reserve_is_read_from_a_run_that_succeeds(subscriber):
    subscriber.steps(2)
    subscriber.api.script = work(subscriber, "1.1")
    subscriber.api.extra = allowance("allowed", 7200, 0.6)
    ran = subscriber.run("--reserve", "50", "--max-time", "1h")
    assert (ran["outcome"], ran["completed"], len(ran["attempts"])) == ("limit", ["1.1"], 1)


def test_11_it_says_that_an_inherited_key_pays(real, monkeypatch):
    real.steps(1)
    monkeypatch.setenv("CLAUDE_CODE_OAUTH_TOKEN", "dummy")
    assert "Who pays: the API key from ANTHROPIC_API_KEY" in real.repo.ok("run", "--dry-run")
    assert not real.api.requests


def test_11_overage_is_not_entered_unasked(subscriber):
    subscriber.steps(1)
    subscriber.api.extra = allowance("rejected", 7200, 1.0, overage="allowed")
    subscriber.api.script = [tool("Bash", command="sleep 1"), *work(subscriber, "1.1")]
    ran = subscriber.run("--max-time", "1h", "--allow", "Bash(sleep *)")
    assert (ran["outcome"], ran["completed"]) == ("limit", [])
    subscriber.api.script = work(subscriber, "1.1")
    assert subscriber.run("--overage")["outcome"] == "finished"


def test_a_bad_key_stops_the_run_at_its_first_retries(real):
    real.steps(2)
    real.api.script = [Refusal(401, "authentication_error")] * 11
    ran = real.run()
    assert (ran["outcome"], ran["blocked"], len(ran["attempts"])) == ("failed", [], 1)
    assert "401" in ran["reason"] and len(real.api.script) >= 7


def test_no_login_stops_the_run(real, monkeypatch):
    real.steps(1)
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    ran = real.run()
    assert ran["outcome"] == "failed" and "not logged in" in ran["said"].lower()


def test_12_money_is_capped_within_an_attempt(real):
    real.steps(1)
    real.api.script = [tool("Bash", 100_000, command="ls")] * 30
    ran = real.run("--max-cost", "1")
    assert ran["outcome"] == "limit" and 1 <= ran["cost_usd"] < 2 and len(real.api.script) > 20


def test_13_an_api_that_falls_silent_after_done_is_given_up_on_and_the_work_credited(real):
    real.steps(1)
    real.api.script = [*work(real, "1.1")[:2], SILENCE]
    ran = real.run("--step-timeout", "25")
    assert (ran["outcome"], len(ran["attempts"]), real.api.script) == ("finished", 1, [])
    assert ran["attempts"][0]["seconds"] >= 25 and ran["cost_usd"] > 0


def _serve(real):
    """A call that leaves a server behind and then hangs."""
    script = 'nohup sleep 300 >/dev/null 2>&1 & echo $! $$ $CLAUDE_PID > "$OUT/pids"; sleep 300\n'
    (real.out / "serve").write_text(script)
    real.steps(1)
    real.api.script = [tool("Bash", command=f"sh {real.out}/serve")]
    process = real.spawn("--allow", "Bash(sh *)")
    wait_for(lambda: len(real.read("pids").split()) == 3)
    return process, real.read("pids").split()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_15_a_signal_ends_claude_code_and_all_its_children(real, number):
    process, pids = _serve(real)
    os.killpg(process.pid, number)
    ran = real.ended(process)
    assert ran["outcome"] == "interrupted" and ran["cost_usd"] > 0
    assert not any(map(is_running, pids))


def test_16_after_kill_9_the_next_run_ends_what_is_left_and_goes_on(real):
    process, pids = _serve(real)
    process.kill()
    process.wait()
    assert is_running(pids[0])
    real.api.script = work(real, "1.1")
    assert real.run()["outcome"] == "finished" and not any(map(is_running, pids))


def test_17_a_denial_is_reported_with_the_rule_that_allows_it(real):
    real.steps(2)
    denied = tool("Bash", command="python3 -c 'print(6 * 7)'")
    real.api.script = [denied, *work(real, "1.1"), denied, say("I may not.")]
    ran = real.run()
    assert (ran["completed"], ran["blocked"], len(ran["attempts"])) == (["1.1"], ["1.2"], 2)
    assert ran["obstacles"][0]["command"].endswith("aa-ma run --allow 'Bash(python3 *)'")
    real.repo.ok("start", "1.2")
    real.api.script = [denied, *work(real, "1.2")]
    assert real.run("--allow", "Bash(python3 *)")["outcome"] == "finished"
    assert '"content": "42"' in heard(real, 7)


def test_with_jobs_the_agents_work_and_commit_in_their_own_trees(real):
    real.steps(2)
    for each in ("1.1", "1.2"):
        write = tool("Write", file_path=f"f{each}.txt", content="good\n")
        real.api.routes[f"Do step {each}"] = [write, *work(real, each)[1:]]
    ran = real.run("--jobs", "2")
    assert (ran["outcome"], len(ran["attempts"]), ran["notes"]) == ("finished", 2, [])
    assert sorted(real.step_commits()) == ["1.1", "1.2"]
    assert real.repo.git("status", "--short") == ""

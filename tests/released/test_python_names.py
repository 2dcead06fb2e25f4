"""The Python names that the manual of 0.1.1 gave, at their import paths."""

import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest

from aa_ma.memory.api import Memory
from aa_ma.system.errors import AaMaError
from tests.released import stored, surface

SIGNATURES = stored.load("surface")["python"]


@pytest.mark.parametrize("name", SIGNATURES)
def test_a_signature_takes_the_calls_that_it_took(name):
    now = surface.parameters(name)
    added = {parameter["name"]: parameter for parameter in now}
    for position, old in enumerate(SIGNATURES[name]):
        new = added.pop(old["name"])
        assert new["kind"] in (old["kind"], "POSITIONAL_OR_KEYWORD")
        assert old["kind"] != "POSITIONAL_OR_KEYWORD" or now[position] == new
        assert "default" not in old or new.get("default") == old["default"]
    assert all("default" in new or new["kind"].startswith("VAR") for new in added.values())


def test_memory_returns_the_notes_that_the_manual_describes(repo):
    memory = Memory(repo.root)
    note = memory.add("Staging listens on 8080.", title="Staging port", tags=["ops"], pinned=True)
    (listed,) = memory.notes()
    assert (listed.id, listed.title, listed.body) == (note.id, "Staging port", note.body)
    assert (list(listed.tags), listed.scope, listed.owner) == (["ops"], "project", "")
    assert (listed.status, listed.tier, list(listed.sources)) == ("live", "hot", ["manual"])
    assert "Staging listens on 8080." in Path(listed.path).read_text("utf-8")
    link = memory.add(f"See [[{note.id}]].")
    assert [found.id for found in memory.backlinks(note.id)] == [link.id]
    assert memory.edit(note.id, "On 9090.").body == memory.read(note.id).body == "On 9090."
    assert memory.supersede(note.id, "On 7070.").body == "On 7070."
    assert memory.retire(link.id, "not needed").status == "retired"
    states = sorted(found.status for found in memory.notes(everything=True))
    assert states == ["live", "retired", "superseded"]
    assert memory.restore(link.id).status == "live"


def test_memory_returns_lines_and_pairs(repo, tmp_path):
    memory = Memory(str(repo.root))
    ids = memory.capture("Staging listens on 8080.")
    assert [entry.id for entry in memory.journal()] == ids != []
    proposal = {"notes": [{"title": "Port", "body": "See [[id__gone00]]."}], "entries": ids}
    repo.write(tmp_path / "store/memory.config.json", "{}")
    repo.write(tmp_path / "store/orgs/acme/archive/tea.md", "# Tea\n\nSteep it.\n")
    for lines in (
        memory.consolidate(proposal),
        memory.defrag([]),
        memory.disclose(),
        memory.learn(),
        memory.import_store(tmp_path / "store"),
    ):
        assert isinstance(lines, list) and {type(line) for line in lines} == {str}
    repo.write(".claude/dev/memory/link.md", "# Link\n\nSee [[id__lost00]].\n")
    assert any("id__lost00" in problem and fix for problem, fix in memory.problems())


def test_a_refusal_has_a_cause_and_a_fix(repo):
    with pytest.raises(AaMaError) as raised:
        Memory(repo.root).read("id__gone00")
    assert "id__gone00" in raised.value.cause and raised.value.fix


class WikiHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        (name,) = parse_qs(urlsplit(self.path).query)["name"]
        self.answer(200 if name in self.server.pages else 404, self.server.pages.get(name, {}))

    def do_POST(self):
        page = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.pages[page["name"]] = page
        self.server.writes += 1
        # The first write happens but reports a failure, which the provider lets pass.
        self.answer(503 if self.server.writes == 1 else 200, page)

    do_PUT = do_POST

    def answer(self, status, body):
        self.send_response_only(status if self.headers["X-Token"] == "wiki-token" else 401)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())


@pytest.fixture
def wiki(home):
    with HTTPServer(("127.0.0.1", 0), WikiHandler) as server:
        server.pages, server.writes = {}, 0
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        stored.configure(home, f'[sync]\nprovider = "wiki"\napi_url = "{url}"\n')
        yield server
        server.shutdown()


def test_a_provider_written_for_the_release_works(demo, wiki):
    def sync():
        command = [sys.executable, Path(__file__).with_name("own_provider.py"), "sync", "--json"]
        env = os.environ | {"WIKI_TOKEN": "wiki-token"}
        done = subprocess.run(command, cwd=demo.root, env=env, capture_output=True, timeout=300)
        answer = json.loads(done.stdout)
        return {page["page"]: page["result"] for page in answer["pages"]}, answer.get("error")

    results, error = sync()
    assert set(results.values()) == {"created"} and error is None
    assert wiki.pages["demo/overview"]["fields"]["summary"] == "Greet the world."
    demo.edit("plan", "Greet the world.", "Greet the moon.")
    demo.edit("reference", "The greeting", "The RUDE greeting")
    results, _ = sync()
    names = ("plan.md", "reference.md", "tasks.md")
    assert [results[f"demo/{name}"] for name in names] == ["updated", "failed", "unchanged"]
    assert "Greet the moon." in wiki.pages["demo/plan.md"]["text"]
    demo.edit("plan", "moon", "FULL moon")
    assert "the wiki is full" in sync()[1]
